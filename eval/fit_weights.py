"""Refit the weights in src/answer/weights.json, and the pins' probe in rewording.json.

The gates are fitted on the sets in eval/training, and an answer's confidence on those in eval/asked.
Each stage weighs what the one before it puts first, so fit them in order and rebuild in between.
The probe stands apart: it is fitted on eval/pins/tuning.jsonl, and depends on prompts/pin.jinja.
Each set is also graded by weights fitted to the others, which is the figure to go by when changing
a signal. The models' scores are kept in target/signals; delete the files named for a stage before
fitting it anew. The judge's replies there hold for as long as its prompts do.

Usage:
    pip install numpy scipy
    for stage in plain full judge pins; do
        cargo build --release && python eval/fit_weights.py $stage
    done
    cargo build --release
"""

import argparse
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

ROOT = Path(__file__).resolve().parent.parent
ASKBOOK = os.environ.get("ASKBOOK", str(ROOT / "target/release/askbook"))
WEIGHTS = ROOT / "src/answer/weights.json"
PROBE = ROOT / "src/answer/rewording.json"
PIN_STATES = ROOT / "target/tmp/cache/pin-states.json"
KEPT = ROOT / "target/signals"

# The pull of each standardised weight towards zero.
GATE_PENALTY = 10.0
JUDGE_PENALTY = 1.0
PROBE_PENALTY = 100.0
# The judge takes seconds for a question, so it gets only so many of each set.
JUDGED_PER_SET = 10
THRESHOLDS_SHOWN = (0.4, 0.5, 0.6, 0.7)

JUDGED = ["bias", "merit"]
# The plain gate serves every embedder and language, so it takes no signal on one's own scale.
PLAIN = [
    "bias",
    "all_in_frame",
    "framed_coverage",
    "passage_coverage",
    "other_modifier",
    "unknown_words",
    "only_introduces",
    "wrong_kind",
    "cosine_gap",
    "dense_rank",
    "rank",
    "list",
    "list_as_asked",
    "list_title_coverage",
    "item_named",
    "in_range",
    "out_of_range",
]
# It cannot tell a paraphrase from a neighbouring subject. Fitted on these kinds of question too, it
# learns to distrust shared words, which are all that it has.
BEYOND_PLAIN = {"paraphrase", "long", "chatty"}

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Question = dict[str, Any]


@dataclass
class Data:
    """A row for each candidate of each question."""

    features: Floats
    question: NDArray[np.int64]
    correct: Flags
    # The candidates that should win: a whole list only if no one sentence of it would do.
    wanted: Flags
    # These two have an entry for each question.
    answerable: Flags
    set_name: NDArray[np.str_]


def measure(
    stage: str, options: list[str], sets: str = "training", most: int | None = None
) -> list[Question]:
    KEPT.mkdir(parents=True, exist_ok=True)
    questions = []
    for path in sorted(ROOT.glob(f"eval/{sets}/*.jsonl")):
        # The sample is not among the training handbooks, so it stays unseen.
        docs = ROOT / "eval/training" / path.stem
        if not docs.is_dir():
            continue
        lines, kept = path.read_text().splitlines()[:most], KEPT / f"{stage}-{path.name}"
        if not kept.exists():
            asked = KEPT / "questions.jsonl"
            asked.write_text("\n".join(lines))
            command = [ASKBOOK, "eval", str(asked), "--docs", str(docs), "--signals", str(kept)]
            subprocess.run([*command, *options], check=True, stdout=subprocess.DEVNULL)
        for labelled, measured in zip(lines, kept.open(), strict=True):
            kind = json.loads(labelled).get("kind")
            questions.append(json.loads(measured) | {"set": path.stem, "kind": kind})
    return questions


def tabulate(questions: list[Question], names: list[str]) -> Data:
    rows = [(at, one) for at, question in enumerate(questions) for one in question["candidates"]]
    sentence_will_do = [
        not question["wants_list"]
        and any(one["correct"] and one["is_sentence"] for one in question["candidates"])
        for question in questions
    ]
    wanted = [
        one["correct"] and (one["is_sentence"] or not sentence_will_do[at]) for at, one in rows
    ]
    return Data(
        features=np.array([[one["signals"][name] for name in names] for _, one in rows]),
        question=np.array([at for at, _ in rows]),
        correct=np.array([one["correct"] for _, one in rows]),
        wanted=np.array(wanted),
        answerable=np.array([question["answerable"] for question in questions]),
        set_name=np.array([question["set"] for question in questions]),
    )


def per_question(data: Data, values: NDArray[Any]) -> Floats:
    return np.bincount(data.question, values, len(data.answerable)).astype(np.float64)


def softmax(data: Data, logits: Floats) -> Floats:
    """Over each question's candidates and "none of them", whose logit is zero."""
    odds = np.exp(np.clip(logits, -50, 50))
    return odds / (1 + per_question(data, odds))[data.question]


