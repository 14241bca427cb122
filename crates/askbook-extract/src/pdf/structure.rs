//! Makes headings, lists, tables and running prose of the pages' paragraphs.

use std::collections::{BTreeSet, HashSet};

use super::hyphens::{Spelling, before_hyphen};
use super::lines::opens_clause;
use super::paragraphs::{Norms, Paragraph};
use super::rows;
use super::tables::{self, Item, Table};
use super::types::{Colour, Line, Page, UNKNOWN};
use crate::builder::Builder;
use crate::document::{BlockKind, Document};
use crate::html::STRUCK_OUT;
use crate::plain::list_item;
use crate::table_head::Header;

/// A heading is at least this much larger than the ordinary text.
const LARGER: f64 = 1.12;
const LONGEST_HEADING: usize = 200;

pub fn document(pages: Vec<Page>) -> Document {
    let norms = Norms::of(&pages);
    let large = || {
        pages.iter().flat_map(|page| &page.lines).filter(|line| line.size >= LARGER * norms.size)
    };
    let mut writer = Writer {
        builder: Builder::default(),
        spelling: Spelling::of(&pages),
        size: norms.size,
        heading_sizes: large().map(|line| half_points(line.size)).collect(),
        heading_colours: large()
            .filter_map(|line| line.colour)
            .filter(|&own| Some(own) != norms.colour)
            .collect(),
        indents: Vec::new(),
        unfinished: None,
        labels: pages.iter().zip(1..).map(label).collect(),
    };
    writer.builder.omit_many(STRUCK_OUT, pages.iter().map(|page| page.struck_passages).sum());
    for item in tables::gather(pages.iter().map(|page| rows::of(&page.lines, &norms)).collect()) {
        match item {
            Item::Paragraph(paragraph, page) => writer.paragraph(&paragraph, page),
            Item::Table(table) => writer.table(&table),
        }
    }
    writer.builder.finish()
}

fn label((page, number): (&Page, usize)) -> Option<String> {
    let shown = || page.label.clone().unwrap_or(number.to_string());
    if page.is_recognised { Some(format!("{} (read by OCR)", shown())) } else { page.label.clone() }
}

fn half_points(size: f64) -> i64 {
    (2.0 * size).round() as i64
}

struct Writer {
    builder: Builder,
    spelling: Spelling,
    /// Of the ordinary text.
    size: f64,
    heading_sizes: BTreeSet<i64>,
    /// Those of the large headings, which the lesser ones often share instead of being larger.
    heading_colours: HashSet<Colour>,
    /// Where the items of each open list begin.
    indents: Vec<f64>,
    /// The open block's last line and its page, if it stopped in the middle of a sentence.
    unfinished: Option<(Line, usize)>,
    /// The number that is printed on each page.
    labels: Vec<Option<String>>,
}

impl Writer {
    fn paragraph(&mut self, paragraph: &Paragraph, page: usize) {
        let (joined, first) = (self.spelling.join(paragraph), &paragraph[0]);
        let heading = self.heading_level(paragraph, &joined);
        let is_bold = paragraph.iter().all(|line| line.bold);
        let stands_out = heading.is_some() || is_bold;
        let mut text = joined.as_str();
        let unfinished = self.unfinished.take();
        // A sentence that runs over into the next column or page stays whole, on its first page.
        if let Some((last, _)) =
            unfinished.filter(|(last, at)| runs_on(last, first, *at < page && !stands_out))
        {
            let (end, last) = (text.find(". ").map_or(text.len(), |at| at + 1), last.text.trim());
            if before_hyphen(last).is_none() || self.spelling.is_divided(last, text) {
                self.builder.rejoin_word();
            }
            self.write(&text[..end], paragraph);
            text = &text[end..];
        }
        let is_open = joined.ends_with(|c: char| c.is_alphanumeric() || matches!(c, ',' | '-'));
        let last = &paragraph[paragraph.len() - 1];
        if is_open && !last.has_field && (text.is_empty() || !stands_out && joined.len() > 30) {
            self.unfinished = Some((last.clone(), page));
        }
        if text.is_empty() {
            return;
        }

        let slack = first.size / 2.0;
        self.indents.retain(|&indent| indent < first.left - slack && heading.is_none());
        let kind = match (heading, list_item(text)) {
            (Some(level), _) => BlockKind::Heading(level),
            (_, Some((number, rest))) if !(first.bold && number.is_some()) => {
                self.indents.push(first.left);
                text = rest;
                BlockKind::Item(number)
            }
            _ if opens_clause(text) && !first.bold => {
                self.indents.push(first.left);
                BlockKind::Item(None)
            }
            _ => BlockKind::Paragraph,
        };
        self.builder.set_depth(self.indents.len());
        self.turn_to(page);
        self.builder.start(kind);
        self.write(text, paragraph);
        if is_bold {
            self.builder.promote_to_heading();
        }
    }

