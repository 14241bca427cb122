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
mod document;
mod docx;
mod encoding;
mod epub;
mod format;
mod grid;
mod html;
pub mod isolate;
mod limits;
mod markdown;
mod mime;
mod odt;
mod office;
mod parse;
#[cfg(feature = "pdf")]
mod pdf;
mod picture;
mod plain;
mod pptx;
mod records;
mod sheet;
mod symbol_text;
mod table;
mod table_contrast;
mod table_head;
mod table_split;
mod template_tags;
#[cfg(test)]
mod tests;

pub use document::{Block, BlockKind, Document, Extraction, Link, Omitted};
pub use encoding::decode;
pub use format::{Format, extension};
pub use isolate::Extractor;

/// Raise this when any file would be read or chunked differently; indexes then read theirs again.
pub const EXTRACTOR_VERSION: u32 = 5 + WITHOUT_PDF_OFFSET;
/// A build without PDF records each PDF as unreadable, which a build with it must not trust.
const WITHOUT_PDF_OFFSET: u32 = if cfg!(feature = "pdf") { 0 } else { 1000 };
