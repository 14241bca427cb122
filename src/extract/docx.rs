//! Reads Word documents, with tracked changes as if they were accepted.

use std::collections::HashMap;

use anyhow::{Context, Result};
use roxmltree::Node;

use super::archive::{Archive, DAMAGED, Element, parse};
use super::builder::Builder;
use super::table::WIDEST_SPAN;
use super::table_head::Header;
use crate::document::{BlockKind, Document};

type ById<'a> = HashMap<&'a str, Node<'a, 'a>>;

pub fn read(bytes: &[u8]) -> Result<Document> {
    let mut archive = Archive::open(bytes)?;
    let package = archive.required("_rels/.rels").unwrap_or_else(|_| "<none/>".into());
    let package = parse(&package)?;
    let main = package
        .root()
        .all("Relationship")
        .find(|link| link.attr("Type").is_some_and(|kind| kind.ends_with("/officeDocument")));
    let main = main
        .and_then(|link| link.attr("Target"))
        .unwrap_or("word/document.xml")
        .trim_start_matches('/');
    let document = archive.required(main)?;
    let links = format!("_rels/{}.rels", main.rsplit('/').next().unwrap_or_default());
    let mut texts = Vec::new();
    for name in ["styles.xml", "numbering.xml", "footnotes.xml", "endnotes.xml", &links] {
        texts.push(archive.text(&format!("word/{name}"))?.unwrap_or_else(|| "<none/>".into()));
    }
    let parts = texts.iter().map(|text| parse(text)).collect::<Result<Vec<_>>>()?;
    let by_id = |part: usize, element, id| -> ById {
        parts[part].root().all(element).filter_map(|node| Some((node.attr(id)?, node))).collect()
    };
    let mut reader = Reader {
        builder: Builder::default(),
        styles: by_id(0, "style", "styleId"),
        lists: by_id(1, "num", "numId"),
        list_formats: by_id(1, "abstractNum", "abstractNumId"),
        footnotes: by_id(2, "footnote", "id"),
        endnotes: by_id(3, "endnote", "id"),
        links: by_id(4, "Relationship", "Id"),
        counters: HashMap::new(),
        asides: Vec::new(),
    };
    let document = parse(&document)?;
    reader.blocks(document.root_element().child("body").context(DAMAGED)?);
    Ok(reader.builder.finish())
}

struct Reader<'a> {
    builder: Builder,
    styles: ById<'a>,
    lists: ById<'a>,
    list_formats: ById<'a>,
    footnotes: ById<'a>,
    endnotes: ById<'a>,
    links: ById<'a>,
    /// For each list, the last number at each of its levels.
    counters: HashMap<&'a str, Vec<u32>>,
    /// Notes and text boxes met in the open paragraph, which are read after it.
    asides: Vec<Node<'a, 'a>>,
}

fn value<'a>(properties: Node<'a, 'a>, name: &str) -> Option<&'a str> {
    properties.child(name)?.attr("val")
}

fn is_on(properties: Option<Node>, name: &str) -> bool {
    properties
        .and_then(|properties| properties.child(name))
        .is_some_and(|flag| !matches!(flag.attr("val"), Some("0" | "false" | "off")))
}

impl<'a> Reader<'a> {
    fn blocks(&mut self, parent: Node<'a, 'a>) {
        for node in parent.children() {
            match node.name() {
                "p" => self.paragraph(node),
                "tbl" => self.table(node),
                "del" | "moveFrom" | "Fallback" => {}
                _ => self.blocks(node),
            }
        }
    }

    fn paragraph(&mut self, paragraph: Node<'a, 'a>) {
        const DEEPEST_STYLE: usize = 8;
        let own = paragraph.child("pPr");
        let first = own.and_then(|own| self.styles.get(value(own, "pStyle")?)).copied();
        let based_on = |style: &Node<'a, 'a>| self.styles.get(value(*style, "basedOn")?).copied();
        let styles: Vec<Node> =
            std::iter::successors(first, based_on).take(DEEPEST_STYLE).collect();
        let name = first
            .and_then(|style| value(style, "name"))
            .or(own.and_then(|own| value(own, "pStyle")))
            .unwrap_or_default()
            .to_lowercase();
        // A table of contents only repeats the headings.
        if name.starts_with("toc") {
            return;
        }
        let properties =
            || own.into_iter().chain(styles.iter().filter_map(|style| style.child("pPr")));
        let outline = properties()
            .find_map(|found| value(found, "outlineLvl")?.parse::<u8>().ok())
            .filter(|&level| level < 9);
        let named = name.strip_prefix("heading").and_then(|level| level.trim().parse().ok());
        let heading = named.or(outline.map(|level| level + 1)).or((name == "title").then_some(0));
        let item = properties()
            .find_map(|found| found.child("numPr"))
            .and_then(|numbering| self.item(numbering));

        match (heading, item) {
            (None, Some((level, kind))) => {
                // Word's own "List Bullet 2" is a list of its own, at level 0.
                let named_level = name
                    .strip_prefix("list ")
                    .and_then(|rest| rest.rsplit(' ').next()?.parse().ok());
                self.builder.set_depth(named_level.unwrap_or(1).max(level + 1));
                self.builder.start(kind);
            }
            _ => {
                self.builder.set_depth(0);
                self.builder.start(heading.map_or(BlockKind::Paragraph, BlockKind::Heading));
            }
        }
        self.runs(paragraph);
        if is_all_bold(paragraph) {
            self.builder.promote_to_heading();
        }
        self.builder.end();
        for aside in std::mem::take(&mut self.asides) {
            self.blocks(aside);
        }
    }