    fn heading_level(&self, paragraph: &Paragraph, text: &str) -> Option<u8> {
        let (first, size) = (&paragraph[0], half_points(paragraph[0].size));
        if text.len() > LONGEST_HEADING || !text.contains(char::is_alphabetic) {
            return None;
        }
        if self.heading_sizes.contains(&size) {
            return Some(self.heading_sizes.range(size..).take(5).count() as u8);
        }
        let is_coloured =
            |line: &Line| line.colour.is_some_and(|own| self.heading_colours.contains(&own));
        let is_heading = paragraph.iter().all(is_coloured)
            && size >= half_points(self.size)
            && !text.ends_with(['.', ','])
            && list_item(text).is_none_or(|item| item.0.is_some());
        is_heading.then_some(if first.bold { 6 } else { 7 })
    }

    fn table(&mut self, table: &Table) {
        self.builder.set_depth(0);
        (self.indents, self.unfinished) = (Vec::new(), None);
        let columns = table.columns();
        // Where the cell above each column ends, if it is ruled.
        let mut floors = vec![f64::MIN; columns.len()];
        self.builder.open_table();
        for (at, (row, page)) in table.rows.iter().enumerate() {
            self.turn_to(*page);
            self.builder.row(tables::is_bold(row));
            if at > 0 && table.rows[at - 1].1 != *page {
                floors.fill(f64::MIN);
            }
            let places = Table::places(&columns, row);
            let mut cells = row.iter().zip(&places).peekable();
            let is_spanned =
                |floor: &f64| row[0][0].cell.is_some_and(|area| *floor > area.y0 + 2.0);
            let end = floors.iter().rposition(is_spanned).map_or(0, |last| last + 1);
            let mut column = 0;
            while column < end || cells.peek().is_some() {
                let Some((cell, place)) = cells.next_if(|cell| cell.1.start == column) else {
                    match floors.get(column).filter(|floor| is_spanned(floor)) {
                        Some(_) => self.builder.repeat_cell_above(),
                        None => self.builder.close_cell(),
                    }
                    column += 1;
                    continue;
                };
                self.write(&self.spelling.join(cell), cell);
                self.builder.close_cell();
                place.clone().skip(1).for_each(|_| self.builder.widen_cell());
                let floor = cell[0].cell.map_or(f64::MIN, |area| area.y1);
                floors.iter_mut().take(place.end).skip(column).for_each(|own| *own = floor);
                column = place.end;
            }
        }
        self.builder.close_table(Header::Unlikely);
    }

    fn write(&mut self, mut text: &str, paragraph: &Paragraph) {
        for link in paragraph.iter().flat_map(|line| &line.links) {
            if let Some((before, after)) = text.split_once(&link.text) {
                self.words(before);
                self.builder.open_link(&link.target);
                self.words(&link.text);
                self.builder.close_link();
                text = after;
            }
        }
        self.words(text);
    }

    /// Adds text, with one placeholder for each run of unknown glyphs.
    fn words(&mut self, text: &str) {
        // What only keeps its room would leave two spaces.
        let mut text = &*text.replace('\u{200B}', "");
        while let Some((before, after)) = text.split_once(UNKNOWN) {
            self.builder.text(before, None);
            self.builder.placeholder("symbol");
            text = after.trim_start_matches(UNKNOWN);
        }
        self.builder.text(text, None);
    }

    /// `page` is from 0.
    fn turn_to(&mut self, page: usize) {
        let number = page as u32 + 1;
        let label = self.labels[page].clone();
        self.builder.page = Some(number);
        self.builder.page_label =
            label.filter(|label| !label.is_empty() && *label != number.to_string());
    }
}

/// Whether the sentence that `last` leaves unfinished goes on in `next`, the first line of a paragraph.
/// A capital begins a new one, except after a full line of prose at the foot of a page.
fn runs_on(last: &Line, next: &Line, opens_page: bool) -> bool {
    const FULL_LINE: usize = 55;
    let ends_in_prose = last
        .text
        .split_whitespace()
        .next_back()
        .is_some_and(|word| word.starts_with(char::is_lowercase) || word.ends_with(','));
    let is_alike = (last.left - next.left).abs() < 1.0 && (last.size - next.size).abs() < 0.1;
    let is_cut = opens_page
        && is_alike
        && ends_in_prose
        && last.text.len() >= FULL_LINE
        && list_item(&next.text).is_none();
    (is_cut || next.text.starts_with(char::is_lowercase)) && !opens_clause(&next.text)
}
