//! From the passages found to their likeliest units, by the gate's cheap signals.

use std::collections::BTreeSet;

use anyhow::Result;
use askbook_models::Encoders;

use super::candidate::{Candidate, rank};
use super::expand::only_introduces;
use super::measure::SignalExtractor;
use super::question::Question;
use super::signals::Signals;
use super::unit::{Shape, units_of};
use super::weights::Weights;
use crate::language::english::answer_type::AnswerType;
use crate::retrieve::ScoredPassage;
use crate::store::Snapshot;

/// The units of this many of the best passages are scored, and those of the top dense hits.
const TOP_PASSAGES: usize = 6;
/// The full gate scores this many of the prefilter's best. On the training sets, scoring all 84
/// gets the answer into the best five for under 1% more of the questions.
const PREFILTER_KEEPS: usize = 12;

/// Best first. Only units with one of the `required` stems are kept, if there are any.
pub fn shortlist<'a>(
    found: &'a [ScoredPassage],
    outdated: &BTreeSet<&str>,
    question: Question,
    required: &[String],
    weights: &Weights,
    snapshot: &dyn Snapshot,
    models: &dyn Encoders,
) -> Result<Vec<Candidate<'a>>> {
    let mut candidates = candidates(found, outdated, question, snapshot)?;
    let mut extractor = SignalExtractor { candidates: &mut candidates, question };
    extractor.add_word_overlap();
    extractor.add_structure();
    extractor.add_cosines(models)?;
    candidates.retain(|Candidate { in_context, .. }| {
        let stems = question.language.stems(in_context);
        let has_required = required.is_empty() || required.iter().any(|stem| stems.matches(stem));
        has_required && !question.query.has_other_identifier(in_context)
    });
    if let Some(prefilter) = &weights.prefilter {
        score_and_rank(&mut candidates, prefilter);
        candidates.truncate(PREFILTER_KEEPS);
        let mut extractor = SignalExtractor { candidates: &mut candidates, question };
        extractor.add_bare_cosines(models)?;
        extractor.add_synonyms(models)?;
        extractor.add_spans(models)?;
    }
    score_and_rank(&mut candidates, &weights.gate.signals);
    Ok(candidates)
}

fn score_and_rank(candidates: &mut [Candidate], weights: &Signals) {
    for candidate in candidates.iter_mut() {
        candidate.logit = candidate.signals.weighted_by(weights);
    }
    rank(candidates);
}

fn candidates<'a>(
    found: &'a [ScoredPassage],
    outdated: &BTreeSet<&str>,
    question: Question,
    snapshot: &dyn Snapshot,
) -> Result<Vec<Candidate<'a>>> {
    let is_considered =
        |(rank, found): &(usize, &ScoredPassage)| *rank < TOP_PASSAGES || found.is_top_dense_hit();
    let mut candidates: Vec<Candidate> = Vec::new();
    for (rank, found) in found.iter().enumerate().filter(is_considered) {
        let path = &found.passage.path;
        for unit in units_of(&found.passage, snapshot)? {
            let is_unwanted = match unit.shape {
                // Numbered headings are as often the chapters of a policy as the steps of a procedure.
                Shape::Steps => question.answer_type != AnswerType::Procedure,
                Shape::Sentence => only_introduces(&unit, question),
                Shape::List | Shape::Code | Shape::Excerpt => false,
            };
            let is_same =
                |known: &Candidate| known.passage().path == *path && known.unit.is_same_as(&unit);
            if !is_unwanted && !candidates.iter().any(is_same) {
                let is_outdated =
                    outdated.contains(path.as_str()) || found.passage.is_quoted_mail();
                candidates
                    .push(Candidate { is_outdated, ..Candidate::new(found, rank, unit, question) });
            }
        }
    }
    Ok(candidates)
}
