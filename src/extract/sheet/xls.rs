//! Reads XLS, the format of Excel 95 to 2003: values through calamine, and how they are shown
//! from the workbook's own records.

use std::io::Cursor;

use anyhow::{Result, anyhow};
use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Xls, XlsError, XlsOptions};

use super::biff::Book;
use super::cells::Area;
use super::number_format::Style;
use crate::extract::archive::{DAMAGED, ENCRYPTED};
use crate::extract::builder::Builder;
use crate::extract::limits::{MOST_CELLS, too_much};

pub fn read(bytes: &[u8], builder: &mut Builder) -> Result<Vec<String>> {
    let book = Book::open(bytes)?;
    let mut options = XlsOptions::default();
    // Calamine counts the empty cells between the filled ones too.
    options.max_cells = 2 * MOST_CELLS;
    let mut workbook =
        Xls::new_with_options(Cursor::new(bytes), options).map_err(|error| match error {
            XlsError::Password => anyhow!(ENCRYPTED),
            XlsError::CellLimitExceeded { .. } => too_much(),
            _ => anyhow!(DAMAGED),
        })?;
    let (styles, plain) = (book.styles(workbook.has_1904_epoch()), Style::default());
    let mut damaged = Vec::new();
    for (at, about) in workbook.sheets_metadata().to_vec().into_iter().enumerate() {
        if about.visible != SheetVisible::Visible {
            builder.omit("hidden sheet");
        } else if about.typ == SheetType::ChartSheet {
            builder.omit("chart");
        } else if about.typ == SheetType::WorkSheet {
            let Some(((mut sheet, style_ids), values)) = book
                .sheet(at)
                .and_then(|sheet| Some((sheet, workbook.worksheet_range(&about.name).ok()?)))
            else {
                damaged.push(about.name);
                continue;
            };
            let merged = workbook.merge_cells_by_sheet_name(&about.name).unwrap_or_default();
            sheet.merged = merged.iter().map(Area::from).collect();
            let corner = values.start().unwrap_or_default();
            for (row, column, value) in values.used_cells() {
                let place = (corner.0 + row as u32, corner.1 + column as u32);
                let style = style_ids.get(&place).and_then(|&id| styles.get(usize::from(id)));
                style.unwrap_or(&plain).show(&borrowed(value), place, &mut sheet);
            }
            sheet.write(&about.name, builder);
        }
    }
    Ok(damaged)
}

fn borrowed(value: &Data) -> DataRef<'_> {
    match value {
        Data::Empty => DataRef::Empty,
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => {
            DataRef::SharedString(text)
        }
        Data::Int(number) => DataRef::Int(*number),
        Data::Float(number) => DataRef::Float(*number),
        Data::Bool(truth) => DataRef::Bool(*truth),
        Data::DateTime(moment) => DataRef::DateTime(*moment),
        Data::Error(error) => DataRef::Error(error.clone()),
    }
}
