//! How answers and hits look in the terminal.

use std::ops::Range;

use textwrap::core::display_width;

use super::terminal::{Style, has_colour, paint, prose_width, safe, wrapped};
use crate::answer::{Answer, Part};
use crate::document::Hit;
use crate::printable;

/// Of the text around a cited sentence, this many bytes are shown on each side.
const CONTEXT_BYTES: usize = 320;

/// The lines of the answer, with lists, tables and code as such, less what is already `written`.
pub fn headline(answer: &Answer, written: &str) -> String {
    if answer.parts.is_empty() && written.is_empty() {
        return bold(&answer.answer, "") + "\n";
    }
    let is_new = |own: &&Part| written.is_empty() || !written.contains(&own.plain());
    answer.parts.iter().filter(is_new).map(|own| part(own) + "\n").collect()
}

/// The sections that the judge is reading.
pub fn reading(hits: &[Hit]) -> String {
    let name = |hit: &Hit| if hit.heading.is_empty() { hit.place() } else { hit.heading.clone() };
    let mut names = Vec::from_iter(hits.iter().map(name));
    names.dedup();
    format!("Reading {}", names.join("; "))
}

fn bold(text: &str, indent: &str) -> String {
    let lines = Vec::from_iter(text.lines().map(|line| paint(Style::Bold, line)));
    wrapped(&lines.join("\n"), indent)
}

fn part(part: &Part) -> String {
    match part {
        Part::Text { text } | Part::Heading { text } => bold(text, ""),
        Part::Item { marker, depth, text } => {
            let bullet = format!("{}{marker} ", "  ".repeat(*depth));
            let hanging = bold(text, &" ".repeat(bullet.len()));
            bullet + hanging.trim_start()
        }
        Part::Table { columns, rows } => table(columns, rows),
        // Never wrapped, so that it can be copied.
        Part::Code { text } => textwrap::indent(&safe(text), "    "),
    }
}

/// In columns if they fit the terminal, and otherwise each row with its columns' names.
fn table(columns: &[String], rows: &[Vec<String>]) -> String {
    let all = || [columns].into_iter().chain(rows.iter().map(Vec::as_slice));
    let width_of = |at: usize| all().map(|row| display_width(&safe(&row[at]))).max().unwrap_or(0);
    let widths = Vec::from_iter((0..columns.len()).map(width_of));
    let total = widths.iter().sum::<usize>() + 2 * widths.len();
    if prose_width().is_some_and(|width| total > width) {
        let labelled = |row: &Vec<String>| {
            let cells = columns.iter().zip(row).filter(|(_, cell)| !cell.is_empty());
            let text =
                Vec::from_iter(cells.map(|(name, cell)| format!("{name}: {cell}"))).join("\n");
            part(&Part::Item { marker: "-".to_owned(), depth: 0, text })
        };
        return Vec::from_iter(rows.iter().map(labelled)).join("\n");
    }
    let line = |(at, row): (usize, &[String])| {
        let padded = row.iter().zip(&widths).map(|(cell, width)| {
            let cell = safe(cell);
            format!("{cell}{}", " ".repeat(width + 2 - display_width(&cell)))
        });
        paint(if at == 0 { Style::Dim } else { Style::Bold }, padded.collect::<String>().trim_end())
    };
    Vec::from_iter(all().enumerate().map(line)).join("\n")
}

/// All that goes under the answer: its reason or its sources, and any notes.
pub fn support(answer: &Answer) -> String {
    let pinned =
        (answer.pinned && answer.answered).then(|| "This is the keeper's own answer.".to_owned());
    let remarks = pinned.iter().chain(&answer.reason).chain(&answer.notes);
    let mut parts: Vec<String> = remarks.map(|text| wrapped(&safe(text), "")).collect();
    parts.extend(
        by_paragraph(&answer.citations).iter().map(|hits| format!("\n{}", source(hits, answer))),
    );
    if let Some((nearest, others)) = answer.nearest.split_first() {
        parts.push(format!("\n{}", paint(Style::Dim, "Places to look (not an answer):")));
        parts.push(wrapped(&title(nearest), "  "));
        parts.push(wrapped(&safe(&nearest.opening()), "    "));
        parts.extend(others.iter().map(|hit| wrapped(&title(hit), "  ")));
    }
    parts.into_iter().map(|part| part + "\n").collect()
}

