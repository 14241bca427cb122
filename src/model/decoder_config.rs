//! A Qwen2 or Llama `config.json`, as transformers 4 and 5 write it.

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

use super::Source;
use super::attention::Heads;

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Qwen2,
    Llama,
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
    pub fn read(source: &Source) -> Result<Self> {
        let raw: serde_json::Value = source.json("config.json")?;
        let family = raw["model_type"].as_str().unwrap_or("unknown");
        ensure!(
            matches!(family, "qwen2" | "llama"),
            "its family is {family}, and a generator must be Qwen2 or Llama"
        );
        let config: Self = source.json("config.json")?;
        ensure!(!config.use_sliding_window, "sliding-window attention is not supported");
        let activation = config.hidden_act.as_deref().unwrap_or("silu");
        ensure!(activation == "silu", "the activation {activation} is not supported");
        ensure!(config.num_attention_heads > 0 && config.num_hidden_layers > 0, "it has no layers");
        let heads = config.heads();
        ensure!(
            heads.queries.is_multiple_of(heads.keys) && heads.width.is_multiple_of(2),
            "its attention heads do not divide evenly"
        );
        Ok(config)
    }

    pub fn heads(&self) -> Heads {
        let queries = self.num_attention_heads;
        let width = self.head_dim.unwrap_or(self.hidden_size / queries);
        Heads { queries, keys: self.num_key_value_heads.unwrap_or(queries), width }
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
            None => plain.collect(),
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
