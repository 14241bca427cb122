//! The forward pass of T5: its encoder, and the first step of its decoder.

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor};

use super::Source;
use super::attention::{self, Bidirectional};
use super::checkpoint::Stored;
use super::kernels::rows::RowFunction;
use super::kernels::{Head, Kernel, Query, threads};
use super::layers::{Linear, Norm, sum, with_floats};
use super::t5_config::{PositionBias, T5Config};
use super::weights::Weights;

/// T5 was trained on texts of up to this many tokens.
pub const MAX_TOKENS: usize = 512;
/// Tokens in one pass of the encoder, chosen so that the activations stay in the caches.
const PASS: usize = 256;

pub struct T5 {
    config: T5Config,
    shared: Stored,
    position_bias: PositionBias,
    encoder: Vec<EncoderLayer>,
    encoder_norm: Norm,
    decoder: Vec<DecoderLayer>,
    decoder_norm: Norm,
}

struct EncoderLayer {
    norm: Norm,
    qkv: Linear,
    o: Linear,
    feed_forward: FeedForward,
}

struct DecoderLayer {
    self_norm: Norm,
    self_v: Linear,
    self_o: Linear,
    cross_norm: Norm,
    cross_q: Linear,
    cross_k_transposed: Linear,
    cross_v: Linear,
    cross_o: Linear,
    feed_forward: FeedForward,
}

struct FeedForward {
    norm: Norm,
    wi: Linear,
    activation: RowFunction<'static>,
    wo: Linear,
}

impl T5 {
    pub fn load(source: &Source) -> Result<Self> {
        let config = T5Config::read(source)?;
        let weights = Weights::open(source)?;
        let norm = |name: &str| weights.norm(name, config.d_model, config.layer_norm_epsilon);
        let buckets = weights.table(
            "encoder.block.0.layer.0.SelfAttention.relative_attention_bias",
            config.relative_attention_num_buckets,
            config.num_heads,
        )?;
        Ok(Self {
            shared: weights.table("shared", config.vocab_size, config.d_model)?,
            position_bias: PositionBias::new(&config, &buckets.read()?, MAX_TOKENS),
            encoder: (0..config.num_layers)
                .map(|index| EncoderLayer::load(&weights, &config, index))
                .collect::<Result<_>>()?,
            encoder_norm: norm("encoder.final_layer_norm")?,
            decoder: (0..config.num_decoder_layers.unwrap_or(config.num_layers))
                .map(|index| DecoderLayer::load(&weights, &config, index))
                .collect::<Result<_>>()?,
            decoder_norm: norm("decoder.final_layer_norm")?,
            config,
        })
    }

    /// For each text, the decoder's state from which its first token would be chosen.
    pub fn first_step(&self, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        let fits = |text: &Vec<u32>| (1..=MAX_TOKENS).contains(&text.len());
        ensure!(texts.iter().all(fits), "a text is empty or has over {MAX_TOKENS} tokens");
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let mut encoded = Vec::new();
        for batch in super::packed_batches(texts, Vec::len, PASS) {
            encoded.extend(self.encode(batch)?);
        }
        Ok(self.decode(&encoded)?.to_vec2()?)
    }

    fn embed(&self, tokens: &[u32]) -> Result<Tensor> {
        Ok(Tensor::from_vec(self.shared.look_up(tokens)?, (tokens.len(), ()), &Device::Cpu)?)
    }

    /// Each text's final states, as the keys and the values of one wide attention head.
    fn encode(&self, texts: &[Vec<u32>]) -> Result<Vec<Head>> {
        let lengths: Vec<usize> = texts.iter().map(Vec::len).collect();
        let options = Bidirectional {
            num_heads: self.config.num_heads,
            first_only: false,
            position_bias: Some(&self.position_bias),
        };
        let mut x = self.embed(&texts.concat())?;
        for layer in &self.encoder {
            let qkv = x.apply(&layer.norm)?.apply(&layer.qkv)?;
            x = sum(&x, &attention::bidirectional(&qkv, &lengths, options)?.apply(&layer.o)?)?;
            x = layer.feed_forward.add_to(&x)?;
        }
        let width = self.config.d_model;
        Ok(with_floats(&x.apply(&self.encoder_norm)?, |states| {
            let mut states = states.chunks(width);
            let as_head = |&length: &usize| {
                let mut head = Head::with_capacity(width, length).without_scaling();
                states.by_ref().take(length).for_each(|state| head.push(state, state));
                head
            };
            lengths.iter().map(as_head).collect()
        })?)
    }

    /// One decoder step for every text at once: `[texts][d_model]`.
    fn decode(&self, encoded: &[Head]) -> Result<Tensor> {
        let mut x = self.embed(&vec![self.config.decoder_start_token_id; encoded.len()])?;
        for layer in &self.decoder {
            // Self-attention: the only token gives itself all the weight, so its value is the result.
            x = sum(&x, &x.apply(&layer.self_norm)?.apply(&layer.self_v)?.apply(&layer.self_o)?)?;

            // Cross-attention
            let queries = x.apply(&layer.cross_norm)?.apply(&layer.cross_q)?;
            x = sum(&x, &self.cross_attend(layer, &queries, encoded)?.apply(&layer.cross_o)?)?;

            // Feed-forward
            x = layer.feed_forward.add_to(&x)?;
        }
        Ok(x.apply(&self.decoder_norm)?)
    }

