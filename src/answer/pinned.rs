//! Finds the keeper's pinned answer to a question, if there is one.

use anyhow::Result;
use askbook_models::{Embed, Judge, Purpose};

use super::generate::Listener;
use super::judge::yes_log_odds;
use super::outcome::{Answer, Origin};
use super::parts::Part;
use super::prompt::{Request, Task};
use crate::document::{Passage, Sentence};
use crate::keeper::{Pin, PinFile, normalized};
use crate::store::{Snapshot, dot};

/// The judge reads this many of the nearest pins, of those that are at least this near.
const JUDGED: usize = 2;
const LEAST_COSINE: f32 = 0.3;
/// The judge's least log-odds that a pin answers the question. It was chosen on
/// `eval/pins/tuning.jsonl`.
const LEAST_LOG_ODDS: f32 = -1.0;

/// The last pin whose question has the same words.
pub fn by_words<'a>(pins: &'a [Pin], question: &str) -> Option<&'a Pin> {
    let question = normalized(question);
    pins.iter().rfind(|pin| !question.is_empty() && normalized(&pin.question) == question)
}

/// The answer that needs no model.
pub fn same_question(
    file: Option<&PinFile>,
    typed: &str,
    snapshot: &dyn Snapshot,
) -> Result<Option<Answer>> {
    let Some((file, pin)) = file.and_then(|file| Some((file, by_words(&file.pins, typed)?))) else {
        return Ok(None);
    };
    Ok((!is_outdated(pin, snapshot)?).then(|| answer(pin, file, typed)))
}

/// The pin of which the question is a rewording.
pub fn by_meaning<'a>(
    pins: &'a [Pin],
    question: &str,
    embedder: &dyn Embed,
    judge: &mut dyn Judge,
    rule: bool,
    listener: Listener,
) -> Result<Option<&'a Pin>> {
    let texts = Vec::from_iter(pins.iter().map(|pin| pin.question.as_str()).chain([question]));
    let vectors = embedder.vectors(&texts, Purpose::Query)?;
    let cosines = vectors.iter().map(|vector| dot(vector, &vectors[pins.len()]));
    let mut nearest: Vec<(&Pin, f32)> = pins.iter().zip(cosines).collect();
    nearest.sort_by(|a, b| b.1.total_cmp(&a.1));
    nearest.retain(|(_, cosine)| *cosine >= LEAST_COSINE);
    for (pin, _) in nearest.into_iter().take(JUDGED) {
        let text = [format!("{}\n{}", pin.question, pin.answer)];
        let request = Request { task: Task::Excerpt, ..Request::new(question, &text) };
        if yes_log_odds(judge, request, rule, listener)? > LEAST_LOG_ODDS {
            return Ok(Some(pin));
        }
    }
    Ok(None)
}

/// Whether the sentence that the pin was taken from is no longer in its file.
pub fn is_outdated(pin: &Pin, snapshot: &dyn Snapshot) -> Result<bool> {
    let Some(source) = &pin.source else { return Ok(false) };
    let sentences = snapshot.sentences(&source.path, 0..=u32::MAX)?;
    Ok(!sentences.iter().any(|sentence| sentence.text.trim() == source.sentence))
}

pub fn answer(pin: &Pin, file: &PinFile, question: &str) -> Answer {
    let sentence = Sentence {
        text: pin.answer.clone(),
        heading: pin.question.clone(),
        line: pin.line.try_into().ok(),
        ..Sentence::default()
    };
    let row = Passage {
        id: format!("pin-{}", pin.line),
        document: file.name(),
        path: file.name(),
        sentences: vec![sentence],
        ..Passage::default()
    };
    let parts = pin.answer.lines().filter(|line| !line.trim().is_empty()).map(Part::text).collect();
    let mut answer = Answer::given(question, parts, Origin::Quoted, vec![row.hit(1.0)]);
    answer.pinned = true;
    answer.notes.extend(pin.source.iter().map(|source| format!("It rests on {}.", source.path)));
    answer
}
