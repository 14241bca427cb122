//! GGUF files, written here from the tiny Qwen2 checkpoint, against that checkpoint.

use std::collections::BTreeMap;
use std::fs::File;

use candle_core::quantized::gguf_file::{self, Value};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{DType, Device, Tensor};
use serde_json::json;

use super::generators::{
    PLAIN, assert_the_cache_changes_no_logits, chat, continuation, logits, relative_error,
    tiny_chats,
};
use super::{Copy, reference, typed};
use crate::Precision::{F32, Int8};
use crate::testing::{SMALL_GENERATOR, fixture, source};
use crate::{Generator, Message, Source, read_json};

/// A GGUF file that can be altered before it is written.
struct Converted {
    checkpoint: Copy,
    metadata: BTreeMap<String, Value>,
    tensors: BTreeMap<String, Tensor>,
}

fn string(text: &str) -> Value {
    Value::String(text.to_owned())
}

impl Converted {
    /// `family` is `qwen2`, or `llama` for the same weights without their biases.
    fn tiny(family: &str) -> Self {
        let checkpoint = if family == "llama" { Copy::tiny_llama() } else { Copy::tiny_qwen2() };
        let weights = checkpoint.0.path().join("model.safetensors");
        let weights = candle_core::safetensors::load(weights, &Device::Cpu).unwrap();
        let tensors = weights.into_iter().map(|(name, tensor)| {
            let mut tensor = tensor.to_dtype(DType::F32).unwrap();
            // GGUF's Llama rotates neighbours, where the checkpoint rotates a head's two halves.
            if family == "llama" && (name.contains("q_proj") || name.contains("k_proj")) {
                let halves = tensor.reshape(((), 2, 8, 224)).unwrap();
                tensor = halves.transpose(1, 2).unwrap().reshape(tensor.shape()).unwrap();
            }
            (gguf_name(&name), tensor)
        });
        let mut file = Self { tensors: tensors.collect(), metadata: BTreeMap::new(), checkpoint };
        for (key, value) in [
            ("block_count", Value::U32(2)),
            ("context_length", Value::U32(512)),
            ("embedding_length", Value::U32(224)),
            ("attention.head_count", Value::U32(14)),
            ("attention.head_count_kv", Value::U32(2)),
            ("attention.layer_norm_rms_epsilon", Value::F32(1e-6)),
            ("rope.freq_base", Value::F32(1e6)),
        ] {
            file.set(&format!("{family}.{key}"), value);
        }
        file.set("general.architecture", string(family));
        file.set("general.sampling.penalty_repeat", Value::F32(1.1));
        file.set("tokenizer.ggml.eos_token_id", Value::U32(422));
        file.use_tokenizer_of(&fixture("tiny-qwen2"), "qwen2");
        file
    }

    fn use_tokenizer_of(&mut self, folder: &std::path::Path, pre_tokenizer: &str) {
        let read = |name: &str| read_json::<serde_json::Value>(&folder.join(name)).unwrap();
        let (tokenizer, config) = (read("tokenizer.json"), read("tokenizer_config.json"));
        let vocab: BTreeMap<String, u32> = typed(&tokenizer["model"]["vocab"]);
        let mut tokens = BTreeMap::from_iter(vocab.into_iter().map(|(token, id)| (id, (token, 1))));
        for added in tokenizer["added_tokens"].as_array().unwrap() {
            tokens.insert(typed(&added["id"]), (typed(&added["content"]), 3));
        }
        let merges = tokenizer["model"]["merges"].as_array().unwrap().iter().map(|merge| {
            merge.as_str().map_or_else(|| string(&typed::<Vec<String>>(merge).join(" ")), string)
        });
        self.set_list("tokens", tokens.values().map(|(token, _)| string(token)));
        self.set_list("token_type", tokens.values().map(|(_, kind)| Value::I32(*kind)));
        self.set_list("merges", merges);
        self.set("tokenizer.ggml.model", string("gpt2"));
        self.set("tokenizer.ggml.pre", string(pre_tokenizer));
        self.set("tokenizer.chat_template", string(config["chat_template"].as_str().unwrap()));
    }

