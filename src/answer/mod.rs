//! From a question to an answer with its citations, or to a refusal.

mod asked;
mod check;
mod checked;
mod cite;
mod conversation;
mod evidence;
mod excerpt;
mod gate;
mod generate;
mod outcome;
mod prompt;
mod qualifiers;
mod settings;
mod signals;

use std::ops::ControlFlow;

use anyhow::Result;

use crate::document::Hit;
use crate::model::Models;
use crate::retrieve::{RERANKED, Retriever};
use crate::store::Snapshot;
pub use outcome::{Answer, Origin};
pub use prompt::Template;
pub use settings::Settings;

const NOTHING_FOUND: &str = "Nothing in the documents is about this.";
const MODEL_REFUSED: &str = "The model found no answer in what it was given.";

/// Called after each generated token with the text that may be shown, which can be none.
/// Breaking cancels the answer.
pub type Listener<'a> = &'a mut dyn FnMut(&str) -> ControlFlow<()>;

#[derive(Debug, thiserror::Error)]
#[error("the answer was cancelled")]
pub struct Cancelled;

pub struct Answerer<'a> {
    pub snapshot: &'a dyn Snapshot,
    pub retriever: &'a Retriever,
    pub models: &'a Models,
    pub settings: &'a Settings,
}

impl Answerer<'_> {
    pub fn answer(&self, question: &str, history: &[String], listener: Listener) -> Result<Answer> {
        let meant =
            conversation::resolve(question, history, &self.retriever.language, self.models)?;
        let mut answer = match &meant {
            Some(meant) => self.answer_alone(&meant.question, &meant.new_stems, listener)?,
            None => self.answer_alone(question, &[], listener)?,
        };
        if answer.question != question {
            answer.notes.push(format!("Understood as: {}", answer.question));
            answer.understood_as = Some(answer.question.clone());
        }
        Ok(answer)
    }

    /// The answer has the question as it was respelt. Evidence must hold one of the `required`
    /// stems, if there are any.
    fn answer_alone(
        &self,
        question: &str,
        required: &[String],
        listener: Listener,
    ) -> Result<Answer> {
        let settings = self.settings;
        let Some(retrieval) = settings.retrieval else {
            return from_memory(self.models, settings, question, listener);
        };
        let limit = RERANKED.max(settings.top_k);
        let results =
            self.retriever.search(self.snapshot, self.models, question, retrieval, limit)?;
        let mut answer = Answer::pending(&results.query.text);
        answer.trace.retrieved =
            results.found.iter().map(|found| found.passage.hit(found.score)).collect();
        if settings.verify {
            return self.checked(&results, required, answer, listener);
        }
        let best = answer.trace.retrieved.iter().take(settings.top_k);
        answer.trace.selected = best
            .filter(|hit| settings.min_score.is_none_or(|least| hit.score >= least))
            .cloned()
            .collect();
        if answer.trace.selected.is_empty() {
            return Ok(answer.declined(NOTHING_FOUND));
        }
        unchecked(self.models, settings, answer, listener)
    }
}

/// The generator's answer with no documents.
pub fn from_memory(
    models: &Models,
    settings: &Settings,
    question: &str,
    listener: Listener,
) -> Result<Answer> {
    unchecked(models, settings, Answer::pending(question), listener)
}

/// Whatever the generator says, given the selected hits.
fn unchecked(
    models: &Models,
    settings: &Settings,
    mut answer: Answer,
    listener: Listener,
) -> Result<Answer> {
    let (question, mut hits): (String, Vec<Hit>) =
        (answer.question.clone(), answer.trace.selected.clone());
    let lines: Vec<String> = hits.iter().map(|hit| hit.text.clone()).collect();
    let generated =
        generate::generate(models, settings, (&question, &lines), &mut answer, listener)?;
    if generated.text.is_empty() || check::is_refusal(&generated.text) {
        return Ok(answer.declined(MODEL_REFUSED));
    }
    if generated.cut {
        answer.notes.push("The answer was cut short; --max-tokens allows a longer one.".to_owned());
    }
    hits.truncate(generated.evidence_used);
    Ok(answer.given(generated.text, Origin::Generated, hits))
}
