//! The settings of the answering pipeline. `basic` and `checked` are two presets of it.

use askbook_models::{Choice, Decoding, Needs};

use super::prompt::Template;
use crate::retrieve::Retrieval;

#[derive(Clone, Debug)]
pub struct Settings {
    /// None answers from the model's own memory.
    pub retrieval: Option<Retrieval>,
    /// At most this many sources are cited, or without `verify` given to the generator.
    pub top_k: usize,
    /// Choose the evidence, decide by confidence and check the answer, in place of trusting the top
    /// hits and the generator.
    pub verify: bool,
    /// Replaces the fitted threshold, or without `verify` is the least score of a hit.
    pub min_score: Option<f32>,
    /// Tell the model to say "I don't know".
    pub rule: bool,
    /// Without it, every answer is a quotation and no generator is loaded.
    pub generate: bool,
    /// Keep every candidate's signals in the answer's trace, for refitting the weights.
    pub keep_signals: bool,
    pub decoding: Decoding,
    /// The user's own, in place of the built-in ones, for writing.
    pub template: Option<Template>,
    /// Whom to ask about what is not answered.
    pub contact: Option<String>,
}

impl Settings {
    pub fn checked() -> Self {
        Self {
            retrieval: Some(Retrieval::CHECKED),
            top_k: 3,
            verify: true,
            // A repetition penalty would punish copying from the evidence.
            decoding: Decoding {
                max_tokens: 100,
                penalise_repeats: false,
                draft: true,
                has_fixed_start: false,
            },
            ..Self::basic()
        }
    }

    /// The textbook pipeline, kept as the baseline.
    pub fn basic() -> Self {
        Self {
            retrieval: Some(Retrieval::BASIC),
            top_k: 2,
            verify: false,
            min_score: None,
            rule: true,
            generate: true,
            keep_signals: false,
            decoding: Decoding {
                max_tokens: 40,
                penalise_repeats: true,
                draft: true,
                has_fixed_start: false,
            },
            template: None,
            contact: None,
        }
    }

    pub fn template(&self) -> &Template {
        let built_in = if self.verify { Template::judge() } else { Template::textbook() };
        self.template.as_ref().unwrap_or(built_in)
    }

    /// The models that answers with these settings may use.
    pub fn needs(&self, choice: &Choice) -> Needs {
        let reranker = self.retrieval.is_some_and(|retrieval| retrieval.rerank);
        let judge = self.verify && choice.has_judge();
        let generator = !self.verify || (self.generate && judge && choice.names_generator());
        Needs {
            embedder: self.retrieval.is_some(),
            reranker,
            reader: reranker && self.verify,
            judge,
            generator,
        }
    }

    pub fn without_rag(self) -> Self {
        let decoding = Decoding { penalise_repeats: true, ..self.decoding };
        Self { retrieval: None, verify: false, decoding, ..self }
    }
}
