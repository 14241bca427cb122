"""The default judge against transformers in f32 and CTranslate2 in int8, on the same prompts.

JUDGE is that model's folder. Each batch is a question with its two best sentences in DOCS, as in
the judge's first round. Each side takes one decoder step.
Needs: pip install torch transformers ctranslate2
"""

import argparse
import json
import tempfile
from pathlib import Path

import ctranslate2
import torch
from harness import THREADS, askbook, by_turns, probe, questions_in, run, seconds_of
from transformers import AutoTokenizer, T5ForConditionalGeneration

BATCHES = 8


def prompts_for(question: str, docs: Path) -> list[str]:
    found = askbook("search", question, "--docs", docs, "-k", 2).json["hits"]
    ask = f'Does the text above answer the question "{question}"? yes or no'
    return [f"{hit['heading']}: {hit['text'].split('. ')[0]}\n\n{ask}" for hit in found]


def compare(judge: Path, docs: Path, questions: Path, folder: Path) -> None:
    batches = [prompts_for(question, docs) for question in questions_in(questions)[:BATCHES]]
    (folder / "batches.json").write_text(json.dumps(batches))
    torch.set_num_threads(THREADS)
    tokenizer = AutoTokenizer.from_pretrained(judge)
    ctranslate2.converters.TransformersConverter(str(judge)).convert(
        str(folder / "int8"), quantization="int8"
    )
    translator = ctranslate2.Translator(str(folder / "int8"), intra_threads=THREADS)
    model = T5ForConditionalGeneration.from_pretrained(judge, dtype=torch.float32).eval()
    yes, no = (tokenizer.encode(word)[0] for word in ("yes", "no"))

    def in_f32() -> list[float]:
        logits: list[float] = []
        for batch in batches:
            start = torch.zeros((len(batch), 1), dtype=torch.long)
            inputs = tokenizer(batch, padding=True, return_tensors="pt")
            with torch.inference_mode():
                step = model(**inputs, decoder_input_ids=start, use_cache=False).logits[:, 0]
            logits += (step[:, yes] - step[:, no]).tolist()
        return logits

    def in_int8() -> None:
        for batch in batches:
            tokens = [tokenizer.convert_ids_to_tokens(tokenizer.encode(text)) for text in batch]
            translator.translate_batch(tokens, beam_size=1, max_decoding_length=1)

    in_int8()
    reference = in_f32()

    def measure() -> dict[str, float]:
        ours = run(probe(), "judge", folder / "batches.json").json
        differences = (abs(a - b) for a, b in zip(ours["logits"], reference, strict=True))
        return {
            "a prompt, ms": 1000 * ours["seconds"] / len(reference),
            "ratio to transformers": seconds_of(in_f32) / ours["seconds"],
            "ratio to CTranslate2": seconds_of(in_int8) / ours["seconds"],
            "largest difference from f32's logits": max(differences),
        }

    by_turns(measure)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ["judge", "docs", "questions"]:
        parser.add_argument(name, type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        compare(**vars(parser.parse_args()), folder=Path(scratch))