    /// A list paragraph's level, and its kind with its number.
    fn item(&mut self, numbering: Node<'a, 'a>) -> Option<(usize, BlockKind)> {
        let list = value(numbering, "numId").filter(|&id| id != "0")?;
        let level = value(numbering, "ilvl").unwrap_or("0");
        let format = self
            .lists
            .get(list)
            .and_then(|list| self.list_formats.get(value(*list, "abstractNumId")?));
        let format = format
            .and_then(|format| format.children().find(|child| child.attr("ilvl") == Some(level)));
        let setting = |name| format.and_then(|format| value(format, name));
        let level = level.parse::<usize>().ok()?.min(8);
        let counters = self.counters.entry(list).or_default();
        counters.resize(level + 1, 0);
        counters[level] += 1;
        let start = setting("start").and_then(|start| start.parse().ok()).unwrap_or(1u32);
        let kind = match setting("numFmt") {
            // A blank bullet marks a further paragraph of the same item.
            _ if setting("lvlText").is_some_and(|text| text.trim().is_empty()) => {
                BlockKind::Paragraph
            }
            None | Some("bullet" | "none") => BlockKind::Item(None),
            _ => BlockKind::Item(Some(start.saturating_add(counters[level] - 1))),
        };
        Some((level, kind))
    }

    fn runs(&mut self, parent: Node<'a, 'a>) {
        for node in parent.children() {
            let id = node.attr("id").unwrap_or_default();
            match node.name() {
                "t" => self.builder.text(node.text().unwrap_or_default(), None),
                "tab" | "ptab" => self.builder.text(" ", None),
                "noBreakHyphen" => self.builder.text("-", None),
                "br" | "cr" => self.builder.line_break(),
                "hyperlink" => {
                    self.builder.open_link(
                        self.links.get(id).and_then(|link| link.attr("Target")).unwrap_or_default(),
                    );
                    self.runs(node);
                    self.builder.close_link();
                }
                "instrText" => {
                    let target =
                        node.text().and_then(|code| code.trim().strip_prefix("HYPERLINK \""));
                    self.builder.open_link(
                        target.and_then(|rest| rest.split('"').next()).unwrap_or_default(),
                    );
                }
                "fldChar" if node.attr("fldCharType") == Some("end") => self.builder.close_link(),
                // Each note is taken only once, so one that cites itself cannot loop.
                "footnoteReference" => self.asides.extend(self.footnotes.remove(id)),
                "endnoteReference" => self.asides.extend(self.endnotes.remove(id)),
                "txbxContent" => self.asides.push(node),
                "r" if ["vanish", "strike", "dstrike"]
                    .iter()
                    .any(|flag| is_on(node.child("rPr"), flag)) => {}
                "rPr" if value(node, "vertAlign") == Some("superscript") => self.builder.raise(),
                "del" | "moveFrom" | "Fallback" | "pPr" | "rPr" | "rt" => {}
                _ => self.runs(node),
            }
        }
    }

    fn table(&mut self, table: Node<'a, 'a>) {
        self.builder.set_depth(0);
        self.builder.open_table();
        for row in own(table, "tr").into_iter().filter(|row| !is_on(row.child("trPr"), "del")) {
            self.builder.row(is_on(row.child("trPr"), "tblHeader") || is_all_bold(row));
            for cell in own(row, "tc") {
                let properties = cell.child("tcPr");
                let merge = properties.and_then(|properties| properties.child("vMerge"));
                if merge.is_some_and(|merge| merge.attr("val") != Some("restart")) {
                    self.builder.repeat_cell_above();
                } else {
                    self.blocks(cell);
                    self.builder.close_cell();
                }
                let span =
                    properties.and_then(|properties| value(properties, "gridSpan")?.parse().ok());
                (1..span.unwrap_or(1).min(WIDEST_SPAN)).for_each(|_| self.builder.widen_cell());
            }
        }
        let look = table.child("tblPr").and_then(|properties| properties.child("tblLook"));
        // Word switches "first row" on for every new table, so only switching it off says anything.
        let denied = look.is_some_and(|look| look.attr("firstRow") == Some("0"));
        self.builder.close_table(if denied { Header::Absent } else { Header::Unlikely });
    }
}

/// The rows of a table or the cells of a row, through any content controls around them.
fn own<'a>(parent: Node<'a, 'a>, name: &str) -> Vec<Node<'a, 'a>> {
    parent
        .children()
        .flat_map(|child| if child.name() == name { vec![child] } else { own(child, name) })
        .collect()
}

fn is_all_bold(node: Node) -> bool {
    let mut runs = node.all("r").filter(|run| run.child("t").is_some()).peekable();
    runs.peek().is_some() && runs.all(|run| is_on(run.child("rPr"), "b"))
}
