//! Reads a file into blocks of text that keep their structure and their line or page.

mod archive;
mod blocks;
mod builder;
pub mod delimited;
mod docx;
mod encoding;
mod epub;
mod grid;
mod html;
pub mod isolate;
mod limits;
mod markdown;
mod number_format;
mod odt;
mod office;
mod pdf;
mod plain;
mod pptx;
mod records;
mod table;
mod table_contrast;
mod table_head;
mod table_split;
mod template_tags;
#[cfg(test)]
mod tests;
mod workbook;

use std::path::Path;

use anyhow::{Result, bail};
use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use crate::document::{Document, Extraction};
pub use encoding::decode;
pub use isolate::Extractor;

/// Raise this when any file would be read or chunked differently; indexes then read theirs again.
pub const READER_VERSION: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    Markdown,
    Text,
    Html,
    Records,
    Delimited,
    Pdf,
    Docx,
    Odt,
    Pptx,
    Epub,
    Xlsx,
}

impl Format {
    /// The format of a file of this name and size, or why it cannot be read.
    pub fn of(path: &Path, size: u64) -> Result<Self> {
        let format = match extension(path).as_str() {
            "md" | "markdown" | "mdx" | "mdown" | "mkd" => Self::Markdown,
            "txt" | "text" | "rst" | "adoc" | "" => Self::Text,
            "html" | "htm" | "xhtml" => Self::Html,
            "jsonl" | "ndjson" => Self::Records,
            "csv" | "tsv" | "tab" => Self::Delimited,
            "pdf" => Self::Pdf,
            "docx" | "docm" | "dotx" => Self::Docx,
            "odt" | "ott" => Self::Odt,
            "pptx" | "pptm" | "ppsx" => Self::Pptx,
            "epub" => Self::Epub,
            "xlsx" | "xlsm" => Self::Xlsx,
            other => {
                let remedy = match other {
                    "doc" | "rtf" | "pages" => "Save it as DOCX",
                    "xls" | "xlsb" | "ods" | "numbers" => "Save it as XLSX or CSV",
                    "ppt" | "odp" | "key" => "Save it as PPTX",
                    "zip" | "gz" | "tgz" | "tar" | "7z" => "Unpack it",
                    _ => "Export it as PDF or text",
                };
                bail!(
                    "askbook cannot read .{other} files. {remedy}, or leave it out with --exclude"
                );
            }
        };
        limits::ensure_small_enough(size, !format.is_binary())?;
        Ok(format)
    }

    fn is_binary(self) -> bool {
        matches!(self, Self::Pdf | Self::Docx | Self::Odt | Self::Pptx | Self::Epub | Self::Xlsx)
    }
}

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn parse(format: Format, bytes: &[u8]) -> Result<Extraction> {
    let whole = |document: Document| Extraction { documents: vec![document], problems: Vec::new() };
    let mut extraction = match format {
        Format::Markdown => whole(markdown::read(&text(bytes, None)?)?),
        Format::Text => whole(plain::read(&text(bytes, None)?)),
        Format::Html => whole(html::read(&text(bytes, html::declared_encoding(bytes))?)?),
        Format::Records => records::read(&text(bytes, None)?),
        Format::Delimited => whole(delimited::read(text(bytes, None)?)?),
        Format::Pdf => pdf::read(bytes)?,
        Format::Docx => whole(docx::read(bytes)?),
        Format::Odt => whole(odt::read(bytes)?),
        Format::Pptx => pptx::read(bytes)?,
        Format::Epub => epub::read(bytes)?,
        Format::Xlsx => workbook::read(bytes)?,
    };
    extraction.documents.iter_mut().try_for_each(hold_to_limits)?;
    if extraction.documents.iter().all(|document| document.blocks.is_empty()) {
        if !extraction.problems.is_empty() {
            bail!(extraction.problems.join(". And "));
        }
        // An empty note is just empty. In these formats, content without text is content lost.
        if format.is_binary() || format == Format::Html && !bytes.is_empty() {
            bail!(
                "it holds no text. If its content is in images or made by scripts, export it as text or run it through OCR"
            );
        }
    }
    Ok(extraction)
}

fn text(bytes: &[u8], declared: Option<&'static Encoding>) -> Result<String> {
    limits::ensure_small_enough(bytes.len() as u64, true)?;
    let text = decode(bytes, declared)?;
    limits::ensure_few_lines(&text)?;
    Ok(text)
}

/// Refuses a document whose reader stopped at a limit, and cuts what every passage will repeat.
fn hold_to_limits(document: &mut Document) -> Result<()> {
    if document.omitted.contains_key(limits::EXCESS) {
        return Err(limits::too_much());
    }
    let title = document.title.as_mut().map(|title| (title, limits::LONGEST_HEADING));
    for (text, longest) in
        title.into_iter().chain([(&mut document.keywords, limits::LONGEST_KEYWORDS)])
    {
        text.truncate(limits::cut(text, longest).map_or(text.len(), str::len));
    }
    Ok(())
}
