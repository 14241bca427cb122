//! Reads Word documents, with tracked changes as if they were accepted.

mod fields;
mod lists;
mod property;
mod runs;
mod styles;

use std::collections::{HashMap, HashSet};
use std::mem::{replace, take};

use anyhow::{Context, Result};
use fields::Fields;
use lists::Lists;
use property::{flag, value};
use roxmltree::Node;
use styles::{Properties, Styles};

use super::archive::{Archive, DAMAGED, Element, parse, raw_text};
use super::builder::Builder;
use super::office::numbering::LEVELS;
use super::office::package::{Part, alternative};
use super::office::paragraph::{Paragraph, Place, Role};
use super::office::{equation, is_code_style};
use super::table::WIDEST_SPAN;
use super::table_head::Header;
use crate::document::{BlockKind, Document};

pub fn read(bytes: &[u8]) -> Result<Document> {
    let mut archive = Archive::open(bytes)?;
    let main = Part::main(&mut archive, "word/document.xml")?;
    let document = parse(&main.xml)?;
    let body = document.root_element().child("body").context(DAMAGED)?;
    let mut companion = |kind| main.companion(&mut archive, kind, &format!("word/{kind}.xml"));
    let (styles, numbering) = (companion("styles")?, companion("numbering")?);
    let (footnotes, endnotes) = (companion("footnotes")?, companion("endnotes")?);
    let settings = companion("settings")?;
    let mut margins = Vec::new();
    for name in headers_and_footers(&main, body, parse(&settings.xml)?.root_element()) {
        margins.extend(Part::read(&mut archive, name)?);
    }
    let margin_trees = margins.iter().map(|part| parse(&part.xml)).collect::<Result<Vec<_>>>()?;
    let note_trees = [(parse(&footnotes.xml)?, &footnotes), (parse(&endnotes.xml)?, &endnotes)];
    let notes = note_trees.iter().flat_map(|(tree, part)| {
        let notes = tree.root_element().children();
        notes.filter_map(move |note| Some(((note.name(), note.attr("id")?), (note, *part))))
    });
    let (styles, numbering) = (parse(&styles.xml)?, parse(&numbering.xml)?);
    let styles = Styles::read(styles.root());
    let mut reader = Reader {
        builder: Builder::default(),
        archive: &mut archive,
        part: &main,
        lists: Lists::read(numbering.root(), &styles),
        styles,
        notes: notes.collect(),
        fields: Fields::default(),
        open: Paragraph::default(),
        asides: Vec::new(),
        in_margin: true,
        place: Place::Margin,
    };
    let mut seen = HashSet::new();
    for (tree, part) in margin_trees.iter().zip(&margins) {
        reader.part = part;
        let blocks = tree.root_element().children();
        reader.blocks(blocks.filter(|&block| seen.insert(raw_text(block))));
    }
    (reader.part, reader.in_margin, reader.place) = (&main, false, Place::Body);
    reader.blocks(body.children());
    Ok(reader.builder.finish())
}

/// The names of those that some page shows. A file keeps others that were switched off.
fn headers_and_footers<'p>(main: &'p Part, body: Node, settings: Node) -> Vec<&'p str> {
    let has_even = flag(Some(settings), "evenAndOddHeaders") == Some(true);
    let (mut names, mut seen) = (Vec::new(), HashSet::new());
    let is_current = |section: &Node| section.parent().is_none_or(|p| p.name() != "sectPrChange");
    for section in body.all("sectPr").filter(is_current) {
        let has_first = flag(Some(section), "titlePg") == Some(true);
        let shown = section.children().filter(|reference| match reference.attr("type") {
            _ if !matches!(reference.name(), "headerReference" | "footerReference") => false,
            Some("first") => has_first,
            Some("even") => has_even,
            _ => true,
        });
        names.extend(shown.filter_map(|shown| main.referred_to(shown)).filter(|&n| seen.insert(n)));
    }
    names
}

/// A note or text box, with the part that it is in.
type Aside<'a> = (Node<'a, 'a>, &'a Part);

struct Reader<'a, 'bytes> {
    builder: Builder,
    archive: &'a mut Archive<'bytes>,
    /// The part being read.
    part: &'a Part,
    styles: Styles<'a>,
    lists: Lists<'a>,
    /// The notes not yet cited, by "footnote" or "endnote" and id.
    notes: HashMap<(&'a str, &'a str), Aside<'a>>,
    fields: Fields<'a>,
    open: Paragraph,
    /// Those met in the open paragraph, which are read after it.
    asides: Vec<Aside<'a>>,
    /// In a header or footer, even if also in a cell.
    in_margin: bool,
    place: Place,
}

