//! Reads the slides of an OpenDocument presentation, each under its title.

use std::collections::HashSet;

use roxmltree::Node;

use super::Reader;
use crate::archive::{Element, raw_text};
use crate::office::slide_order::{LABEL_LEVEL, Placed, Step, in_reading_order};

const SLIDE_TITLE: u8 = 2;
const NOTES: u8 = 3;

impl<'a> Reader<'a, '_> {
    /// `roots` are those of the styles and the content.
    pub(super) fn slides(&mut self, presentation: Node<'a, 'a>, roots: [Node<'a, 'a>; 2]) {
        let is_hiding = |style: &Node| {
            style.child("drawing-page-properties").and_then(|page| page.attr("visibility"))
                == Some("hidden")
        };
        let hidden: HashSet<_> =
            roots[1].all("style").filter(is_hiding).map(|style| style.attr("name")).collect();
        // The layout of the notes is listed too, and is upright.
        let sizes = roots[0]
            .all("page-layout-properties")
            .filter_map(|page| length(page, "page-width").zip(length(page, "page-height")));
        let size = sizes.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((f64::MAX, f64::MAX));
        for (page, number) in presentation.children().filter(|page| page.name() == "page").zip(1..)
        {
            if hidden.contains(&page.attr("style-name")) {
                self.builder.omit("hidden slide");
                continue;
            }
            self.builder.page = Some(number);
            let is_title = |shape: &Node| shape.attr("class") == Some("title");
            let title = page
                .children()
                .find(is_title)
                .map(text_of)
                .filter(|title| !title.trim().is_empty());
            self.builder.heading(SLIDE_TITLE, &title.unwrap_or(format!("Slide {number}")));
            self.shapes(page, size);
            if let Some(notes) =
                page.child("notes").filter(|notes| !raw_text(*notes).trim().is_empty())
            {
                self.builder.heading(NOTES, "Notes");
                notes
                    .children()
                    .filter(|shape| shape.attr("class") == Some("notes"))
                    .for_each(|shape| self.block(shape));
            }
        }
    }

    fn shapes(&mut self, page: Node<'a, 'a>, size: (f64, f64)) {
        let is_in_groups_only = |shape: &Node| {
            shape.ancestors().skip(1).find(|outer| outer.name() != "g") == Some(page)
        };
        let is_read = |shape: &Node| {
            !matches!(shape.name(), "g" | "notes" | "")
                && !matches!(shape.attr("class"), Some("title" | "page-number" | "date-time"))
                && shape.attr("display").is_none_or(|shown| matches!(shown, "always" | "screen"))
        };
        let mut boxes = Vec::new();
        for shape in page.descendants().filter(is_read).filter(is_in_groups_only) {
            let [x, y, width, height] =
                ["x", "y", "width", "height"].map(|name| length(shape, name).unwrap_or(0.0));
            let text = if shape.child("table").is_some() { String::new() } else { text_of(shape) };
            let placed = Placed { shape, across: x..x + width, down: y..y + height, text };
            if placed.is_beside_slide(size) {
                self.builder.omit("off-slide shape");
            } else if !placed.text.trim().is_empty()
                || shape.child("table").or(shape.child("object")).is_some()
            {
                boxes.push(placed);
            }
        }
        for step in in_reading_order(&boxes) {
            match step {
                Step::Shape(shape) => self.block(shape),
                Step::Label(label) => self.builder.heading(LABEL_LEVEL, &label),
                Step::End => self.builder.close_heading(LABEL_LEVEL),
            }
        }
    }
}

fn text_of(shape: Node) -> String {
    let text = |paragraph: Node| {
        String::from_iter(paragraph.descendants().map(|node| match node.name() {
            "s" | "tab" | "line-break" => " ",
            _ => node.text().filter(|_| node.is_text()).unwrap_or_default(),
        }))
    };
    Vec::from_iter(shape.all("p").map(text)).join("\n")
}

/// In millimetres.
fn length(node: Node, name: &str) -> Option<f64> {
    let text = node.attr(name)?;
    let units = [("mm", 1.0), ("cm", 10.0), ("in", 25.4), ("pt", 25.4 / 72.0)];
    units
        .into_iter()
        .find_map(|(unit, size)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * size))
}
