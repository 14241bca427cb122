//! The parts of a MIME message, as mail-parser finds them.

use std::borrow::Cow;
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::Encoding as Charset;
use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{Address, Message, MessageParser, MessagePart, MimeHeaders, PartType};
use regex::bytes::Regex;

use super::quoting::unwrapped;
use super::{DEEPEST, Mail, invitation, person};
use crate::builder::Builder;
use crate::document::Document;
use crate::encoding::decode_within_limits;
use crate::limits::{MOST_MESSAGE_LINES, ensure_at_most, ensure_shallow};
use crate::{html, plain};

const DAMAGED: &str =
    "it is damaged, or not what its extension says. Save it again from the program that made it";

/// Whether the bytes open with headers, of which one is of mail or of MIME.
pub fn is_mime(bytes: &[u8]) -> bool {
    static HEADERS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(concat!(
            r"(?i-u)^(?:From [^\n]*\n)?(?:[!-9;=?-~]+:[^\n]*\n(?:[ \t][^\n]*\n)*)*",
            r"(?:from|to|subject|mime-version|content-type):"
        ))
        .expect("a valid pattern")
    });
    HEADERS.is_match(without_lead(bytes))
}

/// The headers of a saved page say nothing of it. Its frames, or a workbook's sheets, follow it.
pub fn read_page(bytes: &[u8]) -> Result<Document> {
    let (archive, mut builder, mut title) = (parse(bytes)?, Builder::default(), None);
    for part in archive.parts.iter().filter(|part| is_html(part)) {
        title = title.or(html::read_page(&mut builder, &text(&archive, part)?, None)?);
    }
    Ok(Document { title, ..builder.finish() })
}

fn parse(bytes: &[u8]) -> Result<Message<'_>> {
    ensure!(is_mime(bytes), DAMAGED);
    // Any line may be a header or a part, for which the parser takes hundreds of bytes.
    let lines = bytes.iter().filter(|&&byte| byte == b'\n').count();
    ensure_at_most(lines, MOST_MESSAGE_LINES, "lines")?;
    MessageParser::default().parse(without_lead(bytes)).context(DAMAGED)
}

fn without_lead(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes).trim_ascii_start()
}

/// Where a part stands among parts, and among forwarded messages.
#[derive(Clone, Copy, Default)]
struct Depth {
    parts: usize,
    forwards: usize,
}

impl Mail {
    pub(super) fn add_eml(&mut self, bytes: &[u8]) -> Result<()> {
        self.add_message(&parse(bytes)?, Depth::default())
    }

    fn add_message(&mut self, message: &Message, depth: Depth) -> Result<()> {
        let people = |address: Option<&Address>| {
            let all = address.into_iter().flat_map(Address::iter);
            Vec::from_iter(all.map(|one| {
                person(one.name().unwrap_or_default(), one.address().unwrap_or_default())
            }))
            .join(", ")
        };
        self.header("Subject", message.subject().unwrap_or_default());
        for (name, address) in
            [("From", message.from()), ("To", message.to()), ("Cc", message.cc())]
        {
            self.header(name, &people(address));
        }
        self.header("Date", message.header_raw("Date").unwrap_or_default().trim());
        self.add_part(message, message.parts.first().context(DAMAGED)?, depth)
    }

