//! Reads OpenDocument text and slides, with tracked changes as if they were accepted.

mod forms;
mod lists;
mod slides;
mod spans;
mod styles;

use std::collections::{HashMap, HashSet};
use std::mem::{replace, take};

use anyhow::{Context, Result, ensure};
use lists::{Lists, OUTLINE, number};
use roxmltree::Node;
use styles::{Fonts, Styles};

use super::archive::{Archive, DAMAGED, ENCRYPTED, Element, parse, raw_text};
use super::builder::Builder;
use super::office::is_code_style;
use super::office::numbering::Marker;
use super::office::paragraph::{Look, Paragraph, Place, Role};
use super::table::WIDEST_SPAN;
use super::table_head::Header;
use crate::document::{BlockKind, Document};

const UNREAD: [&str; 8] = [
    "tracked-changes",
    "annotation",
    "table-of-content",
    "note-citation",
    "binary-data",
    "desc",
    "title",
    "forms",
];

pub fn read(bytes: &[u8]) -> Result<Document> {
    let mut archive = Archive::open(bytes)?;
    let manifest = archive.text("META-INF/manifest.xml")?.unwrap_or_default();
    ensure!(!manifest.contains("encryption-data"), ENCRYPTED);
    let (content, styles) = (archive.required("content.xml")?, archive.text("styles.xml")?);
    let (content, styles) = (parse(&content)?, parse(styles.as_deref().unwrap_or("<none/>"))?);
    let body = content.root_element().child("body").context(DAMAGED)?;
    let roots = [styles.root(), content.root()];
    let fonts = Fonts::read(roots);
    let controls = body.all("form").flat_map(|form| form.children());
    let changes = roots.into_iter().flat_map(|root| root.all("changed-region"));
    let deletions = changes.filter(|change| change.child("deletion").is_some());
    let mut reader = Reader {
        builder: Builder::default(),
        archive: &mut archive,
        // Each part has automatic styles of its own, whose names may clash.
        styles: Styles::read(&roots[..1], &fonts),
        lists: Lists::read(roots, &fonts),
        controls: controls.filter_map(|control| Some((control.attr("id")?, control))).collect(),
        deletions: deletions.filter_map(|change| change.attr("id")).collect(),
        deleting: false,
        list: None,
        open: Paragraph::default(),
        asides: Vec::new(),
        in_margin: true,
        place: Place::Margin,
    };
    let (mut seen, presentation) = (HashSet::new(), body.child("presentation"));
    let margins = headers_and_footers(roots)
        .filter(|_| presentation.is_none())
        .flat_map(|margin| margin.children());
    margins.filter(|&block| seen.insert(raw_text(block))).for_each(|block| reader.block(block));
    reader.styles = Styles::read(&roots, &fonts);
    (reader.in_margin, reader.place) = (false, Place::Body);
    match presentation {
        Some(presentation) => reader.slides(presentation, roots),
        None => reader.blocks(body),
    }
    Ok(reader.builder.finish())
}

/// Those of the page styles that are in use.
fn headers_and_footers<'a>(roots: [Node<'a, 'a>; 2]) -> impl Iterator<Item = Node<'a, 'a>> {
    let pages = move || roots[0].all("master-page");
    let styles = roots.into_iter().flat_map(|root| root.all("style"));
    let used: HashSet<&str> = styles
        .filter_map(|style| style.attr("master-page-name"))
        .chain(pages().filter_map(|page| page.attr("next-style-name")))
        .chain(pages().take(1).filter_map(|page| page.attr("name")))
        .chain(["Standard"])
        .collect();
    let pages =
        pages().filter(move |page| page.attr("name").is_none_or(|name| used.contains(name)));
    pages.flat_map(|page| page.children()).filter(|margin| {
        ["header", "footer"].iter().any(|name| margin.name().starts_with(name))
            && margin.attr("display") != Some("false")
    })
}

#[derive(Clone, Copy)]
struct OpenList<'a> {
    count: usize,
    style: Option<&'a str>,
    /// From 0.
    level: usize,
    /// The item whose first paragraph is still to come.
    item: Option<Node<'a, 'a>>,
}

struct Reader<'a, 'bytes> {
    builder: Builder,
    archive: &'a mut Archive<'bytes>,
    styles: Styles<'a>,
    lists: Lists<'a>,
    /// The form controls not yet placed, by id.
    controls: HashMap<&'a str, Node<'a, 'a>>,
    /// The ids of the tracked deletions.
    deletions: HashSet<&'a str>,
    /// Inside deleted text, which some programs leave in its place.
    deleting: bool,
    list: Option<OpenList<'a>>,
    open: Paragraph,
    /// Notes and frames met in the open paragraph, which are read after it.
    asides: Vec<Node<'a, 'a>>,
    /// In a header or footer, even if also in a cell.
    in_margin: bool,
    place: Place,
}

