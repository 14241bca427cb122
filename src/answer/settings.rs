//! Everything that steers an answer. `basic` and `checked` are two presets of it.

use anyhow::Result;

use super::prompt::Template;
use crate::model::Decoding;
use crate::retrieve::Retrieval;

#[derive(Clone, Debug)]
pub struct Settings {
    /// None answers from the model's own memory.
    pub retrieval: Option<Retrieval>,
    /// At most this many sentences of evidence go to the generator.
    pub top_k: usize,
    /// Choose sentences, gate on confidence and check the answer, in place of trusting the top
    /// hits and the generator.
    pub verify: bool,
    /// Replaces the gate's own threshold, or without `verify` is the least score of a hit.
    pub min_score: Option<f32>,
    /// Tell the generator to say "I don't know".
    pub rule: bool,
    /// Without it, every answer is a quotation and no generator is loaded.
    pub generate: bool,
    pub decoding: Decoding,
    pub template: Template,
}

impl Settings {
    pub fn checked() -> Result<Self> {
        Ok(Self {
            retrieval: Some(Retrieval::CHECKED),
            top_k: 3,
            verify: true,
            // A repetition penalty would punish copying from the evidence.
            decoding: Decoding { max_tokens: 64, penalise_repeats: false, draft: true },
            ..Self::basic()?
        })
    }

    /// The textbook pipeline, kept as the baseline.
    pub fn basic() -> Result<Self> {
        Ok(Self {
            retrieval: Some(Retrieval::BASIC),
            top_k: 2,
            verify: false,
            min_score: None,
            rule: true,
            generate: true,
            decoding: Decoding { max_tokens: 40, penalise_repeats: true, draft: true },
            template: Template::built_in()?,
        })
    }

    pub fn without_rag(self) -> Self {
        let decoding = Decoding { penalise_repeats: true, ..self.decoding };
        Self { retrieval: None, verify: false, decoding, ..self }
    }
}
