//! Reads CSV and its relatives, finding the separator by itself.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use csv::{ByteRecord, StringRecord};

use super::builder::Builder;
use super::clean::cleaned;
use super::grid::Grid;
use super::limits::{MOST_CELLS, ensure_at_most};
use crate::document::Document;

/// Takes the text, so that it is freed before the rows are written out.
pub fn read(text: String) -> Result<Document> {
    let mut grid = Grid::default();
    each_row(&text, |line, after_gap, cells| {
        (0..=usize::from(after_gap)).for_each(|_| grid.next_row());
        cells.iter().for_each(|cell| grid.push(&cleaned(cell), Some(line), false));
    })?;
    drop(text);
    let mut builder = Builder::default();
    builder.add_sheet(&grid);
    Ok(builder.finish())
}

/// Each row's line and cells.
pub fn rows(text: &str) -> Result<Vec<(u32, Vec<String>)>> {
    let mut rows = Vec::new();
    each_row(text, |line, _, cells| rows.push((line, cells.iter().map(str::to_owned).collect())))?;
    Ok(rows)
}

/// Gives each row's line, whether an empty line comes before it, and its cells.
fn each_row(text: &str, mut take: impl FnMut(u32, bool, &StringRecord)) -> Result<()> {
    // Excel may name the separator on a line of its own.
    let stated =
        text.strip_prefix("sep=").and_then(|rest| rest.bytes().next()).filter(u8::is_ascii);
    let separator = stated.unwrap_or_else(|| separator(text));
    // The reader takes 8 bytes for each cell of a row, even an empty one.
    let separators = text.bytes().filter(|&byte| byte == separator).count();
    ensure_at_most(separators, MOST_CELLS, "cells")?;
    let mut reader = reader(text, separator);
    let (mut line, mut last_start, mut record) = (1, 0, StringRecord::new());
    if stated.is_some() {
        reader.read_byte_record(&mut ByteRecord::new())?;
    }
    while reader.read_record(&mut record)? {
        // The reader's own position is that before any blank lines.
        let position = record.position().map_or(last_start, |position| position.byte() as usize);
        let start = text.len() - text[position..].trim_start_matches('\n').len();
        line += text[last_start..start].matches('\n').count() as u32;
        last_start = start;
        take(line, start > position, &record);
    }
    let last = text[last_start..].trim_end();
    ensure!(
        !last.contains('\n') || last.matches('"').count().is_multiple_of(2),
        "line {line} opens a quote that never closes. Close it, or save the file again from a spreadsheet"
    );
    Ok(())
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
    const SAMPLE_BYTES: usize = 1 << 20;
    let text = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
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
