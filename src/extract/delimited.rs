//! Reads CSV and its relatives, finding the separator by itself.

use std::collections::HashMap;

use anyhow::{Result, ensure};

use super::builder::Builder;
use super::table_head::Header;
use crate::document::Document;

pub fn read(text: &str) -> Result<Document> {
    let mut builder = Builder::default();
    builder.open_table();
    for (line, cells) in rows(text)? {
        builder.row(false);
        for cell in cells {
            builder.text(&cell, Some(line));
            builder.close_cell();
        }
    }
    builder.close_table(Header::Likely);
    Ok(builder.finish())
}

/// Each row's line and cells.
pub fn rows(text: &str) -> Result<Vec<(u32, Vec<String>)>> {
    // Excel may name the separator on a line of its own.
    let stated = text.strip_prefix("sep=").and_then(|rest| rest.bytes().next());
    let separator = stated.unwrap_or_else(|| separator(text));
    let (mut line, mut done, mut rows) = (1, 0, Vec::new());
    let mut last_start = 0;
    for record in reader(text, separator).into_records().skip(usize::from(stated.is_some())) {
        let record = record?;
        // The reader's own position is that before any blank lines.
        let position = record.position().map_or(done, |position| position.byte() as usize);
        last_start = text.len() - text[position..].trim_start_matches('\n').len();
        line += text[done..last_start].matches('\n').count() as u32;
        done = last_start;
        rows.push((line, record.iter().map(str::to_owned).collect()));
    }
    let last = text[last_start..].trim_end();
    ensure!(
        !last.contains('\n') || last.matches('"').count().is_multiple_of(2),
        "line {line} opens a quote that never closes. Close it, or save the file again from a spreadsheet"
    );
    Ok(rows)
}

fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(text.as_bytes())
}

/// The separator that gives the most rows the same number of cells.
fn separator(text: &str) -> u8 {
    const SAMPLE: usize = 100;
    let agreement = |&separator: &u8| {
        let mut widths = HashMap::new();
        for record in reader(text, separator)
            .into_records()
            .take(SAMPLE)
            .flatten()
            .filter(|record| record.len() > 1)
        {
            *widths.entry(record.len()).or_insert(0) += 1;
        }
        widths.into_iter().map(|(width, rows)| (rows, width)).max()
    };
    // Among equals the last wins.
    [b'|', b'\t', b';', b','].into_iter().max_by_key(agreement).unwrap_or(b',')
}
