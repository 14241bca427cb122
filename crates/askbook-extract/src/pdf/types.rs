//! The lines and pages that the steps of reading a PDF pass to each other.

use hayro_interpret::kurbo::Rect;

use crate::document::Link;

/// Stands for a glyph whose font doesn't say what it is.
pub const UNKNOWN: char = char::REPLACEMENT_CHARACTER;

pub type Colour = [u8; 4];

/// Text on one baseline with no wide gap. Positions are points from the page's top left.
#[derive(Clone, Debug, Default)]
pub struct Line {
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub baseline: f64,
    /// That of most of its letters, and by how many it leads.
    pub size: f64,
    pub size_lead: usize,
    pub bold: bool,
    /// None if it has several, or is a link.
    pub colour: Option<Colour>,
    pub has_letters: bool,
    /// It holds a form's value.
    pub has_field: bool,
    /// The ruling lines around it.
    pub cell: Option<Rect>,
    pub links: Vec<Link>,
}

#[derive(Default)]
pub struct Page {
    pub lines: Vec<Line>,
    pub height: f64,
    pub unread: Option<Unread>,
    /// The number that is printed on it.
    pub label: Option<String>,
    /// Its text was read by OCR.
    pub is_recognised: bool,
    pub struck_passages: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unread {
    Scanned,
    /// OCR was tried on it.
    Illegible,
    Unmapped,
    Damaged,
}
