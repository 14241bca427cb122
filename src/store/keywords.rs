//! What keyword search is the same in for both stores: a passage's words, and a term's weight.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::Snapshot;
use crate::document::{Passage, words};

/// What a passage is found by. Taking a passage out of an index needs the very words that were
/// put in, so a change here is a change of format.
pub fn text_of(passage: &Passage) -> String {
    let mut parts = vec![passage.heading(), &passage.keywords, &passage.lead];
    parts.extend(passage.sentences.iter().map(|sentence| sentence.text.as_str()));
    parts.join("\n")
}

/// The words of a text that a typo could have been meant as.
pub fn spellings(text: &str) -> impl Iterator<Item = String> {
    let is_plain = |word: &&str| word.len() <= 80 && word.chars().all(char::is_alphabetic);
    words(text).filter(is_plain).map(str::to_lowercase)
}

/// Changes to how many passages hold each word.
#[derive(Default)]
pub struct Tally(BTreeMap<String, i64>);

impl Tally {
    /// Counts one passage's words: by 1 when it comes, and by -1 when it goes.
    pub fn count(&mut self, words: impl Iterator<Item = String>, by: i64) {
        for word in words.collect::<BTreeSet<_>>() {
            *self.0.entry(word).or_default() += by;
        }
    }

    pub fn changes(self) -> impl Iterator<Item = (String, i64)> {
        self.0.into_iter().filter(|(_, by)| *by != 0)
    }
}

pub struct Weighted<'a> {
    pub term: &'a str,
    pub frequency: usize,
    /// BM25's inverse document frequency.
    pub weight: f32,
}

/// The terms that occur, rarest first, for as long as their occurrences fit in the budget. The
/// rarest is always kept. Those left out would take the longest and tell the least.
pub fn affordable<'a>(
    snapshot: &dyn Snapshot,
    terms: &'a [String],
    (passages, budget): (usize, usize),
) -> Result<Vec<Weighted<'a>>> {
    let mut weighted = Vec::new();
    for term in terms {
        let frequency = snapshot.frequency(term)? as usize;
        let odds = (passages.saturating_sub(frequency) as f32 + 0.5) / (frequency as f32 + 0.5);
        weighted.extend((frequency > 0).then(|| Weighted {
            term,
            frequency,
            weight: odds.ln_1p(),
        }));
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
