//! Reads XLSX workbooks: each visible sheet is a table under the sheet's name.

use std::io::Cursor;

use anyhow::{Result, anyhow};
use calamine::{DataRef, Dimensions, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};

use super::archive::{Archive, DAMAGED};
use super::builder::Builder;
use super::number_format::shown;
use super::table::WIDEST_SPAN;
use super::table_head::Header;
use crate::document::{BlockKind, Extraction};

pub fn read(bytes: &[u8]) -> Result<Extraction> {
    Archive::open(bytes)?.check_size()?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|_| anyhow!(DAMAGED))?;
    let (mut builder, mut problems) = (Builder::default(), Vec::new());
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.typ != SheetType::WorkSheet || sheet.visible != SheetVisible::Visible {
            continue;
        }
        match cells(&mut workbook, &sheet.name) {
            Ok(cells) if cells.is_empty() => {}
            Ok(cells) => add_sheet(&mut builder, &sheet.name, &cells),
            Err(_) => problems
                .push(format!("its sheet {} is damaged. Open it and save it again", sheet.name)),
        }
    }
    Ok(Extraction { documents: vec![builder.finish()], problems })
}

struct Cell {
    row: u32,
    column: u32,
    /// Further right than `column` if the cell is merged.
    last_column: u32,
    /// None where the cell above reaches down.
    text: Option<String>,
}

impl Cell {
    fn place(&self) -> (u32, u32) {
        (self.row, self.column)
    }
}

/// The filled cells, in order. A stray cell far away costs nothing this way.
fn cells(workbook: &mut Xlsx<Cursor<&[u8]>>, sheet: &str) -> Result<Vec<Cell>> {
    let mut reader = workbook.worksheet_cells_reader(sheet)?;
    let mut cells = Vec::new();
    while let Some((cell, style)) = reader.next_cell_with_style_id()? {
        let format = reader.styles().get(style).and_then(|style| style.number_format.as_ref());
        let code = format.map_or("", |format| &format.format_code);
        let ((row, column), text) = (cell.get_position(), text(cell.get_value(), code));
        if !text.trim().is_empty() {
            cells.push(Cell { row, column, last_column: column, text: Some(text) });
        }
    }
    drop(reader);
    cells.sort_by_key(Cell::place);
    spread(&mut cells, &workbook.merge_cells_by_sheet_name(sheet)?);
    Ok(cells)
}

/// Gives a merged cell its width, and repeats it in each filled row that it reaches down to.
fn spread(cells: &mut Vec<Cell>, merged: &[Dimensions]) {
    let mut rows = Vec::from_iter(cells.iter().map(|cell| cell.row));
    rows.dedup();
    let mut repeated = Vec::new();
    for Dimensions { start, end } in merged {
        let Ok(at) = cells.binary_search_by_key(start, Cell::place) else {
            continue;
        };
        cells[at].last_column = end.1;
        let below = rows[rows.partition_point(|&row| row <= start.0)..].iter();
        // Only a damaged file, whose regions overlap, comes near this many.
        let room = (WIDEST_SPAN as usize * rows.len()).saturating_sub(repeated.len());
        let below = below.take_while(|&&row| row <= end.0).take(room);
        repeated.extend(below.map(|&row| Cell { row, text: None, ..cells[at] }));
    }
    cells.append(&mut repeated);
    cells.sort_by_key(Cell::place);
    cells.dedup_by_key(|cell| cell.place());
}

fn add_sheet(builder: &mut Builder, name: &str, cells: &[Cell]) {
    let mut columns: Vec<u32> = cells.iter().map(|cell| cell.column).collect();
    columns.sort_unstable();
    columns.dedup();
    builder.start(BlockKind::Heading(2));
    builder.text(name, None);
    builder.open_table();
    for row in cells.chunk_by(|a, b| a.row == b.row) {
        builder.row(false);
        let mut filled = 0;
        for (at, Cell { row: number, column, last_column, text }) in row.iter().enumerate() {
            let place = columns.partition_point(|other| other < column);
            (filled..place).for_each(|_| builder.close_cell());
            match text {
                Some(text) => {
                    builder.text(text, Some(number.saturating_add(1)));
                    builder.close_cell();
                }
                None => builder.repeat_cell_above(),
            }
            let next = row.get(at + 1).map_or(u32::MAX, |next| next.column);
            filled = columns
                .partition_point(|&other| other <= *last_column && other < next)
                .max(place + 1);
            (place + 1..filled).for_each(|_| builder.widen_cell());
        }
    }
    builder.close_table(Header::Likely);
}

fn text(value: &DataRef, format: &str) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::Int(number) => shown(*number as f64, format),
        DataRef::Float(number) => shown(*number, format),
        DataRef::Bool(truth) => truth.to_string().to_uppercase(),
        DataRef::DateTime(moment) => date(moment),
        DataRef::Error(error) => error.to_string(),
    }
}

fn date(moment: &ExcelDateTime) -> String {
    let days = moment.as_f64();
    if moment.is_duration() || days < 1.0 {
        let minutes = (days * 24.0 * 60.0).round() as i64;
        return format!("{:02}:{:02}", minutes / 60, minutes % 60);
    }
    match moment.to_ymd_hms_milli() {
        (year, month, day, 0, 0, ..) => format!("{year}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, ..) => {
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}")
        }
    }
}
