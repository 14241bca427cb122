//! candle's T5, as far as the first step of its decoder.

use anyhow::{Result, ensure};
use candle_core::{DType, Device, Tensor};
use candle_nn::Activation;
use candle_transformers::models::t5::{
    ActivationWithOptionalGating, Config, T5ForConditionalGeneration,
};

use super::Variables;
use crate::model::Source;
use crate::model::checkpoint::Checkpoint;
use crate::model::t5_config::T5Config;

pub struct T5 {
    model: T5ForConditionalGeneration,
    d_model: usize,
    start_token: u32,
}

impl T5 {
    pub fn load(source: &Source) -> Result<Self> {
        let config = T5Config::read(source)?;
        let T5Config { vocab_size, d_model, .. } = config;
        let checkpoint = Checkpoint::open(&source.path)?;
        checkpoint.get("shared.weight", &[vocab_size, d_model])?;
        // candle gives only logits, and the judge's probe needs the state that they come from. With
        // the identity as the output matrix, the first logits are that state.
        ensure!(vocab_size >= d_model, "its vocabulary is too small");
        let identity = Tensor::eye(d_model, DType::F32, &Device::Cpu)?;
        let lm_head = identity.pad_with_zeros(0, 0, vocab_size - d_model)?;
        let variables = Variables::new(checkpoint).replace("lm_head.weight", lm_head);
        let variables = variables.builder(&source.device.open()?);
        let model = T5ForConditionalGeneration::load(variables, &candle_config(&config))?;
        Ok(Self { model, d_model, start_token: config.decoder_start_token_id })
    }

    /// For each text, the decoder's state from which its first token would be chosen. The texts go
    /// one at a time, because candle's T5 takes no padding mask.
    pub fn first_step(&self, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        // A pass needs it mutable, and a clone shares its weights.
        let mut model = self.model.clone();
        let start = Tensor::new(&[[self.start_token]], model.device())?;
        let state = |text: &Vec<u32>| {
            let ids = Tensor::new(text.as_slice(), model.device())?.unsqueeze(0)?;
            Ok(model.forward(&ids, &start)?.get(0)?.narrow(0, 0, self.d_model)?.to_vec1()?)
        };
        texts.iter().map(state).collect()
    }
}

fn candle_config(config: &T5Config) -> Config {
    let gated = config.is_gated();
    let activation = if gated { Activation::NewGelu } else { Activation::Relu };
    Config {
        vocab_size: config.vocab_size,
        d_model: config.d_model,
        d_kv: config.d_kv,
        d_ff: config.d_ff,
        num_layers: config.num_layers,
        num_decoder_layers: config.num_decoder_layers,
        num_heads: config.num_heads,
        relative_attention_num_buckets: config.relative_attention_num_buckets,
        relative_attention_max_distance: config.relative_attention_max_distance,
        layer_norm_epsilon: config.layer_norm_epsilon.into(),
        feed_forward_proj: ActivationWithOptionalGating { gated, activation },
        tie_word_embeddings: false,
        use_cache: false,
        ..Config::default()
    }
}
