"""The judge against llama.cpp, and with --docs, whole answers against it.

LLAMA_BENCH is llama.cpp's `llama-bench`, built with -DGGML_NATIVE=ON, and GGUF holds the same
weights as MODEL in Q4_K_M. Each of its figures is the better of `-fa 0` and `-fa 1`.
"""

import argparse
import json
from pathlib import Path
from statistics import median

from harness import ROUNDS, THREADS, askbook, by_turns, probe, run

# Each 32 weights share a two-byte scale, and at 4 bits a two-byte offset too.
BYTES_PER_WEIGHT = {"int8": 34 / 32, "int4": 20 / 32}
PROMPT_TOKENS, GENERATED_TOKENS = 160, 24


def weights(model: Path) -> tuple[int, int]:
    """How many weights a token meets in the layers, and in the vocabulary."""
    config = json.loads((model / "config.json").read_text())
    width = config["hidden_size"]
    keys = width * config["num_key_value_heads"] // config["num_attention_heads"]
    layer = width * (2 * width + 2 * keys + 3 * config["intermediate_size"])
    return layer * config["num_hidden_layers"], width * config["vocab_size"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ["model", "gguf", "llama_bench", "--docs", "--questions"]:
        parser.add_argument(name, type=Path)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    given = parser.parse_args()
    layers, vocabulary = weights(given.model)

    sizes: list[str | int] = ["-p", PROMPT_TOKENS, "-n", GENERATED_TOKENS]

    def peer() -> tuple[float, float]:
        options = f"-t {THREADS} -fa 0,1 -r 1 -o json".split()
        rows = run(given.llama_bench, "-m", given.gguf, *sizes, *options).json
        return (
            max(row["avg_ts"] for row in rows if row["n_prompt"]),
            max(row["avg_ts"] for row in rows if row["n_gen"]),
        )

    def plain() -> dict[str, float]:
        theirs, bounds = peer(), run(probe(), "bounds").json
        figures = {"llama.cpp, prompt": theirs[0], "llama.cpp, generation": theirs[1]}
        for precision, size in BYTES_PER_WEIGHT.items():
            ours = askbook("bench", "--model", given.model, "--precision", precision, *sizes).json
            prompt = ours["prompt_tokens_per_second"]
            generation = ours["generated_tokens_per_second"]
            read = generation * (layers + vocabulary) * size
            figures |= {
                f"{precision} prompt, tokens a second": prompt,
                f"{precision} prompt, ratio": prompt / theirs[0],
                f"{precision} prompt, share of the int8 peak": prompt
                * layers
                / bounds["products_per_second"],
                f"{precision} generation, tokens a second": generation,
                f"{precision} generation, ratio": generation / theirs[1],
                f"{precision} generation, share of bandwidth": read / bounds["bytes_per_second"],
            }
        return figures

    def answers() -> dict[str, float]:
        prompt, generation = peer()
        options = ["--docs", given.docs, "--judge", given.model]
        evaluated = askbook("eval", given.questions, *options)
        rows = sorted(evaluated.json["results"], key=lambda row: row["seconds"])
        answered = [row for row in rows if row["answered"]]
        seconds, middle = median(row["seconds"] for row in answered), answered[len(answered) // 2]
        once = askbook("ask", middle["question"], *options)
        budget = 850 / prompt + 35 / generation
        return {
            "median answer, seconds": seconds,
            "slowest answer, seconds": answered[-1]["seconds"],
            "median refusal, seconds": median(row["seconds"] for row in rows if row["reason"]),
            "llama.cpp for 850 + 35 tokens, seconds": budget,
            "median answer, share of that": seconds / budget,
            "one-off ask, ratio to the same answer": once.seconds / middle["seconds"],
            "peak MB": evaluated.megabytes,
        }

    by_turns(answers if given.docs else plain, given.rounds)


if __name__ == "__main__":
    main()
