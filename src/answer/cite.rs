//! Builds citations and their notes from the stored sentences. No model ever writes one.

use super::candidate::Candidate;
use super::decide::Refusal;
use super::expand::Warning;
use super::gather::Excerpt;
use super::outcome::Answer;
use super::question::Question;
use super::unit::Unit;
use crate::document::{Hit, lay_out};

/// The unit, with the rest of its paragraph or list before and after it.
pub fn citation(candidate: &Candidate, unit: &Unit) -> Hit {
    const SENTENCES_EACH_SIDE: usize = 8;
    let (sentences, cited) = unit.in_surroundings(SENTENCES_EACH_SIDE);
    let (text, spans) = lay_out(sentences);
    let marked = spans[cited.start].start..spans[cited.end - 1].end;
    let distant_lead_in = match unit.lead_ins().pop() {
        Some(lead_in) if !text.contains(&lead_in.text) => format!("{}\n…\n", lead_in.text),
        _ => String::new(),
    };
    let passage = candidate.passage();
    Hit {
        text: text[marked.clone()].to_owned(),
        before: distant_lead_in + &text[..marked.start],
        after: text[marked.end..].to_owned(),
        ..passage.hit_on(passage.id.clone(), unit.sentences(), candidate.probability)
    }
}

/// Joins the units that touch, in the order in which the answer first uses them. If that leaves
/// more than `most`, those of one section are joined with what lies between them.
pub fn runs(units: Vec<Candidate>, most: usize) -> Vec<Candidate> {
    let touching = joined(units, 1);
    if touching.len() <= most { touching } else { joined(touching, u32::MAX) }
}

fn joined(mut runs: Vec<Candidate>, widest_gap: u32) -> Vec<Candidate> {
    let leads_to = |a: &Candidate, b: &Candidate| {
        let (own, next) = (a.unit.last(), b.unit.first());
        let is_same_section = a.passage().path == b.passage().path && own.heading == next.heading;
        let is_near = next.number.saturating_sub(own.number) <= widest_gap;
        (is_same_section && is_near || a.overlaps(b))
            && a.unit.first().number <= next.number
            && a.unit.sentence_by_number(b.unit.last().number).is_some()
    };
    loop {
        let pairs = (0..runs.len()).flat_map(|a| (0..runs.len()).map(move |b| (a, b)));
        let Some((a, b)) = { pairs }.find(|&(a, b)| a != b && leads_to(&runs[a], &runs[b])) else {
            return runs;
        };
        runs[a].unit = runs[a].unit.through(runs[b].unit.last().number);
        runs.swap(a, a.min(b));
        runs.remove(a.max(b));
    }
}

/// What the asker should know about the evidence.
pub fn notes(
    candidate: &Candidate,
    cited: &Unit,
    warning: Option<&Warning>,
    question: Question,
) -> Vec<String> {
    let passage = candidate.passage();
    let place_of = |sentences| passage.hit_on(String::new(), sentences, 0.0).place();
    let place = place_of(cited.sentences());
    let mut notes = Vec::new();

    let around = format!("{} {}", passage.in_context(), cited.text());
    let stems = question.language.stems(&question.query.annotate(&around));
    let missing = question.names().into_iter().filter(|name| !stems.matches(&name.stem));
    let missing: Vec<&str> = missing.map(|name| name.word.as_str()).collect();
    if !missing.is_empty() {
        notes.push(format!("The passage found does not mention {}.", missing.join(" or ")));
    }
    if passage.is_quoted_mail() {
        notes.push(
            "This is from an older mail that is quoted there. The reply may correct it.".to_owned(),
        );
    } else if candidate.is_outdated {
        notes.push(format!(
            "{} is withdrawn or has another edition or a later note, so this may not apply.",
            passage.path
        ));
    }
    if let Some(warning) = warning {
        notes.push(match warning {
            Warning::Example => format!("{place} is part of an example; read it in its source."),
            Warning::ItemsLeftOut { count, perhaps_more, first } => format!(
                "The list goes on in the source: {}{count} more, from {}.",
                if *perhaps_more { "at least " } else { "" },
                place_of(std::slice::from_ref(first))
            ),
        });
    }
    notes
}

/// A refusal, with the openings of the likeliest sections as places to look.
pub fn refusal(excerpts: &[Excerpt], question: Question) -> Answer {
    const SHOWN: usize = 3;
    let mut hits: Vec<Hit> = Vec::new();
    for Excerpt { whole: candidate, best, .. } in excerpts {
        let (passage, opening) = (candidate.passage(), candidate.unit.section_opening());
        let is_new =
            hits.iter().all(|hit| hit.path != passage.path || hit.heading != opening[0].heading);
        if hits.len() < SHOWN && is_new {
            let score = best.map_or(0.0, |best| best.probability);
            hits.push(passage.hit_on(passage.id.clone(), opening, score));
        }
    }
    let refusal = if excerpts.is_empty() { Refusal::NothingFound } else { Refusal::NotSure };
    Answer { nearest: hits, ..Answer::declined(question.text(), refusal.reason()) }
}
