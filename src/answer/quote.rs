//! An answer in the document's own words.

use super::candidate::Candidate;
use super::cite::{self, citation};
use super::decide::decide;
use super::expand::expand;
use super::gather::Excerpt;
use super::outcome::{Answer, Origin};
use super::question::Question;
use super::tier::matching_tier;

/// The unit with what it needs to keep its meaning, and any that says otherwise.
pub fn answer(chosen: &Candidate, disputing: Option<&Candidate>, question: Question) -> Answer {
    let tier = matching_tier(chosen, question);
    let best = tier.as_ref().unwrap_or(chosen);
    let quotation = expand(best, question);
    let mut notes = cite::notes(best, &quotation.unit, quotation.warning.as_ref(), question);
    let (mut parts, mut citations) = (quotation.parts, vec![citation(best, &quotation.unit)]);
    if let Some(other) = disputing.filter(|other| !other.overlaps(best)) {
        let hit = citation(other, &other.unit);
        parts.extend(expand(other, question).parts);
        notes.push(format!("{} may say otherwise; compare the sources.", hit.place()));
        citations.push(hit);
    }
    Answer { notes, ..Answer::given(question.text(), parts, Origin::Quoted, citations) }
}

/// The whole path with no judge: the gate's best unit is quoted, if the gate is sure enough.
pub fn by_gate(
    shortlist: &[Candidate],
    excerpts: &[Excerpt],
    question: Question,
    threshold: f32,
    top_k: usize,
) -> Answer {
    let decision = decide(shortlist, question, threshold);
    let mut answer = match decision.selection {
        None => cite::refusal(excerpts, question),
        Some(selection) => {
            let mut answer = answer(selection.best, selection.disputing, question);
            let supporting = selection.supporting.iter().filter(|one| !selection.best.shows(one));
            supporting.take(top_k - 1).for_each(|one| answer.cite(citation(one, &one.unit)));
            answer
        }
    };
    let best = shortlist.first().map(|best| citation(best, &best.unit));
    answer.trace.selected.extend(answer.citations.first().cloned().or(best));
    answer.confidence = decision.confidence;
    answer
}
