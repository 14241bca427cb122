//! Reads HTML as a browser shows it, leaving out scripts, navigation and whatever else is not the
//! page's own text.

mod content;
mod css;
mod elements;
mod icons;
pub mod tags;
mod tree;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::Result;
use content::{Content, has_text, is_frame, is_in_heading};
pub use elements::STRUCK_OUT;
use elements::{BLOCKS, HIDDEN, INLINE};
use encoding_rs::Encoding;
use regex::Regex;
use scraper::{ElementRef, Node};
use tree::NodeId;

use super::builder::Builder;
use super::limits::{MOST_COLUMNS, ensure_shallow};
use super::office::numbering::Numerals;
use super::office::symbols::Font;
use super::symbol_text;
use super::table::WIDEST_SPAN;
use super::table_head::Header;
use crate::document::{BlockKind, Document};

/// Gives the line of the file for a line of the markup, which counts from 1.
pub type Lines<'a> = &'a dyn Fn(u32) -> u32;

pub fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(2048)]).to_lowercase();
    let label = start.split_once("charset=")?.1.trim_start_matches(['"', '\'']);
    Encoding::for_label(label.split(['"', '\'', ' ', '>', ';', '/']).next()?.as_bytes())
}

pub fn read(source: &str) -> Result<Document> {
    let mut builder = Builder::default();
    let title = read_page(&mut builder, source, Some(&|line| line))?;
    Ok(Document { title, ..builder.finish() })
}

/// Adds a whole page, and returns its title.
pub fn read_page(
    builder: &mut Builder,
    source: &str,
    lines: Option<Lines>,
) -> Result<Option<String>> {
    add(builder, &from_xhtml(source), lines, false)
}

/// Adds HTML that is embedded in Markdown.
pub fn read_fragment(builder: &mut Builder, source: &str, lines: Lines) -> Result<()> {
    add(builder, source, Some(lines), true).map(drop)
}

fn add(
    builder: &mut Builder,
    source: &str,
    lines: Option<Lines>,
    in_content: bool,
) -> Result<Option<String>> {
    let tree = tree::parse(source)?;
    let root = tree.html.root_element();
    let content = Content::new(root);
    Walker { builder, content, starts: &tree.lines, lines, line: 1, in_content, font: Font::Text }
        .element(root, 0)?;
    builder.end();
    let is_title = |element: &ElementRef| {
        let parent = element.parent().and_then(ElementRef::wrap);
        element.value().name() == "title"
            && parent.is_none_or(|parent| parent.value().name() != "svg")
    };
    let words =
        root.descendent_elements().find(is_title).into_iter().flat_map(|title| title.text());
    let title = Vec::from_iter(words.flat_map(str::split_whitespace)).join(" ");
    Ok(Some(title).filter(|title| !title.is_empty()))
}

/// HTML has no `<title/>`, and would take the rest of the page for its content.
fn from_xhtml(source: &str) -> Cow<'_, str> {
    static EMPTY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<(title|script|style|a|div|span|textarea|iframe)\b([^<>]*)/>")
            .expect("a valid pattern")
    });
    EMPTY.replace_all(source, "<$1$2></$1>")
}

struct Walker<'a> {
    builder: &'a mut Builder,
    content: Content<'a>,
    starts: &'a HashMap<NodeId, u32>,
    lines: Option<Lines<'a>>,
    /// The line of the markup on which the last text began.
    line: u32,
    in_content: bool,
    font: Font,
}

