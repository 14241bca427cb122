//! Makes headings, lists, tables and running prose of the pages' paragraphs.

use std::collections::{BTreeSet, HashSet};

use super::Page;
use super::paragraphs::{Norms, Paragraph, Row, left, right, rows};
use crate::document::{BlockKind, Document};
use crate::extract::builder::Builder;
use crate::extract::plain::list_item;
use crate::extract::table_head::Header;

/// A heading is at least this much larger than the ordinary text.
const LARGER: f64 = 1.12;
const LONGEST_HEADING: usize = 200;

pub fn document(pages: Vec<Page>) -> Document {
    let norms = Norms::of(&pages);
    let lines = || pages.iter().flat_map(|page| &page.lines);
    let words = lines().flat_map(|line| line.text.split(|c: char| !c.is_alphabetic() && c != '-'));
    let mut writer = Writer {
        builder: Builder::default(),
        words: words.map(str::to_lowercase).collect(),
        heading_sizes: lines()
            .filter(|line| line.size >= LARGER * norms.size)
            .map(|line| half_points(line.size))
            .collect(),
        indents: Vec::new(),
        unfinished: false,
        names: None,
    };
    for (page, number) in pages.into_iter().zip(1..) {
        let rows = rows(page.lines, &norms);
        for (at, group) in rows.chunk_by(|a, b| a.len() > 1 && b.len() > 1).enumerate() {
            match group {
                [row] if row.len() == 1 => writer.paragraph(&row[0], number),
                table => writer.table(table, number, at == 0),
            }
        }
    }
    writer.builder.finish()
}

fn half_points(size: f64) -> i64 {
    (2.0 * size).round() as i64
}

struct Writer {
    builder: Builder,
    /// The document's words, which tell a hyphen of the line's end from one of the word's own.
    words: HashSet<String>,
    heading_sizes: BTreeSet<i64>,
    /// Where the items of each open list begin.
    indents: Vec<f64>,
    /// The open block stopped in the middle of a sentence.
    unfinished: bool,
    /// The first row of the table just written, for its continuation on the next page.
    names: Option<Row>,
}

impl Writer {
    fn paragraph(&mut self, paragraph: &Paragraph, page: u32) {
        let (joined, first) = (self.text(paragraph), &paragraph[0]);
        let mut text = joined.as_str();
        self.names = None;
        // A sentence that runs over into the next column or page stays whole, on its first page.
        if self.unfinished && text.starts_with(char::is_lowercase) {
            let end = text.find(". ").map_or(text.len(), |at| at + 1);
            self.builder.rejoin_word();
            self.write(&text[..end], paragraph);
            text = &text[end..];
        }
        self.unfinished = joined.ends_with(|c: char| c.is_alphanumeric() || matches!(c, ',' | '-'));
        if text.is_empty() {
            return;
        }

        let item = list_item(text);
        let size = half_points(first.size);
        let is_heading = self.heading_sizes.contains(&size)
            && text.len() <= LONGEST_HEADING
            && text.contains(char::is_alphabetic);
        let slack = first.size / 2.0;
        self.indents.retain(|&indent| indent < first.left - slack && !is_heading);
        let kind = match item {
            _ if is_heading => {
                BlockKind::Heading(1 + self.heading_sizes.range(size + 1..).count().min(5) as u8)
            }
            Some((number, rest)) if !(first.bold && number.is_some()) => {
                self.indents.push(first.left);
                text = rest;
                BlockKind::Item(number)
            }
            _ => BlockKind::Paragraph,
        };
        self.builder.set_depth(self.indents.len());
        self.builder.page = Some(page);
        self.builder.start(kind);
        self.write(text, paragraph);
        let is_bold = paragraph.iter().all(|line| line.bold);
        if is_bold {
            self.builder.promote_to_heading();
        }
        self.unfinished &= !is_heading && !is_bold && joined.len() > 30;
    }

    fn table(&mut self, rows: &[Row], page: u32, opens_page: bool) {
        self.builder.set_depth(0);
        self.builder.page = Some(page);
        (self.indents, self.unfinished) = (Vec::new(), false);
        let is_bold = |row: &Row| row.iter().flatten().all(|line| line.bold);
        let texts = |row: &Row| Vec::from_iter(row.iter().map(|cell| cell[0].text.clone()));
        let carried = self.names.take().filter(|names| {
            opens_page
                && is_bold(names)
                && names.len() == rows[0].len()
                && texts(names) != texts(&rows[0])
        });
        let rows: Vec<&Row> = carried.iter().chain(rows).collect();
        let columns = rows.iter().copied().max_by_key(|row| row.len()).unwrap_or(rows[0]);
        self.builder.open_table();
        for &row in &rows {
            self.builder.row(is_bold(row));
            let mut filled = 0;
            for cell in row {
                // An empty cell draws nothing, so each is placed by the column that it is under.
                let place = columns
                    .iter()
                    .position(|column| right(column) > left(cell))
                    .filter(|_| row.len() < columns.len());
                (filled..place.unwrap_or(0)).for_each(|_| self.builder.close_cell());
                filled = filled.max(place.unwrap_or(0)) + 1;
                self.write(&self.text(cell), cell);
                self.builder.close_cell();
            }
        }
        self.builder.close_table(Header::Unlikely);
        self.names = Some(rows[0].clone());
    }

    fn write(&mut self, mut text: &str, paragraph: &Paragraph) {
        for link in paragraph.iter().flat_map(|line| &line.links) {
            if let Some((before, after)) = text.split_once(&link.text) {
                self.builder.text(before, None);
                self.builder.open_link(&link.target);
                self.builder.text(&link.text, None);
                self.builder.close_link();
                text = after;
            }
        }
        self.builder.text(text, None);
    }

    fn text(&self, paragraph: &Paragraph) -> String {
        let mut text = String::new();
        for line in paragraph.iter().map(|line| line.text.trim()) {
            match text
                .strip_suffix(['-', '‐', '\u{AD}'])
                .filter(|before| before.ends_with(char::is_alphanumeric))
            {
                Some(before) if self.is_one_word(before, line) => text.truncate(before.len()),
                None if !text.is_empty() => text.push(' '),
                _ => {}
            }
            text += line;
        }
        text
    }

    fn is_one_word(&self, before: &str, after: &str) -> bool {
        let start =
            before.rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default().to_lowercase();
        let end = after.split(|c: char| !c.is_lowercase()).next().unwrap_or_default();
        let is_compound = self.words.contains(&format!("{start}-{end}"))
            && !self.words.contains(&format!("{start}{end}"));
        !start.is_empty() && !end.is_empty() && !is_compound
    }
}
