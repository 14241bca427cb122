//! What a question comes to: an answer with its citations, or a refusal with its reason.

use std::collections::HashSet;

use serde::Serialize;

use super::candidate::Candidate;
use super::check::Fault;
use super::expand::expand;
use super::follow_up::Interpretation;
use super::generate::Generated;
use super::parts::{Part, plain_text};
use super::question::Question;
use super::signals::Signals;
use crate::document::Hit;
use crate::text::words;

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
    /// The same text as paragraphs, list items, tables and code. A refusal has none.
    pub parts: Vec<Part>,
    /// False for a refusal, a question back, and small talk.
    pub answered: bool,
    /// Where the text came from; none for a refusal.
    pub origin: Option<Origin>,
    /// Why the question was declined.
    pub reason: Option<String>,
    /// The evidence, assigned by code. A refusal has none.
    pub citations: Vec<Hit>,
    /// The model that was asked to write this answer, if one was.
    pub model: Option<String>,
    /// The time that the answer took, without loading models.
    pub seconds: f64,
    /// The estimated probability that the best evidence gives a right answer.
    pub confidence: Option<f32>,
    /// After a refusal, the nearest sections. They are places to look, and not an answer.
    pub nearest: Vec<Hit>,
    /// If the asker is asked which they mean, what they can reply.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    /// Anything else that the asker should know, such as that the answer was cut short.
    pub notes: Vec<String>,
    /// It is from the built-in sample handbook, and not from the user's own documents.
    pub sample: bool,
    /// It is the keeper's own answer or refusal.
    pub pinned: bool,
    /// The questions of the message that were left open, in whole or in part, while others were not.
    #[serde(skip)]
    pub(crate) unanswered: Vec<String>,
    /// The notes that say how askbook fell short, for code that acts on them.
    #[serde(skip)]
    pub(crate) shortfalls: Vec<Note>,
    #[serde(skip)]
    pub(crate) trace: Trace,
}

/// Where an answer's words came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Origin {
    /// A model wrote them.
    Generated,
    /// They are the evidence itself.
    Quoted,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Note {
    #[error("No judge read this, so it is more likely to be wrong: {0}.")]
    NoJudge(String),
    #[error("This is quoted, as the generator could not be had: {0}.")]
    NoGenerator(String),
    #[error(
        "With another embedder or reranker than the default, a simpler gate picks the sentences, and is wrong more often."
    )]
    OtherEncoders,
    #[error(
        "The keeper's own answer to this is not used, because the page that it rests on has changed."
    )]
    OutdatedPin,
}

/// What happened on the way, for reports and for `--show-prompt`.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub retrieved: Vec<Hit>,
    /// The sentences chosen as evidence, even if the question was then declined.
    pub selected: Vec<Hit>,
    /// Every candidate, if the settings ask for them.
    pub candidate_records: Vec<CandidateRecord>,
    /// Of the best excerpt that the judge read.
    pub merit: Option<f32>,
    pub prompt: Option<String>,
    /// A written sentence that failed its check, and why.
    pub rejected: Option<(String, Fault)>,
    /// Tokens generated after the first, and the seconds that they took.
    pub generation: Option<(usize, f64)>,
}

/// A candidate, as the fitting of the weights needs it.
#[derive(Clone, Debug, Serialize)]
pub struct CandidateRecord {
    /// The answer, if it were chosen.
    pub quotation: String,
    pub is_sentence: bool,
    pub signals: Signals,
}

impl CandidateRecord {
    pub(super) fn of(candidate: &Candidate, question: Question) -> Self {
        Self {
            quotation: expand(candidate, question).text(),
            is_sentence: candidate.unit.shape == super::unit::Shape::Sentence,
            signals: candidate.signals,
        }
    }
}

impl Answer {
    pub(crate) const REFUSAL: &str = "I don't know.";
    /// Stands in a source for the words that the answer has just quoted.
    pub(crate) const AS_ABOVE: &str = "[as quoted above]";

    pub(super) fn declined(question: &str, reason: &str) -> Self {
        Self {
            question: question.to_owned(),
            answer: Self::REFUSAL.to_owned(),
            understood_as: None,
            parts: Vec::new(),
            answered: false,
            origin: None,
            reason: Some(reason.to_owned()),
            citations: Vec::new(),
            model: None,
            seconds: 0.0,
            confidence: None,
            nearest: Vec::new(),
            choices: Vec::new(),
            notes: Vec::new(),
            sample: false,
            pinned: false,
            unanswered: Vec::new(),
            shortfalls: Vec::new(),
            trace: Trace::default(),
        }
    }

    /// Small talk is neither answered nor refused.
    pub(crate) fn is_refusal(&self) -> bool {
        self.reason.is_some()
    }

