//! The forward pass of every [`Family`] of decoder, on our own kernels.

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor};

use super::attention::{self, Heads, Preparation, Rotation};
use super::checkpoint::{Checkpoint, Stored};
use super::decoder_config::{DecoderConfig, Family, Multipliers};
use super::kernels::Head;
use super::kernels::rows::RowFunction;
use super::kv_cache::Cache;
use super::language_model::{Cancelled, GoOn, LanguageModel};
use super::layers::{Linear, Norm, weighted_sum};
use super::pack_cache::PackCache;
use super::weights::{Bits, Weights};
use super::{Precision, Source, fingerprint, memory};

/// Tokens in one pass. More gains no speed, and the activations would outgrow the caches.
const PASS: usize = 192;
/// Positions that a cache has room for from the start; it grows for a longer prompt.
const RESERVED: usize = 2048;

struct Decoder {
    embed_tokens: Stored,
    layers: Vec<Layer>,
    norm: Norm,
    lm_head: Linear,
    heads: Heads,
    frequencies: Vec<f32>,
    multipliers: Multipliers,
    window: usize,
    vocabulary: usize,
    bits: Bits,
    disk: PackCache,
}

struct Layer {
    input_layernorm: Norm,
    qkv_proj: Linear,
    qk_norms: Option<[Norm; 2]>,
    rotates: bool,
    o_proj: Linear,
    post_attention_layernorm: Norm,
    gate_up_proj: Linear,
    down_proj: Linear,
}

pub struct CachedDecoder {
    decoder: Decoder,
    /// Kept between answers, so that the fixed start of the prompt is read only once.
    cache: Cache,
}

impl CachedDecoder {
    pub fn load(source: &Source, config: &DecoderConfig, checkpoint: Checkpoint) -> Result<Self> {
        let decoder = Decoder::load(source, config, checkpoint)?;
        Ok(Self { cache: decoder.new_cache(), decoder })
    }
}

impl LanguageModel for CachedDecoder {
    fn context_length(&self) -> usize {
        self.decoder.window
    }

    fn vocab_size(&self) -> usize {
        self.decoder.vocabulary
    }

    fn can_verify_drafts(&self) -> bool {
        true
    }

    fn logits(&mut self, tokens: &[u32], wanted: usize, go_on: GoOn) -> Result<Tensor> {
        let known = self.cache.rewind(&tokens[..tokens.len().saturating_sub(wanted)]);
        let Decoder { layers, norm, lm_head, .. } = &self.decoder;
        let states =
            self.decoder.forward(&tokens[known..], layers, &mut self.cache, wanted, go_on)?;
        Ok(states.apply(norm)?.apply(lm_head)?)
    }

    fn hidden_state(
        &mut self,
        tokens: &[u32],
        layers: usize,
        go_on: GoOn,
    ) -> Result<Option<Vec<f32>>> {
        let Some(layers) = self.decoder.layers.get(..layers) else { return Ok(None) };
        let known = self.cache.rewind(&tokens[..tokens.len().saturating_sub(1)]);
        let state = self.decoder.forward(&tokens[known..], layers, &mut self.cache, 1, go_on);
        // The later layers have not read these tokens.
        self.cache.truncate(known);
        Ok(Some(state?.flatten_all()?.to_vec1()?))
    }

    fn read_prefix(&mut self, tokens: &[u32], go_on: GoOn) -> Result<()> {
        if self.cache.tokens.starts_with(tokens) {
            return Ok(());
        }
        let Decoder { disk, bits, .. } = &self.decoder;
        let name =
            format!("prefix-{}", fingerprint(&[bytemuck::cast_slice(tokens), &[*bits as u8]]));
        if let Some(saved) = disk.open(&name) {
            self.cache.restore(tokens, 0, saved.as_slice());
        } else {
            self.logits(tokens, 1, go_on)?;
            // Keeping it only saves time.
            self.decoder.disk.save(&name, &self.cache.entries(0)).ok();
        }
        Ok(())
    }

    fn clear_cache(&mut self) {
        self.cache.clear();
    }
}

impl Decoder {
    fn load(source: &Source, config: &DecoderConfig, checkpoint: Checkpoint) -> Result<Self> {
        let bits = if source.precision == Precision::Int4 { Bits::Four } else { Bits::Eight };
        let bytes = checkpoint.tensors.values().map(|stored| {
            let per_32 = if bits == Bits::Four || stored.has_nibbles() { 20 } else { 34 };
            stored.weight_count() * per_32 / 32
        });
        memory::ensure_room(source, bytes.sum())?;
        let weights = Weights::new(source, checkpoint);
        let (hidden, vocabulary) = (config.hidden_size, config.vocab_size);
        let head = if config.tie_word_embeddings { "model.embed_tokens" } else { "lm_head" };
        let multipliers = config.multipliers();
        let norm = weights.norm("model.norm", hidden, config.rms_norm_eps)?;
        Ok(Self {
            embed_tokens: weights.table("model.embed_tokens", vocabulary, hidden)?,
            lm_head: weights.linear(&[(head, vocabulary)], hidden)?,
            layers: (0..config.num_hidden_layers)
                .map(|index| Layer::load(&weights, config, bits, index))
                .collect::<Result<_>>()?,
            norm: norm.times(multipliers.logits),
            heads: config.heads(),
            frequencies: config.frequencies()?,
            window: config.max_position_embeddings,
            multipliers,
            vocabulary,
            bits,
            disk: weights.cache,
        })
    }