    fn add_part(&mut self, message: &Message, part: &MessagePart, depth: Depth) -> Result<()> {
        ensure_shallow(depth.parts)?;
        let inner = Depth { parts: depth.parts + 1, ..depth };
        let parts = Vec::from_iter(
            part.sub_parts().unwrap_or_default().iter().filter_map(|&id| message.part(id)),
        );
        let is_attached = part.content_disposition().is_some_and(|kind| kind.is_attachment());
        match (kind_of(part).as_str(), &part.body) {
            ("multipart/encrypted" | "application/pkcs7-mime" | "application/x-pkcs7-mime", _) => {
                bail!(
                    "it is encrypted, or sealed with its signature. Save it as text or PDF from your mail program"
                );
            }
            // The same content in several forms, of which the last is the richest.
            ("multipart/alternative", PartType::Multipart(_)) => {
                let (invitations, forms): (Vec<_>, Vec<_>) =
                    parts.into_iter().partition(|form| kind_of(form) == "text/calendar");
                for form in forms.into_iter().rev() {
                    let before = self.builder.count();
                    self.add_part(message, form, inner)?;
                    if self.builder.count() > before {
                        break;
                    }
                }
                invitations.into_iter().try_for_each(|part| self.add_part(message, part, inner))?;
            }
            // One part is the content. The others are its pictures, or its signature.
            ("multipart/related" | "multipart/signed", _) if !parts.is_empty() => {
                self.add_part(
                    message,
                    parts.iter().find(|part| is_html(part)).unwrap_or(&parts[0]),
                    inner,
                )?;
            }
            (kind, _) if kind.starts_with("multipart/") => {
                ensure!(!parts.is_empty(), DAMAGED);
                parts.into_iter().try_for_each(|part| self.add_part(message, part, inner))?;
            }
            (_, PartType::Message(forwarded)) if depth.forwards < DEEPEST => {
                self.add_message(forwarded, Depth { forwards: depth.forwards + 1, ..inner })?;
            }
            ("text/calendar", _) => {
                invitation::details(&text(message, part)?)
                    .iter()
                    .for_each(|(name, value)| self.header(name, value));
            }
            ("text/plain", _) if !is_attached => {
                let says = |name, value: &str| {
                    parameter(part, name).is_some_and(|own| own.eq_ignore_ascii_case(value))
                };
                let text = unwrapped(
                    &text(message, part)?,
                    says("format", "flowed"),
                    says("delsp", "yes"),
                );
                plain::add(&mut self.builder, &text, false);
            }
            _ if is_html(part) && !is_attached => {
                _ = html::read_page(&mut self.builder, &text(message, part)?, None)?
            }
            _ => self.attachments.push((
                part.attachment_name().unwrap_or_default().to_owned(),
                bytes(message, part)?.into_owned(),
            )),
        }
        Ok(())
    }
}

fn kind_of(part: &MessagePart) -> String {
    let kind = part
        .content_type()
        .map(|kind| format!("{}/{}", kind.ctype(), kind.subtype().unwrap_or_default()));
    kind.unwrap_or("text/plain".to_owned()).to_lowercase()
}

fn parameter<'a>(part: &'a MessagePart, name: &str) -> Option<&'a str> {
    part.content_type()?.attribute(name)
}

fn is_html(part: &MessagePart) -> bool {
    matches!(kind_of(part).as_str(), "text/html" | "application/xhtml+xml")
}

/// mail-parser's own text has lost the bytes that are not of the stated character set.
fn bytes<'a>(message: &'a Message, part: &MessagePart) -> Result<Cow<'a, [u8]>> {
    let raw = message
        .raw_message
        .get(part.offset_body as usize..part.offset_end as usize)
        .context(DAMAGED)?;
    let decoded =
        match part.content_transfer_encoding().unwrap_or_default().trim().to_lowercase().as_str() {
            "quoted-printable" => quoted_printable_decode(raw),
            "base64" => {
                // A mailing list may add its footer after the data, and the padding may be missing.
                let is_data = |line: &&[u8]| {
                    line.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte))
                };
                let mut data = Vec::from_iter(
                    raw.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).take_while(is_data),
                )
                .concat();
                data.resize(data.len().next_multiple_of(4), b'=');
                base64_decode(&data)
                    .filter(|decoded| !decoded.is_empty() || raw.trim_ascii().is_empty())
            }
            _ => return Ok(raw.into()),
        };
    Ok(decoded.context(DAMAGED)?.into())
}

fn text(message: &Message, part: &MessagePart) -> Result<String> {
    let bytes = bytes(message, part)?;
    // Word says "us-ascii" of pages that are not.
    let label = parameter(part, "charset").filter(|label| !label.eq_ignore_ascii_case("us-ascii"));
    let declared = label.and_then(|label| Charset::for_label(label.as_bytes()));
    decode_within_limits(&bytes, declared.or_else(|| html::declared_encoding(&bytes)))
}
