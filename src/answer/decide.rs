//! The reasons for a refusal, what the gate selects by itself, and which sources disagree.

use super::candidate::Candidate;
use super::question::Question;
use super::unit::Shape;
use crate::language::numbers;
use crate::text::words;

/// A runner-up is cited too if it has at least this share of the top candidate's probability.
const MIN_SUPPORTING_RATIO: f32 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    NothingFound,
    NotSure,
    /// The keeper has pinned a refusal.
    ConfirmedSilent,
    /// The asker tells of a death, distress or harassment.
    Distress,
}

impl Refusal {
    /// The search may have missed the answer, so none claims that the documents lack it.
    pub fn reason(self) -> &'static str {
        match self {
            Self::NothingFound => "The search found nothing about this in the documents.",
            Self::NotSure => "None of the passages found clearly answers this.",
            Self::ConfirmedSilent => "The handbook's keeper has said that it does not cover this.",
            Self::Distress => {
                "I'm sorry. This matters, and I found nothing in the documents that clearly answers it. Please talk to a person, such as your manager, HR or someone you trust."
            }
        }
    }
}

pub struct Selection<'a> {
    pub best: &'a Candidate<'a>,
    /// An equally good answer that says something else.
    pub disputing: Option<&'a Candidate<'a>>,
    /// Runners-up from elsewhere in the documents, best first.
    pub supporting: Vec<&'a Candidate<'a>>,
}

pub struct Decision<'a> {
    /// None for a refusal.
    pub selection: Option<Selection<'a>>,
    pub confidence: Option<f32>,
}

/// `candidates` are best first.
pub fn decide<'a>(
    candidates: &'a [Candidate<'a>],
    question: Question,
    threshold: f32,
) -> Decision<'a> {
    let Some(top) = candidates.first() else {
        return Decision { selection: None, confidence: None };
    };
    let confidence = confidence(candidates);
    if confidence < threshold {
        return Decision { selection: None, confidence: Some(confidence) };
    }
    let best = choose_best(candidates, question, threshold);
    let disputing = disputing(best, candidates, question);
    let supporting = rivals(best, candidates)
        .filter(|other| other.probability >= MIN_SUPPORTING_RATIO * top.probability)
        .collect();
    let selection = Some(Selection { best, disputing, supporting });
    Decision { selection, confidence: Some(confidence) }
}

/// An equally good answer that says something else.
pub fn disputing<'a>(
    best: &Candidate,
    candidates: &'a [Candidate<'a>],
    question: Question,
) -> Option<&'a Candidate<'a>> {
    rivals(best, candidates).find(|other| disputes(best, other, question))
}

fn rivals<'a>(
    best: &Candidate,
    candidates: &'a [Candidate<'a>],
) -> impl Iterator<Item = &'a Candidate<'a>> {
    candidates.iter().filter(|other| !other.overlaps(best) && !other.is_outdated)
}

/// The top candidate, unless it is outdated or one of its items answers better. There must be one.
fn choose_best<'a>(
    candidates: &'a [Candidate<'a>],
    question: Question,
    threshold: f32,
) -> &'a Candidate<'a> {
    let passing = || candidates.iter().filter(|other| other.probability_alone() >= threshold);
    let mut best = &candidates[0];
    // An outdated page answers only where no current one does.
    if best.is_outdated
        && let Some(current) = passing().find(|other| !other.is_outdated)
    {
        best = current;
    }
    passing().find(|item| is_better_than_its_list(item, best, question)).unwrap_or(best)
}

/// The probability of the best candidate, plus those of any others that are sure by themselves.
/// The softmax would otherwise halve the confidence in a fact that is stated twice. Doubtful
/// candidates are not added, since several of them don't make an answer.
fn confidence(candidates: &[Candidate]) -> f32 {
    let sure = candidates.iter().skip(1).filter(|other| other.is_sure());
    candidates.iter().take(1).chain(sure).map(|candidate| candidate.probability).sum()
}

/// Whether a sentence of a list answers better than the whole: one thing is asked for, and the
/// question names this item.
fn is_better_than_its_list(item: &Candidate, list: &Candidate, question: Question) -> bool {
    let is_within =
        list.unit.shape == Shape::List && item.unit.shape == Shape::Sentence && item.overlaps(list);
    is_within && !question.answer_type.wants_several() && item.signals.item_named > 0.0
}

fn disputes(best: &Candidate, other: &Candidate, question: Question) -> bool {
    if best.unit.shape != Shape::Sentence || other.unit.shape != Shape::Sentence {
        return false;
    }
    let is_parallel = is_parallel(best, other, question);
    // Two definitions of one term conflict, however low the second one scores.
    if is_parallel && define_same_term(best, other) {
        return true;
    }
    let figures_differ = question.answer_type.is_quantity() && has_other_figure(best, other);
    (is_parallel || figures_differ) && other.is_sure()
}

/// As two entries of a glossary do. A table row also opens with "Name: ", but defines nothing.
fn define_same_term(best: &Candidate, other: &Candidate) -> bool {
    match (best.text.split_once(": "), other.text.split_once(": ")) {
        (Some((term, _)), Some((other_term, _))) => {
            term.to_lowercase() == other_term.to_lowercase() && !best.unit.first().is_row()
        }
        _ => false,
    }
}

/// Only another file counts: within one file, a different figure is mostly for a different case.
fn has_other_figure(best: &Candidate, other: &Candidate) -> bool {
    let [own, others] =
        [best, other].map(|candidate| numbers(candidate.span_text().unwrap_or(&candidate.text)));
    let both_have_figures = !own.is_empty() && !others.is_empty();
    other.passage().path != best.passage().path && both_have_figures && own.is_disjoint(&others)
}

/// Whether the two share a prefix and end differently, and the question matches only that prefix,
/// so that it cannot tell them apart: "PTO means this", and "PTO means that".
fn is_parallel(best: &Candidate, other: &Candidate, question: Question) -> bool {
    let stems = |candidate: &Candidate| {
        Vec::from_iter(words(&candidate.text).map(|word| question.language.stem(word)))
    };
    let (own, others) = (stems(best), stems(other));
    let shared = own.iter().zip(&others).take_while(|(a, b)| a == b).count();
    let is_asked = |stem: &String| question.query.terms.iter().any(|term| term.stem == *stem);
    let end_differently = shared < own.len().min(others.len());
    let question_tells_apart = own[shared..].iter().chain(&others[shared..]).any(is_asked)
        || question.has_term_only_in(&best.in_context, &other.in_context)
        || best.signals.in_range > other.signals.in_range;
    end_differently && own[..shared].iter().any(is_asked) && !question_tells_apart
}
