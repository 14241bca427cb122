//! Reads HTML, leaving out scripts, navigation and whatever else is not the page's own text.

use std::sync::LazyLock;

use anyhow::Result;
use encoding_rs::Encoding;
use regex::Regex;
use scraper::{ElementRef, Html, Node};

use super::builder::Builder;
use super::limits::ensure_shallow;
use super::table::WIDEST_SPAN;
use super::table_head::Header;
use crate::document::{BlockKind, Document};

const UNREAD: [&str; 12] = [
    "script", "style", "noscript", "template", "nav", "head", "svg", "iframe", "select",
    "textarea", "object", "rt",
];
const STRUCK_OUT: [&str; 3] = ["del", "s", "strike"];
const UNREAD_ROLES: [&str; 4] = ["navigation", "banner", "contentinfo", "search"];
const BLOCKS: [&str; 19] = [
    "p",
    "div",
    "section",
    "article",
    "main",
    "aside",
    "header",
    "footer",
    "blockquote",
    "figure",
    "figcaption",
    "caption",
    "address",
    "details",
    "dl",
    "dd",
    "hr",
    "form",
    "center",
];
const INLINE: [&str; 27] = [
    "a", "abbr", "b", "big", "cite", "code", "del", "em", "font", "i", "img", "input", "ins",
    "kbd", "label", "mark", "q", "s", "small", "span", "strong", "sub", "sup", "time", "tt", "u",
    "wbr",
];

/// Gives the line of a byte of the markup.
pub type Lines<'a> = &'a dyn Fn(usize) -> u32;

pub fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(2048)]).to_lowercase();
    let label = start.split_once("charset=")?.1.trim_start_matches(['"', '\'']);
    Encoding::for_label(label.split(['"', '\'', ' ', '>', ';', '/']).next()?.as_bytes())
}

pub fn read(source: &str) -> Result<Document> {
    let source = &from_xhtml(source);
    let starts: Vec<usize> = source.match_indices('\n').map(|(at, _)| at).collect();
    let lines = |byte: usize| 1 + starts.partition_point(|&start| start < byte) as u32;
    let mut builder = Builder::default();
    let title = read_page(&mut builder, source, Some(&lines))?;
    Ok(Document { title, ..builder.finish() })
}

/// Adds a whole page, and returns its title.
pub fn read_page(
    builder: &mut Builder,
    source: &str,
    lines: Option<Lines>,
) -> Result<Option<String>> {
    check_nesting(source)?;
    let page = Html::parse_document(source);
    let root = page.root_element();
    let title = root.descendent_elements().find(|element| element.value().name() == "title");
    let title = title
        .map(|title| title.text().flat_map(str::split_whitespace).collect::<Vec<_>>().join(" "));
    Walker { builder, source, lines, cursor: 0, in_content: false }.element(root, 0)?;
    Ok(title.filter(|title| !title.is_empty()))
}

/// Adds HTML that is embedded in Markdown.
pub fn read_fragment(builder: &mut Builder, source: &str, lines: Lines) -> Result<()> {
    check_nesting(source)?;
    let fragment = Html::parse_fragment(source);
    Walker { builder, source, lines: Some(lines), cursor: 0, in_content: true }
        .element(fragment.root_element(), 0)?;
    builder.end();
    Ok(())
}

/// Acts on one tag within a Markdown paragraph. Something like `<your name>` is kept as text.
pub fn inline_tag(builder: &mut Builder, tag: &str, line: Option<u32>) {
    match name_of(tag).as_str() {
        "sup" if !tag.starts_with("</") => builder.raise(),
        "br" | "li" | "ul" | "ol" => builder.line_break(),
        "a" if tag.starts_with("</") => builder.close_link(),
        "a" => {
            let fragment = Html::parse_fragment(tag);
            let target = fragment.root_element().descendent_elements().find_map(|a| a.attr("href"));
            builder.open_link(target.unwrap_or_default());
        }
        name if BLOCKS.contains(&name) => builder.text(" ", line),
        name if INLINE.contains(&name) || name.starts_with('!') => {}
        _ if tag.starts_with("</") || tag.ends_with("/>") || tag.contains('=') => {}
        _ => builder.text(tag, line),
    }
}

