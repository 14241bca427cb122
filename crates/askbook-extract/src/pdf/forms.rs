//! Reads the values of a form's fields, and sets each beside its label.
//!
//! Values are not part of a page's content, and some files leave it to the viewer to draw them.

use std::collections::HashMap;

use hayro_interpret::hayro_syntax::object::{Array, Dict, Name, Object};
use hayro_interpret::kurbo::{Point, Rect};

use super::glyphs::Placed;
use super::strings;
use crate::office::symbols::check_box;

/// Labels are looked for if a page has no more fields than this. Otherwise the values follow its text.
const MOST_FIELDS: usize = 1000;
/// A field inherits from at most this many parents.
const DEEPEST_FIELD: usize = 16;
/// Points, for a value with no label to take its size from.
const USUAL_SIZE: f64 = 10.0;

// ISO 32000, tables 165, 226 and 228.
const HIDDEN_OR_NOT_VIEWED: u32 = 1 << 1 | 1 << 5;
const PASSWORD: u32 = 1 << 13;
const PUSH_BUTTON: u32 = 1 << 16;

pub struct Field {
    area: Rect,
    value: String,
    is_box: bool,
    /// The value is shown in a format of its own, such as with a currency's sign.
    is_formatted: bool,
    /// What a screen reader calls it.
    description: Option<String>,
}

impl Field {
    pub fn read(widget: &Dict, area: Rect) -> Option<Self> {
        let is_shown = widget.get::<u32>("F").unwrap_or(0) & HIDDEN_OR_NOT_VIEWED == 0;
        widget
            .get::<Name>("Subtype")
            .filter(|kind| &**kind == b"Widget" && is_shown && area.is_finite())?;
        let family = std::iter::successors(Some(widget.clone()), |field| field.get("Parent"));
        let family: Vec<Dict> = family.take(DEEPEST_FIELD).collect();
        let inherited = |key: &str| family.iter().find_map(|field| field.get::<Object>(key));
        let flags = family.iter().find_map(|field| field.get::<u32>("Ff")).unwrap_or(0);
        let is_button =
            inherited("FT").and_then(Object::into_name).is_some_and(|kind| &*kind == b"Btn");
        let value = match inherited("V") {
            _ if flags & (PASSWORD | PUSH_BUTTON) != 0 => String::new(),
            value if is_button => {
                check_box(is_checked(widget, value.and_then(Object::into_name))).into()
            }
            Some(value) => shown(value, inherited("Opt").and_then(Object::into_array)),
            None => String::new(),
        };
        let has_format =
            |field: &Dict| field.get::<Dict>("AA").is_some_and(|actions| actions.contains_key("F"));
        Some(Self {
            area,
            value: Vec::from_iter(value.split_whitespace()).join(" "),
            is_box: is_button,
            is_formatted: !is_button && (family.iter().any(has_format) || inherited("V").is_none()),
            description: family.iter().find_map(|field| strings::text(field, "TU")),
        })
    }

    fn is_in_row(&self, glyph: &Placed) -> bool {
        (self.area.y0..self.area.y1).contains(&glyph.middle().y) && !glyph.is_space()
    }
}

fn is_checked(widget: &Dict, value: Option<Name>) -> bool {
    // The buttons of a radio group share a value, which names one's appearance.
    let states = widget.get::<Dict>("AP").and_then(|appearance| appearance.get::<Dict>("N"));
    let own = value.filter(|value| states.is_none_or(|states| states.contains_key(value)));
    widget.get::<Name>("AS").or(own).is_some_and(|state| &*state != b"Off")
}

/// A choice's value may be the code of an option, which has other words on the page.
fn shown(value: Object, options: Option<Array>) -> String {
    let texts = |list: Array| Vec::from_iter(list.iter::<Object>().filter_map(text));
    let pairs = options.into_iter().flat_map(|options| options.iter::<Object>());
    let pairs = pairs.filter_map(|pair| <[String; 2]>::try_from(texts(pair.into_array()?)).ok());
    let words: HashMap<String, String> = pairs.map(|[code, words]| (code, words)).collect();
    let values = match value {
        Object::Array(several) => texts(several),
        one => Vec::from_iter(text(one)),
    };
    Vec::from_iter(values.iter().map(|value| words.get(value).unwrap_or(value).as_str())).join(", ")
}

fn text(value: Object) -> Option<String> {
    match value {
        Object::String(text) => Some(strings::decode(&text)),
        Object::Stream(text) => Some(strings::decode(&text.decoded().ok()?)),
        Object::Number(number) => Some(number.as_f64().to_string()),
        _ => None,
    }
}

