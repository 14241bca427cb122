//! The parts of keyword search that both stores share: a passage's words, and a term's IDF.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::Snapshot;
use crate::document::Passage;
use crate::text::words;

/// The text that goes into the keyword index. Removing a passage needs exactly the text that was
/// put in, so a change here is a change of format.
pub fn indexed_text(passage: &Passage) -> String {
    let mut parts = vec![passage.heading(), &passage.keywords, &passage.lead];
    parts.extend(passage.sentences.iter().map(|sentence| sentence.text.as_str()));
    parts.join("\n")
}

/// The words of a text that a typo may be corrected to.
pub fn vocabulary_words(text: &str) -> impl Iterator<Item = String> {
    let is_plain = |word: &&str| word.len() <= 80 && word.chars().all(char::is_alphabetic);
    words(text).filter(is_plain).map(str::to_lowercase)
}

/// Changes to each word's document frequency: the number of passages that have it.
#[derive(Default)]
pub struct FrequencyDeltas(BTreeMap<String, i64>);

impl FrequencyDeltas {
    /// Counts one passage's words. `delta` is 1 when it is added, and -1 when it is removed.
    pub fn count(&mut self, words: impl Iterator<Item = String>, delta: i64) {
        for word in words.collect::<BTreeSet<_>>() {
            *self.0.entry(word).or_default() += delta;
        }
    }

    pub fn changes(self) -> impl Iterator<Item = (String, i64)> {
        self.0.into_iter().filter(|(_, delta)| *delta != 0)
    }
}

pub struct WeightedTerm<'a> {
    pub term: &'a str,
    pub frequency: usize,
    /// BM25's inverse document frequency.
    pub idf: f32,
}

/// The terms that occur, rarest first, for as long as their postings fit in the budget. The
/// rarest is always kept. Those left out have the longest posting lists and the lowest IDF.
pub fn rarest_terms_within<'a>(
    snapshot: &dyn Snapshot,
    terms: &'a [String],
    passages: usize,
    budget: usize,
) -> Result<Vec<WeightedTerm<'a>>> {
    let mut weighted = Vec::new();
    for term in terms {
        let frequency = snapshot.frequency(term)? as usize;
        let odds = (passages.saturating_sub(frequency) as f32 + 0.5) / (frequency as f32 + 0.5);
        if frequency > 0 {
            weighted.push(WeightedTerm { term, frequency, idf: odds.ln_1p() });
        }
    }
    weighted.sort_by_key(|term| term.frequency);
    let mut spent = 0;
    weighted.retain(|term| {
        let is_rarest = spent == 0;
        spent += term.frequency;
        is_rarest || spent <= budget
    });
    Ok(weighted)
}