def fit(data: Data, penalties: Floats, used: Flags) -> Floats:
    """Maximise the probability of the wanted candidates, or else of "none". The bias is first."""
    used_rows = used[data.question]
    mean, spread = data.features[used_rows].mean(0), data.features[used_rows].std(0)
    varies = spread > 1e-6
    mean, spread = mean * varies, np.where(varies, spread, 1)
    standard = (data.features - mean) / spread
    has_wanted = per_question(data, data.wanted) > 0

    def loss(weights: Floats) -> tuple[float, Floats]:
        probability = softmax(data, standard @ weights)
        held = probability * data.wanted
        none = 1 - per_question(data, probability)
        right = np.where(has_wanted, per_question(data, held), none) + 1e-12
        gradient = ((probability - held / right[data.question]) * used_rows) @ standard
        pull = penalties * weights * varies
        return float(pull @ weights / 2 - np.log(right[used]).sum()), gradient + pull

    weights: Floats = minimize(loss, np.zeros(len(mean)), jac=True, method="L-BFGS-B").x / spread
    weights[0] -= weights @ mean
    return weights


def fit_and_grade(title: str, data: Data, penalties: Floats) -> Floats:
    """Print right/wrong for each set left out, going by the best candidate's probability."""
    print(f"{title}: right/wrong at {THRESHOLDS_SHOWN}")
    for name in np.unique(data.set_name):
        left_out = data.set_name == name
        probability = softmax(data, data.features @ fit(data, penalties, ~left_out))
        best = np.zeros(len(left_out))
        np.maximum.at(best, data.question, probability)
        correct = per_question(data, data.correct & (probability == best[data.question])) > 0
        shares = []
        for threshold in THRESHOLDS_SHOWN:
            right = np.where(best >= threshold, correct, ~data.answerable)
            wrong = (best >= threshold) & ~correct
            shares.append(f"{right[left_out].mean():.0%}/{wrong[left_out].mean():.0%}")
        print(f"  {name:12}", *shares, sep="  ")
    return fit(data, penalties, np.ones(len(data.answerable), bool))


def named(names: list[str], weights: Floats) -> dict[str, float]:
    return dict(zip(names, weights.round(3).tolist(), strict=True))


def fit_gate(title: str, questions: list[Question], names: list[str]) -> dict[str, float]:
    penalties = np.full(len(names), GATE_PENALTY)
    return named(names, fit_and_grade(title, tabulate(questions, names), penalties))


def fit_plain(fitted: dict[str, Any]) -> None:
    questions = measure("plain", ["--no-judge", "--no-rerank"])
    fitted["full"]["prefilter"] = fit_gate("prefilter", questions, PLAIN)
    literal = [question for question in questions if question["kind"] not in BEYOND_PLAIN]
    names = [*PLAIN, "sentence_coverage"]
    fitted["plain"]["gate"]["signals"] = fit_gate("plain gate", literal, names)


def fit_full(fitted: dict[str, Any]) -> None:
    questions = measure("full", ["--no-judge"])
    names = list(questions[0]["candidates"][0]["signals"])
    fitted["full"]["gate"]["signals"] = fit_gate("full gate", questions, names)


def fit_judged(fitted: dict[str, Any]) -> None:
    """A logistic regression, since each question has one candidate: its best excerpt."""
    options = ["--min-score", "0.15", "--replies", str(KEPT / "replies.jsonl")]
    measured = measure("judge", options, "asked", JUDGED_PER_SET)
    questions = [question for question in measured if question["merit"] is not None]
    for question in questions:
        best = {"signals": {"bias": 1, "merit": question["merit"]}, "correct": question["correct"]}
        question["candidates"] = [best | {"is_sentence": True}]
    penalties = np.full(len(JUDGED), JUDGE_PENALTY)
    weights = fit_and_grade("confidence", tabulate(questions, JUDGED), penalties)
    fitted["judged"] |= named(JUDGED, weights)


def fit_probe() -> None:
    """A logistic regression on the judge's hidden states, which a test of the probe leaves."""
    PIN_STATES.unlink(missing_ok=True)
    test = ["cargo", "test", "--release", "--lib", "the_probe_fits", "--", "--ignored"]
    subprocess.run(test, cwd=ROOT, check=False)
    rows = json.loads(PIN_STATES.read_text())
    same = np.array([row["same"] for row in rows])
    features = np.array([[1.0, *row["state"]] for row in rows])
    folds = np.array([str(row["pin"] % 5) for row in rows])
    data = Data(features, np.arange(len(rows)), same, same, same, folds)
    penalties = np.full(features.shape[1], PROBE_PENALTY)
    logits = np.zeros(len(rows))
    for fold in np.unique(folds):
        logits[folds == fold] = features[folds == fold] @ fit(data, penalties, folds != fold)
    print("Of the pins left out, the rewordings and the other questions above each logit:")
    for least in (0, 0.5, 1, 1.5, 2):
        above = logits > least
        print(f"  {least:3}  {above[same].mean():.1%}  {above[~same].mean():.1%}")
    bias, *weights = fit(data, penalties, np.ones(len(rows), bool)).round(5).tolist()
    PROBE.write_text(json.dumps({"bias": bias, "weights": weights}) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    stages = {"plain": fit_plain, "full": fit_full, "judge": fit_judged}
    parser.add_argument("stage", choices=[*stages, "pins"])
    stage = parser.parse_args().stage
    if stage == "pins":
        return fit_probe()
    fitted = json.loads(WEIGHTS.read_text())
    stages[stage](fitted)
    WEIGHTS.write_text(json.dumps(fitted, indent=2) + "\n")


if __name__ == "__main__":
    main()
