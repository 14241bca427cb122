//! A decoder's `config.json`, as transformers 4 and 5 write it.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;

use super::attention::Heads;

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Qwen2,
    Llama,
    /// Llama with four multipliers.
    Granite,
    /// Llama with no rotation in some layers.
    SmolLm3,
    /// Llama with a norm on each head's queries and keys.
    Qwen3,
}

impl Family {
    /// The family that a `config.json` names, which is known before any weights are fetched.
    pub fn of(config: &serde_json::Value) -> Result<Self> {
        let name = &config["model_type"];
        if name == "t5" {
            bail!(
                "it is a T5, and a judge must be an instruct model. Name none to get the default"
            );
        }
        Self::deserialize(name).map_err(|_| {
            anyhow!(
                "its family is {}, and askbook runs Granite, Llama, Qwen2, Qwen3 and SmolLM3",
                name.as_str().unwrap_or("unknown")
            )
        })
    }
}

/// Granite's. In the other families, each is 1.
#[derive(Clone, Copy)]
pub struct Multipliers {
    pub embedding: f32,
    pub residual: f32,
    /// Of the attention scores, once they are divided by the root of a head's width.
    pub attention: f32,
    pub logits: f32,
}

#[derive(Deserialize)]
pub struct DecoderConfig {
    pub model_type: Family,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub vocab_size: usize,
    pub max_position_embeddings: usize,
    pub rms_norm_eps: f32,
    #[serde(default)]
    pub tie_word_embeddings: bool,
    num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    hidden_act: Option<String>,
    #[serde(default)]
    use_sliding_window: bool,
    rope_theta: Option<f32>,
    rope_parameters: Option<Rope>,
    rope_scaling: Option<Rope>,
    embedding_multiplier: Option<f32>,
    residual_multiplier: Option<f32>,
    attention_multiplier: Option<f32>,
    logits_scaling: Option<f32>,
    /// Despite its name, 1 for each layer that rotates.
    no_rope_layers: Option<Vec<u8>>,
    no_rope_layer_interval: Option<usize>,
    /// How a GGUF file states the scaling of positions.
    #[serde(skip)]
    pub frequency_divisors: Vec<f32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Rope {
    rope_theta: Option<f32>,
    rope_type: Option<String>,
    #[serde(rename = "type")]
    old_type: Option<String>,
    pub factor: f32,
    pub low_freq_factor: f32,
    pub high_freq_factor: f32,
    pub original_max_position_embeddings: f32,
}

impl DecoderConfig {
    pub fn of(json: serde_json::Value) -> Result<Self> {
        Family::of(&json)?;
        let config = Self::deserialize(json).context("config.json is not as expected")?;
        ensure!(!config.use_sliding_window, "sliding-window attention is not supported");
        let activation = config.hidden_act.as_deref().unwrap_or("silu");
        ensure!(activation == "silu", "the activation {activation} is not supported");
        ensure!(config.num_attention_heads > 0 && config.num_hidden_layers > 0, "it has no layers");
        let heads = config.heads();
        ensure!(
            heads.queries.is_multiple_of(heads.keys)
                && heads.width > 0
                && heads.width.is_multiple_of(2),
            "its attention heads do not divide evenly"
        );
        Ok(config)
    }

    pub fn heads(&self) -> Heads {
        let queries = self.num_attention_heads;
        let width = self.head_dim.unwrap_or(self.hidden_size / queries);
        Heads { queries, keys: self.num_key_value_heads.unwrap_or(queries), width }
    }

    pub fn multipliers(&self) -> Multipliers {
        let usual_scale = (self.heads().width as f32).sqrt().recip();
        let granite_scale = self.attention_multiplier.unwrap_or(1.0);
        let is_granite = self.model_type == Family::Granite;
        Multipliers {
            embedding: self.embedding_multiplier.unwrap_or(1.0),
            residual: self.residual_multiplier.unwrap_or(1.0),
            attention: if is_granite { granite_scale / usual_scale } else { 1.0 },
            logits: self.logits_scaling.unwrap_or(1.0).recip(),
        }
    }

    /// Whether this layer rotates its queries and keys by their position.
    pub fn rotates(&self, layer: usize) -> bool {
        match &self.no_rope_layers {
            _ if self.model_type != Family::SmolLm3 => true,
            Some(rotating) => rotating.get(layer) != Some(&0),
            None => !(layer + 1).is_multiple_of(self.no_rope_layer_interval.unwrap_or(4)),
        }
    }

    fn rope(&self) -> Option<&Rope> {
        self.rope_parameters.as_ref().or(self.rope_scaling.as_ref())
    }

    pub fn rope_theta(&self) -> f32 {
        self.rope().and_then(|rope| rope.rope_theta).or(self.rope_theta).unwrap_or(10_000.0)
    }

    /// None if positions are not scaled.
    pub fn llama3_scaling(&self) -> Result<Option<&Rope>> {
        let Some(rope) = self.rope() else { return Ok(None) };
        match rope.rope_type.as_deref().or(rope.old_type.as_deref()) {
            None | Some("default") => Ok(None),
            Some("llama3") => Ok(Some(rope)),
            Some(other) => bail!("the position scaling {other} is not supported"),
        }
    }

    /// The rotary angle per position, for each pair of a head's values.
    pub fn frequencies(&self) -> Result<Vec<f32>> {
        let (theta, width) = (self.rope_theta(), self.heads().width);
        let plain = (0..width / 2).map(|pair| 1.0 / theta.powf(2.0 * pair as f32 / width as f32));
        Ok(match self.llama3_scaling()? {
            Some(rope) => plain.map(|frequency| rope.stretched(frequency)).collect(),
            None if self.frequency_divisors.is_empty() => plain.collect(),
            None => plain.zip(&self.frequency_divisors).map(|(plain, by)| plain / by).collect(),
        })
    }
}

impl Rope {
    /// Llama 3 slows the long wavelengths, keeps the short ones and blends those between.
    fn stretched(&self, frequency: f32) -> f32 {
        let turns = self.original_max_position_embeddings * frequency / std::f32::consts::TAU;
        let span = self.high_freq_factor - self.low_freq_factor;
        let kept = ((turns - self.low_freq_factor) / span).clamp(0.0, 1.0);
        frequency * (kept + (1.0 - kept) / self.factor)
    }
}
