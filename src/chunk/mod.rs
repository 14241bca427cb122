//! Cuts documents into sentences, and groups those into passages that the embedder reads whole.

mod anchors;
#[cfg(test)]
mod damaged_tests;
mod outline;
mod split;
#[cfg(test)]
mod tests;
mod voices;

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use anchors::anchors;
use anyhow::{Result, ensure};
use askbook_extract::{BlockKind, Document};
use askbook_models::fingerprint;
use outline::{CountedSentence, is_good_boundary};

use crate::document::{Chunking, Passage, context};
use crate::language::unspaced_words;
use crate::setting::{Setting, bad};

impl Chunking {
    /// About 90 words: enough to hold a sentence's subject, and quick to rerank.
    pub const DEFAULT_TOKENS: usize = 128;
    const MIN_TOKENS: usize = 16;

    pub fn new(tokens: Option<usize>, overlap: Option<usize>) -> Result<Self> {
        let (tokens, overlap) = (tokens.unwrap_or(Self::DEFAULT_TOKENS), overlap.unwrap_or(0));
        ensure!(
            tokens >= Self::MIN_TOKENS,
            bad(
                &[Setting::ChunkTokens],
                format!("a passage must have at least {} tokens", Self::MIN_TOKENS)
            )
        );
        ensure!(
            overlap < tokens,
            bad(
                &[Setting::Overlap, Setting::ChunkTokens],
                format!("passages must share less than their size, which is {tokens}")
            )
        );
        Ok(Self { tokens, overlap })
    }
}

pub struct Chunker<F> {
    pub chunking: Chunking,
    /// The most tokens that the embedder reads.
    pub capacity: usize,
    pub count_tokens: F,
}

impl<F: Fn(&str) -> usize> Chunker<F> {
    /// The passages of one file, in order.
    pub fn passages(&self, path: &str, documents: &[Document]) -> Result<Vec<Passage>> {
        let mut passages: Vec<Passage> = Vec::new();
        let mut ids = HashSet::new();
        for document in documents {
            let start = passages.len();
            let last = passages.last().and_then(|passage| passage.sentences.last());
            let first_number = last.map_or(0, |sentence| sentence.number + 1);
            let budget = |heading: &str| self.budget(heading, "");
            let title = title(path, document);
            let record = document.record.as_deref();
            for section in outline::sections(
                &title,
                &voices::with_voices(path, &document.blocks),
                first_number,
                &budget,
                &self.count_tokens,
            )? {
                passages.extend(self.group(&section).into_iter().map(|(range, lead)| Passage {
                    id: String::new(),
                    document: record.unwrap_or(path).to_owned(),
                    path: path.to_owned(),
                    keywords: document.keywords.clone(),
                    lead,
                    sentences: section[range].iter().map(|item| item.sentence.clone()).collect(),
                }));
            }
            let is_only_passage = passages.len() == start + 1;
            for passage in &mut passages[start..] {
                let text = passage.in_context();
                for word in unspaced_words(&text) {
                    passage.keywords.extend([" ", word]);
                }
                let digest = fingerprint(&[path.as_bytes(), text.as_bytes()]);
                let id = match record {
                    Some(record) if is_only_passage => record.to_owned(),
                    Some(record) => format!("{record}#{}", &digest[..8]),
                    None => digest[..12].to_owned(),
                };
                passage.id = make_unique(&id, &mut ids);
            }
        }
        Ok(passages)
    }

    /// How many tokens a passage may have under this heading and lead-in.
    fn budget(&self, heading: &str, lead: &str) -> usize {
        let room = self.capacity.saturating_sub((self.count_tokens)(&context(heading, lead)));
        room.max(self.capacity / 4).min(self.chunking.tokens).max(1)
    }

    /// Each passage's sentences, and the lead-in that it needs from before them.
    fn group(&self, section: &[CountedSentence]) -> Vec<(Range<usize>, String)> {
        let first = &section[0].sentence;
        let budget_under = |lead: &str| self.budget(&first.heading, lead);
        let anchors = anchors(section, budget_under(""));
        let mut groups = Vec::new();
        // `next` is the first sentence that no passage has yet. `start..next` is the overlap.
        let (mut start, mut next) = (0, 0);
        while next < section.len() {
            let least_tokens = tokens_in(&section[start..=next]);
            let mut lead = match section[start].sentence.lead {
                Some(number) => section[(number - first.number) as usize].sentence.text.as_str(),
                None => "",
            };
            if budget_under(lead) < least_tokens {
                lead = "";
            }
            let budget = budget_under(lead);
            // The overlap must leave room for one new sentence.
            if start < next && least_tokens > budget {
                start += 1;
                continue;
            }
            let anchor = anchors[anchors.partition_point(|&anchor| anchor <= next)];
            next = start + passage_length(&section[start..anchor], next - start, budget);
            groups.push((start..next, lead.to_owned()));
            let fits_overlap =
                |&from: &usize| tokens_in(&section[from..next]) <= self.chunking.overlap;
            start = (start + 1..next).find(fits_overlap).unwrap_or(next);
        }
        groups
    }
}

/// How many of these sentences the next passage takes: the first `overlap`, and at least one more.
/// It ends at the last good boundary within the budget, unless that fills less than a third of it.
fn passage_length(sentences: &[CountedSentence], overlap: usize, budget: usize) -> usize {
    let tokens = |length: usize| tokens_in(&sentences[..length]);
    let shortest = overlap + 1;
    let fitting = (shortest + 1..=sentences.len()).take_while(|&length| tokens(length) <= budget);
    let longest = fitting.last().unwrap_or(shortest);
    if longest == sentences.len() {
        return longest;
    }
    match (shortest..=longest).rfind(|&length| is_good_boundary(&sentences[length].sentence)) {
        Some(length) if 3 * tokens(length) >= budget => length,
        _ => longest,
    }
}

/// A bullet counts as one token for each of its bytes.
fn tokens_in(sentences: &[CountedSentence]) -> usize {
    sentences.iter().map(|item| item.tokens + item.sentence.bullet().len()).sum()
}

/// The id, with a suffix if it is taken. The result is added to `taken`.
fn make_unique(id: &str, taken: &mut HashSet<String>) -> String {
    let (mut unique, mut suffix) = (id.to_owned(), taken.len());
    while !taken.insert(unique.clone()) {
        unique = format!("{id}-{suffix}");
        suffix += 1;
    }
    unique
}

/// The stated title, or the file's name where no opening heading serves as one.
fn title(path: &str, document: &Document) -> String {
    let opens_with_heading =
        document.blocks.first().is_some_and(|block| block.kind == BlockKind::Heading(1));
    match &document.title {
        Some(title) => title.clone(),
        None if opens_with_heading => String::new(),
        None => Path::new(path)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .replace(['-', '_'], " "),
    }
}