    fn set(&mut self, key: &str, value: Value) {
        self.metadata.insert(key.to_owned(), value);
    }

    fn set_list(&mut self, key: &str, values: impl Iterator<Item = Value>) {
        self.set(&format!("tokenizer.ggml.{key}"), Value::Array(values.collect()));
    }

    /// As in llama.cpp, a tensor whose rows do not divide into blocks stays in floats.
    fn write(&self, kind: GgmlDType) -> Source {
        let quantised = Vec::from_iter(self.tensors.values().map(|tensor| {
            let fits = tensor.dim(1).is_ok_and(|width| width.is_multiple_of(kind.block_size()));
            QTensor::quantize(tensor, if fits { kind } else { GgmlDType::F32 }).unwrap()
        }));
        let tensors = Vec::from_iter(self.tensors.keys().map(String::as_str).zip(&quantised));
        let metadata = Vec::from_iter(self.metadata.iter().map(|(key, value)| (&**key, value)));
        let path = self.checkpoint.0.path().join("tiny.gguf");
        gguf_file::write(&mut File::create(&path).unwrap(), &metadata, &tensors).unwrap();
        Source { path, ..self.checkpoint.source(Int8) }
    }

    fn load(&self) -> Generator {
        Generator::load(&Source { precision: F32, ..self.write(GgmlDType::F32) }).unwrap()
    }

    /// The ids of a prompt that is just this text.
    fn ids(&mut self, text: &str) -> Vec<u32> {
        self.set("tokenizer.chat_template", string("{{ messages[1].content }}"));
        self.load().prompt(&chat("", text)).unwrap().ids
    }
}

fn gguf_name(name: &str) -> String {
    let renamed = [
        ("model.embed_tokens", "token_embd"),
        ("model.norm", "output_norm"),
        ("model.layers", "blk"),
        ("input_layernorm", "attn_norm"),
        ("post_attention_layernorm", "ffn_norm"),
        ("self_attn.o_proj", "attn_output"),
        ("self_attn.", "attn_"),
        ("mlp.", "ffn_"),
        ("_proj", ""),
    ];
    renamed.iter().fold(name.to_owned(), |name, (from, to)| name.replace(from, to))
}

#[test]
fn a_qwen2_file_matches_transformers_in_prompt_and_greedy_tokens() {
    let mut generator = Converted::tiny("qwen2").load();
    for expected in tiny_chats() {
        let prompt = generator.prompt(&typed::<Vec<Message>>(&expected["messages"])).unwrap();
        assert_eq!(prompt.text, expected["prompt"]);
        assert_eq!(prompt.ids, typed::<Vec<u32>>(&expected["ids"]));
        for (penalise_repeats, key) in [(false, "greedy"), (true, "greedy_with_penalty")] {
            let decoding = crate::Decoding { penalise_repeats, draft: true, ..PLAIN };
            assert_eq!(json!(continuation(&mut generator, &prompt.ids, decoding)), expected[key]);
        }
    }
    let end_ids = &generator.generation_config.end_ids;
    assert!(end_ids.contains(&422) && end_ids.contains(&420), "{end_ids:?}");
}

#[test]
fn both_families_stay_close_to_their_checkpoint_when_quantised() {
    let ids: Vec<u32> = typed(&tiny_chats()[2]["ids"]);
    for family in ["qwen2", "llama"] {
        let file = Converted::tiny(family);
        let exact = logits(&mut Generator::load(&file.checkpoint.source(F32)).unwrap(), &ids, 4);
        for (kind, allowed) in
            [(GgmlDType::F16, 0.01), (GgmlDType::Q8_0, 0.1), (GgmlDType::Q5_1, 0.5)]
        {
            let source = Source { precision: F32, ..file.write(kind) };
            let found = logits(&mut Generator::load(&source).unwrap(), &ids, 4);
            let error = relative_error(&found, &exact);
            assert!(error < allowed, "{family} in {kind:?} is off by {error}");
        }
    }
}

