//! Reads a saved mail as a mail program shows it, with its attached documents. A web page that was
//! saved in one file with its pictures (MHTML) has the same form.

mod invitation;
mod mime;
mod outlook;
mod quoting;

use std::path::Path;

use anyhow::Result;
pub use mime::{is_mime, read_page};

use super::builder::Builder;
use super::clean::cleaned;
use super::format::Format;
use crate::document::{Document, Extraction};

/// A mail within more mails than this is only counted.
const DEEPEST: usize = 4;

/// Reads a file that is within so many mails.
pub type Parse = fn(Format, &[u8], usize) -> Result<Extraction>;

pub fn read_eml(bytes: &[u8], depth: usize, parse: Parse) -> Result<Extraction> {
    Mail::read(depth, parse, |mail| mail.add_eml(bytes))
}

pub fn read_msg(bytes: &[u8], depth: usize, parse: Parse) -> Result<Extraction> {
    Mail::read(depth, parse, |mail| mail.add_msg(bytes))
}

#[derive(Default)]
struct Mail {
    builder: Builder,
    subject: Option<String>,
    /// Each with its name. They are read after the text.
    attachments: Vec<(String, Vec<u8>)>,
}

impl Mail {
    fn read(
        depth: usize,
        parse: Parse,
        add: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Extraction> {
        let mut mail = Self::default();
        add(&mut mail)?;
        let (Self { mut builder, subject, attachments }, mut problems) = (mail, Vec::new());
        for (name, bytes) in attachments {
            let name = cleaned(&name);
            // Pictures in a mail are mostly logos.
            let format = Format::of(Path::new(&name), bytes.len() as u64).ok();
            let is_read = |format: &Format| {
                name.contains('.') && *format != Format::Picture && depth < DEEPEST
            };
            match format
                .filter(is_read)
                .filter(|_| !builder.is_full())
                .map(|format| parse(format, &bytes, depth + 1))
            {
                None => builder.omit("attachment"),
                Some(Err(cause)) => {
                    problems.push(format!("its attachment {name} cannot be read: {cause:#}"))
                }
                Some(Ok(read)) => {
                    builder.heading(0, &format!("Attachment {name}"));
                    read.documents.into_iter().for_each(|document| builder.add_enclosed(document));
                    problems.extend(
                        read.problems
                            .iter()
                            .map(|problem| format!("in its attachment {name}, {problem}")),
                    );
                }
            }
        }
        Ok(Extraction {
            documents: vec![Document { title: subject, ..builder.finish() }],
            problems,
        })
    }

    /// The subject of a notice may be all of it, so it is text as well as the title.
    fn header(&mut self, name: &str, value: &str) {
        if !value.trim().is_empty() {
            self.builder.text(&format!("{name}: {value}"), None);
            self.builder.end();
            if name == "Subject" {
                self.subject.get_or_insert_with(|| cleaned(value));
            }
        }
    }
}

/// Such as "Kim <kim@example.org>".
fn person(name: &str, address: &str) -> String {
    match (name, address) {
        (only, "") | ("", only) => only.to_owned(),
        _ if name == address => name.to_owned(),
        _ => format!("{name} <{address}>"),
    }
}
