//! All that depends on the language: detection, sentence splitting, word segmentation, stop words,
//! stemming, and the rules for English.
//!
//! The exception is the keyword index. Its English stemming is part of each store's format.

pub mod english;
mod numbers;
mod segment;
mod sentences;

use std::collections::{BTreeMap, HashSet};

pub use numbers::numbers;
use rust_stemmers::{Algorithm, Stemmer};
pub use segment::{segment_words, unspaced_words};
pub use sentences::sentences;

/// ISO 639-3 code, ISO 639-1 code, stemmer.
const STEMMED: [(&str, &str, Algorithm); 16] = [
    ("eng", "en", Algorithm::English),
    ("deu", "de", Algorithm::German),
    ("fra", "fr", Algorithm::French),
    ("spa", "es", Algorithm::Spanish),
    ("ita", "it", Algorithm::Italian),
    ("por", "pt", Algorithm::Portuguese),
    ("nld", "nl", Algorithm::Dutch),
    ("swe", "sv", Algorithm::Swedish),
    ("dan", "da", Algorithm::Danish),
    ("nob", "no", Algorithm::Norwegian),
    ("fin", "fi", Algorithm::Finnish),
    ("rus", "ru", Algorithm::Russian),
    ("tur", "tr", Algorithm::Turkish),
    ("hun", "hu", Algorithm::Hungarian),
    ("ron", "ro", Algorithm::Romanian),
    ("ell", "el", Algorithm::Greek),
];
pub const ENGLISH: &str = "eng";

/// The ISO 639-3 code of the text's language, if the text shows it clearly.
pub fn detect(text: &str) -> Option<String> {
    let detected = whatlang::detect(text)?;
    detected.is_reliable().then(|| detected.lang().code().to_owned())
}

pub struct Language {
    /// As in ISO 639-3.
    pub iso_code: String,
    stemmer: Option<Stemmer>,
    stop_words: HashSet<&'static str>,
}

impl Language {
    /// English stop words apply in every language.
    pub fn new(iso_code: &str) -> Self {
        let (own_list, algorithm) = match STEMMED.iter().find(|(code, ..)| *code == iso_code) {
            Some(&(_, list, algorithm)) => (Some(list), Some(algorithm)),
            None if iso_code == "cmn" => (Some("zh"), None),
            None => (None, None),
        };
        let lists = ["en"].into_iter().chain(own_list).filter_map(stop_words::lookup);
        Self {
            iso_code: iso_code.to_owned(),
            stemmer: algorithm.map(Stemmer::create),
            stop_words: lists.flatten().copied().chain(english::QUESTION_STOP_WORDS).collect(),
        }
    }

    /// The language with the most passages, or English if there are none.
    pub fn most_common(passages_by_language: &BTreeMap<&str, usize>) -> Self {
        let most_common = passages_by_language.iter().max_by_key(|(_, passages)| **passages);
        Self::new(most_common.map_or(ENGLISH, |(iso_code, _)| iso_code))
    }

    pub fn is_english(&self) -> bool {
        self.iso_code == ENGLISH
    }

    /// "IT" and "US" are names, though "it" and "us" are stop words.
    pub fn is_stop_word(&self, word: &str) -> bool {
        let is_acronym = word.len() > 1 && word.chars().all(char::is_uppercase);
        !is_acronym && self.stop_words.contains(word.to_lowercase().as_str())
    }

    pub fn stem(&self, word: &str) -> String {
        let word = word.to_lowercase();
        self.stemmer.as_ref().map(|stemmer| stemmer.stem(&word).into_owned()).unwrap_or(word)
    }

    pub fn content_words<'a>(&self, text: &'a str) -> Vec<&'a str> {
        segment_words(text).filter(|word| !self.is_stop_word(word)).collect()
    }

    pub fn stems(&self, text: &str) -> Stems {
        Stems(segment_words(text).map(|word| self.stem(word)).collect())
    }
}

/// The stems of a text's words.
#[derive(Clone)]
pub struct Stems(HashSet<String>);

impl Stems {
    /// Whether the text has the stem. A prefix or suffix match counts too, so that a part of a
    /// compound is found, and a long word with another ending. Stems with digits must be equal.
    pub fn matches(&self, stem: &str) -> bool {
        if self.0.contains(stem) {
            return true;
        }
        !stem.contains(char::is_numeric) && self.0.iter().any(|own| is_affix_match(own, stem))
    }
}

fn is_affix_match(a: &str, b: &str) -> bool {
    const MIN_AFFIX_BYTES: usize = 5;
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    short.len() >= MIN_AFFIX_BYTES && (long.starts_with(short) || long.ends_with(short))
}
