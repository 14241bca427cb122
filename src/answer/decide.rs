//! From the ranked candidates to a selection, or a refusal. No other step refuses.

use super::candidate::Candidate;
use super::excerpt::word_count;
use super::expand::LONGEST_QUOTE;
use super::question::Question;
use super::unit::Shape;
use super::verify::numbers;
use crate::document::words;

/// A further candidate supports the best one if it has this share of its probability.
const SUPPORTING: f32 = 0.25;
/// A candidate that would be this probable if it stood alone is sure, and can dispute the best one.
const SURE: f32 = 0.8;
/// Under this confidence, not even the nearest sections are worth a look. Most off-topic
/// questions fall under it, and hardly any that the documents answer.
const UNRELATED: f32 = 0.025;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    NothingFound,
    NotSure,
    /// One sentence must not pass for a summary.
    Overview,
}

impl Refusal {
    pub fn reason(self) -> &'static str {
        match self {
            Self::NothingFound => "Nothing in the documents is about this.",
            Self::NotSure => "No sentence in the documents clearly answers this.",
            Self::Overview => {
                "askbook answers single questions, and does not summarise. This page is the place to read."
            }
        }
    }
}

pub struct Selection<'a> {
    pub best: &'a Candidate<'a>,
    /// Says something else, and is as good an answer.
    pub disputing: Option<&'a Candidate<'a>>,
    /// Runners-up from elsewhere in the documents, best first.
    pub supporting: Vec<&'a Candidate<'a>>,
}

pub struct Decision<'a> {
    pub outcome: Result<Selection<'a>, Refusal>,
    pub confidence: Option<f32>,
}

/// `candidates` are best first.
pub fn decide<'a>(
    candidates: &'a [Candidate<'a>],
    question: Question,
    threshold: f32,
) -> Decision<'a> {
    let Some(top) = candidates.first() else {
        return Decision { outcome: Err(Refusal::NothingFound), confidence: None };
    };
    let confidence = confidence(candidates);
    if confidence < threshold {
        let refusal = if confidence < UNRELATED { Refusal::NothingFound } else { Refusal::NotSure };
        return Decision { outcome: Err(refusal), confidence: Some(confidence) };
    }
    // An outdated page answers only where no current one does.
    let is_current_answer =
        |other: &&Candidate| !other.is_outdated && other.probability_alone() >= threshold;
    let best = candidates.iter().find(is_current_answer).filter(|_| top.is_outdated).unwrap_or(top);
    let best = (candidates.iter())
        .find(|item| item.probability_alone() >= threshold && narrows(item, best, question))
        .unwrap_or(best);
    let others = || candidates.iter().filter(|other| !other.overlaps(best) && !other.is_outdated);
    let disputing = others().find(|other| disputes(best, other, question));
    let supporting =
        others().filter(|other| other.probability >= SUPPORTING * top.probability).collect();
    Decision {
        outcome: Ok(Selection { best, disputing, supporting }),
        confidence: Some(confidence),
    }
}

/// The probability of the best candidate, and of any other that is sure in its own right. A fact
/// that is stated twice is no less certain, but several doubtful sentences don't make an answer.
pub fn confidence(candidates: &[Candidate]) -> f32 {
    let sure = candidates.iter().skip(1).filter(|other| other.probability_alone() >= SURE);
    candidates.iter().take(1).chain(sure).map(|candidate| candidate.probability).sum()
}

/// Whether a sentence of a list answers better than the whole: one thing is asked for, and either
/// the question names this item, or the judge prefers it to a list that would bury it.
fn narrows(item: &Candidate, list: &Candidate, question: Question) -> bool {
    let is_within =
        list.unit.shape == Shape::List && item.unit.shape == Shape::Sentence && item.overlaps(list);
    let is_buried =
        word_count(&list.text) > LONGEST_QUOTE && item.signals.judge > list.signals.judge;
    is_within && !question.asked.is_several() && (item.signals.item_named > 0.0 || is_buried)
}

fn disputes(best: &Candidate, other: &Candidate, question: Question) -> bool {
    let are_sentences = best.unit.shape == Shape::Sentence && other.unit.shape == Shape::Sentence;
    let is_parallel = is_parallel(best, other, question);
    // Two entries of a glossary under one term are rivals, however little the gate likes one.
    let label = |entry: &Candidate| Some(entry.text.split_once(": ")?.0.to_lowercase());
    let is_twin = is_parallel
        && label(best).is_some()
        && label(best) == label(other)
        && !best.unit.first().is_row();
    let differs = is_parallel || question.asked.is_quantity() && has_other_figure(best, other);
    are_sentences && (is_twin || differs && other.probability_alone() >= SURE)
}

/// Within one file, other figures are mostly those of other cases.
fn has_other_figure(best: &Candidate, other: &Candidate) -> bool {
    let [own, others] =
        [best, other].map(|candidate| numbers(candidate.span_text().unwrap_or(&candidate.text)));
    let both_have_figures = !own.is_empty() && !others.is_empty();
    other.passage().path != best.passage().path && both_have_figures && own.is_disjoint(&others)
}

/// Both open with the same words and end differently, and the question's words are all in the
/// opening, so that it cannot tell them apart: "PTO means this", and "PTO means that".
fn is_parallel(best: &Candidate, other: &Candidate, question: Question) -> bool {
    let stems = |candidate: &Candidate| {
        Vec::from_iter(words(&candidate.text).map(|word| question.language.stem(word)))
    };
    let (own, others) = (stems(best), stems(other));
    let shared = own.iter().zip(&others).take_while(|(a, b)| a == b).count();
    let is_asked = |stem: &String| question.query.terms.iter().any(|term| term.stem == *stem);
    let end_differently = shared < own.len().min(others.len());
    let question_tells_apart = own[shared..].iter().chain(&others[shared..]).any(is_asked)
        || question.singles_out(&best.in_context, &other.in_context)
        || best.signals.in_range > other.signals.in_range;
    end_differently && own[..shared].iter().any(is_asked) && !question_tells_apart
}
