//! The keeper's review: what waits for it, and what a decision changes.

use std::cmp::Reverse;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use askbook_models::{Embed, Purpose};
use serde::{Deserialize, Serialize};

use super::{Collection, tidy};
use crate::answer::is_outdated;
use crate::document::Hit;
use crate::keeper::{Entry, KnownAnswer, Log, PinFile, Review, Source};
use crate::retrieve::Retrieval;
use crate::store::dot;

/// The most asked questions are listed, since each has to be embedded.
const MOST_LISTED: usize = 500;
/// Questions this alike are shown together. With MiniLM most rewordings reach it; some neighbouring
/// questions do too, so the keeper can take them out of a group.
const SAME_GROUP: f32 = 0.72;
/// `eval` allows a reply no more words, unless it is a list.
const LONGEST_PLAIN_ANSWER: usize = 50;
const LONGEST_ANSWER: usize = 5000;

#[derive(Serialize)]
pub struct Agenda {
    /// The most asked first.
    pub groups: Vec<Group>,
    /// How many questions wait, listed or not.
    pub waiting: usize,
    /// How many have a known answer or were dismissed.
    pub reviewed: usize,
    pub can_pin: bool,
    /// The log's file name.
    pub log: String,
    pub outdated_pins: Vec<OutdatedPin>,
}

#[derive(Serialize)]
pub struct Group {
    pub count: u64,
    pub last: Option<String>,
    pub questions: Vec<Entry>,
}

/// A pin whose sentence has changed. It is not used until it is reviewed.
#[derive(Serialize)]
pub struct OutdatedPin {
    pub question: String,
    pub answer: String,
    pub source: String,
}

#[derive(Deserialize)]
pub struct Decision {
    questions: Vec<String>,
    outcome: Outcome,
    answer: Option<String>,
    /// The file of a picked sentence.
    source: Option<String>,
    /// Words that any right answer holds.
    expected: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Sentence,
    Written,
    Silent,
    /// A complaint about a pinned answer that is dismissed leaves the pin.
    Dismissed,
    /// Dismissed, and its pin is removed.
    Unpinned,
}

impl Collection {
    pub(crate) fn agenda(&mut self, log: &Log) -> Result<Agenda> {
        let mut entries = log.waiting();
        let waiting = entries.len();
        entries.sort_by_key(|entry| Reverse((count(entry), entry.last.clone())));
        entries.truncate(MOST_LISTED);
        let meanings = Vec::from_iter(entries.iter().map(Entry::meaning));
        let vectors = self.models.vectors(&meanings, Purpose::Query)?;
        Ok(Agenda {
            groups: grouped(entries, vectors),
            waiting,
            reviewed: log.reviewed(),
            can_pin: self.pinned.is_some(),
            log: log.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            outdated_pins: self.outdated_pins()?,
        })
    }

    /// The sentences that are likeliest to answer the query, for the keeper to pick from.
    pub(crate) fn likely_sentences(&mut self, query: &str) -> Result<Vec<Hit>> {
        const PASSAGES: usize = 8;
        const SENTENCES: usize = 10;
        let query = tidy(query)?;
        let mut hits: Vec<Hit> = Vec::new();
        for found in
            self.retrieve(&query, Retrieval::CHECKED, PASSAGES)?.found.iter().take(PASSAGES)
        {
            let passage = &found.passage;
            let sentences = passage.sentences.chunks(1);
            hits.extend(sentences.map(|one| passage.hit_on(passage.id.clone(), one, found.cosine)));
        }
        let texts = Vec::from_iter(hits.iter().map(|hit| hit.text.as_str()));
        let vectors = self.models.vectors(&texts, Purpose::Document)?;
        let query = self.models.vectors(&[&query], Purpose::Query)?.concat();
        hits.iter_mut().zip(vectors).for_each(|(hit, vector)| hit.score += dot(&vector, &query));
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        hits.truncate(SENTENCES);
        Ok(hits)
    }

