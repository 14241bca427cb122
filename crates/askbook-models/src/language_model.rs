//! A decoder with its cache of keys and values, whichever back end runs it.

use std::ops::ControlFlow;

use anyhow::Result;
use candle_core::Tensor;

/// Is asked many times a second while a model reads. Breaking ends the work with [`Cancelled`].
pub type GoOn<'a> = &'a mut dyn FnMut() -> ControlFlow<()>;

#[derive(Debug, thiserror::Error)]
#[error("the answer was cancelled")]
pub struct Cancelled;

pub trait LanguageModel: Send {
    fn context_length(&self) -> usize;

    fn vocab_size(&self) -> usize;

    /// Whether a pass over several tokens gives each the very logits that it would get alone.
    fn can_verify_drafts(&self) -> bool;

    /// `[wanted][vocabulary]` logits on the CPU, for what follows each of the last `wanted`
    /// tokens. A start of `tokens` that the cache holds need not be read again.
    fn logits(&mut self, tokens: &[u32], wanted: usize, go_on: GoOn) -> Result<Tensor>;

    /// The last token's hidden state after so many layers, if the back end can give it.
    fn hidden_state(
        &mut self,
        tokens: &[u32],
        layers: usize,
        go_on: GoOn,
    ) -> Result<Option<Vec<f32>>> {
        let _ = (tokens, layers, go_on);
        Ok(None)
    }

    /// Reads the tokens with which many prompts begin. A back end may keep its work between runs.
    fn read_prefix(&mut self, tokens: &[u32], go_on: GoOn) -> Result<()> {
        let _ = (tokens, go_on);
        Ok(())
    }

    fn clear_cache(&mut self);
}
