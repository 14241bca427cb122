//! What a reader makes of a file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What was read from one file.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extraction {
    pub documents: Vec<Document>,
    /// The parts that could not be read, each with its cause and remedy.
    pub problems: Vec<String>,
}

/// A whole file, or one record of a JSON Lines file.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    pub record: Option<String>,
    pub title: Option<String>,
    /// Words that help the document be found, and are never quoted.
    pub keywords: String,
    pub blocks: Vec<Block>,
    pub omitted: Omitted,
}

/// How much of each kind of content was left out. The kind is a singular noun whose plural ends
/// in "s", such as "chart" or "hidden column".
pub type Omitted = BTreeMap<String, usize>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub kind: BlockKind,
    pub text: String,
    /// How many lists it is inside.
    pub depth: u8,
    /// Where each line of the file begins in `text`, as (byte, line).
    pub lines: Vec<(usize, u32)>,
    pub page: Option<u32>,
    /// The number that is printed on the page, where it differs from `page`.
    pub page_label: Option<String>,
    /// Each link, with the byte at which its text begins.
    pub links: Vec<(usize, Link)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum BlockKind {
    #[default]
    Paragraph,
    /// One with no text only ends the headings of its level and below.
    Heading(u8),
    /// The first paragraph of a list item, with its number if the list is ordered.
    Item(Option<u32>),
    /// A table's row of column names.
    Columns,
    /// A table row, with its cells written out under their column names.
    Row(String),
    Code,
}

/// A link in a document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Link {
    /// The words that are linked.
    pub text: String,
    /// Where they lead, as the file has it.
    pub target: String,
}
