//! Reads PowerPoint slides: each under its title, with its speaker's notes after it.

mod bullets;

use std::collections::{HashMap, HashSet};
use std::mem::take;

use anyhow::{Result, ensure};
use bullets::Bullets;
use roxmltree::Node;

use super::archive::{Archive, DAMAGED, Element, parse, raw_text};
use super::builder::Builder;
use super::office::equation;
use super::office::numbering::{Counters, LEVELS, Level, Levels, Marker};
use super::office::package::{Part, alternative};
use super::office::paragraph::{Look, Paragraph, Place, Role};
use super::office::slide_order::{LABEL_LEVEL, Placed, Step, in_reading_order};
use super::office::symbols::{Font, is_private};
use super::table_head::Header;
use crate::document::{BlockKind, Extraction};

/// The levels of the headings: a title slide's title stands over those of the slides after it.
const DECK_TITLE: u8 = 1;
const SLIDE_TITLE: u8 = 2;
const NOTES: u8 = 3;

pub fn read(bytes: &[u8]) -> Result<Extraction> {
    let mut archive = Archive::open(bytes)?;
    let main = Part::main(&mut archive, "ppt/presentation.xml")?;
    let presentation = parse(&main.xml)?;
    ensure!(presentation.root_element().name() == "presentation", DAMAGED);
    let slides = presentation.root_element().child("sldIdLst");
    let slides = slides.into_iter().flat_map(|list| list.all("sldId"));
    let mut reader = Reader {
        builder: Builder::default(),
        archive,
        layouts: HashMap::new(),
        layout: String::new(),
        footers: HashSet::new(),
        heading: None,
        size: presentation
            .root_element()
            .child("sldSz")
            .and_then(|size| pair(size, "cx", "cy"))
            .unwrap_or((f64::MAX, f64::MAX)),
    };
    let mut problems = Vec::new();
    for (slide, number) in slides.zip(1..) {
        match Part::read(&mut reader.archive, main.referred_to(slide).unwrap_or_default())? {
            Some(part) => reader.slide(&part, number)?,
            None => problems.push(format!("its slide {number} is missing. Get a complete copy")),
        }
    }
    Ok(Extraction { documents: vec![reader.builder.finish()], problems })
}

struct Reader<'bytes> {
    builder: Builder,
    archive: Archive<'bytes>,
    /// The bullets of each layout met so far, by its name.
    layouts: HashMap<String, HashMap<String, Bullets>>,
    /// The name of the slide's layout.
    layout: String,
    footers: HashSet<String>,
    /// A heading that is written only if something comes under it.
    heading: Option<(u8, String)>,
    size: (f64, f64),
}

