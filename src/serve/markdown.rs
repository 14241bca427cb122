//! An answer as Markdown, with its sources in the text itself, where every chat client shows them.

use std::collections::HashSet;

use crate::answer::{Answer, Part};
use crate::document::Hit;
use crate::printable;
use crate::text::markdown_text;

pub const SAMPLE_NOTE: &str =
    "This is the sample handbook of the fictional Nordwind Analytics, and not your own.";

pub fn markdown(answer: &Answer) -> String {
    let is_item = |part: &Part| matches!(part, Part::Item { .. });
    let groups = answer.parts.chunk_by(|a, b| is_item(a) && is_item(b));
    let mut blocks: Vec<String> =
        groups.map(|group| Vec::from_iter(group.iter().map(part)).join("\n")).collect();
    if blocks.is_empty() {
        blocks.push(literal(&answer.answer));
    }
    blocks.extend(answer.reason.iter().chain(&answer.notes).map(|text| literal(text)));
    blocks.extend(by_section(&answer.citations).iter().flat_map(|hits| source(hits, answer)));
    if let Some(likeliest) = answer.nearest.first() {
        blocks.push("Places to look (not an answer):".to_owned());
        let mut places =
            Vec::from_iter(answer.nearest.iter().map(|hit| format!("- {}", place(hit))));
        places[0] += &format!("\n  {}", block_quote(&likeliest.opening()));
        blocks.push(places.join("\n"));
    }
    if answer.sample {
        blocks.push(SAMPLE_NOTE.to_owned());
    }
    blocks.join("\n\n")
}

fn by_section(citations: &[Hit]) -> Vec<Vec<&Hit>> {
    let mut sections: Vec<Vec<&Hit>> = Vec::new();
    for hit in citations {
        let is_beside =
            |other: &Hit| (&other.document, &other.heading) == (&hit.document, &hit.heading);
        match sections.iter_mut().find(|section| is_beside(section[0])) {
            Some(section) => section.push(hit),
            None => sections.push(vec![hit]),
        }
    }
    sections
}

/// The blocks that cite one section: its places, its words and its links, each once.
fn source(hits: &[&Hit], answer: &Answer) -> Vec<String> {
    let mut seen = HashSet::new();
    let places = hits.iter().map(|hit| hit.place()).filter(|place| seen.insert(place.clone()));
    let places = titled(&Vec::from_iter(places).join(", "), &hits[0].heading);
    let how = if hits.iter().all(|hit| answer.quotes(hit)) { ", quoted" } else { "" };
    let mut blocks = vec![format!("Source: {places}{how}")];
    blocks.extend(
        excerpts(hits, &answer.answer, |hit| answer.quotes(hit))
            .iter()
            .map(|excerpt| block_quote(excerpt)),
    );
    let links = hits.iter().flat_map(|hit| &hit.links);
    let links = links.map(|link| literal(&format!("Link: {}, {}", link.text, link.target)));
    blocks.extend(links.filter(|link| seen.insert(link.clone())));
    blocks
}

/// The first citation's paragraph or list, with every citation in it marked, and then the bare
/// words of any others. What the answer has just quoted is not said again.
fn excerpts(hits: &[&Hit], answer: &str, is_quoted: impl Fn(&Hit) -> bool) -> Vec<String> {
    let marked =
        |hit: &Hit| format!("»{}«", if is_quoted(hit) { Answer::AS_ABOVE } else { &hit.text });
    let mut first = hits[0].clone();
    if is_quoted(&first) {
        // A list's lead-in stands before its citation, and in the quotation.
        let is_said = |line: &&str| line.ends_with('\n') && answer.contains(line);
        first.before = first.before.split_inclusive('\n').filter(|line| !is_said(line)).collect();
    }
    let mut excerpts = Vec::new();
    for hit in &hits[1..] {
        let mut sides = [&mut first.before, &mut first.after].into_iter();
        match sides.find(|side| side.contains(&hit.text)) {
            Some(side) => *side = side.replacen(&hit.text, &marked(hit), 1),
            None if is_quoted(hit) => {}
            None => excerpts.push(marked(hit)),
        }
    }
    if !is_quoted(&first) || first.has_surroundings() {
        excerpts.insert(0, format!("{}{}{}", first.before, marked(&first), first.after));
    }
    excerpts
}

fn part(part: &Part) -> String {
    match part {
        Part::Text { text } => literal(text),
        Part::Heading { text } => format!("**{}**", literal(text)),
        Part::Item { marker, depth, text } => {
            format!("{}{marker} {}", "    ".repeat(*depth), literal(text))
        }
        Part::Table { columns, rows } => {
            let line = |cells: &Vec<String>| {
                format!(
                    "| {} |",
                    Vec::from_iter(cells.iter().map(|cell| literal(cell))).join(" | ")
                )
            };
            let header = [line(columns), format!("|{}", "---|".repeat(columns.len()))];
            Vec::from_iter(header.into_iter().chain(rows.iter().map(line))).join("\n")
        }
        Part::Code { text } => {
            // The fence is longer than any run of backticks inside, which would end it.
            let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat(longest.max(2) + 1);
            format!("{fence}\n{}\n{fence}", printable::text(text))
        }
    }
}

pub fn literal(text: &str) -> String {
    markdown_text(&printable::text(text))
}

fn place(hit: &Hit) -> String {
    titled(&hit.place(), &hit.heading)
}

fn titled(place: &str, heading: &str) -> String {
    literal(&printable::line(&format!("{place} ({heading})")))
}

fn block_quote(text: &str) -> String {
    format!("> {}", literal(text).replace('\n', "  \n> "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_and_cells_cannot_break_out_of_their_block() {
        assert_eq!(part(&Part::Code { text: "a\n```\n<b>".into() }), "````\na\n```\n<b>\n````");
        let table = Part::Table { columns: vec!["A".into()], rows: vec![vec!["x|<i>".into()]] };
        assert_eq!(part(&table), "| A |\n|---|\n| x\\|&lt;i> |");
    }

    fn hit(line: u32, [before, text, after]: [&str; 3]) -> Hit {
        let hit = serde_json::json!({
            "id": "1", "document": "a.md", "path": "a.md", "line": line, "heading": "Fees",
            "score": 1, "before": before, "text": text, "after": after,
        });
        serde_json::from_value(hit).unwrap()
    }

    #[test]
    fn a_table_is_shown_once_however_its_citations_cut_it() {
        let hits = [
            hit(4, ["Bus: 2\n", "Car: 9", "\nTram: 3"]),
            hit(5, ["Car: 9\n", "Tram: 3", "\nTaxi: 20"]),
            hit(6, ["Tram: 3\n", "Taxi: 20", ""]),
        ];
        assert_eq!(
            excerpts(&hits.each_ref(), "Nine.", |_| false),
            ["Bus: 2\n»Car: 9«\n»Tram: 3«", "»Taxi: 20«"]
        );
    }

    #[test]
    fn a_quoted_list_is_not_shown_again_and_nor_is_its_lead_in() {
        let list = hit(2, ["Bring:\n- ", "a pen\n- a hat", ""]);
        assert!(excerpts(&[&list], "Bring:\n- a pen\n- a hat", |_| true).is_empty());
    }
}
