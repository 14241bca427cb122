//! Reads AsciiDoc and reStructuredText. Neither includes other files, as that would read what the
//! user did not name.

pub mod asciidoc;
pub mod rst;
mod rst_tables;

use std::collections::HashMap;

use regex::{Captures, Regex};

use crate::builder::Builder;
use crate::table_head::Header;

/// The level of a heading that a block's title or a tab's label becomes.
const TITLE_LEVEL: u8 = 7;
/// In bytes. A value may hold others, so without a limit each line could double it.
const LONGEST_VALUE: usize = 2000;

/// A line of the file, with its number.
type Line<'a> = (&'a str, u32);

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// Replaces each reference, whose name is the pattern's first group, with its value.
fn substituted(text: &str, reference: &Regex, values: &HashMap<String, String>) -> String {
    // A long value may be used any number of times.
    const MOST_IN_A_LINE: usize = 50;
    let value = |found: &Captures| {
        values.get(&found[1].to_lowercase()).map_or(found[0].to_owned(), String::clone)
    };
    reference.replacen(text, MOST_IN_A_LINE, value).into_owned()
}

fn define(values: &mut HashMap<String, String>, name: &str, value: &str) {
    values
        .insert(name.to_lowercase(), value[..value.floor_char_boundary(LONGEST_VALUE)].to_owned());
}

/// Writes the text without its markup. In the pattern, the first group that matches is the text
/// that shows, unless it is named `struck`; a group named `target` is where it links to.
fn write_inline(builder: &mut Builder, text: &str, markup: &Regex, line: u32) {
    let mut done = 0;
    for found in markup.captures_iter(text) {
        builder.text(&text[done..found.get_match().start()], Some(line));
        done = found.get_match().end();
        let target = found.name("target");
        let shown = found
            .iter()
            .skip(1)
            .flatten()
            .find(|group| Some(*group) != target && !group.is_empty())
            .or(target);
        if found.name("struck").is_some() {
            builder.omit(crate::html::STRUCK_OUT);
            continue;
        }
        builder.open_link(target.map_or("", |target| target.as_str()));
        // What shows is shorter than what matched, so this ends.
        write_inline(
            builder,
            shown.map_or("", |shown| {
                &shown.as_str()[..shown.as_str().floor_char_boundary(LONGEST_VALUE)]
            }),
            markup,
            line,
        );
        builder.close_link();
    }
    builder.text(&text[done..], Some(line));
}

#[derive(Default)]
enum Cell {
    Text(String, u32),
    JoinsLeft,
    #[default]
    JoinsAbove,
}

fn write_table(
    builder: &mut Builder,
    rows: &[Vec<Cell>],
    header_rows: usize,
    inline: impl Fn(&mut Builder, &str, u32),
) {
    builder.set_depth(0);
    builder.open_table();
    for (at, row) in rows.iter().enumerate() {
        builder.row(at < header_rows);
        for cell in row {
            match cell {
                Cell::Text(text, line) => {
                    inline(builder, text, *line);
                    builder.close_cell();
                }
                Cell::JoinsLeft => builder.widen_cell(),
                Cell::JoinsAbove => builder.repeat_cell_above(),
            }
        }
    }
    builder.close_table(Header::Unlikely);
}

fn delimited_rows(lines: &[Line], delimiter: u8) -> Vec<Vec<Cell>> {
    let text =
        Vec::from_iter(lines.iter().map(|(text, _)| text.trim())).join("\n").replace(", \"", ",\"");
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    let row = |record: csv::StringRecord| {
        let at = record.position().map_or(0, |position| position.line() as usize - 1);
        let line = lines.get(at).map_or(1, |line| line.1);
        record.iter().map(|cell| Cell::Text(cell.to_owned(), line)).collect()
    };
    reader.records().flatten().map(row).collect()
}
