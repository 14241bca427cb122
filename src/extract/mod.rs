//! Reads a file into blocks of text that keep their structure and their line or page.

mod builder;
pub mod delimited;
mod encoding;
mod html;
pub mod limits;
mod markdown;
mod plain;
mod records;
mod table;
mod template_tags;
#[cfg(test)]
mod tests;

use std::path::Path;

use anyhow::Result;

use crate::document::{Document, Extraction};
pub use encoding::decode;

/// Raise this when any file would be read or chunked differently; indexes then read theirs again.
pub const READER_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Markdown,
    Text,
    Html,
    Records,
    Delimited,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        Some(match extension(path).as_str() {
            "md" | "markdown" | "mdx" | "mdown" | "mkd" => Self::Markdown,
            "txt" | "text" | "rst" | "adoc" | "" => Self::Text,
            "html" | "htm" | "xhtml" => Self::Html,
            "jsonl" | "ndjson" => Self::Records,
            "csv" | "tsv" | "tab" => Self::Delimited,
            _ => return None,
        })
    }
}

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn extract(format: Format, bytes: &[u8]) -> Result<Extraction> {
    let whole = |document: Document| Extraction { documents: vec![document], problems: Vec::new() };
    Ok(match format {
        Format::Markdown => whole(markdown::read(&decode(bytes, None)?)?),
        Format::Text => whole(plain::read(&decode(bytes, None)?)),
        Format::Html => whole(html::read(&decode(bytes, html::declared_encoding(bytes))?)?),
        Format::Records => records::read(&decode(bytes, None)?),
        Format::Delimited => whole(delimited::read(&decode(bytes, None)?)?),
    })
}