impl<'a> Reader<'a, '_> {
    fn blocks(&mut self, nodes: impl Iterator<Item = Node<'a, 'a>>) {
        nodes.for_each(|node| self.block(node));
        self.write_rest();
    }

    fn block(&mut self, node: Node<'a, 'a>) {
        match node.name() {
            "p" => self.paragraph(node),
            "tbl" => {
                self.write_rest();
                self.table(node);
            }
            "oMath" | "oMathPara" => self.open.own_line(&equation::from_omml(node)),
            "altChunk" => {
                self.open.unread("embedded document");
                self.write_rest();
            }
            "AlternateContent" => alternative(node).into_iter().for_each(|form| self.block(form)),
            "del" | "moveFrom" | "sdtPr" => {}
            _ => node.children().for_each(|child| self.block(child)),
        }
    }

    fn paragraph(&mut self, paragraph: Node<'a, 'a>) {
        /// No built-in style has a longer name.
        const LONGEST_NAME: usize = 40;
        let style = self.styles.of_paragraph(paragraph);
        let name = style.name[..style.name.floor_char_boundary(LONGEST_NAME)].to_lowercase();
        // A table of contents only repeats the headings.
        if name.starts_with("toc") {
            return;
        }
        self.runs(paragraph, style.properties);
        self.fields.end_paragraph();
        // Deleting a paragraph's mark joins its text to the next, and gives up its number.
        let mark = paragraph.child("pPr").and_then(|properties| properties.child("rPr"));
        if flag(mark, "del").or(flag(mark, "moveFrom")).is_some() {
            return;
        }
        let properties = Properties::of(paragraph).over(style.properties);
        let outline = properties.outline_level.filter(|&level| level < 9).map(|level| level + 1);
        let named = name.strip_prefix("heading").and_then(|level| level.trim().parse().ok());
        let kind = match named.or(outline).or((name == "title").then_some(0)) {
            Some(level) => BlockKind::Heading(level),
            None if is_code_style(&name) => BlockKind::Code,
            None => BlockKind::Paragraph,
        };
        let mut role = Role { kind, is_caption: name == "caption", ..Role::default() };
        if let Some((level, marker)) = self.lists.next(properties, style.id) {
            // Word's own "List Bullet 2" is a list of its own, at level 0.
            let named =
                name.strip_prefix("list ").and_then(|rest| rest.rsplit(' ').next()?.parse().ok());
            role.depth = named.unwrap_or(1).clamp(level + 1, LEVELS);
            // Word skips numbers by counting empty paragraphs that are hidden.
            let is_skipped = flag(mark, "vanish") == Some(true) && self.open.is_blank();
            role.marker = (!is_skipped).then_some(marker);
        }
        self.write(role);
    }

    fn write(&mut self, role: Role) {
        take(&mut self.open).write(&mut self.builder, role, self.place);
        for (aside, part) in take(&mut self.asides) {
            let outer = (replace(&mut self.part, part), take(&mut self.fields));
            self.blocks(aside.children());
            (self.part, self.fields) = outer;
        }
    }

    /// Writes what no paragraph's mark has ended.
    fn write_rest(&mut self) {
        self.write(Role::default());
    }

    fn cite_note(&mut self, reference: Node<'a, 'a>) {
        // Word has no notes within notes, and a chain of them would nest without limit.
        if !reference.ancestors().any(|node| node.name().ends_with("note")) {
            let kind = reference.name().trim_end_matches("Reference");
            self.asides
                .extend(self.notes.remove(&(kind, reference.attr("id").unwrap_or_default())));
        }
    }

    fn table(&mut self, table: Node<'a, 'a>) {
        let properties = table.child("tblPr");
        let look = properties.and_then(|properties| properties.child("tblLook"));
        // Word switches "first row" on for every new table, so that says something only if the
        // table's style then sets the row apart.
        let first_row = look.and_then(|look| look.attr("firstRow"));
        let style = value(properties, "tblStyle").map(|id| self.styles.get(id).properties);
        let mut is_set_apart = matches!(first_row, Some("1" | "true"))
            && style.is_some_and(|style| style.marks_first_row);
        self.builder.set_depth(0);
        self.builder.open_table();
        for row in own(table, "tr") {
            let properties = row.child("trPr");
            if flag(properties, "del").is_some() {
                continue;
            }
            let is_repeated = flag(properties, "tblHeader") == Some(true);
            self.builder
                .row(take(&mut is_set_apart) || is_repeated || self.styles.is_all_bold(row));
            (0..columns(properties, "gridBefore")).for_each(|_| self.builder.close_cell());
            own(row, "tc").into_iter().for_each(|cell| self.cell(cell));
        }
        let is_denied = first_row == Some("0");
        self.builder.close_table(if is_denied { Header::Absent } else { Header::Unlikely });
    }

    fn cell(&mut self, cell: Node<'a, 'a>) {
        let properties = cell.child("tcPr");
        let continues = |merge| {
            flag(properties, merge).is_some() && value(properties, merge) != Some("restart")
        };
        if continues("vMerge") {
            self.builder.repeat_cell_above();
        } else if continues("hMerge") {
            self.builder.widen_cell();
        } else {
            let has_text =
                self.in_margin || cell.all("t").any(|text| !raw_text(text).trim().is_empty());
            let outer = replace(&mut self.place, Place::Cell { has_text });
            self.blocks(cell.children());
            self.place = outer;
            self.builder.close_cell();
        }
        (1..columns(properties, "gridSpan")).for_each(|_| self.builder.widen_cell());
    }
}

fn columns(properties: Option<Node>, name: &str) -> u32 {
    let count = properties.and_then(|properties| properties.child(name)?.attr("val")?.parse().ok());
    count.unwrap_or(0).min(WIDEST_SPAN)
}

/// The rows of a table or the cells of a row, through any content controls around them.
fn own<'a>(parent: Node<'a, 'a>, name: &str) -> Vec<Node<'a, 'a>> {
    parent
        .children()
        .flat_map(|child| if child.name() == name { vec![child] } else { own(child, name) })
        .collect()
}
