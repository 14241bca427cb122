//! Collects the text that a format's reader meets into blocks, so that all formats come out alike.

use std::mem::take;

use super::blocks::{Blocks, size_of_link};
use super::clean::{before_superscript, is_gap, push_readable, without_data};
use super::grid::Grid;
use super::limits::{EXCESS, LONGEST_HEADING, LONGEST_LINK, cut};
use super::office::numbering::Numerals;
use super::picture;
use super::table::{self, Context};
use super::table_head::Header;
use crate::document::{Block, BlockKind, Document, Link, Omitted};

#[derive(Default)]
pub struct Builder {
    blocks: Blocks,
    current: Block,
    /// Whether white space came after the last word.
    gap: bool,
    /// If a line ended after the last word, how far the next is indented.
    indent: Option<usize>,
    /// Whether the next word is a superscript.
    raised: bool,
    /// What came after the last word, if it was something that has no text.
    unrendered: Option<Unrendered>,
    /// What opens the block's text, once it has any.
    label: Option<String>,
    /// The open lists, each with its next number if it is ordered.
    lists: Vec<Option<u32>>,
    /// Where the open link's text began, and its target.
    link: Option<(usize, String)>,
    tables: Vec<OpenTable>,
    omitted: Omitted,
    pub page: Option<u32>,
    pub page_label: Option<String>,
}

#[derive(Clone)]
enum Unrendered {
    /// Nothing needs saying, but the words on either side are two.
    Space,
    /// An icon that opens a sentence, or else is a picture on its own.
    Icon(String),
    Picture,
    EmbeddedObject,
}

struct OpenTable {
    grid: Grid,
    /// Whether the file marks the row being read as column names. None before the first row.
    marked: Option<bool>,
    /// The placeholder for the cell being read, if it turns out to have no text.
    placeholder: Option<Unrendered>,
    /// The blocks from here on belong to the cell being read.
    first_block: usize,
}

impl Builder {
    /// Adds text, with each run of white space as one space. Code keeps its lines and their indents.
    pub fn text(&mut self, text: &str, line: Option<u32>) {
        for piece in text.split_inclusive(is_gap) {
            let word = piece.trim_end_matches(is_gap);
            self.word(without_data(word), line);
            self.gap |= word.len() < piece.len();
            self.indent = match &piece[word.len()..] {
                "\n" => Some(0),
                "\t" => self.indent.map(|indent| indent + 4),
                space => self.indent.map(|indent| indent + space.chars().count()),
            };
        }
    }

    fn word(&mut self, word: &str, line: Option<u32>) {
        if word.is_empty() || self.blocks.is_full() {
            return;
        }
        if let Some(label) = self.label.take() {
            self.current.text = label;
            self.current.lines.extend(line.map(|line| (0, line)));
            self.gap = true;
        }
        if let Some(unrendered) = self.unrendered.take() {
            let ends_in_word = self.current.text.ends_with(char::is_alphanumeric);
            let would_join = !self.gap && ends_in_word && word.starts_with(char::is_alphanumeric);
            if would_join || matches!(unrendered, Unrendered::Icon(_)) {
                self.mark(&unrendered, line);
            }
            self.gap |=
                word.starts_with(char::is_alphanumeric) && matches!(unrendered, Unrendered::Space);
        }
        let (gap, indent, raised) =
            (take(&mut self.gap), self.indent.take(), take(&mut self.raised));
        let block = &mut self.current;
        match indent {
            _ if block.text.is_empty() => {}
            Some(indent) if block.kind == BlockKind::Code => {
                block.text += &format!("\n{}", " ".repeat(indent));
            }
            _ if gap => block.text.push(' '),
            _ if raised => block.text += before_superscript(&block.text, word),
            _ => {}
        }
        if let Some(line) = line
            && block.lines.last().is_none_or(|last| last.1 != line)
        {
            block.lines.push((block.text.len(), line));
        }
        push_readable(&mut block.text, word);
    }

    /// Counts content that is left out on purpose, such as a hidden column.
    pub fn omit(&mut self, kind: &str) {
        self.omit_many(kind, 1);
    }

    pub fn omit_many(&mut self, kind: &str, count: usize) {
        if count > 0 {
            *self.omitted.entry(kind.to_owned()).or_default() += count;
        }
    }

    /// Counts content that cannot be rendered, and marks its place, so that what stands on either
    /// side is not read as one word or number.
    pub fn placeholder(&mut self, kind: &str) {
        self.omit(kind);
        self.text(&format!("[{kind}]"), None);
    }

    /// Adds a picture. An icon reads as its alt text. Any other gets a placeholder only where it
    /// parts two words, or is all that a cell holds.
    pub fn picture(&mut self, alt: &str) {
        const MOST_WORDS_IN_PROSE: usize = 3;
        const MOST_WORDS_IN_A_CELL: usize = 20;
        let is_in_cell = !self.tables.is_empty();
        let most_words = if is_in_cell { MOST_WORDS_IN_A_CELL } else { MOST_WORDS_IN_PROSE };
        let text = &self.current.text;
        let is_in_sentence = !text.is_empty() && !text.ends_with(['.', ':', '!', '?']);
        match picture::label(alt, most_words) {
            Some(label) if is_in_cell || is_in_sentence => {
                self.text(&format!(" {label}"), None);
                self.keep_apart();
            }
            Some(label) => self.unrendered = Some(Unrendered::Icon(label)),
            None => self.pass_over(Unrendered::Picture),
        }
    }

