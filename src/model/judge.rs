//! An instruction-tuned T5 that answers questions of yes or no about a text.

use anyhow::{Context, Result};
use tokenizers::Tokenizer;
use unicode_normalization::UnicodeNormalization;

use super::checkpoint::Checkpoint;
use super::t5::{MAX_TOKENS, T5};
use super::t5_config::T5Config;
use super::{Source, candle, memory};

pub struct T5Judge {
    model: Network,
    tokenizer: Tokenizer,
    /// The output row of `yes` less that of `no`.
    yes_less_no: Vec<f32>,
}

enum Network {
    Int8(Box<T5>),
    Candle(Box<candle::T5>),
}

/// What the judge makes of one prompt.
pub struct Reply {
    /// The logit of `yes` less that of `no`, as the reply's first token.
    pub yes_logit: f32,
    /// The decoder's state, from which those logits come.
    pub state: Vec<f32>,
}

impl T5Judge {
    pub fn load(source: &Source) -> Result<Self> {
        let checkpoint = source.explain(Checkpoint::open(&source.path))?;
        let bytes_per_weight = if source.uses_own_kernels() { 1 } else { 4 };
        memory::ensure_room(source, checkpoint.weight_count() * bytes_per_weight)?;
        source.explain(Self::from_files(source, &checkpoint))
    }

    fn from_files(source: &Source, checkpoint: &Checkpoint) -> Result<Self> {
        let (model, tokenizer) = super::both(|| Network::load(source), || source.tokenizer());
        let (model, tokenizer) = (model?, tokenizer?);
        let config = T5Config::read(source)?;
        let row_of = |word: &str| {
            let encoded = tokenizer.encode_fast(word, false).map_err(anyhow::Error::from_boxed)?;
            let token = *encoded.get_ids().first().context("its tokenizer is faulty")?;
            output_row(checkpoint, &config, token)
        };
        let (yes, no) = (row_of("yes")?, row_of("no")?);
        let yes_less_no = yes.iter().zip(&no).map(|(yes, no)| yes - no).collect();
        Ok(Self { model, tokenizer, yes_less_no })
    }

    pub fn read(&self, prompts: &[String]) -> Result<Vec<Reply>> {
        let texts =
            prompts.iter().map(|prompt| self.tokenize(prompt)).collect::<Result<Vec<_>>>()?;
        let reply = |state: Vec<f32>| Reply {
            yes_logit: state.iter().zip(&self.yes_less_no).map(|(a, b)| a * b).sum(),
            state,
        };
        let states = match &self.model {
            Network::Int8(model) => model.first_step(&texts)?,
            Network::Candle(model) => model.first_step(&texts)?,
        };
        Ok(states.into_iter().map(reply).collect())
    }

    /// A prompt that is too long loses its middle, since its instruction is at one of its ends.
    pub(super) fn tokenize(&self, prompt: &str) -> Result<Vec<u32>> {
        // Every control token begins with `<`, and is a piece of the vocabulary itself. So the
        // only way to keep a typed `</s>` as text is to put a space in it.
        let text = prompt.nfkc().collect::<String>().replace('<', "< ");
        let encoded = self.tokenizer.encode_fast(text, true).map_err(anyhow::Error::from_boxed)?;
        let mut ids = encoded.get_ids().to_vec();
        if ids.len() > MAX_TOKENS {
            ids.drain(MAX_TOKENS / 2..ids.len() - MAX_TOKENS / 2);
        }
        Ok(ids)
    }
}

impl Network {
    fn load(source: &Source) -> Result<Self> {
        Ok(if source.uses_own_kernels() {
            Self::Int8(Box::new(T5::load(source)?))
        } else {
            Self::Candle(Box::new(candle::T5::load(source)?))
        })
    }
}

/// The vector whose dot product with the decoder's state is this token's logit.
fn output_row(checkpoint: &Checkpoint, config: &T5Config, token: u32) -> Result<Vec<f32>> {
    let (name, scale) = if config.tie_word_embeddings {
        ("shared.weight", (config.d_model as f32).powf(-0.5))
    } else {
        ("lm_head.weight", 1.0)
    };
    let row = checkpoint.get(name, &[config.vocab_size, config.d_model])?.look_up(&[token])?;
    Ok(row.iter().map(|weight| weight * scale).collect())
}
