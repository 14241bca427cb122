//! Fields: an instruction, which is not shown, and the result that Word last worked out from it.

use roxmltree::Node;

use super::property::{flag, value};
use crate::archive::Element;
use crate::office::paragraph::{Look, Paragraph};
use crate::office::symbols::{Font, check_box};

#[derive(Default)]
struct Field<'a> {
    instruction: String,
    /// The `ffData` of a form field.
    form: Option<Node<'a, 'a>>,
    has_result: bool,
    shows_text: bool,
    is_link: bool,
}

/// The fields that are open, outermost first.
#[derive(Default)]
pub struct Fields<'a>(Vec<Field<'a>>);

impl<'a> Fields<'a> {
    /// Whether text here is shown, and is not part of an instruction or a page's number.
    pub fn show_text(&self) -> bool {
        self.0.last().is_none_or(|field| field.shows_text)
    }

    pub fn begin(&mut self, form: Option<Node<'a, 'a>>) {
        self.0.push(Field { form, ..Field::default() });
    }

    pub fn instruct(&mut self, text: &str) {
        if let Some(field) = self.0.last_mut() {
            field.instruction += text;
        }
    }

    /// Ends the instruction, and adds what the field shows other than its result.
    pub fn separate(&mut self, paragraph: &mut Paragraph, look: Look, in_margin: bool) {
        let Some(mut field) = self.0.pop() else { return };
        if !field.has_result && self.show_text() {
            field.shows_text = look.is_left_out() || field.render(paragraph, in_margin);
        }
        field.has_result = true;
        self.0.push(field);
    }

    pub fn end(&mut self, paragraph: &mut Paragraph, look: Look, in_margin: bool) {
        self.separate(paragraph, look, in_margin);
        if self.0.pop().is_some_and(|field| field.is_link) {
            paragraph.close_link();
        }
    }

    /// Closes the fields that hide text, so that one that never ends cannot hide the document.
    pub fn end_paragraph(&mut self) {
        while !self.show_text() {
            self.0.pop();
        }
    }
}

impl Field<'_> {
    /// Says whether the result is to be read too.
    fn render(&mut self, paragraph: &mut Paragraph, in_margin: bool) -> bool {
        let instruction = self.instruction.trim();
        let (name, arguments) = instruction.split_once(' ').unwrap_or((instruction, ""));
        let form = |kind| self.form.and_then(|form| form.child(kind));
        if let Some(checks) = form("checkBox") {
            let state = flag(Some(checks), "checked").or(flag(Some(checks), "default"));
            paragraph.apart(check_box(state == Some(true)));
            return false;
        }
        if let Some(list) = form("ddList") {
            let chosen = value(Some(list), "result").or(value(Some(list), "default"));
            let chosen = chosen.and_then(|index| index.parse().ok()).unwrap_or(0);
            let entry = list.all("listEntry").nth(chosen).and_then(|entry| entry.attr("val"));
            paragraph.apart(entry.unwrap_or_default());
            return false;
        }
        match name.to_ascii_uppercase().as_str() {
            "HYPERLINK" => {
                let target =
                    arguments.trim().strip_prefix('"').and_then(|rest| rest.split('"').next());
                paragraph.open_link(target.unwrap_or_default());
                self.is_link = true;
                return true;
            }
            "PAGE" | "NUMPAGES" | "SECTIONPAGES" if in_margin => paragraph.page_number(),
            "SYMBOL" => match symbol(arguments) {
                Some(sign) => paragraph.text(&sign.to_string(), Look::default()),
                None => paragraph.unread("symbol"),
            },
            "EQ" => paragraph.unread("equation"),
            "LISTNUM" | "AUTONUM" | "AUTONUMLGL" | "AUTONUMOUT" => paragraph.unread("list number"),
            _ => return true,
        }
        false
    }
}

/// What arguments such as `252 \f "Wingdings" \s 10` show.
fn symbol(arguments: &str) -> Option<char> {
    let code = arguments.split_whitespace().next()?;
    let code = match code.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok()?,
        None => code.parse().ok()?,
    };
    let font = arguments.split("\\f").nth(1).and_then(|rest| rest.split('\\').next());
    Font::named(font.unwrap_or_default()).shown(char::from_u32(code)?)
}