impl Reader<'_> {
    fn slide(&mut self, part: &Part, number: u32) -> Result<()> {
        let tree = parse(&part.xml)?;
        if matches!(tree.root_element().attr("show"), Some("0" | "false")) {
            self.builder.omit("hidden slide");
            return Ok(());
        }
        self.layout = part.related("slideLayout").unwrap_or_default().to_owned();
        if !self.layouts.contains_key(&self.layout) {
            let xml = self.archive.text(&self.layout)?.unwrap_or_else(|| "<none/>".into());
            self.layouts.insert(self.layout.clone(), bullets::of_layout(parse(&xml)?.root()));
        }
        self.builder.page = Some(number);
        // Without a heading of its own, a slide would be read as part of the one before.
        self.heading = Some((SLIDE_TITLE, format!("Slide {number}")));
        let mut shapes = Vec::new();
        self.find_shapes(tree.root_element(), &mut shapes);
        let is_title = |shape: &Node| matches!(purpose(*shape), Some("title" | "ctrTitle"));
        if let Some(title) = shapes.iter().position(is_title) {
            self.title(part, shapes.remove(title));
        }
        // The layout's own shapes are in order already, and seldom state a place.
        let mut boxes = Vec::new();
        for shape in shapes {
            match placed(shape) {
                Some(placed) if placed.is_beside_slide(self.size) => {
                    self.builder.omit("off-slide shape")
                }
                Some(placed) if purpose(shape).is_none() => boxes.extend(
                    (!placed.text.trim().is_empty() || shape.name() != "sp").then_some(placed),
                ),
                _ => self.shape(part, shape),
            }
        }
        for step in in_reading_order(&boxes) {
            match step {
                Step::Shape(shape) => self.shape(part, shape),
                Step::Label(label) => {
                    self.write_heading();
                    self.builder.heading(LABEL_LEVEL, &label);
                }
                Step::End => self.builder.close_heading(LABEL_LEVEL),
            }
        }

        let Some(name) = part.related("notesSlide") else { return Ok(()) };
        let Some(notes) = Part::read(&mut self.archive, name)? else { return Ok(()) };
        for shape in parse(&notes.xml)?.root().all("sp") {
            if matches!(purpose(shape), Some("body") | None) && !raw_text(shape).trim().is_empty() {
                self.write_heading();
                self.heading = Some((NOTES, "Notes".into()));
                self.text(&notes, shape, &bullets::of_shape(shape), Place::Body);
            }
        }
        Ok(())
    }

    /// The shapes that are shown, from back to front.
    fn find_shapes<'a>(&mut self, parent: Node<'a, 'a>, shapes: &mut Vec<Node<'a, 'a>>) {
        for node in parent.children() {
            let identity = node.first_element_child().and_then(|first| first.child("cNvPr"));
            match node.name() {
                _ if identity.is_some_and(|id| matches!(id.attr("hidden"), Some("1" | "true"))) => {
                    self.builder.omit("hidden shape");
                }
                "sp" | "graphicFrame" => shapes.push(node),
                "AlternateContent" => {
                    alternative(node).into_iter().for_each(|form| self.find_shapes(form, shapes))
                }
                _ => self.find_shapes(node, shapes),
            }
        }
    }

    fn title(&mut self, part: &Part, shape: Node) {
        let mut title = Paragraph::default();
        for paragraph in shape.all("p") {
            runs(part, paragraph, &mut title);
            title.line_break();
        }
        if !title.is_blank() {
            self.heading = None;
        }
        let level = if purpose(shape) == Some("ctrTitle") { DECK_TITLE } else { SLIDE_TITLE };
        let role = Role { kind: BlockKind::Heading(level), ..Role::default() };
        title.write(&mut self.builder, role, Place::Body);
    }

    fn shape(&mut self, part: &Part, shape: Node) {
        if let Some(data) = shape.all("graphicData").next() {
            let mut graphic = Paragraph::default();
            match data.child("tbl") {
                Some(table) => self.table(part, table),
                None if part.graphic(&mut self.archive, data, &mut graphic) => {}
                None => graphic.unread("embedded object"),
            }
            return self.write(graphic, Role::default(), Place::Body);
        }
        let purpose = purpose(shape);
        let is_repeated = purpose == Some("ftr") && !self.footers.insert(raw_text(shape));
        if is_repeated || matches!(purpose, Some("sldNum" | "dt")) {
            return;
        }
        let index = bullets::placeholder(shape).and_then(|placeholder| placeholder.attr("idx"));
        let layout = index.and_then(|index| self.layouts.get(&self.layout)?.get(index));
        let mut bullets = bullets::of_shape(shape);
        for (at, own) in bullets.iter_mut().enumerate() {
            // Masters give the body's paragraphs bullets.
            let usual = matches!(purpose, Some("body" | "obj")).then(Level::default);
            *own = own.take().or_else(|| layout?[at].clone()).or(usual);
        }
        self.text(part, shape, &bullets, Place::Body);
    }

    fn text(&mut self, part: &Part, shape: Node, bullets: &Bullets, place: Place) {
        let (mut levels, mut counters) = (Levels::default(), Counters::default());
        for node in shape.all("p") {
            let mut paragraph = Paragraph::default();
            runs(part, node, &mut paragraph);
            // Bold text on a slide is a label within it, and no section.
            let mut role = Role { is_caption: true, ..Role::default() };
            if !raw_text(node).trim().is_empty() {
                let properties = node.child("pPr");
                let at = properties.and_then(|properties| properties.attr("lvl")?.parse().ok());
                let at = at.unwrap_or(0).min(LEVELS - 1);
                let own = properties.and_then(|properties| bullets::of_paragraph(properties, at));
                let blank = Level { fixed: Some(Marker::Blank), ..Level::default() };
                let level = own.or_else(|| bullets[at].clone()).unwrap_or(blank);
                // Numbers run on only between neighbours that are numbered alike.
                let restart = (level != levels[at]).then_some(level.start);
                levels[at] = level;
                let marker = counters.next(&levels, at, restart);
                role.depth = at + usize::from(marker != Marker::Blank);
                role.marker = Some(marker);
            }
            self.write(paragraph, role, place);
        }
    }

    fn table(&mut self, part: &Part, table: Node) {
        let is_on = |node: Node, name| matches!(node.attr(name), Some("1" | "true"));
        let mut is_header = table.child("tblPr").is_some_and(|look| is_on(look, "firstRow"));
        self.write_heading();
        self.builder.set_depth(0);
        self.builder.open_table();
        for row in table.children().filter(|row| row.name() == "tr") {
            let is_bold = |run: Node| run.child("rPr").is_some_and(|look| is_on(look, "b"));
            let is_all_bold = row.all("r").map(is_bold).min() == Some(true);
            self.builder.row(take(&mut is_header) || is_all_bold);
            for cell in row.children().filter(|cell| cell.name() == "tc") {
                if is_on(cell, "vMerge") {
                    self.builder.repeat_cell_above();
                } else if is_on(cell, "hMerge") {
                    self.builder.widen_cell();
                } else {
                    self.text(part, cell, &Bullets::default(), Place::Cell { has_text: true });
                    self.builder.close_cell();
                }
            }
        }
        self.builder.close_table(Header::Unlikely);
    }

    fn write(&mut self, paragraph: Paragraph, role: Role, place: Place) {
        if !paragraph.is_blank() {
            self.write_heading();
        }
        paragraph.write(&mut self.builder, role, place);
    }

    fn write_heading(&mut self) {
        if let Some((level, text)) = self.heading.take() {
            self.builder.heading(level, &text);
        }
    }
}

