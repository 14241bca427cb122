//! Corrects a question's typos from the collection's own words.

use std::cmp::Reverse;

use anyhow::Result;
use askbook_models::Embedder;

use crate::language::Language;
use crate::store::Snapshot;
use crate::text::offset_in;

/// Shorter words are nearly all one edit from some other real word.
const MIN_TYPO_LENGTH: usize = 4;
/// Words of that least length are still mostly one changed letter from another, as "wifi" is from
/// "wiki". Only a longer one may have a wrong or an extra letter.
const MIN_LENGTH_FOR_ANY_EDIT: usize = 5;
/// From this length on, a word may have two typos.
const MIN_LENGTH_FOR_TWO_EDITS: usize = 9;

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
    let mut corrections = Vec::new();
    for &word in &content_words {
        let is_real =
            || embedder.knows_word(word) || embedder.knows_word(word.trim_end_matches('s'));
        let is_known = snapshot.frequency(word)? > 0 || is_real() || is_negation(word, language);
        let nearest = if is_known { None } else { nearest_word(word, snapshot)? };
        corrections.push(nearest.unwrap_or_else(|| word.to_owned()));
    }
    let mut text = question.to_owned();
    for (at, typed) in content_words.iter().enumerate().rev() {
        if corrections[at] != *typed && co_occurs_with_others(&corrections, at, snapshot, language)?
        {
            let start = offset_in(question, typed);
            text.replace_range(start..start + typed.len(), &corrections[at]);
        }
    }
    Ok(text)
}

/// "Doesnt" and "cant" lack only their apostrophe, and the nearest word would say the opposite.
fn is_negation(word: &str, language: &Language) -> bool {
    let word = word.to_lowercase();
    word.ends_with("nt") && language.is_stop_word(&word[..word.len() - 1])
}

/// Whether some passage has the word at `at` and another of the words. A word alone must be long.
fn co_occurs_with_others(
    words: &[String],
    at: usize,
    snapshot: &dyn Snapshot,
    language: &Language,
) -> Result<bool> {
    const SEARCH_DEPTH: usize = 20;
    if words.len() == 1 {
        return Ok(words[at].chars().count() > MIN_TYPO_LENGTH + 1);
    }
    let stems: Vec<String> = words.iter().map(|word| language.stem(word)).collect();
    for (key, _) in snapshot.keyword_search(words, SEARCH_DEPTH)? {
        let passage_stems = language.stems(&snapshot.passage(key)?.in_context());
        if passage_stems.matches(&stems[at])
            && stems.iter().filter(|stem| passage_stems.matches(stem)).count() > 1
        {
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
    if length < MIN_TYPO_LENGTH || !is_plain {
        return Ok(None);
    }
    let Some(first) = lower.chars().next() else { return Ok(None) };
    let max_edits = if length >= MIN_LENGTH_FOR_TWO_EDITS { 2 } else { 1 };
    let mut candidates = Vec::new();
    for (indexed, frequency) in snapshot.words_from(first)? {
        if indexed.chars().count().abs_diff(length) > max_edits {
            continue;
        }
        let distance = strsim::osa_distance(&lower, &indexed);
        let keeps_letters = || lower.chars().all(|letter| indexed.contains(letter));
        if distance <= max_edits && (length >= MIN_LENGTH_FOR_ANY_EDIT || keeps_letters()) {
            candidates.push((distance, Reverse(frequency), indexed));
        }
    }
    Ok(candidates.into_iter().min().map(|(_, _, word)| word))
}