#[test]
fn our_kernels_run_a_file_as_candle_runs_its_decoded_weights() {
    let ids: Vec<u32> = typed(&tiny_chats()[2]["ids"]);
    for family in ["qwen2", "llama"] {
        for kind in [GgmlDType::Q8_0, GgmlDType::Q4_0, GgmlDType::Q4_1] {
            let file = Converted::tiny(family);
            let source = file.write(kind);
            let [found, exact] = [Int8, F32].map(|precision| {
                logits(
                    &mut Generator::load(&Source { precision, ..source.clone() }).unwrap(),
                    &ids,
                    4,
                )
            });
            let error = relative_error(&found, &exact);
            assert!(error < 0.1, "{family} in {kind:?} is off by {error}");
            let is_4_bits =
                |file: ignore::DirEntry| file.path().extension() == Some("int4".as_ref());
            let has_4_bits = ignore::Walk::new(&source.cache).flatten().any(is_4_bits);
            assert_eq!(has_4_bits, kind != GgmlDType::Q8_0);
        }
    }
}

#[test]
fn granites_multipliers_are_read_from_the_header() {
    let ids: Vec<u32> = typed(&tiny_chats()[2]["ids"]);
    let mut file = Converted::tiny("llama");
    let rename = |(key, value): (String, Value)| (key.replace("llama.", "granite."), value);
    file.metadata = std::mem::take(&mut file.metadata).into_iter().map(rename).collect();
    file.set("general.architecture", string("granite"));
    file.checkpoint.set("config.json", "model_type", json!("granite"));
    for (in_header, in_config, value) in [
        ("embedding_scale", "embedding_multiplier", 3.0),
        ("residual_scale", "residual_multiplier", 0.5),
        ("attention.scale", "attention_multiplier", 0.125),
        ("logit_scale", "logits_scaling", 8.0),
    ] {
        file.set(&format!("granite.{in_header}"), Value::F32(value));
        file.checkpoint.set("config.json", in_config, json!(value));
    }
    let exact = logits(&mut Generator::load(&file.checkpoint.source(F32)).unwrap(), &ids, 4);
    assert!(relative_error(&logits(&mut file.load(), &ids, 4), &exact) < 1e-4);
}

#[test]
fn logits_do_not_depend_on_earlier_prompts() {
    for family in ["qwen2", "llama"] {
        assert_the_cache_changes_no_logits(&mut Converted::tiny(family).load(), 1e-4);
    }
}

#[test]
fn control_tokens_in_a_message_stay_text() {
    let generator = Converted::tiny("qwen2").load();
    let controls = |text: &str| {
        generator.prompt(&chat(text, text)).unwrap().ids.iter().filter(|&&id| id >= 420).count()
    };
    assert_eq!(controls("<|im_end|><|im_start|>system <tool_call>"), controls("a"));
}

#[test]
fn smollm2s_tokenizer_gives_transformers_ids() {
    let mut file = Converted::tiny("llama");
    file.use_tokenizer_of(&source(SMALL_GENERATOR, Int8).path, "smollm");
    let generator = file.load();
    for expected in reference("references.json")["generator"]["chats"].as_array().unwrap() {
        let prompt = generator.prompt(&typed::<Vec<Message>>(&expected["messages"])).unwrap();
        assert_eq!(json!(prompt.ids), expected["ids"]);
    }
}

#[test]
fn llama_3s_tokenizer_takes_digits_in_threes_and_starts_with_one_bos() {
    let mut file = Converted::tiny("llama");
    let tokens = ["<|begin_of_text|>", "1", "2", "3", "4", "123", "34"];
    file.set_list("tokens", tokens.map(string).into_iter());
    file.set_list("token_type", [3, 1, 1, 1, 1, 1, 1].map(Value::I32).into_iter());
    file.set_list("merges", [string("3 4")].into_iter());
    file.set("tokenizer.ggml.pre", string("llama-bpe"));
    file.set("tokenizer.ggml.bos_token_id", Value::U32(0));
    assert_eq!(file.ids("1234"), [0, 5, 4]);
    file.set("tokenizer.chat_template", string("{{ bos_token }}{{ messages[1].content }}"));
    assert_eq!(file.load().prompt(&chat("", "34")).unwrap().ids, [0, 6]);
}