/// If the tag strikes out text that follows it in its Markdown paragraph, how many bytes.
pub fn struck_out(tag: &str, rest: &str) -> Option<usize> {
    let name = name_of(tag);
    if tag.starts_with("</") || !STRUCK_OUT.contains(&name.as_str()) {
        return None;
    }
    // Stopping at the next opening tag too keeps many unclosed ones from taking quadratic time.
    let mut tags = rest.match_indices('<').map(|(at, _)| at);
    tags.find(|&at| name_of(&rest[at..]) == name).filter(|&at| rest[at..].starts_with("</"))
}

/// The name of the tag that the text begins with.
fn name_of(tag: &str) -> String {
    let mut parts = tag
        .strip_prefix('<')
        .unwrap_or(tag)
        .trim_start_matches('/')
        .split([' ', '\n', '/', '<', '>']);
    parts.next().unwrap_or_default().to_lowercase()
}

/// The parser's time grows with the square of the nesting, so that is checked first.
fn check_nesting(source: &str) -> Result<()> {
    static NESTING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)<(/?)(?:div|ul|ol|dl|table|section|article|blockquote|center)\b")
            .expect("a valid pattern")
    });
    let mut depth = 0usize;
    for tag in NESTING.find_iter(source) {
        depth = if tag.as_str().starts_with("</") { depth.saturating_sub(1) } else { depth + 1 };
        ensure_shallow(depth)?;
    }
    Ok(())
}

/// HTML has no `<title/>`, and would take the rest of the page for its content.
pub fn from_xhtml(source: &str) -> std::borrow::Cow<'_, str> {
    static EMPTY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<(title|script|style|a|div|span|textarea|iframe)\b([^<>]*)/>")
            .expect("a valid pattern")
    });
    EMPTY.replace_all(source, "<$1$2></$1>")
}

struct Walker<'a> {
    builder: &'a mut Builder,
    source: &'a str,
    lines: Option<Lines<'a>>,
    /// How far into the source the text so far reached.
    cursor: usize,
    /// Inside the page's own content, a header or footer is the article's and not the site's.
    in_content: bool,
}

