//! Reads plain text, telling hard-wrapped prose from one fact a line.

use std::sync::LazyLock;

use regex::Regex;

use super::builder::Builder;
use crate::document::{BlockKind, Document};

/// A line that ends with one of these goes on, however short it is.
const UNFINISHED: [&str; 14] =
    ["a", "an", "the", "of", "to", "in", "at", "by", "for", "from", "with", "and", "or", "is"];

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*(?:[-*•◦▪‣●○■–\u{F0B7}\u{F0A7}]|(\d{1,2})[.)])\s+").expect("a valid pattern")
});

/// If the line begins a list item: its number, if it has one, and the text after the marker.
pub fn list_item(line: &str) -> Option<(Option<u32>, &str)> {
    let found = MARKER.captures(line)?;
    let number = found.get(1).and_then(|number| number.as_str().parse().ok());
    Some((number, &line[found.get(0)?.end()..]))
}

pub fn read(text: &str) -> Document {
    let mut builder = Builder::default();
    add(&mut builder, text, true);
    builder.finish()
}

/// `is_file` says that the text's lines are those of the file, and so can be cited.
pub fn add(builder: &mut Builder, text: &str, is_file: bool) {
    let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
    let is_rule = |line: &str| line.len() >= 3 && line.chars().all(|c| "=-_*".contains(c));
    let mut number = 0;
    for paragraph in lines.split(|line| line.is_empty()) {
        let width = paragraph.iter().map(|line| line.chars().count()).max().unwrap_or(0);
        for (at, &line) in paragraph.iter().enumerate() {
            number += 1;
            let previous = paragraph[..at].last().copied().unwrap_or_default();
            let item = list_item(line).filter(|item| {
                item.0.is_none() || !is_full(previous, line, width) || list_item(previous).is_some()
            });
            let mut line = line;
            if is_rule(line) {
                builder.set_depth(0);
                continue;
            } else if let Some(rule) = paragraph.get(at + 1).filter(|next| at == 0 && is_rule(next))
            {
                builder.set_depth(0);
                builder.start(BlockKind::Heading(if rule.starts_with('=') { 1 } else { 2 }));
            } else if let Some((number, rest)) = item {
                builder
                    .set_depth(1 + usize::from(line.starts_with("    ") || line.starts_with('\t')));
                builder.start(BlockKind::Item(number));
                line = rest;
            } else if !continues(previous, line, width) {
                builder.set_depth(0);
            }
            builder.text(&format!(" {line}"), is_file.then_some(number));
        }
        number += 1;
    }
    builder.set_depth(0);
}

fn continues(previous: &str, line: &str, width: usize) -> bool {
    let ended = previous.trim_end_matches(['"', '”', ')']).ends_with(['.', '!', '?', ':', '。']);
    let runs_on = previous
        .rsplit(' ')
        .next()
        .is_some_and(|word| word.ends_with(',') || UNFINISHED.contains(&word));
    let is_label = line.split(' ').take(4).any(|word| word.ends_with(':'));
    !previous.is_empty()
        && (is_full(previous, line, width) && !is_label
            || !ended
                && !is_label
                && (runs_on || line.trim_start().starts_with(char::is_lowercase)))
}

/// Whether the next line's first word would not have fitted on this one, at a usual width.
fn is_full(line: &str, next: &str, width: usize) -> bool {
    let word = next.split_whitespace().next().unwrap_or_default();
    (60..=130).contains(&width) && line.chars().count() + 1 + word.chars().count() > width
}
