//! The limits past which a file is refused, or a part of it cut. Each is well above what a real
//! handbook needs. Those of text formats, which are parsed in the caller's process, are chosen so
//! that a file just under all of them is read in well under 1 GB.

use std::time::Duration;

use anyhow::{Result, ensure};

const LARGEST_FILE: u64 = 512 << 20;
const LARGEST_TEXT_FILE: u64 = 64 << 20;
const MOST_LINES: usize = 2_000_000;
/// Of a saved e-mail or page, with its attachments: 64 MB of base64 has fewer.
pub const MOST_MESSAGE_LINES: usize = 1_000_000;
/// Of the line ends and signs in Markdown that can each make a node of the parser's tree.
pub const MOST_MARKS: usize = 2_000_000;
/// Of the elements, texts and attributes in a page.
pub const MOST_NODES: usize = 2_000_000;
pub const MOST_ATTRIBUTES: usize = 10_000;
/// Of a line of JSON Lines, in bytes.
pub const LONGEST_RECORD: usize = 4 << 20;
/// Of the parts of an archive that are read, together.
pub const LARGEST_INFLATED: u64 = 512 << 20;
/// The memory of the blocks read from one file. Merged cells, column names and link targets are
/// repeated, so a small file can come to a great deal.
pub const LARGEST_EXTRACTION: usize = 320 << 20;
/// Filled cells in one table or sheet.
pub const MOST_CELLS: usize = 12_000_000;
/// As in Excel.
pub const MOST_COLUMNS: usize = 16_384;
/// Elements within elements, in HTML and XML.
pub const DEEPEST_NESTING: usize = 200;
/// In characters. Headings, titles and column names are stored with every sentence under them.
pub const LONGEST_HEADING: usize = 300;
/// In characters. They are stored with every passage.
pub const LONGEST_KEYWORDS: usize = 1000;
/// Of a link's target or a record's id, in bytes.
pub const LONGEST_LINK: usize = 4096;
#[cfg(target_os = "linux")]
pub const PARSER_MEMORY: u64 = 4 << 30;

/// The kind of omission by which a reader says that it stopped at a limit. The file is refused.
pub const EXCESS: &str = "excess";

/// How long a parser may take over a file of this many bytes.
pub fn time_for(size: usize, with_ocr: bool) -> Duration {
    // A black-and-white page takes 30 kB, and some seconds to recognise.
    let recognising = if with_ocr { size as u64 / 4000 } else { 0 };
    Duration::from_secs(30 + 10 * (size as u64 >> 20) + recognising.min(3600))
}

pub fn ensure_small_enough(size: u64, is_text: bool) -> Result<()> {
    let largest = if is_text { LARGEST_TEXT_FILE } else { LARGEST_FILE };
    ensure!(size <= largest, "it is larger than {} MB. Split it into smaller files", largest >> 20);
    Ok(())
}

pub fn ensure_few_lines(text: &str) -> Result<()> {
    ensure_at_most(text.matches('\n').count(), MOST_LINES, "lines")
}

pub fn ensure_at_most(count: usize, most: usize, things: &str) -> Result<()> {
    ensure!(count <= most, "it has over {most} {things}. Split it into smaller files");
    Ok(())
}

pub fn too_much() -> anyhow::Error {
    anyhow::anyhow!(
        "it has a table of over {MOST_CELLS} cells or {MOST_COLUMNS} columns, or comes to over {} MB when it is read. Split it into smaller files",
        LARGEST_EXTRACTION >> 20
    )
}

pub fn ensure_shallow(depth: usize) -> Result<()> {
    ensure!(
        depth <= DEEPEST_NESTING,
        "its elements are nested over {DEEPEST_NESTING} deep. Save it again from the program that made it"
    );
    Ok(())
}

/// The text's first characters, if it has more than this many.
pub fn cut(text: &str, longest: usize) -> Option<&str> {
    text.char_indices().nth(longest).map(|(at, _)| &text[..at])
}
