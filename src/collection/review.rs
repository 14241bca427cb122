//! What the keeper's review lists, and what she can pick an answer from.

use std::cmp::Reverse;

use anyhow::{Context, Result};
use askbook_models::{Embed, Purpose};
use serde::Serialize;

use super::{Collection, tidy};
use crate::answer::{is_outdated, whole_passage};
use crate::document::Hit;
use crate::keeper::{Entry, MOST_WAITING, Made, Pin, normalized};
use crate::retrieve::Retrieval;
use crate::store::dot;

/// Of each list, since each question has to be embedded or drawn. A search finds the others.
const MOST_LISTED: usize = 500;
const MOST_GAPS: usize = 10;
const MOST_DECISIONS: usize = 50;
/// Questions this alike are shown together. With MiniLM most rewordings reach it; some neighbouring
/// questions do too, so the keeper can take them out of a group.
const SAME_GROUP: f32 = 0.72;

#[derive(Serialize)]
pub struct Agenda {
    /// The questions that wait, the most asked first.
    pub groups: Vec<Group>,
    /// How many questions wait, listed or not.
    pub waiting: usize,
    /// How many have a known answer or were dismissed.
    pub reviewed: usize,
    /// The latest first.
    pub reviewed_questions: Vec<Listed>,
    /// What staff ask most and the handbook is not known to answer, whether reviewed or not.
    pub gaps: Vec<Group>,
    pub pins: Vec<ListedPin>,
    /// Those whose words have changed or whose page was superseded, which are not in use.
    pub outdated_pins: Vec<ListedPin>,
    pub decisions: Vec<Made>,
    /// What the keeper should know at once.
    pub problems: Vec<String>,
    /// A decision gives this back, so that it closes nothing that came later.
    pub revision: u64,
    /// The log's file name.
    pub log: String,
}

#[derive(Serialize)]
pub struct Group {
    pub count: u64,
    pub last: Option<String>,
    pub questions: Vec<Listed>,
}

#[derive(Serialize)]
pub struct Listed {
    #[serde(flatten)]
    pub entry: Entry,
    pub comments: Vec<String>,
    /// Set if it was asked as a follow-up.
    pub understood_as: Option<String>,
}

#[derive(Clone, Serialize)]
pub struct ListedPin {
    #[serde(flatten)]
    pub pin: Pin,
    /// The page that it was taken from.
    pub source: Option<String>,
}

impl Collection {
    /// Only what has every word of `query` is listed.
    pub(crate) fn agenda(&mut self, query: &str) -> Result<Agenda> {
        self.reload_pins();
        let log = self.pins.log.as_ref().with_context(|| self.pins.problems.join(" "))?;
        let words = normalized(query);
        let matches = |texts: &[&str]| {
            words.is_empty() || {
                let text = normalized(&texts.join(" "));
                words.split(' ').all(|word| text.contains(word))
            }
        };
        let revision = log.revision()?;
        let mut entries = log.entries()?;
        let waiting = entries.iter().filter(|entry| entry.review.is_waiting).count();
        let reviewed = entries.len() - waiting;
        entries.retain(|entry| {
            let answers =
                entry.review.known.iter().flat_map(|known| &known.answers).map(String::as_str);
            matches(&Vec::from_iter(
                answers.chain([entry.question.as_str()]).chain(entry.comments()),
            ))
        });
        entries.sort_by_key(|entry| Reverse((entry.count(), entry.last.clone())));
        let groups = self.grouped(entries.iter().filter(|entry| entry.review.is_waiting))?;
        let mut gaps = self.grouped(entries.iter().filter(|entry| entry.is_gap()))?;
        gaps.truncate(MOST_GAPS);
        entries.retain(|entry| !entry.review.is_waiting);
        entries.sort_by_key(|entry| Reverse(entry.review.reviewed_at));

        let (mut pins, mut outdated_pins) = (Vec::new(), Vec::new());
        let snapshot = self.snapshot()?;
        for pin in &self.pins.all {
            if matches(&[&pin.question, pin.answer.as_deref().unwrap_or_default()]) {
                let list =
                    if is_outdated(pin, &*snapshot)? { &mut outdated_pins } else { &mut pins };
                list.push(ListedPin {
                    source: pin.source.clone().map(|source| source.path),
                    pin: pin.clone(),
                });
            }
        }
        let mut decisions = log.decisions()?;
        decisions.retain(|made| made.before.iter().any(|(question, _)| matches(&[question])));
        decisions.truncate(MOST_DECISIONS);
        let is_full = format!(
            "{MOST_WAITING} questions are waiting, so new ones are not kept. Review or dismiss some."
        );
        Ok(Agenda {
            groups,
            waiting,
            reviewed,
            reviewed_questions: entries
                .iter()
                .take(MOST_LISTED)
                .map(|entry| self.listed(entry))
                .collect(),
            gaps,
            pins,
            outdated_pins,
            decisions,
            problems: self
                .pins
                .problems
                .iter()
                .cloned()
                .chain((waiting >= MOST_WAITING).then_some(is_full))
                .collect(),
            revision,
            log: log.name(),
        })
    }

