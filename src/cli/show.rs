//! How answers and hits look in the terminal.

use super::terminal::{Style, has_colour, paint, safe, wrapped};
use crate::answer::{Answer, Origin};
use crate::document::Hit;

/// Of the text around a cited sentence, this many bytes are shown on each side.
const AROUND: usize = 320;

/// The answer's own words.
pub fn headline(answer: &Answer) -> String {
    let lines = |text: &str| {
        text.lines().map(|line| paint(Style::Bold, line)).collect::<Vec<_>>().join("\n")
    };
    match answer.origin {
        Some(Origin::Quoted) => {
            format!(
                "{}\n{}",
                paint(Style::Dim, "Quoted from the documents:"),
                wrapped(&lines(&answer.answer), "")
            )
        }
        _ => wrapped(&lines(&answer.answer), ""),
    }
}

/// All that goes under the answer: its reason or its sources, and any notes.
pub fn support(answer: &Answer) -> String {
    let mut parts: Vec<String> =
        answer.reason.iter().chain(&answer.notes).map(|text| wrapped(&safe(text), "")).collect();
    parts.extend(answer.citations.iter().map(|hit| format!("\n{}", citation(hit))));
    if !answer.nearest.is_empty() {
        parts.push(format!("\n{}", paint(Style::Dim, "Places to look (not an answer):")));
        parts.extend(answer.nearest.iter().map(|hit| wrapped(&title(hit), "  ")));
    }
    parts.into_iter().map(|part| part + "\n").collect()
}

pub fn title(hit: &Hit) -> String {
    format!(
        "{}  {}",
        paint(Style::Green, &hit.place().replace('\n', " ")),
        paint(Style::Dim, &hit.heading)
    )
    .trim_end()
    .to_owned()
}

/// The cited sentence, marked within its paragraph or list.
fn citation(hit: &Hit) -> String {
    let mut before = hit.before.clone();
    if before.len() > AROUND {
        let tail = &before[before.ceil_char_boundary(before.len() - AROUND)..];
        before = format!("… {}", tail.split_once(' ').map_or(tail, |(_, rest)| rest));
    }
    let mut after = hit.after.clone();
    if after.len() > AROUND {
        let head = &after[..after.floor_char_boundary(AROUND)];
        after = format!("{} …", head.rsplit_once(' ').map_or(head, |(rest, _)| rest));
    }
    let marked = if has_colour() {
        paint(Style::Yellow, &hit.text)
    } else if before.is_empty() && after.is_empty() {
        safe(&hit.text)
    } else {
        format!("»{}«", safe(&hit.text))
    };
    let text = format!("{}{marked}{}", safe(&before), safe(&after));
    format!(
        "{}\n{}{}",
        wrapped(&format!("Source: {}", title(hit)), ""),
        wrapped(&text, "  "),
        links(hit)
    )
}

pub fn links(hit: &Hit) -> String {
    hit.links
        .iter()
        .map(|link| format!("\n  Link: {} <{}>", safe(&link.text), safe(&link.target)))
        .collect()
}
