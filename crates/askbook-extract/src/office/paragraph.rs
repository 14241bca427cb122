//! Gathers a paragraph before it is written, since what it holds decides how: a paragraph that is
//! all struck out shows no number, and one that is all bold may be a heading.

use std::sync::LazyLock;

use regex::Regex;

use super::chart::Chart;
use super::numbering::Marker;
use super::symbols::Font;
use crate::builder::Builder;
use crate::document::BlockKind;
use crate::limits::LONGEST_LINK;

/// The formatting that changes what text says.
#[derive(Clone, Copy, Default)]
pub struct Look {
    pub hidden: bool,
    pub struck: bool,
    pub bold: bool,
    pub raised: bool,
    pub font: Font,
}

impl Look {
    pub fn is_left_out(self) -> bool {
        self.hidden || self.struck
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Place {
    #[default]
    Body,
    Cell {
        has_text: bool,
    },
    /// A page's header or footer.
    Margin,
}

/// What a paragraph is in the document's structure.
#[derive(Default)]
pub struct Role {
    /// A paragraph, a heading or code.
    pub kind: BlockKind,
    /// How many lists it is in.
    pub depth: usize,
    pub marker: Option<Marker>,
    pub is_caption: bool,
}

#[derive(PartialEq)]
enum Piece {
    Text(String),
    /// A superscript follows.
    Raise,
    /// A space, if words or numbers would otherwise touch.
    Seam,
    LineBreak,
    Link(String),
    LinkEnd,
    /// With its description.
    Picture(String),
    Chart(Chart),
    Unread(&'static str),
    Omitted(&'static str),
}

#[derive(Default)]
pub struct Paragraph {
    pieces: Vec<Piece>,
    has_regular_weight: bool,
    /// The kind of what was last left out, if no text has come since.
    omitting: Option<&'static str>,
}

impl Paragraph {
    pub fn text(&mut self, text: &str, look: Look) {
        let is_blank = text.trim().is_empty();
        if look.is_left_out() {
            if !is_blank {
                self.omit(if look.hidden { "hidden passage" } else { "struck-out passage" });
            }
            // Struck-out text still takes up room, so the words around it stay apart.
            if !look.hidden && text.contains(char::is_whitespace) {
                self.pieces.push(Piece::Seam);
            }
            return;
        }
        if !is_blank {
            self.has_regular_weight |= !look.bold;
            self.omitting = None;
            self.pieces.extend(look.raised.then_some(Piece::Raise));
        }
        for c in text.chars() {
            match (look.font.shown(c), self.pieces.last_mut()) {
                (Some(c), Some(Piece::Text(text))) => text.push(c),
                (Some(c), _) => self.pieces.push(Piece::Text(c.into())),
                (None, _) => self.unread("symbol"),
            }
        }
    }

    /// Adds text that must not run into its neighbours, such as an equation or a form's value.
    pub fn apart(&mut self, text: &str) {
        self.pieces.push(Piece::Seam);
        self.text(text, Look::default());
        self.pieces.push(Piece::Seam);
    }

    pub fn own_line(&mut self, text: &str) {
        self.line_break();
        self.text(text, Look::default());
        self.line_break();
    }

    pub fn line_break(&mut self) {
        self.pieces.push(Piece::LineBreak);
    }

    pub fn open_link(&mut self, target: &str) {
        // Many links can share a target, so keep only enough of it to be refused as too long.
        let end = target.ceil_char_boundary(target.len().min(LONGEST_LINK + 1));
        self.pieces.push(Piece::Link(target[..end].to_owned()));
    }

    pub fn close_link(&mut self) {
        self.pieces.push(Piece::LinkEnd);
    }

    pub fn picture(&mut self, description: &str) {
        // Word appends a note on a further line to the descriptions that it makes up.
        let first_line = description.lines().next().unwrap_or_default().trim();
        self.pieces.push(Piece::Picture(first_line.to_owned()));
    }

    pub fn chart(&mut self, chart: Option<Chart>) {
        self.pieces.push(chart.map_or(Piece::Unread("chart"), Piece::Chart));
    }

    pub fn is_bold(&self) -> bool {
        !self.has_regular_weight && self.pieces.iter().any(Piece::has_word)
    }

    /// Marks and counts content that cannot be rendered.
    pub fn unread(&mut self, kind: &'static str) {
        self.pieces.push(Piece::Unread(kind));
    }

    /// Counts content that is left out on purpose, once for each stretch of it.
    pub fn omit(&mut self, kind: &'static str) {
        if self.omitting.replace(kind) != Some(kind) {
            self.pieces.push(Piece::Omitted(kind));
        }
    }

    /// Stands for a page's number in a header or footer, and takes "Page" or "of" away with it.
    pub fn page_number(&mut self) {
        static LEAD: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r"(?i)[\s|–/-]*(\b(page|seite|p[aá]gina|side|p\.|of|von|sur|de|di|van))?[\s:]*$",
            )
            .expect("a valid pattern")
        });
        if let Some(Piece::Text(text)) = self.pieces.last_mut() {
            text.truncate(LEAD.find(text).map_or(text.len(), |lead| lead.start()));
        }
        self.pieces.push(Piece::Seam);
    }

    /// Whether it shows no text and no placeholder.
    pub fn is_blank(&self) -> bool {
        !self.pieces.iter().any(|piece| match piece {
            Piece::Text(text) => !text.trim().is_empty(),
            piece => matches!(piece, Piece::Unread(_) | Piece::Chart(_)),
        })
    }

    pub fn write(self, builder: &mut Builder, role: Role, place: Place) {
        let is_blank = self.is_blank();
        let (kind, label) = match (role.kind, role.marker) {
            (BlockKind::Heading(_), _) if place == Place::Margin => (BlockKind::Paragraph, None),
            (BlockKind::Paragraph, Some(Marker::Bullet)) => (BlockKind::Item(None), None),
            (BlockKind::Paragraph, Some(Marker::Label(label))) => match plain_number(&label) {
                // A cell keeps only its blocks' text.
                Some(number) if place == Place::Body => (BlockKind::Item(Some(number)), None),
                _ => (BlockKind::Item(None), Some(label)),
            },
            (kind, Some(Marker::Label(label))) => (kind, Some(label)),
            (kind, _) => (kind, None),
        };
        // A label alone can number a table's row or be the whole of a heading, such as "Annex B".
        let stands_alone = |label: &String| {
            self.omitting.is_none() && (label.contains(' ') || matches!(place, Place::Cell { .. }))
        };
        let label = label.filter(|label| !is_blank || stands_alone(label));
        builder.set_depth(if matches!(kind, BlockKind::Heading(_)) { 0 } else { role.depth });
        builder.start(kind);
        if let Some(label) = label {
            builder.text(&(label + " "), None);
        }
        self.write_pieces(builder, is_blank && place == Place::Cell { has_text: false });
        let has_lines = self.pieces.contains(&Piece::LineBreak);
        if self.is_bold() && !has_lines && !role.is_caption && place == Place::Body {
            builder.promote_to_heading();
        }
        builder.end();
    }

    /// `fills_cell` says that a picture here is all that its cell shows.
    fn write_pieces(&self, builder: &mut Builder, fills_cell: bool) {
        let (mut after_word, mut seam, mut picture) = (false, false, None);
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => {
                    let joins = after_word && text.starts_with(char::is_alphanumeric);
                    match picture.take() {
                        Some(description) if joins => write_picture(builder, description),
                        _ if joins && seam => builder.text(" ", None),
                        _ => {}
                    }
                    builder.text(text, None);
                    let ends_word = |c: char| c.is_alphanumeric() || seam_follows(c);
                    (after_word, seam) = (text.ends_with(ends_word), false);
                }
                Piece::Picture(description) if fills_cell => write_picture(builder, description),
                Piece::Picture(description) => picture = Some(description),
                Piece::Seam => seam = true,
                Piece::Raise => builder.raise(),
                Piece::LineBreak => {
                    builder.line_break();
                    after_word = false;
                }
                Piece::Link(target) => builder.open_link(target),
                Piece::LinkEnd => builder.close_link(),
                Piece::Chart(chart) => chart.write(builder),
                Piece::Unread(kind) => builder.placeholder(kind),
                Piece::Omitted(kind) => builder.omit(kind),
            }
        }
    }
}

impl Piece {
    fn has_word(&self) -> bool {
        matches!(self, Self::Text(text) if text.contains(char::is_alphanumeric))
    }
}

/// Whether a space would follow this sign in running text.
fn seam_follows(c: char) -> bool {
    ".,;:!?)☐☒".contains(c)
}

/// The number of a label that is nothing more: "3", "3." or "3)".
fn plain_number(label: &str) -> Option<u32> {
    let digits = label.strip_suffix(['.', ')']).unwrap_or(label);
    digits.parse().ok().filter(|number: &u32| number.to_string() == digits)
}

fn write_picture(builder: &mut Builder, description: &str) {
    let extension = description.rsplit_once('.').map_or("", |name| name.1).to_lowercase();
    let is_file_name = ["png", "jpg", "jpeg", "gif", "svg", "emf", "wmf"].contains(&&*extension);
    if description.is_empty() || is_file_name {
        builder.placeholder("picture");
    } else {
        builder.text(&format!(" {description} "), None);
    }
}
