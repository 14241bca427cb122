//! Reads a settings file into keys and values. No message repeats a line, which may hold a secret.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use askbook_extract::decode;
use toml::de::{DeTable, DeValue};

pub const BACKSLASH_REMEDY: &str = r"Write a path with /, or in single quotes as in 'C:\handbook'";

pub struct Entry {
    /// Spelt as an option is: in lower case, with hyphens.
    pub key: String,
    pub line: usize,
    /// Numbers and booleans too are text, as they are on the command line.
    pub values: Vec<String>,
    pub is_list: bool,
}

/// The entries, in the file's order.
pub fn read(path: &Path) -> Result<Vec<Entry>> {
    let bytes = std::fs::read(path).map_err(|error| anyhow!("{error}. Check the path"))?;
    let text = decode(&bytes, None).ok().context("it is not text. Save it as plain text")?;
    let line_at = |offset: usize| text.bytes().take(offset).filter(|&b| b == b'\n').count() + 1;
    let table = DeTable::parse(&text).map_err(|error| {
        let line = line_at(error.span().map_or(0, |span| span.start));
        let remedy = remedy(text.lines().nth(line - 1).unwrap_or_default(), error.message());
        anyhow!("line {line}: {}. {remedy}", error.message())
    })?;
    let mut pairs = Vec::from_iter(table.get_ref());
    pairs.sort_by_key(|(key, _)| key.span().start);
    let mut entries: Vec<Entry> = Vec::new();
    for (key, value) in pairs {
        let line = line_at(key.span().start);
        let key = key.get_ref().trim_start_matches('-').to_lowercase().replace('_', "-");
        if let Some(earlier) = entries.iter().find(|earlier| earlier.key == key) {
            bail!("line {line}: {key} is set on line {} too. Remove one of them", earlier.line);
        }
        let values = texts(value.get_ref()).with_context(|| {
            format!("line {line}: {key} is a section, and the file has none. Give each setting a line of its own, with no [heading]")
        })?;
        entries.push(Entry { key, line, values, is_list: value.get_ref().is_array() });
    }
    Ok(entries)
}

/// None for a table.
fn texts(value: &DeValue) -> Option<Vec<String>> {
    Some(match value {
        DeValue::String(text) => vec![text.to_string()],
        DeValue::Integer(number) => vec![number.to_string()],
        DeValue::Float(number) => vec![number.to_string()],
        DeValue::Boolean(is_set) => vec![is_set.to_string()],
        DeValue::Datetime(date) => vec![date.to_string()],
        DeValue::Array(items) => {
            items.iter().map(|item| texts(item.get_ref())).collect::<Option<Vec<_>>>()?.concat()
        }
        DeValue::Table(_) => return None,
    })
}

/// For a line that is not TOML.
fn remedy(line: &str, fault: &str) -> &'static str {
    if fault.contains("duplicate") {
        r#"Set it once; several values go in a list, as in docs = ["hr", "it"]"#
    } else if line.contains(['“', '”', '„', '‘', '’', '«', '»']) {
        r#"The line has curly quotation marks; type straight ones (")"#
    } else if line.contains('\\') {
        BACKSLASH_REMEDY
    } else if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
        "The line has a non-breaking or other special space; type a plain one"
    } else {
        r#"Write a setting as in docs = "handbook", min-score = 0.5 or quote = true"#
    }
}