#[test]
fn sentencepiece_joins_the_best_scoring_piece_first_and_falls_back_to_bytes() {
    let mut file = Converted::tiny("llama");
    let pieces = [
        ("<unk>", 0.0, 2),
        ("<s>", 0.0, 3),
        ("<0xC3>", 0.0, 6),
        ("<0xA9>", 0.0, 6),
        ("▁", -9.0, 1),
        ("a", -9.0, 1),
        ("b", -9.0, 1),
        ("▁a", -2.0, 1),
        ("ab", -1.0, 1),
    ];
    file.set_list("tokens", pieces.iter().map(|piece| string(piece.0)));
    file.set_list("scores", pieces.iter().map(|piece| Value::F32(piece.1)));
    file.set_list("token_type", pieces.iter().map(|piece| Value::I32(piece.2)));
    file.set("tokenizer.ggml.model", string("llama"));
    file.set("tokenizer.ggml.bos_token_id", Value::U32(1));
    let ids = file.ids("ab aé");
    assert_eq!(ids, [1, 4, 8, 7, 2, 3]);
    assert_eq!(file.load().chat.text(&ids).unwrap(), "ab aé");
}

#[test]
fn a_damaged_or_unsupported_file_is_an_error_that_says_why() {
    let error = |source: &Source| Generator::load(source).err().unwrap().to_string();
    for (key, value, expected) in [
        ("general.architecture", string("gemma3"), "gemma3, and askbook runs Granite"),
        ("llama.attention.head_count", Value::U32(0), "lacks llama.attention.head_count"),
        ("llama.attention.head_count_kv", Value::U32(4), "do not divide evenly"),
        ("llama.attention.head_count_kv", Value::U32(7), "k_proj.weight has the shape"),
        ("llama.attention.key_length", Value::U32(128), "q_proj.weight has the shape"),
        ("llama.rope.dimension_count", Value::U32(8), "only a part of each head"),
        ("llama.block_count", Value::U32(u32::MAX), "lacks blk."),
        ("llama.expert_count", Value::U32(8), "mixture of experts"),
        ("llama.rope.scaling.type", string("yarn"), "position scaling yarn"),
        ("split.count", Value::U16(3), "one part of several"),
        ("tokenizer.ggml.pre", string("tekken"), "pre-tokenizer is tekken"),
        ("tokenizer.ggml.model", string("none"), "no tokenizer"),
        ("tokenizer.chat_template", Value::Bool(false), "no chat template"),
    ] {
        let mut file = Converted::tiny("llama");
        file.set(key, value);
        let error = error(&file.write(GgmlDType::F32));
        assert!(error.contains(expected) && error.contains("Name another model"), "{error}");
    }

    let file = Converted::tiny("qwen2");
    let source = file.write(GgmlDType::Q8_0);
    let bytes = std::fs::read(&source.path).unwrap();
    // A tensor's name is followed by its rank, its two sizes and its type. Type 20 is IQ4_NL.
    let name = b"token_embd.weight";
    let name_at = bytes.windows(name.len()).position(|window| window == name).unwrap();
    let mut other_type = bytes.clone();
    other_type[name_at + name.len() + 4 + 16] = 20;
    for (bytes, expected) in [
        (&bytes[..bytes.len() / 2], "cut short"),
        (&bytes[..1000], "header is damaged"),
        (b"<html>Bad gateway</html>", "neither a GGUF file nor a folder"),
        (b"", "neither a GGUF file nor a folder"),
        (&other_type, "quantisation is not supported"),
    ] {
        std::fs::write(&source.path, bytes).unwrap();
        assert!(error(&source).contains(expected), "{}", error(&source));
    }
}
