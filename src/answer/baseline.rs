//! The two unchecked answers that the pipeline is compared with: textbook RAG, and no documents.

use anyhow::Result;
use askbook_models::Models;

use super::decide::Refusal;
use super::generate::{Listener, Update, generate};
use super::outcome::{Answer, Origin};
use super::parts::Part;
use super::prompt::Request;
use super::settings::Settings;
use crate::document::Hit;
use crate::language::english::qualifiers::is_refusal;

/// The generator's answer with no documents.
pub fn from_memory(
    models: &Models,
    settings: &Settings,
    question: &str,
    listener: Listener,
) -> Result<Answer> {
    unchecked(models, settings, question, Vec::new(), listener)
}

/// The generator's answer from the top hits.
pub fn basic(
    models: &Models,
    settings: &Settings,
    question: &str,
    retrieved: Vec<Hit>,
    listener: Listener,
) -> Result<Answer> {
    let is_good_enough = |hit: &&Hit| settings.min_score.is_none_or(|least| hit.score >= least);
    let hits: Vec<Hit> =
        retrieved.iter().take(settings.top_k).filter(is_good_enough).cloned().collect();
    let mut answer = if hits.is_empty() {
        Answer::declined(question, Refusal::NothingFound.reason())
    } else {
        unchecked(models, settings, question, hits, listener)?
    };
    answer.trace.retrieved = retrieved;
    Ok(answer)
}

/// Whatever the generator says, given these hits.
fn unchecked(
    models: &Models,
    settings: &Settings,
    question: &str,
    hits: Vec<Hit>,
    listener: Listener,
) -> Result<Answer> {
    let lines: Vec<String> = hits.iter().map(|hit| hit.text.clone()).collect();
    let request = Request::new(question, &lines);
    let generated = generate(&mut *models.generator()?, settings, request, &mut |added| {
        let update = if added.is_empty() { Update::Working } else { Update::Text(added) };
        listener(update).map_continue(|()| false)
    })?;
    let mut answer = if generated.text.is_empty() || is_refusal(&generated.text) {
        Answer::declined(question, "The model found no answer in what it was given.")
    } else {
        let citations = hits[..generated.evidence_used].to_vec();
        Answer::given(question, vec![Part::text(&generated.text)], Origin::Generated, citations)
    };
    if answer.answered && generated.cut {
        answer.notes.push("The answer was cut short at its limit of tokens.".to_owned());
    }
    answer.trace.selected = hits;
    answer.record_generation(generated);
    Ok(answer)
}
