"""Embedding and reranking against sentence-transformers, with PyTorch and with ONNX Runtime.

The texts are the passages that the questions find in DOCS, 20 each.
Needs: pip install sentence-transformers onnx onnxruntime
"""

import argparse
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnxruntime
import torch
from harness import THREADS, askbook, by_turns, probe, questions_in, run, seconds_of
from sentence_transformers import CrossEncoder, SentenceTransformer

INPUTS = ["input_ids", "attention_mask", "token_type_ids"]
SEARCHES = 12
# sentence-transformers pads each batch, so on a processor small ones are its fastest.
BATCH = 8


def exported(model: Any, tokenizer: Any, file: Path) -> Callable[[list[Any]], None]:
    """The model under ONNX Runtime in f32, fed texts sorted by length as PyTorch is."""

    class Plain(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *inputs: Any) -> Any:
            return self.model(**dict(zip(INPUTS, inputs, strict=True)))[0]

    example = tokenizer(["one", "two words"], padding=True, return_tensors="pt")
    axes = {name: {0: "batch", 1: "length"} for name in INPUTS}
    inputs = tuple(example[name] for name in INPUTS)
    torch.onnx.export(
        Plain().eval(), inputs, file, input_names=INPUTS, dynamic_axes=axes, dynamo=False
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(file, options)

    def infer(texts: list[Any]) -> None:
        texts = sorted(texts, key=lambda text: len(str(text)))
        for start in range(0, len(texts), BATCH):
            batch = tokenizer(texts[start : start + BATCH], padding=True, return_tensors="np")
            session.run(None, {name: batch[name] for name in INPUTS})

    return infer


def compare(docs: Path, questions: Path, folder: Path) -> None:
    searches = []
    for question in questions_in(questions)[:SEARCHES]:
        hits = askbook("search", question, "--docs", docs, "-k", 20).json["hits"]
        searches.append((question, [f"{hit['heading']}\n{hit['text']}" for hit in hits]))
    texts = [text for _, found in searches for text in found]
    pairs = [[(question, text) for text in found] for question, found in searches]
    (folder / "work.json").write_text(json.dumps({"texts": texts, "searches": searches}))

    torch.set_num_threads(THREADS)
    embedder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    reranker = CrossEncoder("cross-encoder/ms-marco-MiniLM-L6-v2", device="cpu")
    embed = exported(embedder[0].auto_model, embedder.tokenizer, folder / "embed.onnx")
    rerank = exported(reranker.model, reranker.tokenizer, folder / "rerank.onnx")
    peers: dict[tuple[str, str], Callable[[], object]] = {
        ("embed", "PyTorch"): lambda: embedder.encode(texts, batch_size=BATCH),
        ("embed", "ONNX Runtime"): lambda: embed(texts),
        ("rerank", "PyTorch"): lambda: [reranker.predict(p, batch_size=BATCH) for p in pairs],
        ("rerank", "ONNX Runtime"): lambda: list(map(rerank, pairs)),
    }

    def measure() -> dict[str, float]:
        ours = run(probe(), "encode", folder / "work.json").json
        figures = {f"{job}, passages a second": len(texts) / ours[job] for job in ours}
        for (job, name), work in peers.items():
            figures[f"{job}, ratio to {name}"] = seconds_of(work) / ours[job]
        return figures

    by_turns(measure)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("docs", type=Path)
    parser.add_argument("questions", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        compare(**vars(parser.parse_args()), folder=Path(scratch))
