//! An answer as Markdown, with its sources in the text itself, where every chat client shows them.

use crate::answer::{Answer, Part};
use crate::document::{Hit, markdown_text};
use crate::printable;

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
    for hit in &answer.citations {
        let is_quoted = answer.quotes(hit);
        blocks.push(format!("Source: {}{}", place(hit), if is_quoted { ", quoted" } else { "" }));
        if !is_quoted || hit.has_surroundings() {
            let text = if is_quoted { Answer::AS_ABOVE } else { &hit.text };
            blocks.push(block_quote(&format!("{}»{text}«{}", hit.before, hit.after)));
        }
        blocks.extend(
            hit.links.iter().map(|link| literal(&format!("Link: {}, {}", link.text, link.target))),
        );
    }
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

fn literal(text: &str) -> String {
    markdown_text(&printable::text(text))
}

fn place(hit: &Hit) -> String {
    literal(&printable::line(&format!("{} ({})", hit.place(), hit.heading)))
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
}
