//! What the answering steps need of the models: text in, and numbers or text out.

use std::ops::ControlFlow;

use anyhow::Result;

use super::{Completion, Decoding, Generator, Message, Purpose, Reading};

pub trait Embed {
    /// One vector of length one for each text.
    fn vectors(&self, texts: &[&str], purpose: Purpose) -> Result<Vec<Vec<f32>>>;

    /// The cosine of texts that have nothing to do with each other.
    fn unrelated_cosine(&self) -> Result<f32>;
}

pub trait Rerank {
    /// One logit for each text.
    fn relevance(&self, question: &str, texts: &[String]) -> Result<Vec<f32>>;
}

pub trait FindSpans {
    fn spans(&self, question: &str, texts: &[String]) -> Result<Vec<Reading>>;
}

/// The models that the gate's signals come from.
pub trait Encoders: Embed + FindSpans {}

impl<T: Embed + FindSpans> Encoders for T {}

/// In tokens.
pub struct PromptSize {
    pub tokens: usize,
    /// How many the prompt and the answer may have together.
    pub context_length: usize,
}

pub trait Generate {
    fn name(&self) -> &str;

    /// None if it cannot be known.
    fn prompt_size(&self, messages: &[Message]) -> Result<Option<PromptSize>>;

    /// `on_text` is called after each token with the text that it added, which may be none, and
    /// with none while the model reads or a server is waited for. A server's failure is [`super::Unavailable`].
    fn complete(
        &mut self,
        messages: &[Message],
        decoding: Decoding,
        on_text: &mut dyn FnMut(&str) -> ControlFlow<()>,
    ) -> Result<Completion>;
}

impl Generate for Generator {
    fn name(&self) -> &str {
        &self.name
    }

    fn prompt_size(&self, messages: &[Message]) -> Result<Option<PromptSize>> {
        let tokens = self.prompt(messages)?.ids.len();
        Ok(Some(PromptSize { tokens, context_length: self.model.context_length() }))
    }

    fn complete(
        &mut self,
        messages: &[Message],
        decoding: Decoding,
        on_text: &mut dyn FnMut(&str) -> ControlFlow<()>,
    ) -> Result<Completion> {
        let prompt = self.prompt(messages)?;
        if decoding.has_fixed_start {
            self.read_fixed_start(messages, &prompt.ids, &mut || on_text(""))?;
        }
        self.generate(&prompt, decoding, on_text)
    }
}
