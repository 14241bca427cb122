//! A question as the searches see it: respelt, with its content words and its literal codes.

use std::collections::BTreeSet;

use anyhow::Result;

use super::language::Language;
use crate::document::words;
use crate::model::Embedder;
use crate::store::Snapshot;

pub struct Query {
    /// The question, with its typos corrected.
    pub text: String,
    pub terms: Vec<Term>,
    /// Form numbers, versions, paths and the like, in lower case.
    pub codes: Vec<String>,
}

pub struct Term {
    pub word: String,
    pub stem: String,
    /// From near 0 for a word in every passage to 1 for a word in none.
    pub idf: f32,
    pub in_collection: bool,
}

impl Query {
    /// As it was typed, for searches that use no words.
    pub fn verbatim(text: &str) -> Self {
        Self { text: text.to_owned(), terms: Vec::new(), codes: Vec::new() }
    }

    pub fn new(
        text: &str,
        snapshot: &dyn Snapshot,
        (language, passages): (&Language, usize),
        embedder: Option<&Embedder>,
    ) -> Result<Self> {
        let mut query = Self::verbatim("");
        let shouting = !text.contains(char::is_lowercase);
        let is_content_word = |word: &str| {
            !language.is_stop_word(&if shouting { word.to_lowercase() } else { word.to_owned() })
        };
        let all_common = !words(text).any(is_content_word);
        for piece in text.split_inclusive(|c: char| !c.is_alphanumeric()) {
            let typed = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
            let mut word = typed.to_owned();
            let mut frequency = 0;
            if !word.is_empty() && (all_common || is_content_word(&word)) {
                frequency = snapshot.frequency(&word)?;
                if frequency == 0
                    && embedder.is_none_or(|embedder| !embedder.knows_word(&word))
                    && let Some(respelt) = respell(&word, snapshot)?
                {
                    frequency = snapshot.frequency(&respelt)?;
                    word = respelt;
                }
            }
            query.text += &word;
            query.text += &piece[typed.len()..];
            let stem = language.stem(&word);
            if !word.is_empty()
                && (all_common || is_content_word(&word))
                && query.terms.iter().all(|term| term.stem != stem)
            {
                // The prior keeps idf meaningful in a collection of a few passages.
                let total = passages as f32 + 10.0;
                let idf = (total / (frequency as f32 + 1.0)).ln() / total.ln();
                query.terms.push(Term { word, stem, idf, in_collection: frequency > 0 });
            }
        }
        query.codes = text.split_whitespace().filter_map(code).collect();
        Ok(query)
    }

    pub fn keywords(&self) -> Vec<String> {
        self.terms.iter().map(|term| term.word.clone()).chain(self.codes.clone()).collect()
    }

    /// Whether the text has none of the codes, and just one that differs from them only in its
    /// digits. Several might bound a range, and so might one with a word such as "onwards".
    pub fn has_another_code(&self, text: &str) -> bool {
        const OPEN_ENDED: [&str; 12] = [
            "above", "below", "higher", "lower", "later", "earlier", "onwards", "from", "since",
            "until", "before", "after",
        ];
        let shape = |code: &str| code.replace(char::is_numeric, "");
        let is_alike = |other: &String| self.codes.iter().any(|own| shape(own) == shape(other));
        let alike = BTreeSet::from_iter(text.split_whitespace().filter_map(code).filter(is_alike));
        alike.len() == 1
            && self.codes_in(text) == 0
            && !text.contains('+')
            && !words(text).any(|word| OPEN_ENDED.contains(&&*word.to_lowercase()))
    }

    /// How many of the codes the text holds, each as a whole.
    pub fn codes_in(&self, text: &str) -> usize {
        let text = text.to_lowercase();
        let stands_alone = |(at, code): (usize, &str)| {
            let after = &text[at + code.len()..];
            let after = after.strip_prefix(['.', '_']).unwrap_or(after);
            !text[..at].ends_with(char::is_alphanumeric)
                && !after.starts_with(char::is_alphanumeric)
        };
        self.codes.iter().filter(|code| text.match_indices(code.as_str()).any(stands_alone)).count()
    }
}

/// A word that must match letter for letter: `HR-204`, `max_idle_secs`, `3.11.2`, `conf/app.toml`.
fn code(word: &str) -> Option<String> {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric());
    let marks = |marks: &[char]| word.matches(marks).count();
    let has_digit = word.contains(char::is_numeric);
    let is_code = has_digit && word.starts_with(char::is_alphabetic)
        || marks(&['_']) > 0
        || marks(&['.', '/', '@']) > 1 && word.len() > 5;
    is_code.then(|| word.to_lowercase())
}

/// The collection's commonest word among the nearest, if any is a slip of the fingers away.
fn respell(word: &str, snapshot: &dyn Snapshot) -> Result<Option<String>> {
    let lower = word.to_lowercase();
    let length = lower.chars().count();
    let is_acronym = word.chars().all(char::is_uppercase);
    let Some(first) = lower
        .chars()
        .next()
        .filter(|_| length >= 4 && !is_acronym && word.chars().all(char::is_alphabetic))
    else {
        return Ok(None);
    };
    let allowed = if length >= 9 { 2 } else { 1 };
    let near = snapshot.words_from(first)?.into_iter().filter_map(|(known, passages)| {
        let plausible = known.chars().count().abs_diff(length) <= allowed;
        let distance = plausible.then(|| strsim::osa_distance(&lower, &known))?;
        (distance <= allowed).then_some((distance, std::cmp::Reverse(passages), known))
    });
    Ok(near.min().map(|nearest| nearest.2))
}