    /// The text, unless this is a refusal.
    pub(crate) fn reply(&self) -> Option<&str> {
        self.answered.then_some(&self.answer)
    }

    pub(super) fn given(
        question: &str,
        parts: Vec<Part>,
        origin: Origin,
        citations: Vec<Hit>,
    ) -> Self {
        let (answer, blank) = (plain_text(&parts), Self::declined(question, ""));
        Self {
            answer,
            parts,
            answered: true,
            origin: Some(origin),
            reason: None,
            citations,
            ..blank
        }
    }

    pub(super) fn small_talk(typed: &str, reply: &str) -> Self {
        Self { answer: reply.to_owned(), reason: None, ..Self::declined(typed, "") }
    }

    pub(super) fn asked_back(question: &str, choices: Vec<String>) -> Self {
        let reply = format!("It depends. Which do you mean: {}?", choices.join("; "));
        Self { choices, ..Self::small_talk(question, &reply) }
    }

    /// Merges the answers to the questions of one message. There must be at least one.
    pub(super) fn joined(mut answers: Vec<Self>) -> Self {
        let mut whole = answers.remove(answers.iter().position(|one| one.answered).unwrap_or(0));
        if !whole.answered {
            return whole;
        }
        for other in answers {
            if !other.answered {
                whole.note_unanswered(&other.question, &other.question);
                whole.nearest.extend(other.nearest);
                continue;
            }
            if !whole.answer.contains(&other.answer) {
                whole.parts.extend(other.parts);
                whole.answer = plain_text(&whole.parts);
            }
            if other.origin == Some(Origin::Generated) {
                whole.origin = other.origin;
            }
            if whole.pinned != other.pinned {
                whole.pinned = false;
                whole.notes.push("A part of this is from the handbook's keeper.".to_owned());
            }
            whole.trace.retrieved.extend(other.trace.retrieved);
            whole.model = whole.model.or(other.model);
            whole.confidence = whole.confidence.zip(other.confidence).map(|(a, b)| a.min(b));
            whole.notes.extend(other.notes);
            whole.unanswered.extend(other.unanswered);
            whole.shortfalls.extend(other.shortfalls);
            other.citations.into_iter().for_each(|hit| whole.cite(hit));
        }
        whole
    }

    /// Whether the answer holds every word of the citation, so that it need not be shown twice.
    pub(crate) fn quotes(&self, citation: &Hit) -> bool {
        let said: HashSet<&str> = words(&self.answer).collect();
        self.origin == Some(Origin::Quoted) && words(&citation.text).all(|word| said.contains(word))
    }

    /// Adds a source, unless its text is cited already.
    pub(super) fn cite(&mut self, hit: Hit) {
        let covers_it = |cited: &Hit| cited.path == hit.path && cited.text.contains(&hit.text);
        if !self.citations.iter().any(covers_it) {
            self.citations.push(hit);
        }
    }

    pub(super) fn note(&mut self, note: Note) {
        self.notes.push(note.to_string());
        self.shortfalls.push(note);
    }

    pub(super) fn note_unanswered(&mut self, part: &str, question: &str) {
        self.notes.push(format!("I found no clear answer to this part: {part}"));
        self.unanswered.push(question.to_owned());
    }

    /// Takes out of the notes why a model could not be had, which may name a server or a folder,
    /// and returns them as they were.
    pub(crate) fn withhold_causes(&mut self) -> Vec<String> {
        let mut withheld = Vec::new();
        for note in &self.shortfalls {
            let (Note::NoJudge(cause) | Note::NoGenerator(cause)) = note else { continue };
            let whole = note.to_string();
            for shown in self.notes.iter_mut().filter(|shown| **shown == whole) {
                *shown = whole.replace(&format!(": {cause}"), "");
            }
            withheld.push(whole);
        }
        withheld
    }

    /// Whether the judge or the generator was wanted and could not be had.
    pub(crate) fn lacked_a_model(&self) -> bool {
        self.shortfalls.iter().any(|note| matches!(note, Note::NoJudge(_) | Note::NoGenerator(_)))
    }

    /// Says so if the question that was answered is a rewritten or respelt one.
    pub(super) fn note_interpretation(&mut self, interpretation: &Interpretation) {
        if interpretation.is_rewritten || self.question != interpretation.question {
            self.notes.push(format!("Understood as: {}", self.question));
            self.understood_as = Some(self.question.clone());
        }
    }

    pub(super) fn record_generation(&mut self, generated: Generated) {
        self.model = Some(generated.model);
        self.trace.prompt = Some(generated.prompt);
        self.trace.generation = Some((generated.tokens.saturating_sub(1), generated.seconds));
    }
}
