"""Search in a large index against FAISS, one question at a time.

The index is grown in FOLDER from the real --seeds, as `grow` in probe.rs describes, and is kept
for the next run. With --postgres it is grown in the throwaway server of `.ci/postgres`, which runs
this script. Needs: pip install numpy faiss-cpu
"""

import argparse
import json
import os
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import faiss
import numpy as np
from harness import ROUNDS, askbook, by_turns, probe, questions_in, run, seconds_of, serving

# Nearly every word of it is among the commonest that are no stop words.
COMMON = "How do people use time at work to help the team make new information available?"
# FAISS's flat index is slow, so only this many questions are timed with it.
TIMED = 40


def recall(found: Any, truth: Any) -> float:
    return float(np.mean([len({*a[:10]} & {*b}) / 10 for a, b in zip(found, truth, strict=True)]))


def against_faiss(index: Path | str, raw: Path, listed: Path) -> None:
    ours = run(probe(), "nearest", index, listed).json
    queries = np.array(ours["vectors"], np.float32)
    width = queries.shape[1]
    vectors = np.memmap(raw, np.float32, "r").reshape(-1, width)
    flat, graph = (
        faiss.IndexFlatIP(width),
        faiss.IndexHNSWFlat(width, 16, faiss.METRIC_INNER_PRODUCT),
    )
    flat.add(vectors)
    building = seconds_of(graph.add, vectors)
    graph.hnsw.efSearch = 256
    truth = flat.search(queries, 10)[1]
    print(f"  recall@10 {recall(ours['rows'], truth):.3f} over {len(queries)} questions")
    print(
        f"  HNSW: recall@10 {recall(graph.search(queries, 10)[1], truth):.3f}, built in {building:.0f} s"
    )

    def measure() -> dict[str, float]:
        own = median(run(probe(), "nearest", index, listed).json["seconds"][:TIMED])
        exact, hnsw = (
            median(seconds_of(peer.search, query[None], 10) for query in queries[:TIMED])
            for peer in (flat, graph)
        )
        figures = {"askbook": own, "FAISS flat": exact, "FAISS HNSW": hnsw}
        return {f"{name}, ms": 1000 * time for name, time in figures.items()} | {
            "ratio to flat": exact / own
        }

    by_turns(measure)


def hybrid(index: Path | str, questions: list[str]) -> None:
    """Timed over HTTP, with embedding the question and fetching the 20 passages."""
    with serving("--index", index, "--no-rerank", "--quote") as server:
        times = [
            1000 * seconds_of(server.post, "api/search", {"query": query, "top_k": 20})
            for query in [*questions, *[COMMON] * ROUNDS]
        ]
    slow, common = quantiles(times, n=20)[-1], median(times[-ROUNDS:])
    print(
        f"  hybrid: median {median(times):.1f} ms, 95% {slow:.1f} ms, common words {common:.1f} ms"
    )
    once = askbook("search", COMMON, "--index", index)
    print(f"  one-shot search: {once.seconds:.2f} s, {once.megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("passages", type=int)
    parser.add_argument("--seeds", type=Path, nargs="+", required=True, help="index files")
    parser.add_argument("--questions", type=Path, nargs="+", required=True)
    parser.add_argument("--postgres", action="store_true")
    given = parser.parse_args()
    file, raw = (given.folder / f"{given.passages}.{kind}" for kind in ("db", "f32"))
    index = os.environ["ASKBOOK_TEST_POSTGRES"] if given.postgres else file
    if given.postgres or not file.exists():
        grown = run(probe(), "grow", given.passages, index, raw, *given.seeds)
        print(f"  grown in {grown.seconds:.0f} s from {grown.json['real_passages']} passages")
    if not given.postgres:
        print(f"  {file.stat().st_size / 1e6:.0f} MB on disk")
    questions, listed = questions_in(*given.questions), given.folder / "questions.json"
    listed.write_text(json.dumps(questions))
    hybrid(index, questions)
    against_faiss(index, raw, listed)


if __name__ == "__main__":
    main()
