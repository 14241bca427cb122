//! A BERT or RoBERTa `config.json`, and what else both back ends must agree on.

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::Source;
use super::checkpoint::Checkpoint;

#[derive(Deserialize)]
pub struct EncoderConfig {
    model_type: String,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub vocab_size: usize,
    pub type_vocab_size: usize,
    pub max_position_embeddings: usize,
    pub layer_norm_eps: f32,
    hidden_act: String,
    pad_token_id: Option<usize>,
    position_embedding_type: Option<String>,
}

/// Which tokens' final states are wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    All,
    First,
}

impl EncoderConfig {
    pub fn read(source: &Source) -> Result<Self> {
        let raw: serde_json::Value = source.json("config.json")?;
        let family = raw["model_type"].as_str().unwrap_or("unknown");
        ensure!(
            matches!(family, "bert" | "roberta" | "xlm-roberta"),
            "its family is {family}, and this job needs BERT, RoBERTa or XLM-RoBERTa"
        );
        let config: Self = source.json("config.json")?;
        ensure!(
            config.hidden_act == "gelu",
            "the activation {} is not supported",
            config.hidden_act
        );
        let positions = config.position_embedding_type.as_deref().unwrap_or("absolute");
        ensure!(positions == "absolute", "{positions} positions are not supported");
        ensure!(
            config.num_hidden_layers > 0
                && config.hidden_size.is_multiple_of(config.num_attention_heads),
            "its layers or attention heads do not add up"
        );
        Ok(config)
    }

    pub fn is_bert(&self) -> bool {
        self.model_type == "bert"
    }

    /// RoBERTa numbers its positions from just after the padding id.
    pub fn first_position(&self) -> usize {
        if self.is_bert() { 0 } else { self.pad_token_id.unwrap_or(1) + 1 }
    }

    /// What the names of the encoder's tensors begin with.
    pub fn prefix(checkpoint: &Checkpoint) -> &'static str {
        let is_used =
            |prefix: &&str| checkpoint.has(&format!("{prefix}embeddings.word_embeddings.weight"));
        ["bert.", "roberta."].into_iter().find(is_used).unwrap_or_default()
    }
}
