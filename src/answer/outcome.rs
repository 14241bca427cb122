//! What a question comes to: an answer with its citations, or a refusal with its reason.

use serde::Serialize;

use super::generate::Generated;
use super::signals::Signals;
use crate::document::Hit;

/// An answer, or "I don't know."
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// The question, as it was asked.
    pub question: String,
    /// For a follow-up, the question that it was taken to mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub understood_as: Option<String>,
    /// The answer's text.
    pub answer: String,
    /// False for a refusal.
    pub answered: bool,
    /// Where the text came from; none for a refusal.
    pub origin: Option<Origin>,
    /// Why the question was declined.
    pub reason: Option<String>,
    /// The evidence, assigned by code. A refusal has none.
    pub citations: Vec<Hit>,
    /// The generator that ran for this answer, if one did.
    pub model: Option<String>,
    /// The time that the answer took, without loading models.
    pub seconds: f64,
    /// The estimated probability that the best sentence, or a close rival that is cited too, holds the answer.
    pub confidence: Option<f32>,
    /// After a refusal, the nearest sections. They are places to look, and not an answer.
    pub nearest: Vec<Hit>,
    /// Anything else that the reader should know, such as that the answer was cut short.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub(crate) trace: Trace,
}

/// Where an answer's words came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Origin {
    /// The generator wrote them.
    Generated,
    /// They are the evidence itself.
    Quoted,
}

/// What happened on the way, for reports and for `--show-prompt`.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub retrieved: Vec<Hit>,
    /// The sentences chosen as evidence, even if the question was then declined.
    pub selected: Vec<Hit>,
    /// Every sentence that was weighed, with the gate's signals.
    pub weighed: Vec<(String, Signals)>,
    pub prompt: Option<String>,
    /// A generated answer that failed its check, and why.
    pub rejected: Option<(String, &'static str)>,
    /// Tokens generated after the first, and the seconds that they took.
    pub generation: Option<(usize, f64)>,
}

impl Answer {
    pub(crate) const REFUSAL: &str = "I don't know.";

    pub(super) fn declined(question: &str, reason: &str) -> Self {
        Self {
            question: question.to_owned(),
            answer: Self::REFUSAL.to_owned(),
            understood_as: None,
            answered: false,
            origin: None,
            reason: Some(reason.to_owned()),
            citations: Vec::new(),
            model: None,
            seconds: 0.0,
            confidence: None,
            nearest: Vec::new(),
            notes: Vec::new(),
            trace: Trace::default(),
        }
    }

    /// The text, unless this is a refusal.
    pub(crate) fn reply(&self) -> Option<&str> {
        self.answered.then_some(&self.answer)
    }

    pub(super) fn given(
        question: &str,
        answer: String,
        origin: Origin,
        citations: Vec<Hit>,
    ) -> Self {
        let blank = Self::declined(question, "");
        Self { answer, answered: true, origin: Some(origin), reason: None, citations, ..blank }
    }

    pub(super) fn record_generation(&mut self, generated: Generated) {
        self.model = Some(generated.model);
        self.trace.prompt = Some(generated.prompt);
        self.trace.generation = Some((generated.tokens.saturating_sub(1), generated.seconds));
    }
}
