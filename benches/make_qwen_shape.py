"""Write a checkpoint with Qwen2.5-0.5B's full shape and seeded random weights.

It is for measuring speed and memory: its output is noise. `askbook bench` needs no tokenizer;
for `ask`, --tokenizer names a model folder whose BPE is padded to the size of Qwen's.
DIR receives config.json and a bf16 model.safetensors of about 1 GB.

Usage:
    pip install numpy safetensors ml_dtypes
    python benches/make_qwen_shape.py DIR
"""

import argparse
import json
import math
import random
import shutil
from pathlib import Path

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

TOKENS = 151_665
WIDTH = 896
LAYERS = 24
HEADS = 14
KEY_HEADS = 2
FEED_FORWARD = 4864
VOCABULARY = 151_936
PARAMETERS = 494_032_768

CONFIG = {
    "architectures": ["Qwen2ForCausalLM"],
    "bos_token_id": 151_643,
    "eos_token_id": 151_645,
    "hidden_act": "silu",
    "hidden_size": WIDTH,
    "intermediate_size": FEED_FORWARD,
    "max_position_embeddings": 32_768,
    "max_window_layers": LAYERS,
    "model_type": "qwen2",
    "num_attention_heads": HEADS,
    "num_hidden_layers": LAYERS,
    "num_key_value_heads": KEY_HEADS,
    "rms_norm_eps": 1e-6,
    "rope_theta": 1e6,
    "sliding_window": 32_768,
    "tie_word_embeddings": True,
    "torch_dtype": "bfloat16",
    "use_sliding_window": False,
    "vocab_size": VOCABULARY,
}


def tensor_shapes() -> dict[str, tuple[int, ...]]:
    """Name every tensor. There is no lm_head, because the embeddings are tied."""
    key_width = WIDTH // HEADS * KEY_HEADS
    layer: dict[str, tuple[int, ...]] = {
        "input_layernorm.weight": (WIDTH,),
        "self_attn.q_proj.weight": (WIDTH, WIDTH),
        "self_attn.q_proj.bias": (WIDTH,),
        "self_attn.k_proj.weight": (key_width, WIDTH),
        "self_attn.k_proj.bias": (key_width,),
        "self_attn.v_proj.weight": (key_width, WIDTH),
        "self_attn.v_proj.bias": (key_width,),
        "self_attn.o_proj.weight": (WIDTH, WIDTH),
        "post_attention_layernorm.weight": (WIDTH,),
        "mlp.gate_proj.weight": (FEED_FORWARD, WIDTH),
        "mlp.up_proj.weight": (FEED_FORWARD, WIDTH),
        "mlp.down_proj.weight": (WIDTH, FEED_FORWARD),
    }
    return {
        "model.embed_tokens.weight": (VOCABULARY, WIDTH),
        **{
            f"model.layers.{index}.{name}": shape
            for index in range(LAYERS)
            for name, shape in layer.items()
        },
        "model.norm.weight": (WIDTH,),
    }


def write_tokenizer(source: Path, directory: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_text(encoding="utf-8"))
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    pieces, rng = list(vocabulary)[1000:], random.Random(0)
    while len(vocabulary) < TOKENS:
        pair = rng.sample(pieces, 2)
        if "".join(pair) not in vocabulary:
            vocabulary["".join(pair)] = len(vocabulary)
            merges.append(" ".join(pair) if isinstance(merges[0], str) else pair)
    (directory / "tokenizer.json").write_text(json.dumps(tokenizer), encoding="utf-8")
    shutil.copy(source / "tokenizer_config.json", directory)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("directory", metavar="DIR", type=Path, help="where to write")
    parser.add_argument("--tokenizer", metavar="MODEL", type=Path)
    given = parser.parse_args()
    directory: Path = given.directory
    directory.mkdir(parents=True, exist_ok=True)
    if given.tokenizer:
        write_tokenizer(given.tokenizer, directory)

    shapes = tensor_shapes()
    count = sum(math.prod(shape) for shape in shapes.values())
    assert count == PARAMETERS, count

    rng = np.random.default_rng(0)
    tensors = {}
    for name, shape in shapes.items():
        values = rng.standard_normal(shape, dtype=np.float32)
        values *= 0.02
        if name.endswith("norm.weight"):
            values += 1.0
        tensors[name] = values.astype(ml_dtypes.bfloat16)
    save_file(tensors, directory / "model.safetensors", metadata={"format": "pt"})
    config = json.dumps(CONFIG, indent=2) + "\n"
    (directory / "config.json").write_text(config, encoding="utf-8")
    print(f"wrote {count:,} parameters to {directory}")


if __name__ == "__main__":
    main()
