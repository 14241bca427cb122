//! The forward pass of BERT and RoBERTa, shared by the embedder, the reranker and the reader.

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor};
use serde::Deserialize;
use tokenizers::{EncodeInput, Encoding, Tokenizer, TruncationParams};

use super::attention::{self, Bidirectional};
use super::checkpoint::Stored;
use super::kernels::rows::RowFunction;
use super::layers::{Linear, Norm, sum, with_floats};
use super::weights::Weights;
use super::{Source, threads};

/// Tokens in one pass, chosen so that the activations stay in the processor's caches.
const PASS: usize = 144;

#[derive(Deserialize)]
struct Config {
    model_type: String,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    vocab_size: usize,
    type_vocab_size: usize,
    max_position_embeddings: usize,
    layer_norm_eps: f32,
    hidden_act: String,
    pad_token_id: Option<usize>,
    position_embedding_type: Option<String>,
}

pub struct Encoder {
    pub tokenizer: Tokenizer,
    pub width: usize,
    /// The most tokens of one text; the rest are cut off.
    pub limit: usize,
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

/// Which tokens' final states are wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    All,
    First,
}

impl Encoder {
    /// Also returns the weights, from which the caller takes its own head.
    pub fn load(source: &Source, limit: Option<usize>) -> Result<(Self, Weights)> {
        let config = Config::read(source)?;
        let weights = Weights::open(source)?;
        let prefix = ["bert.", "roberta."]
            .into_iter()
            .find(|prefix| {
                weights.checkpoint.has(&format!("{prefix}embeddings.word_embeddings.weight"))
            })
            .unwrap_or_default();
        let width = config.hidden_size;
        let table = |name: &str, rows| {
            weights.table(&format!("{prefix}embeddings.{name}_embeddings"), rows, width)
        };
        // RoBERTa numbers its positions from just after the padding id.
        let skipped =
            if config.model_type == "bert" { 0 } else { config.pad_token_id.unwrap_or(1) + 1 };
        let positions = config.max_position_embeddings;
        let limit = limit.unwrap_or(usize::MAX).min(positions.saturating_sub(skipped));
        ensure!(limit >= 16, "it reads only {limit} tokens at a time");
        let mut position_embeddings = Vec::new();
        table("position", positions)?
            .read_rows(skipped..skipped + limit, &mut position_embeddings)?;

        let layer =
            |index| Layer::load(&weights, &config, &format!("{prefix}encoder.layer.{index}"));
        let layers = || (0..config.num_hidden_layers).map(layer).collect::<Result<Vec<_>>>();
        let (layers, tokenizer) = super::both(layers, || source.tokenizer());
        let mut tokenizer = tokenizer?;
        // A document that mentions [SEP] or </s> is only mentioning it.
        tokenizer.set_encode_special_tokens(true);
        let truncation = TruncationParams { max_length: limit, ..Default::default() };
        tokenizer.with_truncation(Some(truncation)).map_err(anyhow::Error::from_boxed)?;
        let norm = format!("{prefix}embeddings.LayerNorm");
        let encoder = Self {
            word_embeddings: table("word", config.vocab_size)?,
            token_type_embeddings: table("token_type", config.type_vocab_size)?.read()?,
            embeddings_norm: weights.norm(&norm, width, config.layer_norm_eps)?,
            heads: config.num_attention_heads,
            layers: layers?,
            position_embeddings,
            tokenizer,
            width,
            limit,
        };
        Ok((encoder, weights))
    }

    pub fn tokenize<'s, T>(&self, inputs: &[T]) -> Result<Vec<Encoding>>
    where
        T: Into<EncodeInput<'s>> + Copy + Sync,
    {
        let encoded = threads::map(inputs, |&input| self.tokenizer.encode(input, true));
        encoded.into_iter().map(|result| result.map_err(anyhow::Error::from_boxed)).collect()
    }

    /// Encodes the texts in packed batches without padding. `head` gets each batch's states,
    /// and its rows are returned one after another.
    pub fn run(
        &self,
        texts: &[Encoding],
        keep: Keep,
        head: impl Fn(&Tensor, &[Encoding]) -> candle_core::Result<Tensor>,
    ) -> Result<Vec<Vec<f32>>> {
        let batches = super::packed_batches(texts, Encoding::len, PASS);
        // A whole batch for each thread needs no waiting between layers, but enough batches.
        let forward = |batch: &&[Encoding]| self.forward(batch, keep);
        let (apart, together) = batches.split_at(batches.len() - batches.len() % threads::count());
        let states = threads::map(apart, forward).into_iter().chain(together.iter().map(forward));
        let mut rows = Vec::new();
        for (states, batch) in states.zip(&batches) {
            rows.extend(head(&states?, batch)?.to_vec2()?);
        }
        Ok(rows)
    }

    fn forward(&self, texts: &[Encoding], keep: Keep) -> Result<Tensor> {
        let lengths: Vec<usize> = texts.iter().map(Encoding::len).collect();
        ensure!(!lengths.contains(&0), "the tokenizer made no tokens of a text");
        let mut x = self.embed(texts)?.apply(&self.embeddings_norm)?;
        for (index, layer) in self.layers.iter().enumerate() {
            let first_only = keep == Keep::First && index + 1 == self.layers.len();

            // Attention
            let qkv = x.apply(&layer.qkv)?;
            let options = Bidirectional { num_heads: self.heads, first_only, position_bias: None };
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

impl Config {
    fn read(source: &Source) -> Result<Self> {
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
}

impl Layer {
    fn load(weights: &Weights, config: &Config, layer: &str) -> Result<Self> {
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