    /// A complaint that does not name its pin is known by the pin's words.
    fn listed(&self, entry: &Entry) -> Listed {
        let mut entry = entry.clone();
        for complaint in
            entry.complaints.iter_mut().filter(|one| one.pin.is_none() && one.sources.is_empty())
        {
            let gave_it = |pin: &&Pin| pin.answer.is_some() && pin.answer == complaint.given;
            let is_for_it = |pin: &&Pin| normalized(&pin.question) == normalized(&entry.question);
            let pin = self.pins.all.iter().filter(gave_it).max_by_key(is_for_it);
            complaint.pin = pin.map(|pin| pin.question.clone());
        }
        Listed {
            comments: entry.comments().into_iter().map(str::to_owned).collect(),
            understood_as: entry.typed.as_ref().map(|_| entry.question.clone()),
            entry,
        }
    }

    /// Each question joins the first group whose leading question it is like.
    fn grouped<'a>(&self, entries: impl Iterator<Item = &'a Entry>) -> Result<Vec<Group>> {
        let entries = Vec::from_iter(entries.take(MOST_LISTED));
        let questions = Vec::from_iter(entries.iter().map(|entry| entry.question.as_str()));
        let mut groups: Vec<(Vec<f32>, Vec<&Entry>)> = Vec::new();
        for (entry, vector) in
            entries.into_iter().zip(self.models.vectors(&questions, Purpose::Query)?)
        {
            match groups.iter_mut().find(|(leader, _)| dot(leader, &vector) >= SAME_GROUP) {
                Some((_, members)) => members.push(entry),
                None => groups.push((vector, vec![entry])),
            }
        }
        let group = |(_, entries): (Vec<f32>, Vec<&Entry>)| Group {
            count: entries.iter().map(|entry| entry.count()).fold(0, u64::saturating_add),
            last: entries.iter().filter_map(|entry| entry.last.clone()).max(),
            questions: entries.into_iter().map(|entry| self.listed(entry)).collect(),
        };
        let mut groups: Vec<Group> = groups.into_iter().map(group).collect();
        groups.sort_by_key(|group| Reverse(group.count));
        Ok(groups)
    }

    /// The sentences that are likeliest to answer the query, and then the likeliest passages, each
    /// with its whole lists.
    pub(crate) fn likely_answers(&mut self, query: &str) -> Result<[Vec<Hit>; 2]> {
        const PASSAGES: usize = 8;
        const SENTENCES: usize = 10;
        let query = tidy(query)?;
        let (mut sentences, mut passages) = (Vec::<Hit>::new(), Vec::<Hit>::new());
        for found in
            self.retrieve(&query, Retrieval::CHECKED, PASSAGES)?.found.iter().take(PASSAGES)
        {
            let passage = &found.passage;
            let each = passage.sentences.chunks(1);
            sentences.extend(each.map(|one| passage.hit_on(passage.id.clone(), one, found.cosine)));
            let whole = whole_passage(passage, &*self.snapshot()?)?;
            if sentences.iter().chain(&passages).all(|hit| hit.text != whole.text) {
                passages.push(whole);
            }
        }
        let texts = Vec::from_iter(sentences.iter().map(|hit| hit.text.as_str()));
        let vectors = self.models.vectors(&texts, Purpose::Document)?;
        let query = self.models.vectors(&[&query], Purpose::Query)?.concat();
        sentences
            .iter_mut()
            .zip(vectors)
            .for_each(|(hit, vector)| hit.score += dot(&vector, &query));
        sentences.sort_by(|a, b| b.score.total_cmp(&a.score));
        sentences.truncate(SENTENCES);
        Ok([sentences, passages])
    }
}
