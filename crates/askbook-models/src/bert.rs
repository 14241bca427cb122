//! The forward pass of BERT and RoBERTa on our int8 kernels.

use anyhow::Result;
use candle_core::{Device, Tensor};
use tokenizers::Encoding;

use super::attention::{self, Bidirectional};
use super::checkpoint::Stored;
use super::encoder_config::{EncoderConfig, Keep};
use super::kernels::rows::RowFunction;
use super::layers::{Linear, Norm, sum, with_floats};
use super::weights::Weights;
use super::{Source, threads};

pub struct Bert {
    width: usize,
    word_embeddings: Stored,
    position_embeddings: Vec<f32>,
    token_type_embeddings: Vec<f32>,
    embeddings_norm: Norm,
    layers: Vec<Layer>,
    heads: usize,
}

struct Layer {
    qkv: Linear,
    attention_output: Linear,
    attention_norm: Norm,
    intermediate: Linear,
    output: Linear,
    output_norm: Norm,
}

impl Bert {
    /// `limit` is the most tokens of one text.
    pub fn load(source: &Source, config: &EncoderConfig, limit: usize) -> Result<Self> {
        let weights = Weights::open(source)?;
        let (prefix, width) = (EncoderConfig::prefix(&weights.checkpoint), config.hidden_size);
        let table = |name: &str, rows| {
            weights.table(&format!("{prefix}embeddings.{name}_embeddings"), rows, width)
        };
        let (first, mut position_embeddings) = (config.first_position(), Vec::new());
        table("position", config.max_position_embeddings)?
            .read_rows(first..first + limit, &mut position_embeddings)?;
        let layer =
            |index| Layer::load(&weights, config, &format!("{prefix}encoder.layer.{index}"));
        let norm = format!("{prefix}embeddings.LayerNorm");
        Ok(Self {
            word_embeddings: table("word", config.vocab_size)?,
            token_type_embeddings: table("token_type", config.type_vocab_size)?.read()?,
            embeddings_norm: weights.norm(&norm, width, config.layer_norm_eps)?,
            heads: config.num_attention_heads,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            position_embeddings,
            width,
        })
    }

    /// Each batch's `[tokens][width]` states, with its texts end to end.
    pub fn states(&self, batches: &[&[Encoding]], keep: Keep) -> Result<Vec<Tensor>> {
        // A whole batch for each thread needs no waiting between layers, but enough batches.
        let forward = |batch: &&[Encoding]| self.forward(batch, keep);
        let (apart, together) = batches.split_at(batches.len() - batches.len() % threads::count());
        threads::map(apart, forward).into_iter().chain(together.iter().map(forward)).collect()
    }

    fn forward(&self, texts: &[Encoding], keep: Keep) -> Result<Tensor> {
        let lengths: Vec<usize> = texts.iter().map(Encoding::len).collect();
        let mut x = self.embed(texts)?.apply(&self.embeddings_norm)?;
        for (index, layer) in self.layers.iter().enumerate() {
            let first_only = keep == Keep::First && index + 1 == self.layers.len();

            // Attention
            let qkv = x.apply(&layer.qkv)?;
            let options = Bidirectional { num_heads: self.heads, first_only };
            let mixed = attention::bidirectional(&qkv, &lengths, options)?;
            if first_only {
                let starts =
                    (0..texts.len()).map(|at| lengths[..at].iter().sum::<usize>() * self.width);
                let firsts = with_floats(&x, |x| {
                    starts.flat_map(|start| &x[start..][..self.width]).copied().collect::<Vec<_>>()
                })?;
                x = Tensor::from_vec(firsts, (texts.len(), self.width), &Device::Cpu)?;
            }
            x = sum(&x, &mixed.apply(&layer.attention_output)?)?.apply(&layer.attention_norm)?;

            // Feed-forward
            let inner = x.apply(&layer.intermediate)?.apply(&RowFunction::Gelu)?;
            x = sum(&x, &inner.apply(&layer.output)?)?.apply(&layer.output_norm)?;
        }
        Ok(x)
    }

    fn embed(&self, texts: &[Encoding]) -> Result<Tensor> {
        let types: Vec<&[f32]> = self.token_type_embeddings.chunks(self.width).collect();
        let mut values = Vec::new();
        for text in texts {
            let mut words = self.word_embeddings.look_up(text.get_ids())?;
            let rows =
                words.chunks_mut(self.width).zip(self.position_embeddings.chunks(self.width));
            for ((row, position), &kind) in rows.zip(text.get_type_ids()) {
                let kind = types[(kind as usize).min(types.len() - 1)];
                for ((value, position), kind) in row.iter_mut().zip(position).zip(kind) {
                    *value += position + kind;
                }
            }
            values.extend(words);
        }
        Ok(Tensor::from_vec(values, ((), self.width), &Device::Cpu)?)
    }
}

impl Layer {
    fn load(weights: &Weights, config: &EncoderConfig, layer: &str) -> Result<Self> {
        let (hidden, inner) = (config.hidden_size, config.intermediate_size);
        let dense = |part: &str, outputs, inputs| {
            weights.linear(&[(&format!("{layer}.{part}.dense"), outputs)], inputs)
        };
        let norm = |part: &str| {
            weights.norm(&format!("{layer}.{part}.LayerNorm"), hidden, config.layer_norm_eps)
        };
        let [q, k, v] =
            ["query", "key", "value"].map(|part| format!("{layer}.attention.self.{part}"));
        Ok(Self {
            qkv: weights.linear(&[(&q, hidden), (&k, hidden), (&v, hidden)], hidden)?,
            attention_output: dense("attention.output", hidden, hidden)?,
            attention_norm: norm("attention.output")?,
            intermediate: dense("intermediate", inner, hidden)?,
            output: dense("output", hidden, inner)?,
            output_norm: norm("output")?,
        })
    }
}
