//! Reads MIME: a saved e-mail, or a web page saved in one file with its pictures (MHTML).

use std::sync::LazyLock;

use anyhow::{Result, anyhow, bail, ensure};
use encoding_rs::Encoding;
use mailparse::{DispositionType, MailHeaderMap, ParsedMail};
use regex::bytes::Regex;

use super::builder::Builder;
use super::clean::cleaned;
use super::encoding::decode_within_limits;
use super::limits::{MOST_MESSAGE_LINES, ensure_at_most};
use super::{html, plain};
use crate::document::Document;

const DAMAGED: &str =
    "it is damaged, or not what its extension says. Save it again from the program that made it";
/// A message within more forwarded messages than this is counted as an attachment.
const DEEPEST_FORWARD: usize = 4;

/// Whether the bytes open with headers, of which one is of mail or of MIME.
pub fn is_mime(bytes: &[u8]) -> bool {
    static HEADERS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(concat!(
            r"(?i-u)^(?:From [^\n]*\n)?(?:[\w-]+:[^\n]*\n(?:[ \t][^\n]*\n)*)*",
            r"(?:from|to|subject|mime-version|content-type):"
        ))
        .expect("a valid pattern")
    });
    HEADERS.is_match(without_lead(bytes))
}

pub fn read_mail(bytes: &[u8]) -> Result<Document> {
    let (message, mut builder) = (parse(bytes)?, Builder::default());
    add_message(&mut builder, &message, 0)?;
    let subject = message.headers.get_first_value("Subject").map(|subject| cleaned(&subject));
    Ok(Document { title: subject.filter(|subject| !subject.is_empty()), ..builder.finish() })
}

/// The headers of a saved page say nothing of it. Its frames, or a workbook's sheets, follow it.
pub fn read_page(bytes: &[u8]) -> Result<Document> {
    let (archive, mut builder, mut title) = (parse(bytes)?, Builder::default(), None);
    for part in archive.parts().filter(|part| is_html(part)) {
        title = title.or(html::read_page(&mut builder, &body(part)?, None)?);
    }
    Ok(Document { title, ..builder.finish() })
}

fn parse(bytes: &[u8]) -> Result<ParsedMail<'_>> {
    ensure!(is_mime(bytes), DAMAGED);
    // Any line may be a header or a part, for which the parser takes hundreds of bytes.
    let lines = bytes.iter().filter(|&&byte| byte == b'\n').count();
    ensure_at_most(lines, MOST_MESSAGE_LINES, "lines")?;
    mailparse::parse_mail(without_lead(bytes)).map_err(|_| anyhow!(DAMAGED))
}

fn without_lead(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes).trim_ascii_start()
}

fn add_message(builder: &mut Builder, message: &ParsedMail, forwards: usize) -> Result<()> {
    // The subject of a notice may be all of it, so it is text as well as the title.
    for name in ["Subject", "From", "To", "Date"] {
        if let Some(value) =
            message.headers.get_first_value(name).filter(|value| !value.trim().is_empty())
        {
            builder.text(&format!("{name}: {value}"), None);
            builder.end();
        }
    }
    add_part(builder, message, forwards)
}

fn add_part(builder: &mut Builder, part: &ParsedMail, forwards: usize) -> Result<()> {
    let is_attached = part.get_content_disposition().disposition == DispositionType::Attachment;
    match part.ctype.mimetype.as_str() {
        "multipart/encrypted" | "application/pkcs7-mime" | "application/x-pkcs7-mime" => {
            bail!(
                "it is encrypted, or sealed with its signature. Save it as text or PDF from your mail program"
            );
        }
        // The same content in several forms, of which the last is the richest.
        "multipart/alternative" => {
            let find = |test: fn(&ParsedMail) -> bool| {
                part.subparts.iter().rfind(|form| form.parts().any(test))
            };
            if let Some(best) = find(is_html).or(find(|form| form.ctype.mimetype == "text/plain")) {
                add_part(builder, best, forwards)?;
            }
        }
        // The first part is the content. The others are its pictures, or its signature.
        "multipart/related" | "multipart/signed" if !part.subparts.is_empty() => {
            let root = part.subparts.iter().find(|part| part.parts().any(is_html));
            add_part(builder, root.unwrap_or(&part.subparts[0]), forwards)?;
        }
        kind if kind.starts_with("multipart/") => {
            ensure!(!part.subparts.is_empty(), DAMAGED);
            part.subparts.iter().try_for_each(|part| add_part(builder, part, forwards))?;
        }
        "message/rfc822" if forwards < DEEPEST_FORWARD => {
            let bytes = part.get_body_raw().map_err(|_| anyhow!(DAMAGED))?;
            match parse(&bytes) {
                Ok(message) => add_message(builder, &message, forwards + 1)?,
                Err(_) => builder.omit("attachment"),
            }
        }
        _ if is_attached => builder.omit("attachment"),
        "text/plain" => plain::add(builder, &unwrapped(&body(part)?, part), false),
        _ if is_html(part) => _ = html::read_page(builder, &body(part)?, None)?,
        _ => builder.omit("attachment"),
    }
    Ok(())
}

fn is_html(part: &ParsedMail) -> bool {
    matches!(part.ctype.mimetype.as_str(), "text/html" | "application/xhtml+xml")
}

fn body(part: &ParsedMail) -> Result<String> {
    let bytes = part.get_body_raw().map_err(|_| anyhow!(DAMAGED))?;
    // Word says "us-ascii" of pages that are not.
    let label =
        part.ctype.params.get("charset").filter(|label| !label.eq_ignore_ascii_case("us-ascii"));
    let declared = label.and_then(|label| Encoding::for_label(label.as_bytes()));
    decode_within_limits(&bytes, declared.or_else(|| html::declared_encoding(&bytes)))
}

/// Takes off the marks of quotation, and joins the lines that `format=flowed` (RFC 3676) broke.
fn unwrapped(text: &str, part: &ParsedMail) -> String {
    let says = |name, value: &str| {
        part.ctype.params.get(name).is_some_and(|own| own.eq_ignore_ascii_case(value))
    };
    let (is_flowed, deletes_space) = (says("format", "flowed"), says("delsp", "yes"));
    let (mut joined, mut last_depth) = (String::new(), 0);
    for line in text.lines() {
        let marks = line.len() - line.trim_start_matches(['>', ' ']).len();
        let depth = line[..marks].matches('>').count();
        // In ">5 days" the mark is a word.
        let is_quoted =
            line.starts_with('>') && !line[1..].starts_with(|c: char| c.is_ascii_digit());
        let (depth, line) = if is_quoted { (depth, &line[marks..]) } else { (0, line) };
        if std::mem::replace(&mut last_depth, depth) != depth {
            joined += "\n\n";
        }
        match line.strip_suffix(' ').filter(|_| is_flowed && line != "-- ") {
            Some(start) => joined += if deletes_space { start } else { line },
            None => joined.extend([line, "\n"]),
        }
    }
    joined
}
