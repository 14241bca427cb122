//! BERT or RoBERTa with its tokenizer, shared by the embedder, the reranker and the reader.

use anyhow::{Result, ensure};
use candle_core::Tensor;
use tokenizers::{EncodeInput, Encoding, Tokenizer, TruncationParams};

use super::bert::Bert;
use super::encoder_config::{EncoderConfig, Keep};
use super::{Source, candle, threads};

/// Tokens in one pass, chosen so that the activations stay in the processor's caches.
const PASS: usize = 144;

pub struct Encoder {
    pub tokenizer: Tokenizer,
    pub width: usize,
    /// The most tokens of one text; the rest are cut off.
    pub limit: usize,
    network: Network,
}

enum Network {
    Int8(Box<Bert>),
    Candle(Box<candle::Encoder>),
}

impl Encoder {
    pub fn load(source: &Source, limit: Option<usize>) -> Result<Self> {
        let config = EncoderConfig::read(source)?;
        let positions = config.max_position_embeddings.saturating_sub(config.first_position());
        let limit = limit.unwrap_or(usize::MAX).min(positions);
        ensure!(limit >= 16, "it reads only {limit} tokens at a time");
        let network = || {
            anyhow::Ok(if source.uses_own_kernels() {
                Network::Int8(Box::new(Bert::load(source, &config, limit)?))
            } else {
                Network::Candle(Box::new(candle::Encoder::load(source, &config)?))
            })
        };
        let (network, tokenizer) = super::both(network, || source.tokenizer());
        let (network, mut tokenizer) = (network?, tokenizer?);
        // A document that mentions [SEP] or </s> is only mentioning it.
        tokenizer.set_encode_special_tokens(true);
        let truncation = TruncationParams { max_length: limit, ..Default::default() };
        tokenizer.with_truncation(Some(truncation)).map_err(anyhow::Error::from_boxed)?;
        Ok(Self { tokenizer, width: config.hidden_size, limit, network })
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
        ensure!(!texts.iter().any(Encoding::is_empty), "the tokenizer made no tokens of a text");
        let (batches, states) = match &self.network {
            Network::Int8(bert) => {
                let batches = super::packed_batches(texts, Encoding::len, PASS);
                let states = bert.states(&batches, keep)?;
                (batches, states)
            }
            Network::Candle(encoder) => (texts.chunks(1).collect(), encoder.states(texts, keep)?),
        };
        let mut rows = Vec::new();
        for (states, batch) in states.iter().zip(batches) {
            rows.extend(head(states, batch)?.to_vec2()?);
        }
        Ok(rows)
    }
}
