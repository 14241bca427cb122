//! Turns a document's blocks into sentences that know their headings, list and lead-in.

use anyhow::{Result, ensure};
use askbook_extract::{Block, BlockKind};

use super::split;
use crate::document::Sentence;
use crate::language::english::references::points_ahead;
use crate::language::sentences;

/// In one document. Each takes several hundred bytes of memory while the document is indexed.
const MAX_SENTENCES: u32 = 500_000;

pub struct CountedSentence {
    pub sentence: Sentence,
    pub tokens: usize,
}

/// The sentences of each section. `budget` gives the most tokens that a sentence may have under a
/// heading.
pub fn sections(
    title: &str,
    blocks: &[Block],
    first_number: u32,
    budget: &impl Fn(&str) -> usize,
    count_tokens: &impl Fn(&str) -> usize,
) -> Result<Vec<Vec<CountedSentence>>> {
    let mut headings: Vec<(u8, &str)> = Vec::new();
    let mut sections = Vec::new();
    let mut section = Section::new(title, &headings, first_number, budget);
    let limit = first_number.saturating_add(MAX_SENTENCES);
    for (at, block) in blocks.iter().enumerate() {
        match block.kind {
            BlockKind::Heading(level) => {
                let next_number = section.next_number;
                sections.push(section.sentences);
                headings.retain(|&(outer_level, _)| outer_level < level);
                headings.push((level, &block.text));
                section = Section::new(title, &headings, next_number, budget);
                // A heading with nothing under it becomes a sentence, or its words would be lost.
                let is_peer =
                    |next: &Block| matches!(next.kind, BlockKind::Heading(next) if next <= level);
                if blocks.get(at + 1).is_none_or(is_peer) {
                    section.add(block, limit, count_tokens)?;
                }
            }
            BlockKind::Columns => section.list = None,
            _ => section.add(block, limit, count_tokens)?,
        }
    }
    sections.push(section.sentences);
    sections.retain(|section| !section.is_empty());
    Ok(sections)
}

/// Whether this sentence is a good start for a passage: it opens a paragraph, item or row, and the
/// sentence before doesn't introduce it.
pub fn is_good_boundary(next: &Sentence) -> bool {
    next.opens_block() && next.lead.is_none_or(|lead| lead + 1 != next.number)
}

/// The list or table that the last block was a part of.
#[derive(Clone, Copy)]
struct OpenList {
    first_sentence: u32,
    is_table: bool,
}

struct Section {
    heading: String,
    budget: usize,
    next_number: u32,
    sentences: Vec<CountedSentence>,
    list: Option<OpenList>,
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
            std::iter::once(title).chain(headings.iter().map(|&(_, text)| text)).collect();
        path.retain(|part| !part.is_empty());
        path.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
        // Within one heading, the sign that parts them is written otherwise.
        let heading =
            Vec::from_iter(path.iter().map(|part| part.replace(" > ", " › "))).join(" > ");
        let budget = budget(&heading);
        Self { heading, budget, next_number, sentences: Vec::new(), list: None, leads: Vec::new() }
    }

    /// Sentences are numbered below `limit`.
    fn add(
        &mut self,
        block: &Block,
        limit: u32,
        count_tokens: &impl Fn(&str) -> usize,
    ) -> Result<()> {
        let first = self.next_number;
        let (text, is_row) = match &block.kind {
            BlockKind::Row(labelled) => (labelled, true),
            _ => (&block.text, false),
        };
        let depth = block.depth.max(u8::from(matches!(block.kind, BlockKind::Item(_))));
        let level = usize::from(depth) + usize::from(is_row);
        self.list = match self.list {
            _ if level == 0 => None,
            Some(list) if list.is_table == is_row => Some(list),
            _ => Some(OpenList { first_sentence: first, is_table: is_row }),
        };
        self.leads.resize(level, None);
        let lead = self.leads.last().copied().flatten();

        let is_unsplit = is_row || block.kind == BlockKind::Code;
        let ranges =
            if is_unsplit { std::iter::once(0..text.len()).collect() } else { sentences(text) };
        for (range, tokens) in ranges
            .into_iter()
            .flat_map(|range| split::split_to_fit(text, range, self.budget, count_tokens))
        {
            ensure!(
                self.next_number < limit,
                "it has over {MAX_SENTENCES} sentences or rows. Split it into smaller files"
            );
            let line =
                block.lines.partition_point(|&(byte, _)| byte <= range.start).saturating_sub(1);
            let links = block.links.partition_point(|(byte, _)| *byte < range.start);
            let links = block.links[links..].iter().take_while(|(byte, _)| *byte < range.end);
            let sentence = Sentence {
                number: self.next_number,
                text: text[range.clone()].to_owned(),
                heading: self.heading.clone(),
                line: block.lines.get(line).map(|&(_, line)| line),
                page: block.page,
                page_label: block.page_label.clone(),
                block: first,
                list: self.list.map(|list| list.first_sentence),
                depth,
                marker: marker(&block.kind, self.next_number == first),
                lead,
                links: links.map(|(_, link)| link.clone()).collect(),
            };
            self.sentences.push(CountedSentence { sentence, tokens });
            self.next_number += 1;
        }

        // An item introduces the items under it. Prose does so only if it is unfinished or points ahead.
        let last = self.sentences.last().map_or("", |last| &last.sentence.text);
        let introduces = depth > 0 || points_ahead(last) || !text.ends_with(['.', '!', '?', '。']);
        self.leads.push((introduces && self.next_number > first).then(|| self.next_number - 1));
        Ok(())
    }
}

fn marker(kind: &BlockKind, opens_block: bool) -> String {
    match kind {
        BlockKind::Item(Some(number)) if opens_block => format!("{number}."),
        BlockKind::Item(None) if opens_block => "-".to_owned(),
        BlockKind::Code => Sentence::CODE.to_owned(),
        _ => String::new(),
    }
}
