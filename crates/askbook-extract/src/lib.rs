//! Reads a file into blocks of text that keep their structure and their line or page.
//!
//! An [`Extractor`] turns the bytes of a file of some [`Format`] into an [`Extraction`]. That holds
//! one [`Document`], or one for each record, and a document is a list of [`Block`]s.

mod archive;
mod blocks;
mod builder;
mod callouts;
mod clean;
pub mod delimited;
mod doc;
mod document;
mod docx;
mod encoding;
mod epub;
mod format;
mod grid;
mod html;
pub mod isolate;
mod limits;
mod mail;
mod markdown;
mod markup;
mod odt;
mod office;
mod parse;
#[cfg(feature = "pdf")]
mod pdf;
mod picture;
mod plain;
mod pptx;
mod records;
mod rtf;
mod sheet;
mod symbol_text;
mod table;
mod table_contrast;
mod table_head;
mod table_split;
mod tabs;
mod template_tags;
mod tesseract;
#[cfg(test)]
mod tests;

pub use document::{Block, BlockKind, Document, Extraction, Link, Omitted};
pub use encoding::decode;
pub use format::{Format, extension};
pub use isolate::Extractor;

/// It changes when any file would be read or chunked differently; indexes then read theirs again.
pub fn version() -> u32 {
    const VERSION: u32 = 6;
    // What was unreadable without the reader of PDF, or without Tesseract, is readable with it.
    VERSION + 1000 * u32::from(!cfg!(feature = "pdf")) + 100 * u32::from(reads_pictures())
}

/// Whether Tesseract is installed.
pub fn reads_pictures() -> bool {
    tesseract::tesseract().is_some()
}
