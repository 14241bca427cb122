//! What the keeper decides of some questions, and undoing it.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::entry::{Entry, KnownAnswer, Pinned, Review, Revision, Source};
use super::log::Log;
use super::today;

const DECISION: &str = "decision";
/// A longer answer is marked so that `eval` allows it the length of a list.
const LONGEST_PLAIN_ANSWER: usize = 50;
const LONGEST_ANSWER: usize = 5000;

#[derive(Deserialize)]
pub struct Decision {
    /// Each as it stands alone.
    pub questions: Vec<String>,
    outcome: Outcome,
    answer: Option<String>,
    /// The file of a picked sentence or passage.
    source: Option<String>,
    /// Words that any right answer holds. Commas separate several.
    expected: Option<String>,
    /// The revision that the keeper was looking at. What came later goes on waiting.
    seen: Option<Revision>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Sentence,
    Written,
    Silent,
    /// It stops waiting, and keeps any pin and known answer.
    Dismissed,
    /// Dismissed, and its pin is removed.
    Unpinned,
    Removed,
}

/// A decision that was carried out.
#[derive(Serialize, Deserialize)]
pub struct Made {
    pub id: Revision,
    pub date: String,
    pub what: String,
    /// Each question's review before it.
    pub before: Vec<(String, Review)>,
    /// The questions that had a new complaint meanwhile.
    pub still_waiting: Vec<String>,
}

impl Decision {
    pub fn check(&self) -> Result<()> {
        ensure!(!self.questions.is_empty(), "choose at least one question");
        let needs_answer = matches!(self.outcome, Outcome::Sentence | Outcome::Written);
        ensure!(
            !needs_answer || !self.answer().is_empty(),
            "the answer is blank. Write or pick one"
        );
        ensure!(
            self.answer().chars().count() <= LONGEST_ANSWER,
            "the answer has over {LONGEST_ANSWER} characters. Shorten it"
        );
        ensure!(
            self.outcome != Outcome::Sentence || self.source.is_some(),
            "a sentence needs its source"
        );
        Ok(())
    }

    fn answer(&self) -> &str {
        self.answer.as_deref().unwrap_or_default().trim()
    }

    fn what(&self) -> &'static str {
        match self.outcome {
            Outcome::Sentence => "Pinned from the handbook",
            Outcome::Written => "Pinned",
            Outcome::Silent => "The handbook is silent",
            Outcome::Dismissed => "Dismissed",
            Outcome::Unpinned => "Pin removed",
            Outcome::Removed => "Question removed",
        }
    }

    fn review_of(&self, entry: &Entry) -> Review {
        let is_waiting = self.seen.is_some_and(|seen| entry.troubled_at > seen);
        let kept = Review { is_waiting, is_removed: false, ..entry.review.clone() };
        match self.outcome {
            Outcome::Sentence | Outcome::Written => {
                let answer = self.answer().to_owned();
                let path = self.source.clone().filter(|_| self.outcome == Outcome::Sentence);
                let source = path.map(|path| Source { path, sentence: answer.clone() });
                let known = Some(self.known_answer(source.as_ref()));
                Review { known, pin: Some(Pinned::Answer { answer, source }), ..kept }
            }
            // A refusal is pinned only against a wrong answer, since it would outlast the gap.
            Outcome::Silent => {
                let pin = if entry.marked_wrong > 0 { Pinned::Silence } else { Pinned::Removed };
                Review { known: Some(KnownAnswer::default()), pin: Some(pin), ..kept }
            }
            Outcome::Dismissed => kept,
            Outcome::Unpinned => Review { pin: Some(Pinned::Removed), ..kept },
            Outcome::Removed => {
                let pin = kept.pin.map(|_| Pinned::Removed);
                Review { is_removed: !is_waiting, known: None, pin, ..kept }
            }
        }
    }

    fn known_answer(&self, source: Option<&Source>) -> KnownAnswer {
        let mut phrases = key_words(self.expected.as_deref().unwrap_or_default());
        if phrases.is_empty() {
            phrases.push(self.answer().to_owned());
        }
        let is_long = self.answer().split_whitespace().count() > LONGEST_PLAIN_ANSWER;
        KnownAnswer {
            answers: phrases[..1].to_vec(),
            all_of: if is_long || phrases.len() > 1 { phrases } else { Vec::new() },
            source: source.map(|source| source.path.clone()),
            evidence: Vec::from_iter(source.map(|source| source.sentence.clone())),
        }
    }
}

/// A comma between digits is part of a number.
fn key_words(typed: &str) -> Vec<String> {
    let is_in_number = |at: usize| {
        typed[..at].ends_with(char::is_numeric) && typed[at + 1..].starts_with(char::is_numeric)
    };
    let separated =
        typed.char_indices().map(|(at, c)| if c == ',' && !is_in_number(at) { ';' } else { c });
    let phrases = String::from_iter(separated);
    let phrases = phrases.split([';', '\n']).map(str::trim);
    phrases.filter(|phrase| !phrase.is_empty()).map(str::to_owned).collect()
}

impl Log {
    pub fn decide(&self, decision: &Decision) -> Result<Made> {
        self.change(|now| {
            let mut made = Made::new(now, decision.what());
            for question in &decision.questions {
                let mut entry = self.entry(question)?;
                let review = decision.review_of(&entry);
                made.still_waiting.extend(review.is_waiting.then(|| question.clone()));
                made.set(&mut entry, review);
                self.put(&entry)?;
            }
            self.keep(&made).map(|()| made)
        })
    }

    /// Newest first.
    pub fn decisions(&self) -> Result<Vec<Made>> {
        let mut decisions: Vec<Made> = self.records.all(DECISION)?;
        decisions.sort_by_key(|made| std::cmp::Reverse(made.id));
        Ok(decisions)
    }

    pub(super) fn keep(&self, made: &Made) -> Result<()> {
        self.records.set(DECISION, &made.id.to_string(), Some(made))
    }

    pub fn undo(&self, id: Revision) -> Result<()> {
        self.change(|_| {
            let made: Option<Made> = self.records.get(DECISION, &id.to_string())?;
            for (question, before) in made.context(CannotUndo::Unknown)?.before {
                let mut entry = self.entry(&question)?;
                ensure!(entry.review.reviewed_at == id, CannotUndo::Overtaken(question));
                entry.review =
                    Review { is_waiting: before.is_waiting || entry.review.is_waiting, ..before };
                self.put(&entry)?;
            }
            self.records.set(DECISION, &id.to_string(), None::<&Made>)
        })
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CannotUndo {
    #[error("that decision has been undone already")]
    Unknown,
    #[error("“{0}” was decided again later. Undo that first")]
    Overtaken(String),
}

impl Made {
    pub(super) fn new(id: Revision, what: &str) -> Self {
        Self {
            id,
            date: today(),
            what: what.to_owned(),
            before: Vec::new(),
            still_waiting: Vec::new(),
        }
    }

    pub(super) fn set(&mut self, entry: &mut Entry, review: Review) {
        let before =
            std::mem::replace(&mut entry.review, Review { reviewed_at: self.id, ..review });
        if before.reviewed_at != self.id {
            self.before.push((entry.question.clone(), before));
        }
    }
}
