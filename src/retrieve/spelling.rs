//! Corrects a question's typos from the collection's own words.

use std::cmp::Reverse;

use anyhow::Result;

use super::language::Language;
use crate::model::Embedder;
use crate::store::Snapshot;

/// Shorter words are nearly all one edit from some other real word.
const SHORTEST_TYPO: usize = 4;
/// From this length on, a word may have two typos.
const LONG_WORD: usize = 9;

/// The question with each typo replaced.
///
/// A word is a typo only if neither the documents nor the embedder's vocabulary have it. Since
/// both lack many real words, its correction must also stand in some passage together with
/// another word of the question: "per diem" does not become "per deem".
pub fn corrected(
    question: &str,
    snapshot: &dyn Snapshot,
    language: &Language,
    embedder: &Embedder,
) -> Result<String> {
    let content_words = language.content_words(question);
    let mut meant = Vec::new();
    for &word in &content_words {
        let is_real =
            || embedder.knows_word(word) || embedder.knows_word(word.trim_end_matches('s'));
        let is_known = snapshot.frequency(word)? > 0 || is_real();
        let nearest = if is_known { None } else { nearest_word(word, snapshot)? };
        meant.push(nearest.unwrap_or_else(|| word.to_owned()));
    }
    let mut text = question.to_owned();
    for (at, typed) in content_words.iter().enumerate().rev() {
        if meant[at] != *typed && fits_the_rest(&meant, at, snapshot, language)? {
            let start = typed.as_ptr().addr() - question.as_ptr().addr();
            text.replace_range(start..start + typed.len(), &meant[at]);
        }
    }
    Ok(text)
}

fn fits_the_rest(
    words: &[String],
    at: usize,
    snapshot: &dyn Snapshot,
    language: &Language,
) -> Result<bool> {
    const LOOKED_AT: usize = 20;
    if words.len() == 1 {
        return Ok(words[at].chars().count() > SHORTEST_TYPO + 1);
    }
    let stems: Vec<String> = words.iter().map(|word| language.stem(word)).collect();
    for (key, _) in snapshot.keyword_search(words, LOOKED_AT)? {
        let held = language.stems(&snapshot.passage(key)?.in_context());
        if held.holds(&stems[at]) && stems.iter().filter(|stem| held.holds(stem)).count() > 1 {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The indexed word at the least edit distance, if that is small. Ties go to the most frequent.
fn nearest_word(word: &str, snapshot: &dyn Snapshot) -> Result<Option<String>> {
    let lower = word.to_lowercase();
    let length = lower.chars().count();
    let is_plain = word.chars().all(char::is_alphabetic) && word.contains(char::is_lowercase);
    let Some(first) = lower.chars().next().filter(|_| length >= SHORTEST_TYPO && is_plain) else {
        return Ok(None);
    };
    let allowed = if length >= LONG_WORD { 2 } else { 1 };
    let near = snapshot.words_from(first)?.into_iter().filter_map(|(known, passages)| {
        let plausible = known.chars().count().abs_diff(length) <= allowed;
        let distance = plausible.then(|| strsim::osa_distance(&lower, &known))?;
        (distance <= allowed).then_some((distance, Reverse(passages), known))
    });
    Ok(near.min().map(|nearest| nearest.2))
}
