//! One question of the log. Its fields' names are part of the database's format.

use anyhow::{Result, ensure};
use askbook_models::fingerprint;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::normalized;

/// Of an answer that was given, in bytes.
const LONGEST_GIVEN: usize = 2000;
/// Past this many different complaints, one question is being used to fill the disk.
const MOST_COMPLAINTS: usize = 2000;

/// Counts the changes of a log, so that it is known which of two things came later.
pub type Revision = u64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub id: String,
    /// As it stands alone, without the conversation before it.
    pub question: String,
    /// The follow-up that was first understood as this question.
    pub typed: Option<String>,
    pub declined: u64,
    pub marked_wrong: u64,
    pub first: Option<String>,
    pub last: Option<String>,
    /// The answer that was last marked wrong, or else the last refusal.
    pub given: Option<String>,
    pub complaints: Vec<Complaint>,
    #[serde(flatten)]
    pub review: Review,
    /// The keeper's own columns, under her names for them.
    pub own: Map<String, Value>,
    /// Its place among the entries.
    pub number: u64,
    pub troubled_at: Revision,
}

/// All that a decision changes, and so all that undoing one puts back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Review {
    pub is_waiting: bool,
    /// It is neither listed nor exported, until it is asked again.
    pub is_removed: bool,
    pub known: Option<KnownAnswer>,
    pub pin: Option<Pinned>,
    pub reviewed_at: Revision,
}

/// As in a question set. With no answers, the handbook does not say.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct KnownAnswer {
    pub answers: Vec<String>,
    pub all_of: Vec<String>,
    pub source: Option<String>,
    pub evidence: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Pinned {
    Answer {
        answer: String,
        source: Option<Source>,
    },
    /// Staff get a refusal.
    Silence,
    /// Any pin that the keeper's file has for the question is not used.
    Removed,
}

/// Where in the handbook a pin's words are from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub path: String,
    /// The sentence or passage, as it stood when it was picked.
    pub sentence: String,
}

/// An answer that was marked wrong.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Complaint {
    pub date: Option<String>,
    pub given: Option<String>,
    pub comment: Option<String>,
    /// The question of the pin that gave the answer.
    pub pin: Option<String>,
    /// The places of the passages that did.
    pub sources: Vec<String>,
}

/// One time that a question went badly.
pub enum Trouble {
    Declined { given: String },
    MarkedWrong(Complaint),
}

/// The same for a question however it is typed. The letter keeps a spreadsheet from taking it for
/// a number.
pub fn id_of(question: &str) -> String {
    format!("q{}", fingerprint(&[normalized(question).as_bytes()]))
}

impl Entry {
    pub fn count(&self) -> u64 {
        self.declined.saturating_add(self.marked_wrong)
    }

    pub fn comments(&self) -> Vec<&str> {
        self.complaints.iter().filter_map(|complaint| complaint.comment.as_deref()).collect()
    }

    pub fn is_known_to_be_silent(&self) -> bool {
        self.review.known.as_ref().is_some_and(|known| known.answers.is_empty())
    }

    /// Whether staff ask it, and the handbook is not known to answer it.
    pub fn is_gap(&self) -> bool {
        match &self.review.known {
            Some(known) => self.count() > 0 && known.source.is_none(),
            None => self.declined > 0 && self.review.is_waiting,
        }
    }

    /// It waits for the keeper again, unless it was only declined as she has said that it should be.
    pub fn add(&mut self, trouble: Trouble, today: &str, now: Revision) -> Result<()> {
        let cut = |text: String| text[..text.floor_char_boundary(LONGEST_GIVEN)].to_owned();
        let is_as_reviewed =
            matches!(trouble, Trouble::Declined { .. }) && self.is_known_to_be_silent();
        match trouble {
            Trouble::Declined { given } => {
                self.declined += 1;
                if self.marked_wrong == 0 {
                    self.given = Some(cut(given));
                }
            }
            Trouble::MarkedWrong(complaint) => {
                let (date, given) = (Some(today.to_owned()), complaint.given.map(cut));
                self.marked_wrong += 1;
                self.given = given.clone().or(self.given.take());
                let complaint = Complaint { date, given, ..complaint };
                if complaint.comment.is_some() || !self.complaints.contains(&complaint) {
                    ensure!(
                        self.complaints.len() < MOST_COMPLAINTS,
                        "it has {MOST_COMPLAINTS} complaints already"
                    );
                    self.complaints.push(complaint);
                }
            }
        }
        if !is_as_reviewed {
            (self.review.is_waiting, self.review.is_removed, self.troubled_at) = (true, false, now);
        }
        self.first.get_or_insert_with(|| today.to_owned());
        self.last = Some(today.to_owned());
        Ok(())
    }
}
