//! Finds the keeper's pinned answer to a question, if there is one.

use anyhow::Result;
use askbook_models::{Embed, Judge, Purpose};

use super::decide::Refusal;
use super::editions::is_superseded;
use super::generate::{Listener, Update};
use super::outcome::{Answer, Origin};
use super::parts::Part;
use super::rewording;
use super::unit::Unit;
use crate::document::{Hit, Passage, Sentence, lay_out};
use crate::keeper::{Pin, normalized};
use crate::store::{Snapshot, dot};

/// The judge reads this many of the nearest pins, of those that are at least this near.
const JUDGED: usize = 2;
const LEAST_COSINE: f32 = 0.3;

/// The pin whose question has the same words.
pub fn by_words<'a>(pins: &'a [Pin], question: &str) -> Option<&'a Pin> {
    let question = normalized(question);
    pins.iter().find(|pin| !question.is_empty() && normalized(&pin.question) == question)
}

/// The answer that needs no model.
pub fn same_question(pins: &[Pin], typed: &str, snapshot: &dyn Snapshot) -> Result<Option<Answer>> {
    let Some(pin) = by_words(pins, typed) else { return Ok(None) };
    Ok((!is_outdated(pin, snapshot)?).then(|| answer(pin, typed)))
}

/// The pin that the judge finds to answer the question, having read it with its own question.
pub fn by_meaning<'a>(
    pins: &'a [Pin],
    question: &str,
    embedder: &dyn Embed,
    judge: &mut dyn Judge,
    listener: Listener,
) -> Result<Option<&'a Pin>> {
    let texts = Vec::from_iter(pins.iter().map(|pin| pin.question.as_str()).chain([question]));
    let vectors = embedder.vectors(&texts, Purpose::Query)?;
    let cosines = vectors.iter().map(|vector| dot(vector, &vectors[pins.len()]));
    let mut nearest: Vec<(&Pin, f32)> = pins.iter().zip(cosines).collect();
    nearest.sort_by(|a, b| b.1.total_cmp(&a.1));
    nearest.retain(|(_, cosine)| *cosine >= LEAST_COSINE);
    let mut best = (None, 0.0);
    for (pin, _) in nearest.into_iter().take(JUDGED) {
        let answer = pin.answer.as_deref().unwrap_or("The handbook does not say.");
        let go_on = &mut || listener(Update::Working);
        let margin = rewording::margin(question, &pin.question, answer, judge, go_on)?;
        if margin > best.1 {
            best = (Some(pin), margin);
        }
    }
    Ok(best.0)
}

/// Whether the words that the pin was taken from have changed, or their page is superseded.
pub fn is_outdated(pin: &Pin, snapshot: &dyn Snapshot) -> Result<bool> {
    let Some(source) = &pin.source else { return Ok(false) };
    let sentences = snapshot.sentences(&source.path, 0..=u32::MAX)?;
    let picked = Vec::from_iter(source.sentence.split_whitespace());
    let is_picked = |text: &str| text.split_whitespace().eq(picked.iter().copied());
    let stands_at = |start: usize| {
        let is_within = |sentence: &&Sentence| source.sentence.contains(sentence.text.trim());
        let most = sentences[start..].iter().take_while(is_within).count();
        // A list that has gained an item has changed.
        let is_whole = |end: usize| {
            sentences
                .get(end)
                .is_none_or(|next| next.list.is_none() || next.list != sentences[end - 1].list)
        };
        is_picked(&sentences[start].text)
            || (start + 2..=start + most)
                .any(|end| is_whole(end) && is_picked(&lay_out(&sentences[start..end]).0))
    };
    Ok(!(0..sentences.len()).any(stands_at) || is_superseded(&source.path, snapshot)?)
}

/// The passage with the rest of its lists, as the keeper may pick it.
pub fn whole_passage(passage: &Passage, snapshot: &dyn Snapshot) -> Result<Hit> {
    let whole = Unit::of_passage(passage, snapshot)?.with_whole_lists();
    Ok(passage.hit_on(passage.id.clone(), whole.sentences(), 0.0))
}

pub fn answer(pin: &Pin, question: &str) -> Answer {
    let mut answer = match &pin.answer {
        Some(words) => quoted(pin, words, question),
        None => Answer::declined(question, Refusal::ConfirmedSilent.reason()),
    };
    answer.pinned = true;
    answer.notes.push(format!("The keeper wrote this for the question: {}", pin.question));
    answer.notes.extend(pin.source.iter().map(|source| format!("It rests on {}.", source.path)));
    answer
}

fn quoted(pin: &Pin, words: &str, question: &str) -> Answer {
    let sentence = Sentence {
        text: words.to_owned(),
        heading: pin.question.clone(),
        line: pin.line.and_then(|line| line.try_into().ok()),
        ..Sentence::default()
    };
    let row = Passage {
        id: pin.line.map_or("pin".to_owned(), |line| format!("pin-{line}")),
        document: pin.file.clone(),
        path: pin.file.clone(),
        sentences: vec![sentence],
        ..Passage::default()
    };
    let parts = words.lines().filter(|line| !line.trim().is_empty()).map(Part::text).collect();
    Answer {
        answer: words.to_owned(),
        ..Answer::given(question, parts, Origin::Quoted, vec![row.hit(1.0)])
    }
}
