//! "Where does it say that?" and "show me the rest", about the last answer.

use anyhow::Result;

use super::outcome::{Answer, Origin};
use super::parts::{Part, parts_of};
use crate::document::{Hit, Sentence, lay_out};
use crate::language::english::conversation::Revisit;
use crate::store::Snapshot;
use crate::text::word_count;

const MOST_WORDS: usize = 1000;

/// A refusal stays one.
pub fn revisit(request: Revisit, last: Answer, snapshot: &dyn Snapshot) -> Result<Answer> {
    let Some(cited) = last.citations.last().filter(|_| !last.pinned) else { return Ok(last) };
    let (parts, citations, notes) = match request {
        Revisit::Source => {
            let place = |hit: &Hit| Part::Heading {
                text: format!("{}, under {}", hit.place(), hit.heading),
            };
            let parts = last.citations.iter().flat_map(|hit| [place(hit), Part::text(&hit.text)]);
            (parts.collect(), last.citations.clone(), Vec::new())
        }
        Revisit::Rest => rest_of_section(cited, &last.answer, snapshot)?,
    };
    let answer = Answer::given(&last.question, parts, Origin::Quoted, citations);
    Ok(Answer { notes, confidence: last.confidence, ..answer })
}

/// What follows the words that were shown, or if nothing does, the whole section.
fn rest_of_section(
    cited: &Hit,
    shown: &str,
    snapshot: &dyn Snapshot,
) -> Result<(Vec<Part>, Vec<Hit>, Vec<String>)> {
    let mut section = snapshot.sentences(&cited.path, 0..=u32::MAX)?;
    section.retain(|sentence| sentence.heading.starts_with(&cited.heading));
    let is_shown = |sentence: &Sentence| shown.contains(&sentence.text);
    let start = section.iter().take_while(|sentence| !is_shown(sentence)).count();
    let start = start + section[start..].iter().take_while(|sentence| is_shown(sentence)).count();
    let rest = if start < section.len() { &section[start..] } else { &section[..] };
    let mut words = 0;
    let fitting = rest.iter().take_while(|sentence| {
        words += word_count(&sentence.text);
        words <= MOST_WORDS
    });
    let (shown, left) = rest.split_at(fitting.count());
    let Some(first) = shown.first() else {
        return Ok((vec![Part::text(&cited.text)], vec![cited.clone()], Vec::new()));
    };
    let (text, before, after) = (lay_out(shown).0, String::new(), String::new());
    let links = shown.iter().flat_map(|sentence| sentence.links.clone()).collect();
    let hit = Hit {
        text,
        before,
        after,
        links,
        line: first.line,
        page: first.page,
        page_label: first.page_label.clone(),
        ..cited.clone()
    };
    let notes = (!left.is_empty()).then(|| format!("The section goes on in {}.", cited.path));
    Ok((parts_of(shown), vec![hit], Vec::from_iter(notes)))
}
