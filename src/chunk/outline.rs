//! Turns a document's blocks into sentences that know their headings, list and lead-in.

use anyhow::{Result, ensure};

use super::split;
use crate::document::{Block, BlockKind, Sentence};

/// In one document. Each takes several hundred bytes of memory while the document is indexed.
const MOST_SENTENCES: u32 = 500_000;

/// A sentence with its size in tokens.
pub type Sized = (Sentence, usize);

/// The sentences of each section. `budget` says how large one may be under a given heading.
pub fn sections(
    title: &str,
    blocks: &[Block],
    first_number: u32,
    budget: &impl Fn(&str) -> usize,
    size: &impl Fn(&str) -> usize,
) -> Result<Vec<Vec<Sized>>> {
    let mut headings: Vec<(u8, &str)> = Vec::new();
    let mut sections = Vec::new();
    let mut section = Section::new(title, &headings, first_number, budget);
    let limit = first_number.saturating_add(MOST_SENTENCES);
    for (at, block) in blocks.iter().enumerate() {
        match block.kind {
            BlockKind::Heading(level) => {
                let next_number = section.next_number;
                sections.push(section.sentences);
                headings.retain(|outer| outer.0 < level);
                headings.push((level, &block.text));
                section = Section::new(title, &headings, next_number, budget);
                // A heading with nothing under it is the only place where its words stand.
                let is_peer =
                    |next: &Block| matches!(next.kind, BlockKind::Heading(next) if next <= level);
                if blocks.get(at + 1).is_none_or(is_peer) {
                    section.add(block, limit, size)?;
                }
            }
            BlockKind::Columns => section.list = None,
            _ => section.add(block, limit, size)?,
        }
    }
    sections.push(section.sentences);
    sections.retain(|section| !section.is_empty());
    Ok(sections)
}

/// Whether a passage may well end before this sentence: it opens a paragraph, item or row, and the
/// sentence before doesn't introduce it.
pub fn is_seam(next: &Sentence) -> bool {
    next.block == next.number && next.lead.is_none_or(|lead| lead + 1 != next.number)
}

pub fn points_ahead(sentence: &str) -> bool {
    // "Below" points at a list in "listed below", and not in "below 25 euros".
    let is_pointer = |(at, word): (usize, &str)| {
        let next = sentence[at + word.len()..].split_whitespace().next().unwrap_or_default();
        !next.contains(|c: char| c.is_numeric() || "$£€".contains(c))
    };
    sentence.contains(" following")
        || sentence.contains(" these steps")
        || sentence.match_indices(" below").any(is_pointer)
}

struct Section {
    heading: String,
    budget: usize,
    next_number: u32,
    sentences: Vec<Sized>,
    /// The first sentence of the open list or table, and whether it is a table.
    list: Option<(u32, bool)>,
    /// For each depth, the sentence that would introduce a list just below it.
    leads: Vec<Option<u32>>,
}

impl Section {
    fn new(
        title: &str,
        headings: &[(u8, &str)],
        next_number: u32,
        budget: &impl Fn(&str) -> usize,
    ) -> Self {
        let mut path: Vec<&str> =
            std::iter::once(title).chain(headings.iter().map(|heading| heading.1)).collect();
        path.retain(|part| !part.is_empty());
        path.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
        let heading = path.join(" > ");
        let budget = budget(&heading);
        Self { heading, budget, next_number, sentences: Vec::new(), list: None, leads: Vec::new() }
    }

    /// Sentences are numbered below `limit`.
    fn add(&mut self, block: &Block, limit: u32, size: &impl Fn(&str) -> usize) -> Result<()> {
        let first = self.next_number;
        let (text, is_row) = match &block.kind {
            BlockKind::Row(labelled) => (labelled, true),
            _ => (&block.text, false),
        };
        let depth = block.depth.max(u8::from(matches!(block.kind, BlockKind::Item(_))));
        let level = usize::from(depth) + usize::from(is_row);
        self.list = match self.list {
            _ if level == 0 => None,
            Some((start, was_table)) if was_table == is_row => Some((start, is_row)),
            _ => Some((first, is_row)),
        };
        self.leads.resize(level, None);
        let lead = self.leads.last().copied().flatten();

        let whole = is_row || block.kind == BlockKind::Code;
        let ranges =
            if whole { std::iter::once(0..text.len()).collect() } else { split::sentences(text) };
        for (range, tokens) in
            ranges.into_iter().flat_map(|range| split::to_fit(text, range, self.budget, size))
        {
            ensure!(
                self.next_number < limit,
                "it has over {MOST_SENTENCES} sentences or rows. Split it into smaller files"
            );
            let line =
                block.lines.partition_point(|start| start.0 <= range.start).saturating_sub(1);
            let links = block.links.partition_point(|link| link.0 < range.start);
            let links = block.links[links..].iter().take_while(|link| link.0 < range.end);
            let sentence = Sentence {
                number: self.next_number,
                text: text[range.clone()].to_owned(),
                heading: self.heading.clone(),
                line: block.lines.get(line).map(|start| start.1),
                page: block.page,
                page_label: block.page_label.clone(),
                block: first,
                list: self.list.map(|list| list.0),
                depth,
                marker: match block.kind {
                    BlockKind::Item(Some(number)) if self.next_number == first => {
                        format!("{number}.")
                    }
                    BlockKind::Item(None) if self.next_number == first => "-".to_owned(),
                    BlockKind::Code => Sentence::CODE.to_owned(),
                    _ => String::new(),
                },
                lead,
                links: links.map(|link| link.1.clone()).collect(),
            };
            self.sentences.push((sentence, tokens));
            self.next_number += 1;
        }

        // An item introduces the items under it. Prose does so only if it is unfinished or points ahead.
        let last = self.sentences.last().map_or("", |last| &last.0.text);
        let introduces = depth > 0 || points_ahead(last) || !text.ends_with(['.', '!', '?', '。']);
        self.leads.push((introduces && self.next_number > first).then(|| self.next_number - 1));
        Ok(())
    }
}
