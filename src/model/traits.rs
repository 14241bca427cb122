//! What the answering steps need of the models: text in, and numbers or text out.

use std::ops::ControlFlow;

use anyhow::Result;

use super::{Completion, Decoding, Embedder, Generator, Message, Purpose};

pub trait Embed {
    /// One vector of length one for each text.
    fn vectors(&self, texts: &[&str], purpose: Purpose) -> Result<Vec<Vec<f32>>>;
}

pub trait Generate {
    fn name(&self) -> &str;

    /// How many tokens the prompt and the answer may have together.
    fn context_length(&self) -> usize;

    fn count_tokens(&self, messages: &[Message]) -> Result<usize>;

    /// `on_text` is called after each token with the text that it added, which may be none.
    fn complete(
        &mut self,
        messages: &[Message],
        decoding: Decoding,
        on_text: &mut dyn FnMut(&str) -> ControlFlow<()>,
    ) -> Result<Completion>;
}

impl Embed for Embedder {
    fn vectors(&self, texts: &[&str], purpose: Purpose) -> Result<Vec<Vec<f32>>> {
        self.embed(texts, purpose)
    }
}

impl Generate for Generator {
    fn name(&self) -> &str {
        &self.name
    }

    fn context_length(&self) -> usize {
        self.decoder.window
    }

    fn count_tokens(&self, messages: &[Message]) -> Result<usize> {
        Ok(self.prompt(messages)?.ids.len())
    }

    fn complete(
        &mut self,
        messages: &[Message],
        decoding: Decoding,
        on_text: &mut dyn FnMut(&str) -> ControlFlow<()>,
    ) -> Result<Completion> {
        self.generate(&self.prompt(messages)?, decoding, on_text)
    }
}
