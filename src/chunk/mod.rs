//! Cuts documents into sentences, and groups those into passages that the embedder reads whole.

mod anchors;
mod outline;
mod split;
#[cfg(test)]
mod tests;
mod unspaced;

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::document::{BlockKind, Chunking, Document, Passage, context, fingerprint};
use anchors::anchors;
pub use outline::points_ahead;
use outline::{Sized, is_seam};
pub use split::sentences;
pub use unspaced::divided_words;

impl Chunking {
    /// About 90 words: enough to hold a sentence's subject, and quick to rerank.
    pub const DEFAULT_TOKENS: usize = 128;
    const FEWEST_TOKENS: usize = 16;

    pub fn new(tokens: Option<usize>, overlap: Option<usize>) -> Result<Self> {
        let (tokens, overlap) = (tokens.unwrap_or(Self::DEFAULT_TOKENS), overlap.unwrap_or(0));
        ensure!(
            tokens >= Self::FEWEST_TOKENS,
            "--chunk-tokens must be at least {}",
            Self::FEWEST_TOKENS
        );
        ensure!(overlap < tokens, "--overlap must be less than --chunk-tokens, which is {tokens}");
        Ok(Self { tokens, overlap })
    }
}

pub struct Chunker<F> {
    pub chunking: Chunking,
    /// The most tokens that the embedder reads.
    pub capacity: usize,
    pub size: F,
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
            for section in
                outline::sections(&title, &document.blocks, first_number, &budget, &self.size)?
            {
                passages.extend(self.group(&section).into_iter().map(|(range, lead)| Passage {
                    id: String::new(),
                    document: record.unwrap_or(path).to_owned(),
                    path: path.to_owned(),
                    keywords: document.keywords.clone(),
                    lead,
                    sentences: section[range].iter().map(|sized| sized.0.clone()).collect(),
                }));
            }
            let alone = passages.len() == start + 1;
            for passage in &mut passages[start..] {
                let text = passage.in_context();
                for word in unspaced::hidden_words(&text) {
                    passage.keywords.extend([" ", word]);
                }
                let digest = fingerprint(&[path.as_bytes(), text.as_bytes()]);
                let id = match record {
                    Some(record) if alone => record.to_owned(),
                    Some(record) => format!("{record}#{}", &digest[..8]),
                    None => digest[..12].to_owned(),
                };
                passage.id = id.clone();
                let mut suffix = ids.len();
                while !ids.insert(passage.id.clone()) {
                    passage.id = format!("{id}-{suffix}");
                    suffix += 1;
                }
            }
        }
        Ok(passages)
    }

    /// What the embedder has room for under this context.
    fn budget(&self, heading: &str, lead: &str) -> usize {
        let room = self.capacity.saturating_sub((self.size)(&context(heading, lead)));
        room.max(self.capacity / 4).min(self.chunking.tokens).max(1)
    }

    /// Each passage's sentences, and the lead-in that it needs from before them.
    fn group(&self, section: &[Sized]) -> Vec<(Range<usize>, String)> {
        let heading = &section[0].0.heading;
        let tokens = |range: Range<usize>| -> usize {
            section[range].iter().map(|(sentence, size)| size + sentence.bullet().len()).sum()
        };
        let anchors = anchors(section, self.budget(heading, ""));
        let mut groups = Vec::new();
        let (mut start, mut done) = (0, 0);
        while done < section.len() {
            let lead = section[start]
                .0
                .lead
                .map(|lead| &section[(lead - section[0].0.number) as usize].0.text);
            let mut lead = lead.cloned().unwrap_or_default();
            if self.budget(heading, &lead) < tokens(start..done + 1) {
                lead.clear();
            }
            let budget = self.budget(heading, &lead);
            if start < done && tokens(start..done + 1) > budget {
                start += 1;
                continue;
            }
            let anchor = anchors[anchors.partition_point(|&anchor| anchor <= done)];
            let fitting = (done + 2..=anchor).take_while(|&end| tokens(start..end) <= budget);
            let longest = fitting.last().unwrap_or(done + 1);
            let seam =
                (done + 1..=longest).rev().find(|&end| end == anchor || is_seam(&section[end].0));
            done = seam
                .filter(|&end| end == anchor || 3 * tokens(start..end) >= budget)
                .unwrap_or(longest);
            groups.push((start..done, lead));
            let repeated =
                (start + 1..done).find(|&from| tokens(from..done) <= self.chunking.overlap);
            start = repeated.unwrap_or(done);
        }
        groups
    }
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