/// Adds the fields' values to the page's glyphs, and what the other annotations drew after them.
pub fn fill(glyphs: &mut Vec<Placed>, mut fields: Vec<Field>, mut annotations: Vec<Placed>) {
    if fields.len() > MOST_FIELDS {
        return glyphs.extend(fields.iter().map(|field| alone(field, field.value.clone())));
    }
    for field in &mut fields {
        let inside = annotations
            .extract_if(.., |glyph| field.area.inflate(1.0, 1.0).contains(glyph.middle()));
        let drawn = String::from_iter(inside.map(|glyph| glyph.text));
        if field.is_formatted && !drawn.trim().is_empty() {
            field.value = drawn;
        }
        // The blank or the box that the value is written on.
        let is_blank =
            |glyph: &Placed| matches!(&*glyph.text, "_" | "." | "…" | " " | "☐" | "□" | "❑" | "○");
        let covered = field.area.inflate(if field.is_box { 0.0 } else { 2.0 }, 2.0);
        glyphs.retain(|glyph| {
            field.value.is_empty() || !(is_blank(glyph) && covered.contains(glyph.middle()))
        });
    }
    let filled = fields.iter().filter(|field| !field.value.is_empty());
    let mut values: Vec<_> = filled.map(|field| place(field, &fields, glyphs)).collect();
    let row = |value: &Placed| (value.at.y / USUAL_SIZE) as i64;
    values.sort_by(|a, b| {
        (a.0, row(&a.1)).cmp(&(b.0, row(&b.1))).then(a.1.at.x.total_cmp(&b.1.at.x))
    });
    for (at, value) in values.into_iter().rev() {
        glyphs.insert(at, value);
    }
    glyphs.extend(annotations);
}

/// The value as a glyph, and the index among the page's glyphs at which it belongs.
fn place(field: &Field, fields: &[Field], glyphs: &[Placed]) -> (usize, Placed) {
    let area = field.area;
    let row = || glyphs.iter().enumerate().filter(|(_, glyph)| field.is_in_row(glyph));
    let by_x = |a: &(usize, &Placed), b: &(usize, &Placed)| a.1.at.x.total_cmp(&b.1.at.x);
    let left = row().filter(|(_, glyph)| glyph.middle().x < area.x0).max_by(by_x);
    let right = row().filter(|(_, glyph)| glyph.middle().x > area.x1).min_by(by_x);
    let beside = |label: &Placed, text: String| Placed {
        at: Point::new(area.x0, label.at.y),
        size: label.size,
        ..alone(field, text)
    };
    // A box stands before its label, if that is near.
    let near = right.filter(|(_, glyph)| field.is_box && glyph.at.x - area.x1 < 2.0 * glyph.size);
    if let Some((at, label)) = near {
        let advance = label.at.x - area.x0;
        let follows_label = left.is_some();
        return (
            at,
            Placed { advance, follows_label, ..beside(label, format!(" {} ", field.value)) },
        );
    }
    // Fields with no words between them are the cells of a table.
    let others = || fields.iter().map(|other| other.area).filter(|other| *other != area);
    let bounds = left.map_or(f64::MIN, |(_, glyph)| glyph.at.x)
        ..right.map_or(f64::MAX, |(_, glyph)| glyph.at.x);
    let has_neighbour = others().any(|other| {
        (area.y0..area.y1).contains(&other.center().y) && bounds.contains(&other.center().x)
    });
    if let Some((at, label)) = left {
        if has_neighbour {
            // Narrower than its field, so that it stays apart from the next cell.
            let inset = (1.2 * label.size).min(area.width() / 3.0);
            let (start, advance) =
                (Point::new(area.x0 + inset, label.at.y), area.width() - 2.0 * inset);
            return (at + 1, Placed { at: start, advance, ..beside(label, field.value.clone()) });
        }
        // A blank in the middle of a sentence needs no colon.
        let goes_on = right.is_some_and(|(_, glyph)| glyph.text.starts_with(char::is_lowercase));
        let text = if goes_on { format!(" {} ", field.value) } else { after(label, field) };
        return (at + 1, Placed { follows_label: true, ..beside(label, text) });
    }
    let is_stacked =
        others().any(|other| (other.x0 - area.x0).abs() < 2.0 && (other.y0 - area.y1).abs() < 4.0);
    let above = glyphs.iter().enumerate().filter(|(_, glyph)| {
        (-0.2..1.2).contains(&((area.y0 - glyph.at.y) / glyph.size))
            && (area.x0 - glyph.size..area.x1).contains(&glyph.at.x)
            && !glyph.is_space()
    });
    if let Some((at, label)) =
        above.max_by_key(|(at, _)| *at).filter(|_| !(has_neighbour && is_stacked))
    {
        let value =
            Placed { follows_label: true, advance: 0.0, ..beside(label, after(label, field)) };
        return (at + 1, Placed { at: Point::new(label.right(), label.at.y), ..value });
    }
    let at = glyphs.iter().rposition(|glyph| glyph.at.y < area.y0).map_or(0, |last| last + 1);
    let value = match &field.description {
        Some(description) if !has_neighbour => {
            alone(field, format!("{}: {}", description.trim_end_matches(':'), field.value))
        }
        _ => Placed { advance: area.width() / 2.0, ..alone(field, field.value.clone()) },
    };
    (at, value)
}

fn after(label: &Placed, field: &Field) -> String {
    let needs_colon = label.text.ends_with(|c: char| c.is_alphanumeric() || c == ')');
    format!("{} {} ", if needs_colon { ":" } else { "" }, field.value)
}

fn alone(field: &Field, text: String) -> Placed {
    let at = Point::new(field.area.x0, field.area.center().y + USUAL_SIZE / 4.0);
    Placed { text, at, advance: field.area.width(), size: USUAL_SIZE, ..Placed::default() }
}