impl Walker<'_> {
    fn element(&mut self, element: ElementRef, depth: usize) -> Result<()> {
        ensure_shallow(depth)?;
        let name = element.value().name();
        if self.is_unread(element) {
            return Ok(());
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
            ("br", _) => self.builder.line_break(),
            ("sup", _) => self.builder.raise(),
            ("ul", _) => self.builder.open_list(None),
            ("ol", _) => self.builder.open_list(Some(number(element, "start").unwrap_or(1))),
            ("li", _) => self.builder.item(),
            ("a", _) => self.builder.open_link(element.attr("href").unwrap_or_default()),
            _ => {}
        }
        let was_in_content = self.in_content;
        self.in_content |= matches!(name, "main" | "article" | "section");
        self.children(element, depth)?;
        self.in_content = was_in_content;
        match name {
            "ul" | "ol" => self.builder.close_list(),
            "a" => self.builder.close_link(),
            "p" if is_all_bold(element) => {
                self.builder.promote_to_heading();
                self.builder.end();
            }
            _ if kind.is_some() || name == "li" => self.builder.end(),
            _ => {}
        }
        Ok(())
    }

    fn is_unread(&self, element: ElementRef) -> bool {
        let name = element.value().name();
        let is_site_frame = matches!(name, "header" | "footer")
            && !self.in_content
            && !element.descendent_elements().any(|inner| inner.value().name() == "h1");
        is_site_frame
            || name == "button" && !is_title_button(element)
            || UNREAD.contains(&name)
            || STRUCK_OUT.contains(&name)
            || element.attr("role").is_some_and(|role| UNREAD_ROLES.contains(&role))
            || element.attr("aria-hidden") == Some("true") && INLINE.contains(&name)
    }

    fn children(&mut self, element: ElementRef, depth: usize) -> Result<()> {
        for child in element.children() {
            if let Some(child) = ElementRef::wrap(child) {
                self.element(child, depth + 1)?;
            } else if let Node::Text(text) = child.value() {
                let body = text.trim_start();
                self.builder.text(&text[..text.len() - body.len()], None);
                let line = self.locate(body);
                self.builder.lines(body, line);
            }
        }
        Ok(())
    }

    /// The parser keeps no positions, so a text's line is found by looking for its start.
    fn locate(&mut self, text: &str) -> Option<u32> {
        const REACH: usize = 1 << 18;
        let lines = self.lines?;
        let plain =
            text.find(|c: char| !c.is_ascii_alphanumeric() && c != ' ').unwrap_or(text.len());
        let start = &text[..plain.min(40)];
        let ahead = &self.source[self.cursor..self.source.floor_char_boundary(self.cursor + REACH)];
        let follows_tag = |&(at, _): &(usize, &str)| {
            self.source[..self.cursor + at].trim_end().chars().next_back().is_none_or(|c| c == '>')
        };
        if let Some((at, _)) = ahead.match_indices(start).find(follows_tag).filter(|_| plain > 0) {
            self.cursor += at + start.len();
        }
        Some(lines(self.cursor))
    }

    fn table(&mut self, table: ElementRef, depth: usize) -> Result<()> {
        self.builder.open_table();
        // For each column, how many more rows the cell above covers.
        let mut covered: Vec<u32> = Vec::new();
        for part in table.child_elements() {
            if part.value().name() == "caption" {
                self.element(part, depth + 1)?;
            }
            for row in part.child_elements().filter(|row| row.value().name() == "tr") {
                let is_name = |cell: ElementRef| cell.value().name() == "th" || is_all_bold(cell);
                self.builder
                    .row(part.value().name() == "thead" || row.child_elements().all(is_name));
                let mut column = 0;
                for cell in row.child_elements().map(Some).chain([None]) {
                    while let Some(rows @ 1..) = covered.get_mut(column) {
                        *rows -= 1;
                        self.builder.repeat_cell_above();
                        column += 1;
                    }
                    let Some(cell) = cell else { break };
                    self.element(cell, depth + 3)?;
                    for at in 0..number(cell, "colspan").unwrap_or(1).clamp(1, WIDEST_SPAN) {
                        if at == 0 {
                            self.builder.close_cell()
                        } else {
                            self.builder.widen_cell()
                        }
                        covered.resize(covered.len().max(column + 1), 0);
                        covered[column] = number(cell, "rowspan").unwrap_or(1).saturating_sub(1);
                        column += 1;
                    }
                }
            }
        }
        self.builder.close_table(Header::Unlikely);
        Ok(())
    }
}

fn number(element: ElementRef, attribute: &str) -> Option<u32> {
    element.attr(attribute)?.trim().parse().ok()
}

/// A page of folding answers has each of its questions on a button.
fn is_title_button(button: ElementRef) -> bool {
    let asks = button.text().collect::<String>().trim_end().ends_with('?');
    if is_in_heading(button) {
        return asks || button.attr("aria-expanded").or(button.attr("aria-controls")).is_some();
    }
    let is_prose = |node: &Node| node.as_text().is_some_and(|text| !text.trim().is_empty());
    let mut beside = button.prev_siblings().take(1).chain(button.next_siblings().take(1));
    let mut outer = button.ancestors().filter_map(ElementRef::wrap);
    asks && !beside.any(|node| is_prose(node.value()))
        && !outer.any(|outer| outer.value().name() == "table")
}

fn is_in_heading(element: ElementRef) -> bool {
    let mut outer = element.ancestors().filter_map(ElementRef::wrap);
    outer.any(|outer| matches!(outer.value().name().as_bytes(), [b'h', b'1'..=b'6'] | b"dt"))
}

fn is_all_bold(element: ElementRef) -> bool {
    let length = |element: ElementRef| element.text().map(|text| text.trim().len()).sum::<usize>();
    let mut bold = element
        .descendent_elements()
        .filter(|inner| matches!(inner.value().name(), "b" | "strong"));
    bold.next().map_or(0, length) == length(element)
}
