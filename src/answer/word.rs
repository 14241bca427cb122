//! Puts an answer into words: the generator's if they pass verification, or else the documents'.

use super::excerpt::word_count;
use super::expand::{LONGEST_QUOTE, Quotation, Section};
use super::generate::Generated;
use super::outcome::{Answer, Origin};
use super::signals::names;
use super::verify::Evidence;
use crate::document::Hit;

/// Why the generated text may not be shown, if there is a reason.
pub fn fault(generated: &Generated, evidence: &Evidence) -> Option<&'static str> {
    let too_long = generated.cut || word_count(&generated.text) > LONGEST_QUOTE;
    evidence.fault(&generated.text).or(too_long.then_some("it runs on"))
}

/// A rival that was too long to quote is still cited.
pub fn quoted(
    question: &str,
    quotations: Vec<Quotation>,
    rivals: &[Section],
    disputed: Option<&Section>,
) -> Answer {
    let mut notes =
        Vec::from_iter(quotations.iter().filter_map(|quotation| quotation.note.clone()));
    let text =
        Vec::from_iter(quotations.iter().map(|quotation| quotation.text.as_str())).join("\n");
    let mut citations = Vec::from_iter(quotations.into_iter().map(|quotation| quotation.citation));
    let holds = |hit: &Hit, other: &Hit| hit.path == other.path && hit.text.contains(&other.text);
    if let Some(other) =
        disputed.map(Section::citation).filter(|other| !holds(&citations[0], other))
    {
        notes.push(format!("{} may say otherwise; compare the sources.", other.place()));
    }
    for other in rivals.iter().chain(disputed).map(Section::citation) {
        if !citations.iter().any(|hit| holds(hit, &other)) {
            citations.push(other);
        }
    }
    Answer { notes, ..Answer::given(question, text, Origin::Quoted, citations) }
}

/// Says so if the question names something that none of the evidence does.
pub fn missing_names_note(evidence: &Evidence, chosen: &[Section]) -> Option<String> {
    let passages = chosen.iter().map(|section| section.candidate.passage.in_context());
    let stems = evidence.language.stems(&Vec::from_iter(passages).join(" "));
    let names = names(evidence.question, evidence.terms, evidence.language).into_iter();
    let missing =
        Vec::from_iter(names.filter(|name| !stems.holds(&name.stem)).map(|name| &*name.word));
    (!missing.is_empty())
        .then(|| format!("The passage found does not mention {}.", missing.join(" or ")))
}
