//! A T5 checkpoint's `config.json`, and the position bias that it describes.

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::Source;

/// The defaults are those of transformers, which leaves them out of older files.
#[derive(Deserialize)]
#[serde(default)]
pub struct T5Config {
    pub vocab_size: usize,
    pub d_model: usize,
    pub d_kv: usize,
    pub d_ff: usize,
    pub num_layers: usize,
    pub num_decoder_layers: Option<usize>,
    pub num_heads: usize,
    pub relative_attention_num_buckets: usize,
    pub relative_attention_max_distance: usize,
    pub layer_norm_epsilon: f32,
    feed_forward_proj: String,
    pub tie_word_embeddings: bool,
    pub decoder_start_token_id: u32,
}

impl Default for T5Config {
    fn default() -> Self {
        Self {
            vocab_size: 32128,
            d_model: 512,
            d_kv: 64,
            d_ff: 2048,
            num_layers: 6,
            num_decoder_layers: None,
            num_heads: 8,
            relative_attention_num_buckets: 32,
            relative_attention_max_distance: 128,
            layer_norm_epsilon: 1e-6,
            feed_forward_proj: "relu".to_owned(),
            tie_word_embeddings: true,
            decoder_start_token_id: 0,
        }
    }
}

impl T5Config {
    pub fn read(source: &Source) -> Result<Self> {
        let raw: serde_json::Value = source.json("config.json")?;
        let family = raw["model_type"].as_str().unwrap_or("unknown");
        ensure!(family == "t5", "its family is {family}, and a judge must be a T5");
        let config: Self = source.json("config.json")?;
        ensure!(
            config.is_gated() || config.feed_forward_proj == "relu",
            "the activation {} is not supported",
            config.feed_forward_proj
        );
        let buckets = config.relative_attention_num_buckets;
        ensure!(
            buckets >= 4 && config.relative_attention_max_distance > buckets / 4,
            "its position buckets do not add up"
        );
        Ok(config)
    }

    pub fn is_gated(&self) -> bool {
        self.feed_forward_proj == "gated-gelu"
    }

    /// The encoder's bucket for a key that lies `offset` tokens after its query. Each direction has
    /// half of the buckets: half of those for exact distances, and the rest on a logarithmic scale.
    fn bucket(&self, offset: isize) -> usize {
        let per_direction = self.relative_attention_num_buckets / 2;
        let (exact, distance) = (per_direction / 2, offset.unsigned_abs());
        let within = if distance < exact {
            distance
        } else {
            let log_ratio = |distance: usize| (distance as f32 / exact as f32).ln();
            let share = log_ratio(distance) / log_ratio(self.relative_attention_max_distance);
            (exact + (share * (per_direction - exact) as f32) as usize).min(per_direction - 1)
        };
        within + if offset > 0 { per_direction } else { 0 }
    }
}

/// What every layer of the encoder adds to an attention score, by head and by relative position.
pub struct PositionBias {
    /// `[head][max_tokens + key - query]`
    by_offset: Vec<Vec<f32>>,
    max_tokens: usize,
}

impl PositionBias {
    /// `buckets` is the checkpoint's `[bucket][head]` table.
    pub fn new(config: &T5Config, buckets: &[f32], max_tokens: usize) -> Self {
        let offsets = -(max_tokens as isize)..max_tokens as isize;
        let of_head = |head: usize| {
            offsets.clone().map(|at| buckets[config.bucket(at) * config.num_heads + head]).collect()
        };
        Self { by_offset: (0..config.num_heads).map(of_head).collect(), max_tokens }
    }

    /// The bias of each key, from the first on, for the query at this position.
    pub fn of_query(&self, head: usize, position: usize) -> &[f32] {
        &self.by_offset[head][self.max_tokens - position..]
    }
}
