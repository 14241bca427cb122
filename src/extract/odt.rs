//! Reads OpenDocument text, with tracked changes as if they were accepted.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use roxmltree::Node;

use super::archive::{Archive, DAMAGED, ENCRYPTED, Element, parse};
use super::builder::Builder;
use super::table::WIDEST_SPAN;
use super::table_head::Header;
use crate::document::{BlockKind, Document};

const UNREAD: [&str; 7] = [
    "tracked-changes",
    "annotation",
    "table-of-content",
    "note-citation",
    "binary-data",
    "desc",
    "title",
];

pub fn read(bytes: &[u8]) -> Result<Document> {
    let mut archive = Archive::open(bytes)?;
    let manifest = archive.text("META-INF/manifest.xml")?.unwrap_or_default();
    ensure!(!manifest.contains("encryption-data"), ENCRYPTED);
    let (content, styles) = (archive.required("content.xml")?, archive.text("styles.xml")?);
    let (content, styles) = (parse(&content)?, parse(styles.as_deref().unwrap_or("<none/>"))?);
    let list_styles =
        [&styles, &content].into_iter().flat_map(|part| part.root().all("list-style"));
    let list_styles = list_styles.filter_map(|style| Some((style.attr("name")?, style))).collect();
    let looks = [&styles, &content].into_iter().flat_map(|part| part.root().all("text-properties"));
    let looks = looks.filter_map(|look| Some((look.parent()?.attr("name")?, look))).collect();
    let mut reader =
        Reader { builder: Builder::default(), list_styles, looks, covered: 0, asides: Vec::new() };
    reader.blocks(content.root_element().child("body").context(DAMAGED)?);
    Ok(reader.builder.finish())
}

struct Reader<'a> {
    builder: Builder,
    list_styles: HashMap<&'a str, Node<'a, 'a>>,
    /// Each style's text properties.
    looks: HashMap<&'a str, Node<'a, 'a>>,
    /// How many more columns the last cell spans.
    covered: u32,
    /// Notes and frames met in the open paragraph, which are read after it.
    asides: Vec<Node<'a, 'a>>,
}

impl<'a> Reader<'a> {
    fn blocks(&mut self, parent: Node<'a, 'a>) {
        for node in parent.children() {
            match node.name() {
                "h" => {
                    let level = node.attr("outline-level").and_then(|level| level.parse().ok());
                    self.paragraph(node, BlockKind::Heading(level.unwrap_or(1)));
                }
                "p" if node.attr("style-name") == Some("Title") => {
                    self.paragraph(node, BlockKind::Heading(0))
                }
                "p" => self.paragraph(node, BlockKind::Paragraph),
                "list" => {
                    self.builder.open_list(self.is_ordered(node).then_some(1));
                    self.blocks(node);
                    self.builder.close_list();
                }
                "list-item" => {
                    self.builder.item();
                    self.blocks(node);
                }
                "table" => {
                    self.builder.open_table();
                    self.blocks(node);
                    self.builder.close_table(Header::Unlikely);
                }
                "table-row" => {
                    self.builder.row(parent.name() == "table-header-rows");
                    self.blocks(node);
                }
                "table-cell" | "covered-table-cell" => self.cell(node),
                name if UNREAD.contains(&name) => {}
                _ => self.blocks(node),
            }
        }
    }

    fn cell(&mut self, cell: Node<'a, 'a>) {
        let count = |name| cell.attr(name).and_then(|count| count.parse().ok()).unwrap_or(1u32);
        let repeats = 0..count("number-columns-repeated").clamp(1, WIDEST_SPAN);
        if cell.name() == "table-cell" {
            self.blocks(cell);
            repeats.for_each(|_| self.builder.close_cell());
            self.covered = count("number-columns-spanned").saturating_sub(1);
            return;
        }
        for _ in repeats {
            if self.covered > 0 {
                self.builder.widen_cell()
            } else {
                self.builder.repeat_cell_above()
            }
            self.covered = self.covered.saturating_sub(1);
        }
    }

    /// A text property of the node's style.
    fn look(&self, node: Node<'a, 'a>, property: &str) -> Option<&'a str> {
        self.looks.get(node.attr("style-name")?)?.attr(property)
    }

    fn is_ordered(&self, list: Node<'a, 'a>) -> bool {
        let lists = || list.ancestors().filter(|node| node.name() == "list");
        let style = lists().find_map(|list| self.list_styles.get(list.attr("style-name")?));
        let level = lists().count().to_string();
        let level = style
            .and_then(|style| style.children().find(|child| child.attr("level") == Some(&level)));
        level.is_some_and(|level| level.name() == "list-level-style-number")
    }

    fn paragraph(&mut self, paragraph: Node<'a, 'a>, kind: BlockKind) {
        self.builder.start(kind);
        self.spans(paragraph);
        self.builder.end();
        for aside in std::mem::take(&mut self.asides) {
            self.blocks(aside);
        }
    }

    fn spans(&mut self, parent: Node<'a, 'a>) {
        for node in parent.children() {
            match node.name() {
                _ if node.is_text() => self.builder.text(node.text().unwrap_or_default(), None),
                "s" | "tab" => self.builder.text(" ", None),
                "line-break" => self.builder.line_break(),
                "a" => {
                    self.builder.open_link(node.attr("href").unwrap_or_default());
                    self.spans(node);
                    self.builder.close_link();
                }
                "note" | "frame" | "custom-shape" => self.asides.push(node),
                "annotation" => {}
                _ if self
                    .look(node, "text-line-through-style")
                    .is_some_and(|line| line != "none") => {}
                _ => {
                    if self.look(node, "text-position").is_some_and(|shift| !shift.starts_with('0'))
                    {
                        self.builder.raise();
                    }
                    self.spans(node);
                }
            }
        }
    }
}