    /// Since `q·(K s) = (Kᵀ q)·s` and `Σ p (V s) = V (Σ p s)`, the key and value weights can be
    /// applied once for each head, in place of once for each of the encoder's states `s`.
    fn cross_attend(
        &self,
        layer: &DecoderLayer,
        queries: &Tensor,
        encoded: &[Head],
    ) -> Result<Tensor> {
        let T5Config { num_heads, d_kv, d_model, .. } = self.config;
        let (inner, rows) = (num_heads * d_kv, encoded.len() * num_heads);
        // Each head of each text gets a row, and owns `d_kv` of its columns.
        let own_columns = |row: usize| row * inner + row % num_heads * d_kv;

        let mut spread = vec![0.0; rows * inner];
        with_floats(queries, |queries| {
            for (row, query) in queries.chunks(d_kv).enumerate() {
                spread[own_columns(row)..][..d_kv].copy_from_slice(query);
            }
        })?;
        let spread = Tensor::from_vec(spread, (rows, inner), &Device::Cpu)?;

        let mut mixed = vec![0.0; rows * d_model];
        with_floats(&spread.apply(&layer.cross_k_transposed)?, |folded| {
            let per_text = num_heads * d_model;
            let texts = encoded.iter().zip(folded.chunks(per_text)).zip(mixed.chunks_mut(per_text));
            threads::for_each(texts, |((states, folded), mixed)| {
                let mut queries: Vec<Query> = (folded
                    .chunks(d_model)
                    .zip(mixed.chunks_mut(d_model)))
                .map(|(vector, output)| Query { vector, visible: states.len(), bias: &[], output })
                .collect();
                states.attend(Kernel::chosen(), &mut queries);
            });
        })?;
        let mixed = Tensor::from_vec(mixed, (rows, d_model), &Device::Cpu)?;

        let gathered: Vec<f32> = with_floats(&mixed.apply(&layer.cross_v)?, |values| {
            (0..rows).flat_map(|row| &values[own_columns(row)..][..d_kv]).copied().collect()
        })?;
        Ok(Tensor::from_vec(gathered, (encoded.len(), inner), &Device::Cpu)?)
    }
}

impl EncoderLayer {
    fn load(weights: &Weights, config: &T5Config, index: usize) -> Result<Self> {
        let block = format!("encoder.block.{index}.layer");
        let (width, inner) = (config.d_model, config.num_heads * config.d_kv);
        let [q, k, v, o] =
            ["q", "k", "v", "o"].map(|part| format!("{block}.0.SelfAttention.{part}"));
        Ok(Self {
            norm: weights.norm(
                &format!("{block}.0.layer_norm"),
                width,
                config.layer_norm_epsilon,
            )?,
            qkv: weights.linear(&[(&q, inner), (&k, inner), (&v, inner)], width)?,
            o: weights.linear(&[(&o, width)], inner)?,
            feed_forward: FeedForward::load(weights, config, &format!("{block}.1"))?,
        })
    }
}

impl DecoderLayer {
    fn load(weights: &Weights, config: &T5Config, index: usize) -> Result<Self> {
        let name = |part: &str| format!("decoder.block.{index}.layer.{part}");
        let (width, inner) = (config.d_model, config.num_heads * config.d_kv);
        let norm = |part: &str| weights.norm(&name(part), width, config.layer_norm_epsilon);
        let into_heads = |part: &str| weights.linear(&[(&name(part), inner)], width);
        let out_of_heads = |part: &str| weights.linear(&[(&name(part), width)], inner);
        Ok(Self {
            self_norm: norm("0.layer_norm")?,
            self_v: into_heads("0.SelfAttention.v")?,
            self_o: out_of_heads("0.SelfAttention.o")?,
            cross_norm: norm("1.layer_norm")?,
            cross_q: into_heads("1.EncDecAttention.q")?,
            cross_k_transposed: weights.transposed(&name("1.EncDecAttention.k"), inner, width)?,
            cross_v: into_heads("1.EncDecAttention.v")?,
            cross_o: out_of_heads("1.EncDecAttention.o")?,
            feed_forward: FeedForward::load(weights, config, &name("2"))?,
        })
    }
}

impl FeedForward {
    fn load(weights: &Weights, config: &T5Config, layer: &str) -> Result<Self> {
        let T5Config { d_model, d_ff, layer_norm_epsilon, .. } = *config;
        let name = |part: &str| format!("{layer}.DenseReluDense.{part}");
        let (wi, activation) = if config.is_gated() {
            let parts = [(&*name("wi_0"), d_ff), (&*name("wi_1"), d_ff)];
            (weights.linear(&parts, d_model)?, RowFunction::GeGlu)
        } else {
            (weights.linear(&[(&name("wi"), d_ff)], d_model)?, RowFunction::Relu)
        };
        Ok(Self {
            norm: weights.norm(&format!("{layer}.layer_norm"), d_model, layer_norm_epsilon)?,
            wi,
            activation,
            wo: weights.linear(&[(&name("wo"), d_model)], d_ff)?,
        })
    }

    fn add_to(&self, x: &Tensor) -> Result<Tensor> {
        let inner = x.apply(&self.norm)?.apply(&self.wi)?.apply(&self.activation)?;
        Ok(sum(x, &inner.apply(&self.wo)?)?)
    }
}
