//! Reads XLSX: values and styles through calamine, and the rest from the workbook's own parts.

use std::collections::HashMap;
use std::io::Cursor;

use anyhow::{Result, anyhow};
use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::cells::{Font, Sheet};
use super::number_format::Style;
use super::xlsx_layout::{Amended, Layout};
use crate::archive::DAMAGED;
use crate::builder::Builder;
use crate::office::symbols;
use crate::table::SHEET_LEVEL;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub fn read(bytes: &[u8], builder: &mut Builder) -> Result<Vec<String>> {
    let mut layout = Layout::open(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|_| anyhow!(DAMAGED))?;
    let (mut styles, mut damaged) = (HashMap::new(), Vec::new());
    for about in workbook.sheets_metadata().to_vec() {
        if builder.is_full() {
            break;
        } else if about.visible != SheetVisible::Visible {
            builder.omit("hidden sheet");
        } else if about.typ == SheetType::ChartSheet {
            match layout.sheet(&about.name) {
                Ok((sheet, _)) => sheet.write(&about.name, builder),
                Err(_) => builder.omit("chart"),
            }
        } else if about.typ == SheetType::WorkSheet {
            let read = layout.sheet(&about.name).and_then(|(mut sheet, amended)| {
                add_cells(&mut workbook, &about.name, &amended, &mut styles, &mut sheet)?;
                Ok(sheet)
            });
            match read {
                Ok(sheet) => sheet.write(&about.name, builder),
                Err(_) => damaged.push(about.name.clone()),
            }
        }
        for chart in layout.charts.drain(..) {
            builder.heading(SHEET_LEVEL, &format!("{}, chart", about.name));
            chart.write(builder);
        }
    }
    Ok(damaged)
}

fn add_cells(
    workbook: &mut Workbook,
    name: &str,
    amended: &Amended,
    styles: &mut HashMap<usize, Style>,
    sheet: &mut Sheet,
) -> Result<()> {
    let is_1904 = workbook.has_1904_epoch();
    let mut reader = workbook.worksheet_cells_reader(name)?;
    while let Some((cell, id)) = reader.next_cell_with_style_id()? {
        let id = id.min(reader.styles().len());
        let style = styles.entry(id).or_insert_with(|| {
            reader.styles().get(id).map_or_else(Style::default, |stated| style(stated, is_1904))
        });
        let amended = amended.get(&cell.get_position()).map(|text| DataRef::SharedString(text));
        style.show(amended.as_ref().unwrap_or(cell.get_value()), cell.get_position(), sheet);
        if sheet.is_too_large {
            break;
        }
    }
    Ok(())
}

fn style(stated: &calamine::Style, is_1904: bool) -> Style {
    /// Lower ids are built in, and calamine fills in an American code for them.
    const FIRST_CUSTOM: u32 = 164;
    let font = stated.font.as_ref().map_or_else(Font::default, |font| Font {
        is_bold: font.is_bold(),
        is_struck: font.has_strikethrough(),
        signs: symbols::Font::named(font.name.as_deref().unwrap_or_default()),
    });
    let format = stated.number_format.as_ref();
    let id = format.and_then(|format| format.format_id).unwrap_or(0);
    let is_filled_in =
        |code: &str| id < FIRST_CUSTOM && (code == "General" || code.starts_with("_($*"));
    let code = format.map(|format| format.format_code.as_str()).filter(|code| !is_filled_in(code));
    Style::new(id, code, font, is_1904)
}
