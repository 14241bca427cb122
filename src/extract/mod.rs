//! Reads a file into blocks of text that keep their structure and their line or page.

mod archive;
mod blocks;
mod builder;
mod callouts;
pub mod delimited;
mod docx;
mod encoding;
mod epub;
mod grid;
mod html;
pub mod isolate;
mod limits;
mod markdown;
mod mime;
mod odt;
mod office;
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

use std::path::Path;

use anyhow::{Result, bail};
use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use crate::document::{Document, Extraction};
pub use encoding::decode;
pub use isolate::Extractor;

/// Raise this when any file would be read or chunked differently; indexes then read theirs again.
pub const READER_VERSION: u32 = 4 + WITHOUT_PDF_OFFSET;
/// A build without PDF records each PDF as unreadable, which a build with it must not trust.
const WITHOUT_PDF_OFFSET: u32 = if cfg!(feature = "pdf") { 0 } else { 1000 };

#[cfg(not(feature = "pdf"))]
const WITHOUT_PDF: &str = "this askbook was built without PDF. Save the file as DOCX or text, or build askbook with the `pdf` feature";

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
    Xls,
    Ods,
    Mail,
    /// A web page in one file with its pictures, or a `.doc` that may be one.
    SavedPage,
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
            #[cfg(feature = "pdf")]
            "pdf" => Self::Pdf,
            #[cfg(not(feature = "pdf"))]
            "pdf" => bail!(WITHOUT_PDF),
            "docx" | "docm" | "dotx" => Self::Docx,
            "odt" | "ott" => Self::Odt,
            "pptx" | "pptm" | "ppsx" => Self::Pptx,
            "epub" => Self::Epub,
            "xlsx" | "xlsm" | "xltx" => Self::Xlsx,
            "xls" => Self::Xls,
            "ods" | "ots" => Self::Ods,
            "eml" => Self::Mail,
            "mht" | "mhtml" | "doc" => Self::SavedPage,
            other => {
                let remedy = match other {
                    "rtf" | "pages" => "Save it as DOCX",
                    "xlsb" | "numbers" => "Save it as XLSX or CSV",
                    "ppt" | "odp" | "key" => "Save it as PPTX",
                    "msg" => "Save it as EML",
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
        matches!(
            self,
            Self::Pdf
                | Self::Docx
                | Self::Odt
                | Self::Pptx
                | Self::Epub
                | Self::Xlsx
                | Self::Xls
                | Self::Ods
        )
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
        Format::Records => records::read(&text(bytes, None)?)?,
        Format::Delimited => whole(delimited::read(text(bytes, None)?)?),
        #[cfg(feature = "pdf")]
        Format::Pdf => pdf::read(bytes)?,
        #[cfg(not(feature = "pdf"))]
        Format::Pdf => bail!(WITHOUT_PDF),
        Format::Docx => whole(docx::read(bytes)?),
        Format::Odt => whole(odt::read(bytes)?),
        Format::Pptx => pptx::read(bytes)?,
        Format::Epub => epub::read(bytes)?,
        Format::Xlsx => sheet::read_xlsx(bytes)?,
        Format::Ods => sheet::read_ods(bytes)?,
        // Programs that "export to Excel" often write a page or CSV under this name.
        Format::Xls if bytes.starts_with(b"PK") => sheet::read_xlsx(bytes)?,
        Format::Xls if is_page(bytes) => whole(page(bytes)?),
        Format::Xls if is_delimited(bytes) => whole(delimited::read(text(bytes, None)?)?),
        Format::Xls => sheet::read_xls(bytes)?,
        Format::Mail => whole(mime::read_mail(bytes)?),
        Format::SavedPage if is_page(bytes) => whole(page(bytes)?),
        Format::SavedPage => {
            bail!(
                "askbook reads .doc and .mht files only if they are web pages, as wikis export them. Save it as DOCX"
            )
        }
    };
    extraction.documents.iter_mut().try_for_each(hold_to_limits)?;
    if extraction.documents.iter().all(|document| document.blocks.is_empty()) {
        if !extraction.problems.is_empty() {
            bail!(extraction.problems.join(". And "));
        }
        // An empty note is just empty. In these formats, content without text is content lost.
        if format.is_binary()
            || matches!(format, Format::Html | Format::SavedPage) && !bytes.is_empty()
        {
            bail!(
                "it holds no text. If its content is in images or made by scripts, export it as text or run it through OCR"
            );
        }
    }
    Ok(extraction)
}

/// Reads HTML or MHTML.
fn page(bytes: &[u8]) -> Result<Document> {
    if mime::is_mime(bytes) {
        return mime::read_page(bytes);
    }
    html::read(&text(bytes, html::declared_encoding(bytes))?)
}

fn is_page(bytes: &[u8]) -> bool {
    let start = opening(bytes).to_lowercase();
    let is_html = ["<html", "<!doctype html", "<body", "<table", "<p>", "<h1", "<div"]
        .iter()
        .any(|tag| start.contains(tag));
    let is_office_xml = start.contains("<?mso-application");
    mime::is_mime(bytes) || start.trim_start().starts_with('<') && is_html && !is_office_xml
}

fn is_delimited(bytes: &[u8]) -> bool {
    let start = opening(bytes);
    !start.trim_start().starts_with('<') && start.contains(['\t', ',', ';'])
}

/// The first of a file's text, or nothing if it is binary.
fn opening(bytes: &[u8]) -> String {
    const SAMPLE: usize = 4096;
    decode(&bytes[..bytes.len().min(SAMPLE)], None).unwrap_or_default()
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
