//! A checkpoint's configuration and weights, as candle's model of its family wants them.

use anyhow::{Result, ensure};
use candle_nn::Activation;
use candle_transformers::models::smol::smollm3;
use candle_transformers::models::{llama, qwen2, qwen3};

use super::Variables;
use crate::checkpoint::Checkpoint;
use crate::decoder_config::{DecoderConfig, Family, Multipliers};

/// candle's Granite lacks the multipliers. With them folded into its weights, Granite is a Llama.
pub fn with_multipliers(variables: Variables, config: &DecoderConfig) -> Variables {
    let Multipliers { embedding, residual, attention, logits } = config.multipliers();
    let in_output_rows = if config.tie_word_embeddings { embedding } else { 1.0 };
    variables
        .scale("embed_tokens.weight", embedding)
        .scale("q_proj.weight", attention)
        .scale("o_proj.weight", residual)
        .scale("down_proj.weight", residual)
        .scale("model.norm.weight", logits / in_output_rows)
}

/// candle's Llama panics on a layer that it cannot load, and all pass over a bias that they have
/// no place for.
pub fn ensure_standard_layers(checkpoint: &Checkpoint, config: &DecoderConfig) -> Result<()> {
    const NEEDS_INT8: &str = "so it runs only in int8 on the CPU";
    let (hidden, inner, heads) = (config.hidden_size, config.intermediate_size, config.heads());
    let (queries, keys) = (heads.queries * heads.width, heads.keys * heads.width);
    ensure!(
        queries == hidden || config.model_type == Family::Qwen3,
        "its heads have their own width, {NEEDS_INT8}"
    );
    ensure!(config.frequency_divisors.is_empty(), "its GGUF file scales positions, {NEEDS_INT8}");
    let parts: [(&str, &[usize]); 9] = [
        ("input_layernorm", &[hidden]),
        ("self_attn.q_proj", &[queries, hidden]),
        ("self_attn.k_proj", &[keys, hidden]),
        ("self_attn.v_proj", &[keys, hidden]),
        ("self_attn.o_proj", &[hidden, queries]),
        ("post_attention_layernorm", &[hidden]),
        ("mlp.gate_proj", &[inner, hidden]),
        ("mlp.up_proj", &[inner, hidden]),
        ("mlp.down_proj", &[hidden, inner]),
    ];
    for layer in 0..config.num_hidden_layers {
        for (part, shape) in parts {
            let name = format!("model.layers.{layer}.{part}");
            checkpoint.get(&format!("{name}.weight"), shape)?.read()?;
            let is_qkv = ["q_proj", "k_proj", "v_proj"].iter().any(|end| part.ends_with(end));
            let may_have_bias = is_qkv && config.model_type == Family::Qwen2;
            let has_bias = checkpoint.has(&format!("{name}.bias"));
            ensure!(may_have_bias || !has_bias, "{name} has a bias, {NEEDS_INT8}");
        }
    }
    if !config.tie_word_embeddings {
        checkpoint.get("lm_head.weight", &[config.vocab_size, hidden])?;
    }
    Ok(())
}

pub fn qwen2_config(config: &DecoderConfig) -> Result<qwen2::Config> {
    ensure!(config.llama3_scaling()?.is_none(), "Qwen2 with Llama 3's positions is not supported");
    Ok(qwen2::Config {
        vocab_size: config.vocab_size,
        hidden_size: config.hidden_size,
        intermediate_size: config.intermediate_size,
        num_hidden_layers: config.num_hidden_layers,
        num_attention_heads: config.heads().queries,
        num_key_value_heads: config.heads().keys,
        max_position_embeddings: config.max_position_embeddings,
        // It is applied even with `use_sliding_window` off.
        sliding_window: config.max_position_embeddings,
        max_window_layers: config.num_hidden_layers,
        use_sliding_window: false,
        tie_word_embeddings: config.tie_word_embeddings,
        rope_theta: config.rope_theta().into(),
        rms_norm_eps: config.rms_norm_eps.into(),
        hidden_act: Activation::Silu,
    })
}

pub fn llama_config(config: &DecoderConfig) -> Result<llama::Config> {
    let rope_scaling = config.llama3_scaling()?.map(|rope| llama::Llama3RopeConfig {
        factor: rope.factor,
        low_freq_factor: rope.low_freq_factor,
        high_freq_factor: rope.high_freq_factor,
        original_max_position_embeddings: rope.original_max_position_embeddings as usize,
        rope_type: llama::Llama3RopeType::Llama3,
    });
    Ok(llama::Config {
        vocab_size: config.vocab_size,
        hidden_size: config.hidden_size,
        intermediate_size: config.intermediate_size,
        num_hidden_layers: config.num_hidden_layers,
        num_attention_heads: config.heads().queries,
        num_key_value_heads: config.heads().keys,
        max_position_embeddings: config.max_position_embeddings,
        tie_word_embeddings: config.tie_word_embeddings,
        rope_theta: config.rope_theta(),
        rope_scaling,
        rms_norm_eps: config.rms_norm_eps.into(),
        use_flash_attn: false,
        bos_token_id: None,
        eos_token_id: None,
    })
}

pub fn qwen3_config(config: &DecoderConfig) -> Result<qwen3::Config> {
    ensure!(config.llama3_scaling()?.is_none(), "Qwen3 with Llama 3's positions is not supported");
    Ok(qwen3::Config {
        vocab_size: config.vocab_size,
        hidden_size: config.hidden_size,
        intermediate_size: config.intermediate_size,
        num_hidden_layers: config.num_hidden_layers,
        num_attention_heads: config.heads().queries,
        num_key_value_heads: config.heads().keys,
        head_dim: config.heads().width,
        attention_bias: false,
        max_position_embeddings: config.max_position_embeddings,
        sliding_window: None,
        max_window_layers: config.num_hidden_layers,
        use_sliding_window: false,
        tie_word_embeddings: config.tie_word_embeddings,
        rope_theta: config.rope_theta().into(),
        rms_norm_eps: config.rms_norm_eps.into(),
        hidden_act: Activation::Silu,
    })
}

pub fn smollm3_config(config: &DecoderConfig) -> Result<smollm3::Config> {
    ensure!(
        config.llama3_scaling()?.is_none(),
        "SmolLM3 with Llama 3's positions is not supported"
    );
    let rotating = (0..config.num_hidden_layers).map(|layer| usize::from(config.rotates(layer)));
    Ok(smollm3::Config {
        vocab_size: config.vocab_size,
        hidden_size: config.hidden_size,
        intermediate_size: config.intermediate_size,
        num_hidden_layers: config.num_hidden_layers,
        num_attention_heads: config.heads().queries,
        num_key_value_heads: config.heads().keys,
        max_position_embeddings: config.max_position_embeddings,
        tie_word_embeddings: config.tie_word_embeddings,
        rope_theta: config.rope_theta().into(),
        rms_norm_eps: config.rms_norm_eps.into(),
        hidden_act: Activation::Silu,
        no_rope_layers: Some(rotating.collect()),
        no_rope_layer_interval: None,
        attention_bias: None,
        attention_dropout: None,
        mlp_bias: None,
        sliding_window: None,
        use_sliding_window: None,
        max_window_layers: None,
        rope_scaling: None,
        bos_token_id: None,
        eos_token_id: None,
        pad_token_id: None,
    })
}
