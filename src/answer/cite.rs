//! Builds citations and their notes from the stored sentences. The generator never writes one.

use super::candidate::Candidate;
use super::expand::{Quotation, Warning};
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

/// What the asker should know about the evidence.
pub fn notes(candidate: &Candidate, quotation: &Quotation, question: Question) -> Vec<String> {
    let passage = candidate.passage();
    let place_of = |sentences| passage.hit_on(String::new(), sentences, 0.0).place();
    let place = place_of(quotation.unit.sentences());
    let mut notes = Vec::new();

    let stems = question.language.stems(&question.query.annotate(&passage.in_context()));
    let missing = question.names().into_iter().filter(|name| !stems.matches(&name.stem));
    let missing: Vec<&str> = missing.map(|name| name.word.as_str()).collect();
    if !missing.is_empty() {
        notes.push(format!("The passage found does not mention {}.", missing.join(" or ")));
    }
    if candidate.is_outdated {
        notes.push(format!(
            "{} is withdrawn or has another edition, so this may not apply.",
            passage.path
        ));
    }
    if let Some(warning) = &quotation.warning {
        notes.push(match warning {
            Warning::Example => format!("{place} is part of an example; read it in its source."),
            Warning::ConditionLeftOut => {
                format!("{place} has a condition that is not quoted here; read it in its source.")
            }
            Warning::ItemsLeftOut { count, perhaps_more, first } => format!(
                "The list goes on in the source: {}{count} more, from {}.",
                if *perhaps_more { "at least " } else { "" },
                place_of(std::slice::from_ref(first))
            ),
        });
    }
    notes
}

/// The openings of the likeliest sections, as places to look.
pub fn nearest_sections(candidates: &[Candidate]) -> Vec<Hit> {
    const SHOWN: usize = 3;
    let mut hits: Vec<Hit> = Vec::new();
    for candidate in candidates {
        let (passage, opening) = (candidate.passage(), candidate.unit.section_opening());
        let is_new =
            hits.iter().all(|hit| hit.path != passage.path || hit.heading != opening[0].heading);
        if hits.len() < SHOWN && is_new {
            hits.push(passage.hit_on(passage.id.clone(), opening, candidate.probability));
        }
    }
    hits
}
