//! A unit of a found passage that may hold the answer, with what is known about it so far.

use std::ops::Range;

use super::excerpt::excerpt;
use super::question::Question;
use super::signals::Signals;
use super::unit::{Shape, Unit};
use crate::document::{Passage, Sentence, context};
use crate::english::qualifiers::refers_back;
use crate::retrieve::Found;

/// The models read this many words of a list, which is enough to tell what it is a list of.
const WORDS_READ: usize = 70;

#[derive(Clone)]
pub struct Candidate<'a> {
    pub found: &'a Found,
    /// The place of its passage among the results.
    pub rank: usize,
    pub unit: Unit,
    /// The sentence that it leans on: a question that it answers, or the one that it refers to.
    pub antecedent: Option<Sentence>,
    /// The unit's text, shortened if it is long.
    pub text: String,
    /// The text under its headings, lead-in and antecedent.
    pub in_context: String,
    /// The same on one line and with only the two innermost headings, as the judge reads it.
    pub as_read: String,
    /// The bytes of its first sentence that the span reader takes for the answer.
    pub span: Option<Range<usize>>,
    /// Its page is withdrawn, or has a later edition.
    pub is_outdated: bool,
    pub signals: Signals,
    /// Empty until the judge has read it.
    pub judge_state: Vec<f32>,
    /// The odds against "none of them", as a logarithm.
    pub logit: f32,
    /// That this is the answer.
    pub probability: f32,
}

impl<'a> Candidate<'a> {
    pub fn new(found: &'a Found, rank: usize, unit: Unit, question: Question) -> Self {
        let own = unit.first();
        let leans_on = |previous: &&Sentence| {
            let answers_it = previous.list == own.list && previous.text.ends_with('?');
            answers_it || question.english && previous.block == own.block && refers_back(&own.text)
        };
        let antecedent = unit.previous().filter(leans_on).cloned();
        let text = match unit.shape {
            Shape::Sentence => own.text.clone(),
            _ => excerpt(&unit.text(), 0..0, WORDS_READ),
        };
        let before = unit.leads().pop().into_iter().chain(&antecedent);
        let mut before = Vec::from_iter(before.map(|sentence| sentence.text.as_str()));
        before.dedup();
        let before = before.join(" ");
        let in_context = question.query.in_own_terms(&(context(&own.heading, &before) + &text));
        let outer_headings =
            own.heading.rmatch_indices(" > ").nth(1).map_or(0, |(at, joint)| at + joint.len());
        let heading = excerpt(&own.heading[outer_headings..], 0..0, WORDS_READ);
        let as_read = question
            .query
            .in_own_terms(&format!("{heading}: {}", format!("{before} {text}").trim_start()));
        Self {
            found,
            rank,
            unit,
            antecedent,
            text,
            in_context,
            as_read,
            span: None,
            is_outdated: false,
            signals: Signals::default(),
            judge_state: Vec::new(),
            logit: 0.0,
            probability: 0.0,
        }
    }

    pub fn passage(&self) -> &'a Passage {
        &self.found.passage
    }

    pub fn span_text(&self) -> Option<&str> {
        self.unit.first().text.get(self.span.clone()?)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.passage().path == other.passage().path && self.unit.overlaps(&other.unit)
    }

    /// Whether a citation of this one already shows the other, in it or beside it.
    pub fn shows(&self, other: &Self) -> bool {
        let is_same_paragraph = self.passage().path == other.passage().path
            && self.unit.first().block == other.unit.last().block
            && self.unit.first().block == other.unit.first().block;
        is_same_paragraph || self.overlaps(other)
    }

    /// That this would be the answer if it had no rivals.
    pub fn probability_alone(&self) -> f32 {
        1.0 / (1.0 + (-self.logit).exp())
    }
}

/// Gives each its share of a softmax over them all and "none of them", and puts the best first.
pub fn rank(candidates: &mut [Candidate]) {
    let odds = |candidate: &Candidate| f64::from(candidate.logit).exp();
    let total = 1.0 + candidates.iter().map(odds).sum::<f64>();
    for candidate in candidates.iter_mut() {
        candidate.probability = (odds(candidate) / total) as f32;
    }
    candidates.sort_by(|a, b| b.logit.total_cmp(&a.logit));
}
