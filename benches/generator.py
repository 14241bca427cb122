"""The generator against llama.cpp, and with --docs, whole answers against it.

LLAMA_BENCH is llama.cpp's `llama-bench`, built with -DGGML_NATIVE=ON, and GGUF holds the same
weights as MODEL in Q8_0. Each of its figures is the better of `-fa 0` and `-fa 1`.
"""

import argparse
import json
from pathlib import Path
from statistics import median, quantiles

from harness import THREADS, askbook, by_turns, probe, run

# A weight is a byte, and each 32 share a two-byte scale.
BYTES_PER_WEIGHT = 34 / 32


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
    given = parser.parse_args()
    layers, vocabulary = weights(given.model)

    def peer(prompt: int, generated: int) -> tuple[float, float]:
        sizes = f"-p {prompt} -n {generated} -t {THREADS} -fa 0,1 -r 3 -o json".split()
        rows = run(given.llama_bench, "-m", given.gguf, *sizes).json
        return (
            max(row["avg_ts"] for row in rows if row["n_prompt"]),
            max(row["avg_ts"] for row in rows if row["n_gen"]),
        )

    def plain() -> dict[str, float]:
        theirs = peer(256, 32)
        ours = askbook("bench", "--model", given.model, "--threads", THREADS).json
        prompt, generation = ours["prompt_tokens_per_second"], ours["generated_tokens_per_second"]
        bounds = run(probe(), "bounds").json
        read = generation * (layers + vocabulary) * BYTES_PER_WEIGHT
        return {
            "prompt, tokens a second": prompt,
            "prompt, llama.cpp": theirs[0],
            "prompt, ratio": prompt / theirs[0],
            "prompt, share of the product alone": prompt * layers / bounds["products_per_second"],
            "generation, tokens a second": generation,
            "generation, llama.cpp": theirs[1],
            "generation, ratio": generation / theirs[1],
            "generation, share of memory bandwidth": read / bounds["bytes_per_second"],
        }

    def answers() -> dict[str, float]:
        prompt, generation = peer(128, 20)
        report = askbook("eval", given.questions, "--docs", given.docs, "--model", given.model).json
        drafted = report["summary"]["generated_tokens_per_second"]
        answered = [row["seconds"] for row in report["results"] if row["answered"]]
        refused = [row["seconds"] for row in report["results"] if not row["answered"]]
        seconds = median(answered)
        worded = median(row["seconds"] for row in report["results"] if row["model"])
        budget = 128 / prompt + 20 / generation
        return {
            "drafted generation, tokens a second": drafted,
            "drafted generation, ratio": drafted / generation,
            "median answer, seconds": seconds,
            "95th percentile, seconds": quantiles(answered, n=20)[-1],
            "median refusal, seconds": median(refused),
            "median where the generator ran, seconds": worded,
            "llama.cpp for 128 + 20 tokens, seconds": budget,
            "median answer, share of that": seconds / budget,
        }

    by_turns(answers if given.docs else plain)


if __name__ == "__main__":
    main()