    /// Counts a video, a frame or the like, and marks its place as that of a picture.
    pub fn embedded_object(&mut self) {
        self.omit("embedded object");
        self.pass_over(Unrendered::EmbeddedObject);
    }

    /// Keeps the next word from joining the last.
    pub fn keep_apart(&mut self) {
        self.unrendered.get_or_insert(Unrendered::Space);
    }

    fn pass_over(&mut self, unrendered: Unrendered) {
        self.unrendered = Some(unrendered.clone());
        if let Some(table) = self.tables.last_mut() {
            table.placeholder = Some(unrendered);
        }
    }

    fn mark(&mut self, unrendered: &Unrendered, line: Option<u32>) {
        self.gap = true;
        match unrendered {
            Unrendered::Space => {}
            Unrendered::Icon(label) => self.text(label, line),
            Unrendered::Picture => self.placeholder("picture"),
            Unrendered::EmbeddedObject => self.text("[embedded object]", line),
        }
        self.gap = true;
    }

    /// Whether a limit has been passed, so that the file will be refused whatever follows.
    pub fn is_full(&self) -> bool {
        self.blocks.is_full() || self.omitted.contains_key(EXCESS)
    }

    /// Says that a superscript follows.
    pub fn raise(&mut self) {
        self.raised = true;
    }

    /// Adds text whose first line is `line`.
    pub fn lines(&mut self, text: &str, line: Option<u32>) {
        for (at, part) in text.split_inclusive('\n').enumerate() {
            self.text(part, line.map(|line| line + at as u32));
        }
    }

    /// Ends the block and begins one of this kind. An empty list item stays open, since its text
    /// often comes inside a paragraph.
    pub fn start(&mut self, kind: BlockKind) {
        let awaits_text = self.current.text.is_empty() && self.current.kind != BlockKind::Paragraph;
        if !(awaits_text && kind == BlockKind::Paragraph) {
            self.end();
            self.current.kind = kind;
        }
    }

    pub fn end(&mut self) {
        self.close_link();
        (self.label, self.unrendered, self.raised) = (None, None, false);
        let mut block = take(&mut self.current);
        if !block.text.is_empty() {
            let is_heading = matches!(block.kind, BlockKind::Heading(_));
            if is_heading && cut(&block.text, LONGEST_HEADING).is_some() {
                block.kind = BlockKind::Paragraph;
            }
            block.depth = self.lists.len().min(usize::from(u8::MAX)) as u8;
            block.page = self.page;
            block.page_label.clone_from(&self.page_label);
            self.blocks.push(block);
        }
    }

    pub fn heading(&mut self, level: u8, text: &str) {
        self.set_depth(0);
        self.start(BlockKind::Heading(level));
        self.text(text, None);
        self.end();
    }

    /// Ends the reach of the last heading of this level, such as a tab's label, with an empty one.
    pub fn close_heading(&mut self, level: u8) {
        self.end();
        self.blocks.push(Block { kind: BlockKind::Heading(level), ..Block::default() });
    }

    /// Ends a heading, which if it has no text ends the one before it.
    pub fn end_heading(&mut self) {
        match self.current.kind {
            BlockKind::Heading(level) if self.current.text.is_empty() && level == 6 => {
                self.close_heading(level)
            }
            _ => self.end(),
        }
    }

    /// Adds a document that the file holds, under the last heading of level 0.
    pub fn add_enclosed(&mut self, document: Document) {
        self.end();
        document.omitted.iter().for_each(|(kind, &count)| self.omit_many(kind, count));
        for mut block in document.blocks {
            if let BlockKind::Heading(level) = &mut block.kind {
                *level = level.saturating_add(1);
            }
            self.blocks.push(Block { lines: Vec::new(), ..block });
        }
    }

    /// How many blocks have been ended.
    pub fn count(&self) -> usize {
        self.blocks.list.len()
    }

    /// A line break, which divides prose but not a heading.
    pub fn line_break(&mut self) {
        if matches!(self.current.kind, BlockKind::Heading(_) | BlockKind::Code) {
            self.text("\n", None);
        } else {
            self.start(BlockKind::Paragraph);
        }
    }

    /// Readies the block to go on after a break in the middle of a sentence, or of a word.
    #[cfg(feature = "pdf")]
    pub fn rejoin_word(&mut self) {
        let text = &mut self.current.text;
        self.gap = !text.ends_with('-');
        if !self.gap && self.current.links.is_empty() {
            text.pop();
        }
    }

    /// Makes the paragraph a heading if it reads like one. For a paragraph that is all bold.
    pub fn promote_to_heading(&mut self) {
        let text = &self.current.text;
        let short = text.split(' ').count() <= if text.ends_with('?') { 30 } else { 10 };
        if self.is_plain_paragraph() && short && !text.ends_with(['.', '!', ':']) {
            self.current.kind = BlockKind::Heading(7);
        }
    }

