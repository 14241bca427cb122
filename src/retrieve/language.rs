//! The words of a text, as the languages of a collection divide and inflect them.

use std::collections::{BTreeMap, HashSet};

use rust_stemmers::{Algorithm, Stemmer};

use crate::chunk::divided_words;
use crate::store::FileRecord;

/// ISO 639-3 code, ISO 639-1 code, stemmer.
const KNOWN: [(&str, &str, Algorithm); 16] = [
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

/// Words that are common in questions and rare in documents, so that they would pass for the
/// subject. The standard list, made for documents, lacks them.
const ASKING: [&str; 24] = [
    "many", "much", "long", "often", "could", "would", "must", "may", "might", "shall", "get",
    "need", "want", "please", "tell", "us", "whats", "im", "cannot", "got", "supposed", "called",
    "kind", "whose",
];

pub struct Language {
    pub code: String,
    stemmer: Option<Stemmer>,
    stop_words: HashSet<&'static str>,
}

impl Language {
    pub fn new(code: &str) -> Self {
        let known = KNOWN.iter().find(|known| known.0 == code);
        let own_list = if code == "cmn" { Some("zh") } else { known.map(|known| known.1) };
        let lists = ["en"].into_iter().chain(own_list).filter_map(stop_words::lookup);
        Self {
            code: code.to_owned(),
            stemmer: known.map(|known| Stemmer::create(known.2)),
            stop_words: lists.flatten().copied().chain(ASKING).collect(),
        }
    }

    /// The language of most of the passages.
    pub fn of_collection(files: &[FileRecord]) -> Self {
        let mut passages = BTreeMap::new();
        for file in files {
            if let Some(code) = &file.language {
                *passages.entry(code.as_str()).or_insert(0) += file.passages;
            }
        }
        Self::new(passages.into_iter().max_by_key(|entry| entry.1).map_or(ENGLISH, |entry| entry.0))
    }

    pub fn is_english(&self) -> bool {
        self.code == ENGLISH
    }

    /// "IT" and "US" are names, though "it" and "us" say nothing.
    pub fn is_stop_word(&self, word: &str) -> bool {
        let is_acronym = word.len() > 1 && word.chars().all(char::is_uppercase);
        !is_acronym && self.stop_words.contains(word.to_lowercase().as_str())
    }

    pub fn stem(&self, word: &str) -> String {
        let word = word.to_lowercase();
        self.stemmer.as_ref().map(|stemmer| stemmer.stem(&word).into_owned()).unwrap_or(word)
    }

    pub fn content_words<'a>(&self, text: &'a str) -> Vec<&'a str> {
        divided_words(text).filter(|word| !self.is_stop_word(word)).collect()
    }

    pub fn stems(&self, text: &str) -> Stems {
        Stems(divided_words(text).map(|word| self.stem(word)).collect())
    }
}

pub struct Stems(HashSet<String>);

impl Stems {
    /// Also true of a part of a compound, and of a long word with another ending.
    pub fn holds(&self, stem: &str) -> bool {
        const SHORTEST_PART: usize = 5;
        let related = |own: &String| {
            let (short, long) =
                if own.len() < stem.len() { (own.as_str(), stem) } else { (stem, own.as_str()) };
            short.len() >= SHORTEST_PART && (long.starts_with(short) || long.ends_with(short))
        };
        self.0.contains(stem) || !stem.contains(char::is_numeric) && self.0.iter().any(related)
    }
}
