//! Hands a file's bytes to the parser of its format.

use anyhow::{Result, bail};

use super::encoding::{decode, decode_within_limits};
use super::format::Format;
use super::{
    delimited, docx, epub, html, limits, mail, markdown, markup, odt, plain, pptx, records, rtf,
    sheet,
};
use crate::document::{Document, Extraction};

pub fn parse(format: Format, bytes: &[u8]) -> Result<Extraction> {
    parse_within(format, bytes, 0)
}

/// `depth` says within how many mails the file is attached.
fn parse_within(format: Format, bytes: &[u8], depth: usize) -> Result<Extraction> {
    let whole = |document: Document| Extraction { documents: vec![document], problems: Vec::new() };
    let mut extraction = match format {
        Format::Markdown => whole(markdown::read(&decode_within_limits(bytes, None)?)?),
        Format::Text => whole(plain::read(&decode_within_limits(bytes, None)?)),
        Format::AsciiDoc => whole(markup::asciidoc::read(&decode_within_limits(bytes, None)?)),
        Format::Rst => whole(markup::rst::read(&decode_within_limits(bytes, None)?)?),
        Format::Html => {
            whole(html::read(&decode_within_limits(bytes, html::declared_encoding(bytes))?)?)
        }
        Format::Records => records::read(&decode_within_limits(bytes, None)?)?,
        Format::Delimited => whole(delimited::read(decode_within_limits(bytes, None)?)?),
        #[cfg(feature = "pdf")]
        Format::Pdf => super::pdf::read(bytes)?,
        #[cfg(feature = "pdf")]
        Format::Picture => super::pdf::read_picture(bytes)?,
        #[cfg(not(feature = "pdf"))]
        Format::Pdf | Format::Picture => bail!(super::format::WITHOUT_PDF),
        Format::Docx => whole(docx::read(bytes)?),
        Format::Odt => whole(odt::read(bytes)?),
        Format::Pptx => pptx::read(bytes)?,
        Format::Epub => epub::read(bytes)?,
        Format::Xlsx => sheet::read_xlsx(bytes)?,
        Format::Ods => sheet::read_ods(bytes)?,
        // Programs that "export to Excel" often write a page or CSV under this name.
        Format::Xls if bytes.starts_with(b"PK") => sheet::read_xlsx(bytes)?,
        Format::Xls if is_page(bytes) => whole(page(bytes)?),
        Format::Xls if is_delimited(bytes) => {
            whole(delimited::read(decode_within_limits(bytes, None)?)?)
        }
        Format::Xls => sheet::read_xls(bytes)?,
        Format::Mail => mail::read_eml(bytes, depth, parse_within)?,
        Format::Outlook => mail::read_msg(bytes, depth, parse_within)?,
        // Wikis export pages under Word's name, and other programs RTF.
        Format::SavedPage | Format::Doc if is_page(bytes) => whole(page(bytes)?),
        Format::Doc | Format::Rtf if bytes.starts_with(b"PK") => whole(docx::read(bytes)?),
        Format::Doc if !rtf::is_rtf(bytes) => whole(super::doc::read(bytes)?),
        Format::Doc | Format::Rtf => whole(rtf::read(bytes)?),
        Format::SavedPage => {
            bail!("it is no web page, though its extension says so. Save it again as HTML")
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
    if mail::is_mime(bytes) {
        return mail::read_page(bytes);
    }
    html::read(&decode_within_limits(bytes, html::declared_encoding(bytes))?)
}

fn is_page(bytes: &[u8]) -> bool {
    let start = opening(bytes).to_lowercase();
    let is_html = ["<html", "<!doctype html", "<body", "<table", "<p>", "<h1", "<div"]
        .iter()
        .any(|tag| start.contains(tag));
    let is_office_xml = start.contains("<?mso-application");
    mail::is_mime(bytes) || start.trim_start().starts_with('<') && is_html && !is_office_xml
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
