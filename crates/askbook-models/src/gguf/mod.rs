//! A decoder in a GGUF file, read as the checkpoint that it was converted from.

mod config;
mod header;
mod tokenizer;

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use candle_core::quantized::gguf_file::Content;
use header::{number, text};

use super::chat::{Chat, ChatConfig};
use super::checkpoint::{Checkpoint, Stored, stamp};
use super::decoder_config::{DecoderConfig, Family};
use super::encoding::Encoding;
use super::greedy::GenerationConfig;

/// The tokens that end a turn or a text in these families. A file often names only one of its own.
const END_TOKENS: [&str; 5] =
    ["<|im_end|>", "<|endoftext|>", "<|eot_id|>", "<|eom_id|>", "<|end_of_text|>"];

/// The parts of a tensor's name in GGUF, and in transformers.
const NAMES: [(&str, &str); 15] = [
    ("token_embd", "model.embed_tokens"),
    ("output_norm", "model.norm"),
    ("output", "lm_head"),
    ("blk", "model.layers"),
    ("attn_norm", "input_layernorm"),
    ("attn_q", "self_attn.q_proj"),
    ("attn_k", "self_attn.k_proj"),
    ("attn_v", "self_attn.v_proj"),
    ("attn_output", "self_attn.o_proj"),
    ("attn_q_norm", "self_attn.q_norm"),
    ("attn_k_norm", "self_attn.k_norm"),
    ("ffn_norm", "post_attention_layernorm"),
    ("ffn_gate", "mlp.gate_proj"),
    ("ffn_up", "mlp.up_proj"),
    ("ffn_down", "mlp.down_proj"),
];

pub struct Gguf {
    content: Content,
    file: File,
}

impl Gguf {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        Ok(Self { content: header::read(&file)?, file })
    }

    pub fn decoder(&self) -> Result<(DecoderConfig, Checkpoint)> {
        let mut config = config::read(&self.content)?;
        let checkpoint = self.checkpoint(&config)?;
        if checkpoint.has("rope_freqs.weight") {
            let divisors = checkpoint.get("rope_freqs.weight", &[config.heads().width / 2])?;
            config.frequency_divisors = divisors.read()?;
        }
        Ok((config, checkpoint))
    }

    fn checkpoint(&self, config: &DecoderConfig) -> Result<Checkpoint> {
        let (file, about) = (Arc::new(Mutex::new(self.file.try_clone()?)), self.file.metadata()?);
        // These families rotate neighbouring values in llama.cpp, so their rows were reordered.
        let rotates_neighbours = !matches!(config.model_type, Family::Qwen2 | Family::Qwen3);
        let mut tensors = HashMap::new();
        for (name, info) in &self.content.tensor_infos {
            let (shape, encoding) = (info.shape.dims().to_vec(), Encoding::Ggml(info.ggml_dtype));
            let count = shape.iter().fold(1_usize, |count, &size| count.saturating_mul(size));
            let row = shape.iter().skip(1).fold(1_usize, |count, &size| count.saturating_mul(size));
            let start = self.content.tensor_data_offset.saturating_add(info.offset);
            let end = start.saturating_add(encoding.bytes_of(count) as u64);
            let has_whole_blocks = row.is_multiple_of(info.ggml_dtype.block_size());
            ensure!(end <= about.len() && has_whole_blocks, "it is cut short or damaged");
            let is_rotated = name.contains(".attn_q.") || name.contains(".attn_k.");
            let interleaved = (rotates_neighbours && is_rotated).then_some(config.heads().width);
            let stored = Stored { file: file.clone(), start, encoding, shape, interleaved };
            tensors.insert(name_in_transformers(name), stored);
        }
        Ok(Checkpoint { tensors, stamp: stamp(&about) })
    }

    pub fn chat(&mut self) -> Result<Chat> {
        let template = text(&self.content, "tokenizer.chat_template").map(str::to_owned);
        let adds_bos = tokenizer::adds_bos(&self.content);
        let tokenizer = tokenizer::build(&mut self.content)?;
        let token = |key: &str| self.token_id(key).and_then(|id| tokenizer.id_to_token(id));
        let config = ChatConfig {
            template,
            bos_token: token("bos").unwrap_or_default(),
            eos_token: token("eos").unwrap_or_default(),
            first_id: self.token_id("bos").filter(|_| adds_bos),
        };
        Chat::new(tokenizer, config)
    }

    pub fn generation_config(&self, chat: &Chat) -> GenerationConfig {
        let named = ["eos", "eot", "eom"].into_iter().filter_map(|key| self.token_id(key));
        let usual = END_TOKENS.into_iter().filter_map(|token| chat.token_id(token));
        let penalty = self.content.metadata.get("general.sampling.penalty_repeat");
        GenerationConfig {
            end_ids: named.chain(usual).collect(),
            repetition_penalty: penalty.and_then(|value| value.to_f32().ok()).unwrap_or(1.0),
        }
    }

    fn token_id(&self, name: &str) -> Option<u32> {
        number(&self.content, &format!("tokenizer.ggml.{name}_token_id")).map(|id| id as u32)
    }
}

fn name_in_transformers(name: &str) -> String {
    let renamed = |part: &str| NAMES.iter().find(|names| names.0 == part).map(|names| names.1);
    Vec::from_iter(name.split('.').map(|part| renamed(part).unwrap_or(part))).join(".")
}