impl Walker<'_> {
    fn element(&mut self, element: ElementRef, depth: usize) -> Result<()> {
        // The parser holds the depth near the limit, but reopened tags can take it further.
        ensure_shallow(depth / 2)?;
        let (name, look) = (element.value().name(), self.content.look(element));
        if is_frame(element, self.in_content)
            || self.leaves_out(element)
            || icons::add(self.builder, element)
        {
            return Ok(());
        }
        if element.attr("aria-hidden") == Some("true") && INLINE.contains(&name) {
            return Ok(());
        }
        if look.is_raised == Some(true) {
            self.builder.raise();
        }
        let kind = match name.as_bytes() {
            [b'h', level @ b'1'..=b'6'] => Some(BlockKind::Heading(level - b'0')),
            b"summary" | b"dt" => Some(BlockKind::Heading(7)),
            b"button" if !is_in_heading(element) => Some(BlockKind::Heading(7)),
            b"pre" => Some(BlockKind::Code),
            _ => BLOCKS.contains(&name).then_some(BlockKind::Paragraph),
        };
        match (name, kind.clone()) {
            (_, Some(kind)) => self.builder.start(kind),
            ("table", _) => return self.table(element, depth),
            ("mfrac", _) => return self.formula(element, "/", depth),
            ("msup", _) => return self.formula(element, "^", depth),
            ("br", _) => self.builder.line_break(),
            ("ul", _) => self.builder.open_list(None),
            ("ol", _) => self.builder.open_list(Some(number(element, "start").unwrap_or(1))),
            ("li", _) => self.item(element),
            ("a", _) => self.builder.open_link(element.attr("href").unwrap_or_default()),
            _ => {}
        }
        let outer = (self.in_content, self.font);
        // An unclosed font of signs is not meant for the paragraphs that follow.
        self.font =
            look.font.unwrap_or(if INLINE.contains(&name) { self.font } else { Font::Text });
        self.in_content |= matches!(name, "main" | "article" | "section");
        self.children(element, depth)?;
        (self.in_content, self.font) = outer;
        match name {
            "ul" | "ol" => self.builder.close_list(),
            "a" => self.builder.close_link(),
            "p" if self.content.is_all_bold(element) => {
                self.builder.promote_to_heading();
                self.builder.end();
            }
            _ if kind.is_some() || name == "li" => self.builder.end(),
            _ => {}
        }
        Ok(())
    }

    /// Whether the element is hidden or struck out. If it has text, that is counted.
    fn leaves_out(&mut self, element: ElementRef) -> bool {
        let look = self.content.look(element);
        let kind = match look.is_struck {
            _ if self.content.is_hidden(element, look) => HIDDEN,
            Some(true) => STRUCK_OUT,
            _ => return false,
        };
        self.builder.omit_many(kind, has_text(element).into());
        true
    }

    fn children(&mut self, element: ElementRef, depth: usize) -> Result<()> {
        for child in element.children() {
            if let Some(child) = ElementRef::wrap(child) {
                self.element(child, depth + 1)?;
            } else if let Node::Text(text) = child.value() {
                self.line = self.starts.get(&child.id()).copied().unwrap_or(self.line);
                let (text, unknown) = symbol_text::shown(text, self.font);
                self.builder.omit_many(symbol_text::UNKNOWN, unknown);
                for (part, line) in text.split_inclusive('\n').zip(self.line..) {
                    self.builder.text(part, self.lines.map(|lines| lines(line)));
                }
            }
        }
        Ok(())
    }

    fn item(&mut self, item: ElementRef) {
        if let Some(value) = number(item, "value") {
            self.builder.renumber(value);
        }
        let list = item.parent().and_then(ElementRef::wrap);
        match list.and_then(|list| list.attr("type")) {
            Some(kind @ ("a" | "A")) => {
                self.builder.lettered_item(Numerals::Letters { upper: kind == "A", doubled: false })
            }
            Some(kind @ ("i" | "I")) => {
                self.builder.lettered_item(Numerals::Roman { upper: kind == "I" })
            }
            _ => self.builder.item(),
        }
        // Confluence draws a task's box by its class.
        let is_task = item.attr("data-inline-task-id").is_some();
        if is_task && !item.value().classes().any(|class| class == "checked") {
            self.builder.text("[ ] ", None);
        }
    }

    /// A MathML fraction or power, whose parts would otherwise run together as one number.
    fn formula(&mut self, formula: ElementRef, sign: &str, depth: usize) -> Result<()> {
        self.builder.keep_apart();
        for (at, part) in formula.child_elements().enumerate() {
            let has_terms = part.child_elements().nth(1).is_some();
            self.builder.text(if at > 0 { sign } else { "" }, None);
            self.builder.text(if has_terms { "(" } else { "" }, None);
            self.element(part, depth + 1)?;
            self.builder.text(if has_terms { ")" } else { "" }, None);
        }
        Ok(())
    }

    fn table(&mut self, table: ElementRef, depth: usize) -> Result<()> {
        self.builder.open_table();
        let mut parts = Vec::from_iter(table.child_elements());
        parts.sort_by_key(|part| {
            ["caption", "thead", "tbody", "tfoot"]
                .iter()
                .position(|&name| name == part.value().name())
        });
        for part in parts {
            if part.value().name() == "caption" {
                self.element(part, depth + 1)?;
            } else if !self.leaves_out(part) {
                // For each column, how many more rows the cell above covers.
                let mut covered = Vec::new();
                for row in part.child_elements().filter(|row| row.value().name() == "tr") {
                    self.row(row, part.value().name() == "thead", &mut covered, depth + 2)?;
                }
            }
        }
        self.builder.close_table(Header::Unlikely);
        Ok(())
    }

    fn row(
        &mut self,
        row: ElementRef,
        is_head: bool,
        covered: &mut Vec<u32>,
        depth: usize,
    ) -> Result<()> {
        if self.builder.is_full() {
            return Ok(());
        }
        if self.leaves_out(row) {
            covered.iter_mut().for_each(|rows| *rows = rows.saturating_sub(1));
            return Ok(());
        }
        self.builder.row(is_head || self.content.look(row).is_bold == Some(true));
        let mut column = 0;
        for cell in row.child_elements().filter(|cell| matches!(cell.value().name(), "td" | "th")) {
            while let Some(rows @ 1..) = covered.get_mut(column) {
                *rows -= 1;
                self.builder.repeat_cell_above();
                column += 1;
            }
            // A cell that is not displayed takes no place, where one that is struck out does.
            if self.content.look(cell).takes_no_place() && self.leaves_out(cell) {
                continue;
            }
            self.element(cell, depth + 1)?;
            self.builder
                .close_marked_cell(cell.value().name() == "th" || self.content.is_all_bold(cell));
            let width = number(cell, "colspan").unwrap_or(1).clamp(1, WIDEST_SPAN) as usize;
            (1..width).for_each(|_| self.builder.widen_cell());
            // A span of 0 reaches to the end of the group of rows.
            let below = number(cell, "rowspan").unwrap_or(1).wrapping_sub(1);
            if below > 0 && column < MOST_COLUMNS {
                covered.resize(covered.len().max(column + width), 0);
                covered[column..column + width].fill(below);
            }
            column += width;
        }
        for rows in covered.iter_mut().skip(column) {
            match rows.checked_sub(1) {
                Some(fewer) => {
                    *rows = fewer;
                    self.builder.repeat_cell_above();
                }
                None => self.builder.close_cell(),
            }
        }
        covered.truncate(covered.iter().rposition(|&rows| rows > 0).map_or(0, |last| last + 1));
        Ok(())
    }
}

fn number(element: ElementRef, attribute: &str) -> Option<u32> {
    element.attr(attribute)?.trim().parse().ok()
}
