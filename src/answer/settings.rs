//! The settings of the answering pipeline. `basic` and `checked` are two presets of it.

use askbook_models::{Choice, Decoding, Needs};

use super::prompt::Template;
use crate::retrieve::Retrieval;

#[derive(Clone, Copy, Debug)]
pub enum Pipeline {
    /// Chooses the evidence, decides by confidence and checks the answer.
    Checked(Retrieval),
    /// Trusts the top hits and the generator.
    Basic(Retrieval),
    /// Answers from the generator's own memory.
    WithoutRag,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub pipeline: Pipeline,
    /// At most this many sources are cited, or in the basic pipeline given to the generator.
    pub top_k: usize,
    /// Replaces the fitted threshold, or in the basic pipeline is the least score of a hit.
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
            pipeline: Pipeline::Checked(Retrieval::CHECKED),
            top_k: 3,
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
            pipeline: Pipeline::Basic(Retrieval::BASIC),
            top_k: 2,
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

    pub fn is_checked(&self) -> bool {
        matches!(self.pipeline, Pipeline::Checked(_))
    }

    pub fn retrieval(&self) -> Option<Retrieval> {
        match self.pipeline {
            Pipeline::Checked(retrieval) | Pipeline::Basic(retrieval) => Some(retrieval),
            Pipeline::WithoutRag => None,
        }
    }

    pub fn template(&self) -> &Template {
        let built_in = if self.is_checked() { Template::judge() } else { Template::textbook() };
        self.template.as_ref().unwrap_or(built_in)
    }

    /// The models that answers with these settings may use.
    pub fn needs(&self, choice: &Choice) -> Needs {
        let reranker = self.retrieval().is_some_and(|retrieval| retrieval.rerank);
        let judge = self.is_checked() && choice.has_judge();
        let generator = !self.is_checked() || (self.generate && judge && choice.names_generator());
        Needs {
            embedder: self.retrieval().is_some(),
            reranker,
            reader: reranker && self.is_checked(),
            judge,
            generator,
        }
    }

    pub fn without_rag(self) -> Self {
        let decoding = Decoding { penalise_repeats: true, ..self.decoding };
        Self { pipeline: Pipeline::WithoutRag, decoding, ..self }
    }
}
