//! From the passages found to their likeliest units, by the gate's cheap signals.

use anyhow::Result;

use super::candidate::{Candidate, rank};
use super::editions::outdated_paths;
use super::expand::only_introduces;
use super::measure::Measurer;
use super::question::Question;
use super::signals::Signals;
use super::unit::{Shape, units_of};
use super::weights::Weights;
use crate::english::asked::Asked;
use crate::english::weekdays::is_about_another_day;
use crate::model::Models;
use crate::retrieve::Found;
use crate::store::Snapshot;

/// The units of this many of the best passages are weighed, and those of the nearest by meaning.
const PASSAGES: usize = 6;
/// The full gate weighs this many of the prefilter's best. On the training sets, weighing all 84
/// gets the answer into the best five for under 1% more of the questions.
const FINALISTS: usize = 12;

/// Best first. Only units with one of the `required` stems are kept, if there are any.
pub fn shortlist<'a>(
    found: &'a [Found],
    question: Question,
    required: &[String],
    weights: &Weights,
    snapshot: &dyn Snapshot,
    models: &Models,
) -> Result<Vec<Candidate<'a>>> {
    let mut candidates = candidates(found, question, snapshot)?;
    let mut measurer = Measurer { candidates: &mut candidates, question };
    measurer.add_words();
    measurer.add_structure();
    measurer.add_cosines(models)?;
    candidates.retain(|Candidate { in_context, .. }| {
        let stems = question.language.stems(in_context);
        let has_required = required.is_empty() || required.iter().any(|stem| stems.holds(stem));
        let is_other_day = question.asked == Asked::YesOrNo
            && is_about_another_day(question.query.asking(), in_context);
        has_required && !is_other_day && !question.query.has_another_code(in_context)
    });
    if let Some(prefilter) = &weights.prefilter {
        weigh(&mut candidates, prefilter);
        candidates.truncate(FINALISTS);
        let mut measurer = Measurer { candidates: &mut candidates, question };
        measurer.add_bare_cosines(models)?;
        measurer.add_synonyms(models)?;
        measurer.add_reader(models.reader()?)?;
    }
    weigh(&mut candidates, &weights.gate.signals);
    Ok(candidates)
}

fn weigh(candidates: &mut [Candidate], weights: &Signals) {
    for candidate in candidates.iter_mut() {
        candidate.logit = candidate.signals.weighted_by(weights);
    }
    rank(candidates);
}

fn candidates<'a>(
    found: &'a [Found],
    question: Question,
    snapshot: &dyn Snapshot,
) -> Result<Vec<Candidate<'a>>> {
    let is_weighed =
        |(rank, found): &(usize, &Found)| *rank < PASSAGES || found.is_near_by_meaning();
    let outdated = outdated_paths(found, question, snapshot)?;
    let mut candidates: Vec<Candidate> = Vec::new();
    for (rank, found) in found.iter().enumerate().filter(is_weighed) {
        let path = &found.passage.path;
        for unit in units_of(&found.passage, snapshot)? {
            let is_unwanted = match unit.shape {
                // Numbered headings are as often the chapters of a policy as the steps of a procedure.
                Shape::Steps => question.asked != Asked::Procedure,
                Shape::Sentence => only_introduces(&unit, question),
                Shape::List | Shape::Code => false,
            };
            let is_same =
                |known: &Candidate| known.passage().path == *path && known.unit.is_same_as(&unit);
            if !is_unwanted && !candidates.iter().any(is_same) {
                let is_outdated = outdated.contains(path.as_str());
                candidates
                    .push(Candidate { is_outdated, ..Candidate::new(found, rank, unit, question) });
            }
        }
    }
    Ok(candidates)
}