impl<'a> Reader<'a, '_> {
    fn blocks(&mut self, parent: Node<'a, 'a>) {
        parent.children().for_each(|node| self.block(node));
    }

    fn block(&mut self, node: Node<'a, 'a>) {
        let is_hidden =
            node.attr("display") == Some("none") || node.attr("is-hidden") == Some("true");
        match node.name() {
            "h" | "p" => self.paragraph(node),
            "list" | "numbered-paragraph" => self.list(node),
            "list-item" | "list-header" => {
                if let Some(list) = &mut self.list {
                    list.item = (node.name() == "list-item").then_some(node);
                }
                self.blocks(node);
            }
            "section" if is_hidden => self.builder.omit("hidden passage"),
            "table" if self.styles.of(node).look(Look::default()).hidden => {
                self.builder.omit("hidden passage")
            }
            "table" => {
                let outer = self.list.take();
                self.builder.set_depth(0);
                self.builder.open_table();
                self.blocks(node);
                self.builder.close_table(Header::Unlikely);
                self.list = outer;
            }
            "table-row" if node.attr("visibility") == Some("collapse") => {
                self.builder.omit("hidden row")
            }
            "table-row" => self.row(node),
            "change-start" | "change-end" => self.track(node),
            // One that is anchored to the page.
            "frame" | "control" => {
                self.span(node, Look::default());
                self.write(Role::default());
            }
            name if UNREAD.contains(&name) => {}
            _ => self.blocks(node),
        }
    }

    fn track(&mut self, change: Node) {
        if change.attr("change-id").is_some_and(|id| self.deletions.contains(id)) {
            self.deleting = change.name() == "change-start";
        }
    }

    fn list(&mut self, node: Node<'a, 'a>) {
        let (outer, style) = (self.list, node.attr("style-name"));
        let mut list = match outer {
            Some(outer) => {
                OpenList { style: style.or(outer.style), level: outer.level + 1, ..outer }
            }
            None => OpenList { count: self.lists.open(node), style, level: 0, item: None },
        };
        if node.name() == "numbered-paragraph" {
            list.level = number(node, "level").map_or(0, |level| level.saturating_sub(1) as usize);
            list.item = Some(node);
        }
        self.list = Some(list);
        self.blocks(node);
        self.list = outer.map(|outer| OpenList { item: None, ..outer });
    }

    fn row(&mut self, row: Node<'a, 'a>) {
        let is_repeated = row.parent().is_some_and(|parent| parent.name() == "table-header-rows");
        self.builder.row(is_repeated || self.styles.is_all_bold(row));
        // How many more columns the last cell spans.
        let mut covered = 0;
        for cell in row.children() {
            let count = |name| number(cell, name).unwrap_or(1);
            let repeats = 0..count("number-columns-repeated").clamp(1, WIDEST_SPAN);
            match cell.name() {
                "table-cell" => {
                    let has_text = self.in_margin || has_own_text(cell);
                    let outer = replace(&mut self.place, Place::Cell { has_text });
                    self.blocks(cell);
                    self.place = outer;
                    repeats.for_each(|_| self.builder.close_cell());
                    covered = count("number-columns-spanned").saturating_sub(1);
                }
                "covered-table-cell" => repeats.for_each(|_| match covered.checked_sub(1) {
                    Some(rest) => {
                        self.builder.widen_cell();
                        covered = rest;
                    }
                    None => self.builder.repeat_cell_above(),
                }),
                _ => {}
            }
        }
    }

    fn paragraph(&mut self, paragraph: Node<'a, 'a>) {
        let style = self.styles.of(paragraph);
        let name = style.name.filter(|name| name.len() < 40).unwrap_or_default();
        let name = name.replace("_20_", " ").to_lowercase();
        let level = number(paragraph, "outline-level").unwrap_or(1).clamp(1, 10);
        let kind = match paragraph.name() {
            "h" => BlockKind::Heading(level as u8),
            _ if name == "title" => BlockKind::Heading(0),
            _ if is_code_style(&name) => BlockKind::Code,
            _ => BlockKind::Paragraph,
        };
        let is_numbered = paragraph.attr("is-list-header") != Some("true");
        let marker = match &mut self.list {
            Some(list) => list.item.take().filter(|_| is_numbered).map(|item| {
                let style = item.attr("style-override").or(list.style).or(style.list_style);
                self.lists.next(list.count, style, list.level, item)
            }),
            None if paragraph.name() == "h" && is_numbered && style.list_style != Some("") => {
                let style = style.list_style.unwrap_or(self.lists.outline_style);
                Some(self.lists.next(OUTLINE, Some(style), level as usize - 1, paragraph))
            }
            None => None,
        };
        // The number as the program that saved the file showed it.
        let before = paragraph.prev_sibling_element().filter(|node| node.name() == "number");
        let shown = paragraph.child("number").or(before);
        let shown = shown.map(raw_text).filter(|label| label.contains(char::is_alphanumeric));
        let marker = shown.map(|label| Marker::Label(label.trim().to_owned())).or(marker);

        let hides_this = |field: Node| {
            let holder = field.ancestors().find(|node| matches!(node.name(), "p" | "h"));
            field.attr("is-hidden") == Some("true") && holder == Some(paragraph)
        };
        if paragraph.all("hidden-paragraph").any(hides_this) {
            return self.builder.omit("hidden passage");
        }
        self.spans(paragraph, style.look(Look::default()));
        let depth = self.list.map_or(0, |list| list.level + 1);
        let is_caption = self.builder.page.is_some()
            || ["caption", "table", "figure", "illustration"].contains(&name.as_str());
        self.write(Role { kind, depth, marker, is_caption });
    }

    fn write(&mut self, role: Role) {
        take(&mut self.open).write(&mut self.builder, role, self.place);
        let outer = self.list.take();
        take(&mut self.asides).into_iter().for_each(|aside| self.blocks(aside));
        self.list = outer;
    }
}

/// Whether there is text other than the descriptions of pictures.
fn has_own_text(node: Node) -> bool {
    match node.name() {
        "title" | "desc" => false,
        _ if node.is_text() => node.text().is_some_and(|text| !text.trim().is_empty()),
        _ => node.children().any(has_own_text),
    }
}
