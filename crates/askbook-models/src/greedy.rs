//! Greedy decoding, which drafts tokens from the prompt because answers mostly copy it.
//!
//! A pass over a few tokens costs little more than over one, as both wait for the same weights.
//! A drafted token is kept only if it is the one that the model picks, so the output is that of
//! plain greedy decoding.

use std::ops::ControlFlow;

use anyhow::Result;
use candle_transformers::generation::{LogitsProcessor, Sampling};
use candle_transformers::utils::apply_repeat_penalty;

use super::language_model::{Cancelled, LanguageModel};

#[derive(Clone, Copy, Debug)]
pub struct Decoding {
    pub max_tokens: usize,
    /// Whether to follow the `repetition_penalty` that the model ships with.
    pub penalise_repeats: bool,
    pub draft: bool,
    /// All but the last message are the same from one call to the next, and so are worth keeping.
    pub has_fixed_start: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Ending {
    Finished,
    /// It reached `max_tokens` or the end of the model's window.
    Cut,
    /// The caller asked to stop.
    Stopped,
}

/// What the model's own `generation_config.json` or GGUF header says.
pub struct GenerationConfig {
    pub end_ids: Vec<u32>,
    pub repetition_penalty: f32,
}

/// Continues `prompt`. `on_token` is given each token, and none many times while the model reads.
pub fn decode(
    model: &mut dyn LanguageModel,
    prompt: &[u32],
    config: &GenerationConfig,
    decoding: Decoding,
    mut on_token: impl FnMut(Option<u32>) -> ControlFlow<()>,
) -> Result<Ending> {
    let drafts = decoding.draft && model.can_verify_drafts();
    let limit = model.context_length().min(prompt.len().saturating_add(decoding.max_tokens));
    let mut picker = LogitsProcessor::from_sampling(0, Sampling::ArgMax);
    let mut tokens = prompt.to_vec();
    while tokens.len() < limit {
        let mut drafted = if drafts { draft(&tokens, prompt.len()) } else { Vec::new() };
        drafted.truncate(limit - tokens.len() - 1);
        let with_draft = [&tokens[..], &drafted].concat();
        let logits = match model.logits(&with_draft, drafted.len() + 1, &mut || on_token(None)) {
            Err(error) if error.is::<Cancelled>() => return Ok(Ending::Stopped),
            logits => logits?,
        };
        for row in 0..=drafted.len() {
            let mut logits = logits.get(row)?;
            if decoding.penalise_repeats && config.repetition_penalty != 1.0 {
                logits = apply_repeat_penalty(&logits, config.repetition_penalty, &tokens)?;
            }
            let token = picker.sample(&logits)?;
            if config.end_ids.contains(&token) {
                return Ok(Ending::Finished);
            }
            tokens.push(token);
            if on_token(Some(token)).is_break() {
                return Ok(Ending::Stopped);
            }
            if drafted.get(row) != Some(&token) {
                break;
            }
        }
    }
    Ok(Ending::Cut)
}

/// What followed the longest earlier occurrence of the answer's last tokens.
fn draft(tokens: &[u32], prompt_len: usize) -> Vec<u32> {
    // With the token before them, these fill one and two tiles of the int8 product.
    const SHORT: usize = 5;
    const LONG: usize = 11;
    let answer = &tokens[prompt_len..];
    let matched = |end: usize| {
        tokens[..end].iter().rev().zip(answer.iter().rev()).take_while(|(a, b)| a == b).count()
    };
    // Among equals the earliest wins, which is in the evidence and not in the question.
    let best = (1..tokens.len()).rev().map(|end| (matched(end), end)).max_by_key(|found| found.0);
    match best {
        Some((length @ 1.., end)) => {
            tokens[end..].iter().take(if length < 3 { SHORT } else { LONG }).copied().collect()
        }
        _ => Vec::new(),
    }
}