fn pair(node: Node, first: &str, second: &str) -> Option<(f64, f64)> {
    Some((node.attr(first)?.parse().ok()?, node.attr(second)?.parse().ok()?))
}

/// Where the shape stands on the slide. Each group around it has coordinates of its own.
fn placed<'a>(shape: Node<'a, 'a>) -> Option<Placed<Node<'a, 'a>>> {
    let area = |frame: Node, corner, size| {
        Some((pair(frame.child(corner)?, "x", "y")?, pair(frame.child(size)?, "cx", "cy")?))
    };
    let ((mut x, mut y), (mut width, mut height)) =
        area(shape.child("spPr").unwrap_or(shape).child("xfrm")?, "off", "ext")?;
    for frame in shape.ancestors().filter_map(|group| {
        group.child("grpSpPr").filter(|_| group.name() == "grpSp")?.child("xfrm")
    }) {
        let ((corner, size), (own_corner, own_size)) =
            (area(frame, "off", "ext")?, area(frame, "chOff", "chExt")?);
        let (across, down) = (size.0 / own_size.0.max(1.0), size.1 / own_size.1.max(1.0));
        (x, y) = (corner.0 + (x - own_corner.0) * across, corner.1 + (y - own_corner.1) * down);
        (width, height) = (width * across, height * down);
    }
    let is_struck =
        shape.all("rPr").any(|look| look.attr("strike").is_some_and(|strike| strike != "noStrike"));
    let paragraphs = shape.child("txBody").into_iter().flat_map(|body| body.all("p"));
    let lines = paragraphs.map(|paragraph| paragraph.all("t").map(raw_text).collect::<String>());
    // Only plain text can be a label, and several lines are none.
    let text = Vec::from_iter(lines).join("\n")
        + if is_struck || shape.all("br").chain(shape.all("m")).next().is_some() {
            "\n."
        } else {
            ""
        };
    Some(Placed { shape, across: x..x + width, down: y..y + height, text })
}

/// What the layout keeps the shape for, such as "title", if it is a placeholder.
fn purpose<'a>(shape: Node<'a, 'a>) -> Option<&'a str> {
    Some(bullets::placeholder(shape)?.attr("type").unwrap_or("obj"))
}

fn runs(part: &Part, parent: Node, paragraph: &mut Paragraph) {
    for node in parent.children() {
        match node.name() {
            "fld" if node.attr("type") == Some("slidenum") => paragraph.page_number(),
            "r" | "fld" => run(part, node, paragraph),
            "br" => paragraph.line_break(),
            "m" => paragraph.apart(&equation::from_omml(node)),
            "AlternateContent" => {
                alternative(node).into_iter().for_each(|form| runs(part, form, paragraph))
            }
            _ => {}
        }
    }
}

fn run(part: &Part, run: Node, paragraph: &mut Paragraph) {
    let properties = run.child("rPr");
    let setting = |name| properties?.attr(name);
    let font = |name| properties?.child(name)?.attr("typeface").map(Font::named);
    let (letters, signs) = (font("latin").unwrap_or_default(), font("sym"));
    let look = Look {
        struck: setting("strike").is_some_and(|strike| strike != "noStrike"),
        raised: setting("baseline").is_some_and(|shift| !shift.starts_with(['0', '-'])),
        ..Look::default()
    };
    let link = properties.and_then(|properties| properties.child("hlinkClick"));
    // One with an action goes to another slide.
    let link = link.filter(|link| link.attr("action").is_none());
    link.inspect(|&link| paragraph.open_link(part.link(link)));
    // The symbol font is only for the characters that were inserted as symbols.
    for c in run.child("t").map(raw_text).unwrap_or_default().chars() {
        let font = signs.filter(|_| is_private(c)).unwrap_or(letters);
        paragraph.text(c.encode_utf8(&mut [0; 4]), Look { font, ..look });
    }
    link.inspect(|_| paragraph.close_link());
}