pub fn title(hit: &Hit) -> String {
    titled(&hit.place(), &hit.heading)
}

fn titled(place: &str, heading: &str) -> String {
    format!(
        "{}  {}",
        paint(Style::Green, &printable::line(place)),
        paint(Style::Dim, &printable::line(heading))
    )
    .trim_end()
    .to_owned()
}

/// The paragraph or list that a citation is a part of.
fn paragraph(hit: &Hit) -> String {
    format!("{}{}{}", hit.before, hit.text, hit.after)
}

/// Where in its paragraph the cited text is.
fn span(hit: &Hit) -> Range<usize> {
    hit.before.len()..hit.before.len() + hit.text.len()
}

/// Gathers the citations of separate parts of one paragraph, in the order that they stand there.
fn by_paragraph(citations: &[Hit]) -> Vec<Vec<&Hit>> {
    let mut groups: Vec<Vec<&Hit>> = Vec::new();
    for hit in citations {
        let is_beside = |other: &&Hit| {
            (&other.document, &other.heading) == (&hit.document, &hit.heading)
                && paragraph(other) == paragraph(hit)
                && (span(other).end <= span(hit).start || span(hit).end <= span(other).start)
        };
        match groups.iter_mut().find(|group| group.iter().all(is_beside)) {
            Some(group) => {
                group.push(hit);
                group.sort_by_key(|hit| span(hit).start);
            }
            None => groups.push(vec![hit]),
        }
    }
    groups
}

/// One group of [`by_paragraph`]: its cited sentences, marked within their paragraph or list.
/// What the answer has just quoted is not said again.
fn source(hits: &[&Hit], answer: &Answer) -> String {
    let (first, last) = (hits[0], hits[hits.len() - 1]);
    let mut before = first.before.clone();
    if before.len() > CONTEXT_BYTES {
        let tail = &before[before.ceil_char_boundary(before.len() - CONTEXT_BYTES)..];
        before = format!("… {}", tail.split_once(' ').map_or(tail, |(_, rest)| rest));
    }
    let mut after = last.after.clone();
    if after.len() > CONTEXT_BYTES {
        let head = &after[..after.floor_char_boundary(CONTEXT_BYTES)];
        after = format!("{} …", head.rsplit_once(' ').map_or(head, |(rest, _)| rest));
    }
    let marked = |hit: &Hit| {
        if answer.quotes(hit) { marked(hit, Answer::AS_ABOVE) } else { marked(hit, &hit.text) }
    };
    let mut text = safe(&before) + &marked(first);
    for pair in hits.windows(2) {
        text += &safe(&pair[1].before[span(pair[0]).end..]);
        text += &marked(pair[1]);
    }
    text += &safe(&after);
    let mut places = Vec::from_iter(hits.iter().map(|hit| hit.place()));
    places.dedup();
    let is_quoted = hits.iter().all(|hit| answer.quotes(hit));
    let how = if is_quoted { " (quoted)" } else { "" };
    let mut shown =
        wrapped(&format!("Source: {}{how}", titled(&places.join(", "), &first.heading)), "");
    let has_more_to_show = !is_quoted || hits.len() > 1 || first.has_surroundings();
    if has_more_to_show {
        shown += &format!("\n{}", wrapped(&text, "  "));
    }
    shown + &String::from_iter(hits.iter().map(|hit| links(hit)))
}

fn marked(hit: &Hit, text: &str) -> String {
    if has_colour() {
        paint(Style::Yellow, text)
    } else if hit.before.is_empty() && hit.after.is_empty() {
        safe(text)
    } else {
        format!("»{}«", safe(text))
    }
}

pub fn links(hit: &Hit) -> String {
    hit.links
        .iter()
        .map(|link| format!("\n  Link: {} <{}>", safe(&link.text), safe(&link.target)))
        .collect()
}
