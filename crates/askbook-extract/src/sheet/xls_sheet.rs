//! Reads one sheet of an XLS: its cells, and what is merged or hidden.

use calamine::{CellErrorType, DataRef};

use super::biff::{BOF, Charset, EOF, Record, records};
use super::cells::{Area, Sheet};
use super::number_format::Style;

const FORMULA: u16 = 0x06;
const NOTE: u16 = 0x1C;
const COL_INFO: u16 = 0x7D;
const FILTER_MODE: u16 = 0x9B;
const MUL_RK: u16 = 0xBD;
const R_STRING: u16 = 0xD6;
const MERGE_CELLS: u16 = 0xE5;
const LABEL_SST: u16 = 0xFD;
const NUMBER: u16 = 0x203;
const LABEL: u16 = 0x204;
const BOOL_ERR: u16 = 0x205;
const STRING: u16 = 0x207;
const ROW: u16 = 0x208;
const RK: u16 = 0x27E;

/// What the sheets of a workbook refer to.
pub struct Shared {
    pub charset: Charset,
    pub strings: Vec<String>,
    pub styles: Vec<Style>,
}

/// None if the sheet is damaged or cut short.
pub fn read(stream: &[u8], shared: &Shared) -> Option<Sheet> {
    let mut reader =
        Reader { shared, sheet: Sheet::default(), last_formula: None, is_filtered: false };
    // A chart is a stream of its own within the sheet's.
    let mut depth = 0;
    for record in records(stream) {
        match (record.kind, depth) {
            (BOF, _) => {
                depth += 1;
                if depth == 2 {
                    reader.sheet.omit("chart");
                }
            }
            (_, 0) => break,
            (EOF, 1) => return Some(reader.finish()),
            (EOF, _) => depth -= 1,
            (_, 1) => reader.read(record)?,
            _ => {}
        }
    }
    None
}

/// Where a value goes, and how it is shown.
#[derive(Clone, Copy)]
struct Cell {
    row: u32,
    column: u32,
    style: u16,
}

impl Cell {
    fn of(record: Record) -> Option<Self> {
        let (row, column) = (record.word(0)?.into(), record.word(2)?.into());
        Some(Self { row, column, style: record.word(4)? })
    }
}

struct Reader<'a> {
    shared: &'a Shared,
    sheet: Sheet,
    /// A formula that gives text has it in a later record.
    last_formula: Option<Cell>,
    is_filtered: bool,
}

impl Reader<'_> {
    fn read(&mut self, record: Record) -> Option<()> {
        let Shared { charset, strings, .. } = self.shared;
        let text_from = |at| record.strings_from(at, *charset)?.long().map(DataRef::String);
        match record.kind {
            NUMBER => {
                self.add(Cell::of(record)?, DataRef::Float(f64::from_le_bytes(record.bytes(6)?)))
            }
            RK => self.add(Cell::of(record)?, rk_number(record.bytes(6)?)),
            MUL_RK => {
                let first = Cell::of(record)?;
                for (&[low, high, number @ ..], column) in
                    record.data[4..].as_chunks::<6>().0.iter().zip(first.column..)
                {
                    let style = u16::from_le_bytes([low, high]);
                    self.add(Cell { column, style, ..first }, rk_number(number));
                }
            }
            LABEL | R_STRING => self.add(Cell::of(record)?, text_from(6)?),
            LABEL_SST => {
                let text = strings.get(u32::from_le_bytes(record.bytes(6)?) as usize)?;
                self.add(Cell::of(record)?, DataRef::SharedString(text));
            }
            BOOL_ERR => match record.bytes(6)? {
                [truth, 0] => self.add(Cell::of(record)?, DataRef::Bool(truth != 0)),
                [code, _] => self.add(Cell::of(record)?, error(code)?),
            },
            FORMULA => {
                self.last_formula = Cell::of(record);
                self.add(self.last_formula?, formula_result(record.bytes(6)?)?);
            }
            STRING => {
                if let Some(cell) = self.last_formula.take() {
                    self.add(cell, text_from(0)?);
                }
            }
            MERGE_CELLS => {
                for at in (2..).step_by(8).take(record.word(0)?.into()) {
                    let area = Area { rows: span(record, at)?, columns: span(record, at + 4)? };
                    self.sheet.merged.push(area);
                }
            }
            ROW if record.word(12)? & 0x20 != 0 => {
                let row = u32::from(record.word(0)?);
                self.sheet.hidden_rows.push(row..row + 1);
            }
            COL_INFO if record.word(8)? & 0x01 != 0 || record.word(4)? == 0 => {
                self.sheet.hidden_columns.push(span(record, 0)?);
            }
            FILTER_MODE => self.is_filtered = true,
            NOTE => self.sheet.omit("comment"),
            _ => {}
        }
        Some(())
    }

    fn add(&mut self, cell: Cell, value: DataRef) {
        let plain = Style::default();
        let style = self.shared.styles.get(usize::from(cell.style)).unwrap_or(&plain);
        style.show(&value, (cell.row, cell.column), &mut self.sheet);
    }

    fn finish(mut self) -> Sheet {
        // A row does not say why it is hidden, so where a filter is at work all rows are kept.
        if self.is_filtered {
            self.sheet.hidden_rows.clear();
        }
        self.sheet
    }
}

/// The rows or columns from a first to a last, which stand at this byte.
fn span(record: Record, at: usize) -> Option<std::ops::Range<u32>> {
    Some(record.word(at)?.into()..u32::from(record.word(at + 2)?) + 1)
}

/// An RK number is 30 bits of an integer or of a float, and may count hundredths.
fn rk_number(bytes: [u8; 4]) -> DataRef<'static> {
    let bits = u32::from_le_bytes(bytes);
    let (is_hundredths, is_integer) = (bits & 0x01 != 0, bits & 0x02 != 0);
    let number = if is_integer {
        f64::from(bits.cast_signed() >> 2)
    } else {
        f64::from_bits(u64::from(bits & !0x03) << 32)
    };
    DataRef::Float(if is_hundredths { number / 100.0 } else { number })
}

/// The value that a formula had when the file was saved. All but numbers are stored as a NaN.
fn formula_result(bytes: [u8; 8]) -> Option<DataRef<'static>> {
    match bytes {
        [1, _, truth, .., 0xFF, 0xFF] => Some(DataRef::Bool(truth != 0)),
        [2, _, code, .., 0xFF, 0xFF] => error(code),
        [.., 0xFF, 0xFF] => Some(DataRef::Empty),
        _ => Some(DataRef::Float(f64::from_le_bytes(bytes))),
    }
}

fn error(code: u8) -> Option<DataRef<'static>> {
    Some(DataRef::Error(match code {
        0x00 => CellErrorType::Null,
        0x07 => CellErrorType::Div0,
        0x0F => CellErrorType::Value,
        0x17 => CellErrorType::Ref,
        0x1D => CellErrorType::Name,
        0x24 => CellErrorType::Num,
        0x2A => CellErrorType::NA,
        0x2B => CellErrorType::GettingData,
        _ => return None,
    }))
}
