//! How answers and hits look in the terminal.

use std::ops::Range;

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
    parts.extend(by_paragraph(&answer.citations).iter().map(|hits| format!("\n{}", source(hits))));
    if !answer.nearest.is_empty() {
        parts.push(format!("\n{}", paint(Style::Dim, "Places to look (not an answer):")));
        parts.extend(answer.nearest.iter().map(|hit| wrapped(&title(hit), "  ")));
    }
    parts.into_iter().map(|part| part + "\n").collect()
}

pub fn title(hit: &Hit) -> String {
    titled(&hit.place(), &hit.heading)
}

fn titled(place: &str, heading: &str) -> String {
    format!("{}  {}", paint(Style::Green, &place.replace('\n', " ")), paint(Style::Dim, heading))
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
fn source(hits: &[&Hit]) -> String {
    let (first, last) = (hits[0], hits[hits.len() - 1]);
    let mut before = first.before.clone();
    if before.len() > AROUND {
        let tail = &before[before.ceil_char_boundary(before.len() - AROUND)..];
        before = format!("… {}", tail.split_once(' ').map_or(tail, |(_, rest)| rest));
    }
    let mut after = last.after.clone();
    if after.len() > AROUND {
        let head = &after[..after.floor_char_boundary(AROUND)];
        after = format!("{} …", head.rsplit_once(' ').map_or(head, |(rest, _)| rest));
    }
    let mut text = safe(&before) + &marked(first);
    for pair in hits.windows(2) {
        text += &safe(&pair[1].before[span(pair[0]).end..]);
        text += &marked(pair[1]);
    }
    text += &safe(&after);
    let mut places = Vec::from_iter(hits.iter().map(|hit| hit.place()));
    places.dedup();
    format!(
        "{}\n{}{}",
        wrapped(&format!("Source: {}", titled(&places.join(", "), &first.heading)), ""),
        wrapped(&text, "  "),
        String::from_iter(hits.iter().map(|hit| links(hit)))
    )
}

fn marked(hit: &Hit) -> String {
    if has_colour() {
        paint(Style::Yellow, &hit.text)
    } else if hit.before.is_empty() && hit.after.is_empty() {
        safe(&hit.text)
    } else {
        format!("»{}«", safe(&hit.text))
    }
}

pub fn links(hit: &Hit) -> String {
    hit.links
        .iter()
        .map(|link| format!("\n  Link: {} <{}>", safe(&link.text), safe(&link.target)))
        .collect()
}
