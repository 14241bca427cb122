//! Reads what is inside a paragraph.

use roxmltree::Node;

use super::{Reader, forms};
use crate::archive::{Element, parse, raw_text, resolve};
use crate::office::chart::Chart;
use crate::office::equation;
use crate::office::paragraph::Look;

impl<'a> Reader<'a, '_> {
    pub(super) fn spans(&mut self, parent: Node<'a, 'a>, look: Look) {
        parent.children().for_each(|node| self.span(node, look));
    }

    pub(super) fn span(&mut self, node: Node<'a, 'a>, look: Look) {
        let is_true = |name| node.attr(name) == Some("true");
        match node.name() {
            "change-start" | "change-end" => self.track(node),
            _ if self.deleting && !node.has_children() => {}
            _ if node.is_text() => self.open.text(node.text().unwrap_or_default(), look),
            "s" | "tab" => self.open.text(" ", look),
            "annotation" | "number" | "ruby-text" | "script" | "event-listeners" => {}
            "hidden-text" if is_true("is-hidden") => {
                self.spans(node, Look { hidden: true, ..look })
            }
            "page-number" | "page-count" if self.in_margin => self.open.page_number(),
            name if name == "placeholder" || is_true("showing-place-holder") => {
                self.open.omit("empty form field");
                self.open.apart("");
            }
            "a" => {
                self.open.open_link(node.attr("href").unwrap_or_default());
                self.spans(node, self.styles.of(node).look(look));
                self.open.close_link();
            }
            name if is_shape(name) || name == "note" || name.starts_with("fieldmark") => {
                let is_struck_note = look.struck && !is_shape(name);
                if !(look.hidden || is_struck_note || self.deleting) {
                    self.object(node);
                }
            }
            "line-break" if !look.hidden => self.open.line_break(),
            _ => self.spans(node, self.styles.of(node).look(look)),
        }
    }

    fn object(&mut self, node: Node<'a, 'a>) {
        match node.name() {
            "fieldmark" | "fieldmark-start" | "fieldmark-end" => {
                forms::fieldmark(node).into_iter().for_each(|value| self.open.apart(value));
            }
            "control" => {
                let control = node.attr("control").and_then(|id| self.controls.remove(id));
                self.open.apart(&control.map(forms::control).unwrap_or_default());
            }
            "frame" => self.frame(node),
            _ => self.asides.push(node),
        }
    }

    /// A frame holds the same thing in several forms, the best first.
    fn frame(&mut self, frame: Node<'a, 'a>) {
        let Some(content) = frame.first_element_child() else { return };
        match content.name() {
            "object" => self.embedded(content),
            "object-ole" | "plugin" | "applet" | "floating-frame" => {
                self.open.unread("embedded object")
            }
            "image" if frame.attr("anchor-type") == Some("as-char") || self.open.is_blank() => {
                let description = frame.child("title").or(frame.child("desc"));
                self.open.picture(&description.map(raw_text).unwrap_or_default());
                self.asides.push(frame);
            }
            _ => self.asides.push(frame),
        }
    }

    fn embedded(&mut self, object: Node) {
        let part = object
            .attr("href")
            .map(|folder| self.archive.text(&resolve("", &format!("{folder}/content.xml"))));
        let xml = part.and_then(Result::ok).flatten().unwrap_or_default();
        let tree = parse(&xml).ok();
        let root = tree.as_ref().map_or(object, |tree| tree.root());
        match root.descendants().find(|node| matches!(node.name(), "math" | "chart")) {
            Some(math) if math.name() == "math" => self.open.apart(&equation::from_mathml(math)),
            Some(chart) => self.open.chart(Chart::of_odf(chart)),
            None => self.open.unread("embedded object"),
        }
    }
}

/// Whether the element is a frame or a drawing, any of which can hold paragraphs.
fn is_shape(name: &str) -> bool {
    const SHAPES: [&str; 14] = [
        "frame",
        "control",
        "custom-shape",
        "g",
        "rect",
        "ellipse",
        "circle",
        "line",
        "connector",
        "polygon",
        "polyline",
        "path",
        "caption",
        "measure",
    ];
    SHAPES.contains(&name)
}
