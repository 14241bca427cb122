//! Writes to the terminal, where users' text must stay text.

use std::io::{ErrorKind, Write};

use anstream::{AutoStream, ColorChoice};
use anyhow::Result;

use super::bar;
use crate::printable;

#[derive(Clone, Copy)]
pub enum Style {
    Bold = 1,
    Dim = 2,
    Red = 31,
    Green = 32,
    Yellow = 33,
}

/// Escapes control and bidirectional characters, and tabs, which would upset columns.
pub fn safe(text: &str) -> String {
    printable::text(text).replace('\t', "\\t")
}

pub fn has_colour() -> bool {
    AutoStream::choice(&std::io::stdout()) != ColorChoice::Never
}

/// Users' text, made safe, and styled if standard output has colour.
pub fn paint(style: Style, text: &str) -> String {
    if has_colour() && !text.is_empty() {
        format!("\x1b[{}m{}\x1b[0m", style as u8, safe(text))
    } else {
        safe(text)
    }
}

pub fn width() -> Option<usize> {
    terminal_size::terminal_size_of(std::io::stdout())
        .map(|(width, _)| usize::from(width.0).max(30))
}

/// The width that prose is wrapped to. A pipe has none: it gets whole lines, for `grep`.
pub fn prose_width() -> Option<usize> {
    const WIDEST: usize = 100;
    width().map(|width| width.min(WIDEST))
}

/// Indents each line, and on a terminal wraps it.
pub fn wrapped(text: &str, indent: &str) -> String {
    let width = prose_width().unwrap_or(usize::MAX / 4);
    textwrap::fill(text, wrapping(width).initial_indent(indent).subsequent_indent(indent))
}

/// Breaks at spaces only, so that paths and links can be copied.
pub fn wrapping(width: usize) -> textwrap::Options<'static> {
    textwrap::Options::new(width)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false)
}

/// Prints text that is already safe, without a line end.
pub fn write(text: &str) -> Result<()> {
    bar::clear();
    let mut out = std::io::stdout().lock();
    out.write_all(text.as_bytes())?;
    Ok(out.flush()?)
}

pub fn line(text: &str) -> Result<()> {
    write(&format!("{text}\n"))
}

pub fn json(value: &impl serde::Serialize) -> Result<()> {
    line(&printable::json(&serde_json::to_string(value)?))
}

pub fn note(text: &str) {
    let width = terminal_size::terminal_size_of(std::io::stderr()).map(|size| size.0.0.into());
    let text =
        width.map_or_else(|| safe(text), |width| textwrap::fill(&safe(text), wrapping(width)));
    bar::suspend(|| writeln!(std::io::stderr(), "{text}").ok());
}

pub fn error(error: &anyhow::Error) {
    bar::clear();
    note(&format!(
        "error: {}.{}",
        without_passwords(&format!("{error:#}")).trim_end_matches('.'),
        super::flags::hint(error)
    ));
}

/// An error may repeat a database's URL that was given in the wrong place.
pub fn without_passwords(text: &str) -> String {
    let secret = regex::Regex::new(r"(://[^\s:@/]*:)\S+(@)|([?&]password=)[^\s']+");
    secret.expect("a valid pattern").replace_all(text, "${1}${3}PASSWORD${2}").into_owned()
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