    fn new_cache(&self) -> Cache {
        let head = |_| {
            Head::with_capacity(self.heads.width, RESERVED.min(self.window))
                .with_scores_times(self.multipliers.attention)
        };
        let layers = self.layers.iter().map(|_| (0..self.heads.keys).map(head).collect());
        Cache::new(layers.collect(), self.heads.width)
    }

    /// Reads `tokens` after those in the cache. Returns the hidden states of the last `wanted` of
    /// them, after `layers`.
    fn forward(
        &self,
        tokens: &[u32],
        layers: &[Layer],
        cache: &mut Cache,
        wanted: usize,
        go_on: GoOn,
    ) -> Result<Tensor> {
        let total = cache.tokens.len() + tokens.len();
        ensure!(total <= self.window, "{total} tokens exceed the model's {}", self.window);
        ensure!((1..=tokens.len()).contains(&wanted), "logits are wanted for tokens not given");
        let (early, last) = tokens.split_at(tokens.len().saturating_sub(PASS.max(wanted)));
        for tokens in early.chunks(PASS) {
            self.pass(tokens, layers, cache, 1, go_on)?;
        }
        self.pass(last, layers, cache, wanted, go_on)
    }

    fn pass(
        &self,
        tokens: &[u32],
        layers: &[Layer],
        cache: &mut Cache,
        wanted: usize,
        go_on: GoOn,
    ) -> Result<Tensor> {
        let past = cache.tokens.len();
        let rotation = Rotation::new(&self.frequencies, past..past + tokens.len());
        let Multipliers { embedding, residual, .. } = self.multipliers;
        let mut embedded = self.embed_tokens.look_up(tokens)?;
        embedded.iter_mut().for_each(|value| *value *= embedding);
        let mut x = Tensor::from_vec(embedded, (tokens.len(), ()), &Device::Cpu)?;
        for (index, (layer, heads)) in layers.iter().zip(&mut cache.layers).enumerate() {
            ensure!(go_on().is_continue(), Cancelled);
            // Of the last layer, later tokens need only the keys and values.
            let kept = if index + 1 == layers.len() { wanted } else { tokens.len() };

            // Attention
            let qkv = x.apply(&layer.input_layernorm)?.apply(&layer.qkv_proj)?;
            let preparation = Preparation {
                norms: layer.qk_norms.as_ref(),
                rotation: layer.rotates.then_some(&rotation),
            };
            let mixed = attention::causal(&qkv, self.heads, preparation, (heads, past), kept)?;
            x = x.narrow(0, tokens.len() - kept, kept)?;
            x = weighted_sum(&x, &mixed.apply(&layer.o_proj)?, residual)?;

            // Feed-forward
            let gate_up = x.apply(&layer.post_attention_layernorm)?.apply(&layer.gate_up_proj)?;
            let down = gate_up.apply(&RowFunction::SwiGlu)?.apply(&layer.down_proj)?;
            x = weighted_sum(&x, &down, residual)?;
        }
        cache.tokens.extend(tokens);
        Ok(x)
    }
}

impl Layer {
    fn load(weights: &Weights, config: &DecoderConfig, bits: Bits, index: usize) -> Result<Self> {
        let name = |part: &str| format!("model.layers.{index}.{part}");
        let norm = |part: &str| weights.norm(&name(part), config.hidden_size, config.rms_norm_eps);
        let (hidden, inner, heads) = (config.hidden_size, config.intermediate_size, config.heads());
        let (queries, keys) = (heads.queries * heads.width, heads.keys * heads.width);
        let [q, k, v, o] = ["q", "k", "v", "o"].map(|part| name(&format!("self_attn.{part}_proj")));
        let [gate, up, down] = ["gate", "up", "down"].map(|part| name(&format!("mlp.{part}_proj")));
        let head_norm = |part: &str| weights.norm(&name(part), heads.width, config.rms_norm_eps);
        let qk_norms = match config.model_type {
            Family::Qwen3 => Some([head_norm("self_attn.q_norm")?, head_norm("self_attn.k_norm")?]),
            _ => None,
        };
        Ok(Self {
            qk_norms,
            rotates: config.rotates(index),
            input_layernorm: norm("input_layernorm")?,
            qkv_proj: weights.linear_in(bits, &[(&q, queries), (&k, keys), (&v, keys)], hidden)?,
            o_proj: weights.linear_in(bits, &[(&o, hidden)], queries)?,
            post_attention_layernorm: norm("post_attention_layernorm")?,
            gate_up_proj: weights.linear_in(bits, &[(&gate, inner), (&up, inner)], hidden)?,
            down_proj: weights.linear_in(bits, &[(&down, hidden)], inner)?,
        })
    }
}
