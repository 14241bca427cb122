//! Reads what is inside a paragraph.

use roxmltree::Node;

use super::Reader;
use super::property::flag;
use super::styles::Properties;
use crate::archive::{Element, raw_text};
use crate::office::equation;
use crate::office::package::alternative;
use crate::office::paragraph::Look;
use crate::office::symbols::Font;

impl<'a> Reader<'a, '_> {
    /// `style` has the properties of the paragraph's style.
    pub(super) fn runs(&mut self, parent: Node<'a, 'a>, style: Properties<'a>) {
        for node in parent.children() {
            match node.name() {
                "r" => {
                    let look = self.styles.look(node, style);
                    self.run(node, look, is_prompt(node));
                }
                "hyperlink" => {
                    self.open.open_link(self.part.link(node));
                    self.runs(node, style);
                    self.open.close_link();
                }
                "fldSimple" => {
                    self.fields.begin(None);
                    self.fields.instruct(node.attr("instr").unwrap_or_default());
                    self.fields.separate(&mut self.open, Look::default(), self.in_margin);
                    self.runs(node, style);
                    self.fields.end(&mut self.open, Look::default(), self.in_margin);
                }
                "oMath" | "oMathPara" => self.open.apart(&equation::from_omml(node)),
                "AlternateContent" => {
                    alternative(node).into_iter().for_each(|n| self.runs(n, style))
                }
                "del" | "moveFrom" | "pPr" | "sdtPr" => {}
                _ => self.runs(node, style),
            }
        }
    }

    fn run(&mut self, run: Node<'a, 'a>, look: Look, is_prompt: bool) {
        for node in run.children() {
            match node.name() {
                "fldChar" => match node.attr("fldCharType") {
                    Some("begin") => self.fields.begin(node.child("ffData")),
                    Some("separate") => self.fields.separate(&mut self.open, look, self.in_margin),
                    _ => self.fields.end(&mut self.open, look, self.in_margin),
                },
                "instrText" => self.fields.instruct(&raw_text(node)),
                _ if !self.fields.show_text() => {}
                "t" if is_prompt => {
                    self.open.omit("empty form field");
                    self.open.apart("");
                }
                "t" => self.open.text(&raw_text(node), look),
                "tab" | "ptab" => self.open.text(" ", look),
                "noBreakHyphen" => self.open.text("-", Look { font: Font::Text, ..look }),
                "sym" | "symEx" => {
                    let code =
                        node.attr("char").and_then(|code| u32::from_str_radix(code, 16).ok());
                    let font = Font::named(node.attr("font").unwrap_or_default());
                    match code.and_then(char::from_u32).filter(|&sign| sign >= ' ') {
                        Some(sign) => self.open.text(&sign.to_string(), Look { font, ..look }),
                        None => self.open.unread("symbol"),
                    }
                }
                "AlternateContent" => {
                    alternative(node).into_iter().for_each(|form| self.run(form, look, is_prompt));
                }
                _ if look.hidden => {}
                "br" | "cr" => self.open.line_break(),
                "drawing" | "pict" => self.drawing(node),
                "object" => self.open.unread("embedded object"),
                "pgNum" => self.open.page_number(),
                "ruby" => {
                    let base = node.child("rubyBase");
                    base.into_iter().for_each(|base| self.runs(base, Properties::default()));
                }
                "footnoteReference" | "endnoteReference" if !look.struck => self.cite_note(node),
                _ => {}
            }
        }
    }

    fn drawing(&mut self, drawing: Node<'a, 'a>) {
        let boxes = self.asides.len();
        let is_read = self.shapes(drawing);
        // A floating picture is only anchored here, and may be so in the middle of a word.
        let floats_beside_text = drawing.child("anchor").is_some() && !self.open.is_blank();
        let is_picture = drawing.all("blip").chain(drawing.all("imagedata")).next().is_some();
        if is_picture && !is_read && self.asides.len() == boxes && !floats_beside_text {
            let description =
                drawing.descendants().find_map(|node| node.attr("descr").or(node.attr("alt")));
            self.open.picture(description.unwrap_or_default());
        }
    }

    /// Finds the text boxes, WordArt, charts and diagrams. Says whether it added to the paragraph.
    fn shapes(&mut self, parent: Node<'a, 'a>) -> bool {
        let mut is_read = false;
        for node in parent.children() {
            match node.name() {
                "txbxContent" => self.asides.push((node, self.part)),
                "textpath" => self.open.apart(node.attr("string").unwrap_or_default()),
                "graphicData" if self.part.graphic(self.archive, node, &mut self.open) => {
                    is_read = true
                }
                "Fallback" => {}
                _ => is_read |= self.shapes(node),
            }
        }
        is_read
    }
}

/// Whether the run is the prompt of a content control that has not been filled in.
fn is_prompt(run: Node) -> bool {
    let control = run.ancestors().find(|node| node.name() == "sdt");
    let properties = control.and_then(|control| control.first_element_child());
    let properties = properties.filter(|properties| properties.name() == "sdtPr");
    flag(properties, "showingPlcHdr") == Some(true)
        && properties.is_some_and(|properties| properties.child("checkbox").is_none())
}