    fn outdated_pins(&mut self) -> Result<Vec<OutdatedPin>> {
        self.reload_pins()?;
        let snapshot = self.snapshot()?;
        let mut outdated = Vec::new();
        for pin in self.pinned.iter().flat_map(|file| &file.pins) {
            if let Some(source) = &pin.source
                && is_outdated(pin, &*snapshot)?
            {
                let (question, answer) = (pin.question.clone(), pin.answer.clone());
                outdated.push(OutdatedPin { question, answer, source: source.path.clone() });
            }
        }
        Ok(outdated)
    }
}

impl Decision {
    pub fn check(&self) -> Result<()> {
        ensure!(!self.questions.is_empty(), "choose at least one question");
        self.questions.iter().try_for_each(|question| tidy(question).map(drop))?;
        let needs_answer = matches!(self.outcome, Outcome::Sentence | Outcome::Written);
        ensure!(!needs_answer || self.answer().is_some(), "the answer is blank. Write or pick one");
        ensure!(
            self.answer().is_none_or(|answer| answer.chars().count() <= LONGEST_ANSWER),
            "the answer has over {LONGEST_ANSWER} characters. Shorten it"
        );
        ensure!(
            self.outcome != Outcome::Sentence || self.source.is_some(),
            "a sentence needs its source"
        );
        Ok(())
    }

    /// Changes the pins first, so that after a failure the questions are still waiting.
    pub fn carry_out(&self, log: &mut Log, pins: Option<&Path>) -> Result<()> {
        let meanings = log.meanings(&self.questions);
        let review = match (self.outcome, self.answer()) {
            (Outcome::Sentence | Outcome::Written, Some(answer)) => {
                let path = self.source.clone().filter(|_| self.outcome == Outcome::Sentence);
                let source = path.map(|path| Source { path, sentence: answer.to_owned() });
                if let Some(pins) = pins {
                    PinFile::pin(pins, &meanings, answer, source.as_ref())?;
                }
                let expected = self.expected.as_deref().map(str::trim).filter(|it| !it.is_empty());
                Review::Answered(KnownAnswer {
                    phrase: expected.unwrap_or(answer).to_owned(),
                    is_long: answer.split_whitespace().count() > LONGEST_PLAIN_ANSWER,
                    source,
                })
            }
            (Outcome::Silent, _) => {
                pins.map(|pins| PinFile::unpin(pins, &meanings)).transpose()?;
                Review::Silent
            }
            (Outcome::Unpinned, _) => {
                pins.map(|pins| PinFile::unpin(pins, &self.questions)).transpose()?;
                Review::Dismissed
            }
            _ => Review::Dismissed,
        };
        log.record(&meanings, &review);
        log.save().with_context(|| format!("cannot write {}", log.path.display()))
    }

    fn answer(&self) -> Option<&str> {
        self.answer.as_deref().map(str::trim).filter(|answer| !answer.is_empty())
    }
}

fn count(entry: &Entry) -> u64 {
    entry.declined.saturating_add(entry.marked_wrong)
}

/// Each question joins the first group whose leading question it is like.
fn grouped(entries: Vec<Entry>, vectors: Vec<Vec<f32>>) -> Vec<Group> {
    let mut groups: Vec<(Vec<f32>, Vec<Entry>)> = Vec::new();
    for (entry, vector) in entries.into_iter().zip(vectors) {
        match groups.iter_mut().find(|(leader, _)| dot(leader, &vector) >= SAME_GROUP) {
            Some((_, members)) => members.push(entry),
            None => groups.push((vector, vec![entry])),
        }
    }
    let group = |(_, questions): (Vec<f32>, Vec<Entry>)| Group {
        count: questions.iter().map(count).fold(0, u64::saturating_add),
        last: questions.iter().filter_map(|entry| entry.last.clone()).max(),
        questions,
    };
    let mut groups: Vec<Group> = groups.into_iter().map(group).collect();
    groups.sort_by_key(|group| Reverse(group.count));
    groups
}
