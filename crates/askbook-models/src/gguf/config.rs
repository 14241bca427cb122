//! The `config.json` that a GGUF header stands for.

use anyhow::{Context, Result, anyhow, ensure};
use candle_core::quantized::gguf_file::Content;
use serde_json::json;

use super::header::{USE_A_SERVER, number, text};
use crate::decoder_config::{DecoderConfig, Family};

pub fn read(content: &Content) -> Result<DecoderConfig> {
    let family = text(content, "general.architecture").unwrap_or("unknown");
    Family::of(&json!({ "model_type": family }))
        .map_err(|error| anyhow!("{error}; {USE_A_SERVER}"))?;
    let key = |name: &str| format!("{family}.{name}");
    let size = |name: &str| {
        let size = number(content, &key(name)).filter(|&size| size > 0);
        size.with_context(|| format!("its header lacks {}", key(name)))
    };
    let float = |name: &str| content.metadata.get(&key(name))?.to_f32().ok();
    let rows = |name: &str| {
        let rows = content.tensor_infos.get(name).and_then(|info| info.shape.dims().first());
        rows.with_context(|| format!("it lacks {name}"))
    };

    ensure!(size("expert_count").is_err(), "it is a mixture of experts; {USE_A_SERVER}");
    let scaling = text(content, &key("rope.scaling.type")).unwrap_or("none");
    ensure!(scaling == "none", "it has the position scaling {scaling}; {USE_A_SERVER}");
    rows(&format!("blk.{}.attn_norm.weight", size("block_count")? - 1))?;
    let config = DecoderConfig::of(json!({
        "model_type": family,
        "hidden_size": size("embedding_length")?,
        "intermediate_size": rows("blk.0.ffn_up.weight")?,
        "num_hidden_layers": size("block_count")?,
        "vocab_size": rows("token_embd.weight")?,
        "max_position_embeddings": size("context_length")?,
        "rms_norm_eps": float("attention.layer_norm_rms_epsilon").unwrap_or(1e-5),
        "tie_word_embeddings": rows("output.weight").is_err(),
        "num_attention_heads": size("attention.head_count")?,
        "num_key_value_heads": size("attention.head_count_kv").ok(),
        "head_dim": size("attention.key_length").ok(),
        "rope_theta": float("rope.freq_base"),
        "embedding_multiplier": float("embedding_scale"),
        "residual_multiplier": float("residual_scale"),
        "attention_multiplier": float("attention.scale"),
        "logits_scaling": float("logit_scale"),
    }))?;
    ensure!(
        size("rope.dimension_count").ok().is_none_or(|rotated| rotated == config.heads().width),
        "it rotates only a part of each head; {USE_A_SERVER}"
    );
    Ok(config)
}