    fn is_plain_paragraph(&self) -> bool {
        self.current.kind == BlockKind::Paragraph && self.lists.is_empty() && self.tables.is_empty()
    }

    pub fn open_list(&mut self, first_number: Option<u32>) {
        self.end();
        self.lists.push(first_number);
    }

    pub fn close_list(&mut self) {
        self.end();
        self.lists.pop();
    }

    /// Sets the number of the next item, if its list is ordered.
    pub fn renumber(&mut self, number: u32) {
        if let Some(Some(next)) = self.lists.last_mut() {
            *next = number;
        }
    }

    pub fn item(&mut self) {
        let number = self.lists.last().copied().flatten();
        if let Some(Some(next)) = self.lists.last_mut() {
            *next = next.saturating_add(1);
        }
        self.start(BlockKind::Item(number));
    }

    /// Begins an item whose number is shown in letters, and so is a part of its text.
    pub fn lettered_item(&mut self, numerals: Numerals) {
        self.item();
        if let BlockKind::Item(Some(number)) = self.current.kind {
            self.current.kind = BlockKind::Item(None);
            self.label = Some(format!("{}.", numerals.write(number)));
        }
    }

    /// Ends the block and sets how many lists the next is in, for formats that don't nest them.
    pub fn set_depth(&mut self, depth: usize) {
        self.end();
        self.lists.resize(depth.min(usize::from(u8::MAX)), None);
    }

    pub fn open_link(&mut self, target: &str) {
        let target = target.trim();
        if target.is_empty() || target.starts_with("data:") {
            return;
        }
        if target.len() > LONGEST_LINK {
            self.omit("overlong link target");
        } else {
            self.link =
                Some((self.label.as_ref().unwrap_or(&self.current.text).len(), target.to_owned()));
        }
    }

    pub fn close_link(&mut self) {
        if let Some((start, target)) = self.link.take() {
            let text = self.current.text.get(start..).unwrap_or_default().trim_start();
            if !text.is_empty() {
                let start = self.current.text.len() - text.len();
                let link = Link { text: text.to_owned(), target };
                // One paragraph can use a long target any number of times.
                if self.blocks.reserve(size_of_link(&link)) {
                    self.current.links.push((start, link));
                }
            }
        }
    }

    pub fn open_table(&mut self) {
        self.end();
        let first_block = self.blocks.list.len();
        self.tables.push(OpenTable {
            grid: Grid::default(),
            marked: None,
            placeholder: None,
            first_block,
        });
    }

    /// Begins a row. `marked` says that the file itself marks it as the column names.
    pub fn row(&mut self, marked: bool) {
        self.end();
        if let Some(table) = self.tables.last_mut() {
            table.grid.next_row();
            table.marked = Some(marked);
            // Whatever lies between rows, such as a caption, goes before the table.
            table.first_block = self.blocks.list.len();
        }
    }

    /// Makes a cell of everything since the last one.
    pub fn close_cell(&mut self) {
        self.close_marked_cell(false);
    }

    /// As [`Self::close_cell`], where the file marks single cells as headers, or makes them bold.
    pub fn close_marked_cell(&mut self, marked: bool) {
        self.end();
        if let Some(table) = self.tables.last_mut()
            && let Some(placeholder) = table.placeholder.take()
            && table.first_block == self.blocks.list.len()
        {
            self.mark(&placeholder, None);
            self.end();
        }
        if let Some(table) = self.tables.last_mut()
            && let Some(row_is_marked) = table.marked
        {
            let blocks = self.blocks.take_from(table.first_block);
            table.grid.push_blocks(blocks, marked || row_is_marked);
        }
    }

    /// Adds a cell that the one to its left spans into.
    pub fn widen_cell(&mut self) {
        if let Some(table) = self.tables.last_mut() {
            table.grid.widen();
        }
    }

    /// Adds a cell that the one above it spans into.
    pub fn repeat_cell_above(&mut self) {
        if let Some(table) = self.tables.last_mut() {
            table.grid.repeat_above();
        }
    }

    pub fn close_table(&mut self, header: Header) {
        self.end();
        if let Some(mut table) = self.tables.pop() {
            table.grid.unstack_row();
            self.add_grid(&table.grid, header, Context::Page);
        }
    }

    /// Adds the tables of a spreadsheet's sheet.
    pub fn add_sheet(&mut self, grid: &Grid) {
        self.end();
        self.add_grid(grid, Header::Likely, Context::Sheet);
    }

    fn add_grid(&mut self, grid: &Grid, header: Header, context: Context) {
        if grid.is_too_large {
            self.omit(EXCESS);
        } else if !self.blocks.is_full() {
            table::write(grid, header, context, &mut self.blocks);
        }
    }

    pub fn finish(mut self) -> Document {
        while !self.tables.is_empty() {
            self.close_table(Header::Unlikely);
        }
        self.end();
        if self.blocks.is_full() {
            self.omit(EXCESS);
        }
        self.blocks.list.shrink_to_fit();
        Document { blocks: self.blocks.list, omitted: self.omitted, ..Document::default() }
    }
}
