"""Refit the gate's weights on the training handbooks, and write src/answer/gate.json.

Each handbook is also judged by weights fitted to the others, which is the figure to go by
when changing a signal. Rebuild askbook afterwards.

Usage:
    pip install numpy scipy
    cargo build --release && python eval/fit_gate.py
"""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

ROOT = Path(__file__).resolve().parent.parent
ASKBOOK = os.environ.get("ASKBOOK", str(ROOT / "target/release/askbook"))

# The pull of each standardised weight towards zero; from 3 to 10 cross-validate alike.
PENALTY = 10.0
# About the highest at which the share of right answers has not yet begun to fall.
THRESHOLDS = {"full": 0.45, "plain": 0.4}
# A sentence with this share of the best one's chance counts with it, as in checked.rs.
RIVAL = 0.25

# The plain gate serves every embedder, so it takes no signal on one embedder's own scale.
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
]
# The full gate takes every other signal.
PLAIN_ONLY = {"framed_coverage", "wrong_kind"}

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Question = dict[str, Any]


@dataclass
class Data:
    signals: Floats  # [question][sentence][signal]
    present: Flags  # [question][sentence]
    holds_answer: Flags  # [question][sentence]
    answerable: Flags  # [question]


def measure(questions: Path, options: list[str]) -> list[Question]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "signals.jsonl")
        command = [ASKBOOK, "eval", str(questions), "--docs", str(questions.with_suffix(""))]
        command += ["--quote", "--signals", str(output), *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return [json.loads(line) for line in output.read_text().splitlines()]


def tabulate(questions: list[Question], names: list[str]) -> Data:
    shape = (len(questions), max(len(question["sentences"]) for question in questions))
    answerable = np.array([question["answerable"] for question in questions])
    data = Data(
        np.zeros((*shape, len(names))), np.zeros(shape, bool), np.zeros(shape, bool), answerable
    )
    for row, question in enumerate(questions):
        for column, sentence in enumerate(question["sentences"]):
            data.signals[row, column] = [sentence["signals"][name] for name in names]
            data.present[row, column] = True
            data.holds_answer[row, column] = sentence["holds_answer"]
    return data


def chances(signals: Floats, present: Flags, weights: Floats) -> Floats:
    odds: Floats = np.exp(np.clip(signals @ weights, -50, 50)) * present
    odds /= 1 + odds.sum(1, keepdims=True)
    return odds


def fit(data: Data) -> Floats:
    """Maximise the chance of the sentences that hold the answer, or else of "none"."""
    mean, spread = data.signals[data.present].mean(0), data.signals[data.present].std(0)
    varies = spread > 1e-9
    mean, spread = mean * varies, np.where(varies, spread, 1)
    standard = (data.signals - mean) / spread

    def loss(weights: Floats) -> tuple[float, Floats]:
        chance = chances(standard, data.present, weights)
        held = chance * data.holds_answer
        right = np.where(data.holds_answer.any(1), held.sum(1), 1 - chance.sum(1)) + 1e-12
        gradient = np.einsum("qs,qsk->k", chance - held / right[:, None], standard)
        pull = PENALTY * weights * varies
        return float(pull @ weights / 2 - np.log(right).sum()), gradient + pull

    weights: Floats = minimize(loss, np.zeros(len(mean)), jac=True, method="L-BFGS-B").x / spread
    weights[0] -= weights @ mean
    return weights


def judge(data: Data, weights: Floats, threshold: float) -> str:
    """Right and wrong, if the best sentence alone were quoted."""
    chance = chances(data.signals, data.present, weights)
    best = np.sort(chance, 1)[:, ::-1][:, :3]
    answered = (best * (best >= RIVAL * best[:, :1])).sum(1) >= threshold
    correct = data.holds_answer[np.arange(len(chance)), chance.argmax(1)]
    right = np.where(answered, correct, ~data.answerable)
    return f"{threshold}: {right.mean():.0%}/{(answered & ~correct).mean():.0%}"


def make_weights(names: list[str], options: list[str]) -> dict[str, float]:
    sets = {
        path.stem: measure(path, options) for path in sorted(ROOT.glob("eval/training/*.jsonl"))
    }
    everything = [question for questions in sets.values() for question in questions]
    if not names:
        found = set(everything[0]["sentences"][0]["signals"]) - PLAIN_ONLY - {"bias"}
        names = ["bias", *sorted(found)]
    for name, left_out in sets.items():
        others = [question for other in sets if other != name for question in sets[other]]
        weights, data = fit(tabulate(others, names)), tabulate(left_out, names)
        print(f"  {name:12}", *(judge(data, weights, at) for at in (0.3, 0.4, 0.5, 0.6)), sep="  ")
    weights = fit(tabulate(everything, names)).round(3)
    return dict(zip(names, weights.tolist(), strict=True))


def main() -> None:
    gates = {}
    for gate, names, options in [("full", [], []), ("plain", PLAIN, ["--no-rerank"])]:
        print(f"{gate} gate, right/wrong at each threshold, on the handbook left out:")
        gates[gate] = {"threshold": THRESHOLDS[gate], "weights": make_weights(names, options)}
    (ROOT / "src/answer/gate.json").write_text(json.dumps(gates, indent=2) + "\n")


if __name__ == "__main__":
    main()
