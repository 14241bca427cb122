//! A unit of a found passage that may hold the answer, with what is known about it so far.

use std::ops::Range;

use super::question::Question;
use super::signals::Signals;
use super::unit::{Shape, Unit};
use crate::document::{Hit, Passage, Sentence, context};
use crate::language::english::qualifiers::refers_back;
use crate::retrieve::ScoredPassage;
use crate::text::offset_in;

/// The encoders read this many words of a list, which is enough to tell what it is a list of.
const MAX_WORDS_READ: usize = 70;
/// A candidate that would be this probable if it stood alone is sure.
const SURE_PROBABILITY: f32 = 0.8;

#[derive(Clone)]
pub struct Candidate<'a> {
    pub found: &'a ScoredPassage,
    /// The rank of its passage in the search results.
    pub rank: usize,
    pub unit: Unit,
    /// The previous sentence, if this one answers it or refers to it.
    pub antecedent: Option<Sentence>,
    /// The unit's text, shortened if it is long.
    pub text: String,
    /// The text under its headings, lead-in and antecedent.
    pub in_context: String,
    /// The bytes of its first sentence that the span reader takes for the answer.
    pub span: Option<Range<usize>>,
    /// Its page is withdrawn, or has a later edition.
    pub is_outdated: bool,
    pub signals: Signals,
    /// The gate's log-odds of it against "none of the candidates".
    pub logit: f32,
    /// The probability that this is the answer.
    pub probability: f32,
}

impl<'a> Candidate<'a> {
    pub fn new(found: &'a ScoredPassage, rank: usize, unit: Unit, question: Question) -> Self {
        let own = unit.first();
        let antecedent = antecedent(&unit, question).cloned();
        let text = match unit.shape {
            Shape::Sentence => own.text.clone(),
            _ => opening(unit.text()),
        };
        let before = unit.lead_ins().pop().into_iter().chain(&antecedent);
        let mut before = Vec::from_iter(before.map(|sentence| sentence.text.as_str()));
        before.dedup();
        let before = before.join(" ");
        let in_context = question.query.annotate(&(context(&own.heading, &before) + &text));
        Self {
            found,
            rank,
            unit,
            antecedent,
            text,
            in_context,
            span: None,
            is_outdated: false,
            signals: Signals::default(),
            logit: 0.0,
            probability: 0.0,
        }
    }

    /// Another unit of the same file, which stands in for this one.
    pub fn narrowed(&self, unit: Unit, question: Question) -> Self {
        let Self { is_outdated, probability, .. } = *self;
        Self { is_outdated, probability, ..Self::new(self.found, self.rank, unit, question) }
    }

    pub fn hit(&self) -> Hit {
        self.passage().hit_on(self.passage().id.clone(), self.unit.sentences(), self.probability)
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

    pub fn is_sure(&self) -> bool {
        self.probability_alone() >= SURE_PROBABILITY
    }

    /// Its probability if it were the only candidate: the sigmoid of its logit.
    pub fn probability_alone(&self) -> f32 {
        1.0 / (1.0 + (-self.logit).exp())
    }
}

fn opening(text: String) -> String {
    match text.split_whitespace().nth(MAX_WORDS_READ) {
        Some(first_left_out) => format!("{}…", text[..offset_in(&text, first_left_out)].trim_end()),
        None => text,
    }
}

fn antecedent<'a>(unit: &'a Unit, question: Question) -> Option<&'a Sentence> {
    let (own, previous) = (unit.first(), unit.previous()?);
    let answers_it = previous.list == own.list && previous.text.ends_with('?');
    let refers_to_it = question.english && previous.block == own.block && refers_back(&own.text);
    (answers_it || refers_to_it).then_some(previous)
}

/// Sets the probabilities by a softmax over the candidates and "none of them", whose logit is 0,
/// and sorts the best first.
pub fn rank(candidates: &mut [Candidate]) {
    let odds = |candidate: &Candidate| f64::from(candidate.logit).exp();
    let total = 1.0 + candidates.iter().map(odds).sum::<f64>();
    for candidate in candidates.iter_mut() {
        candidate.probability = (odds(candidate) / total) as f32;
    }
    candidates.sort_by(|a, b| b.logit.total_cmp(&a.logit));
}
