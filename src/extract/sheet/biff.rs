//! What calamine does not tell of an XLS: each cell's number format and font, and what is hidden.
//!
//! A workbook is a stream of records, each a type, a length and data. The names and offsets here
//! are those of the specification, MS-XLS.

use std::collections::{HashMap, HashSet};
use std::io::{Cursor, Read};

use anyhow::{Context, Result, ensure};
use encoding_rs::{UTF_16LE, WINDOWS_1252};

use super::cells::{Font, Sheet};
use super::number_format::Style;
use crate::extract::archive::{DAMAGED, ENCRYPTED};
use crate::extract::office::symbols;

const FORMULA: u16 = 0x06;
const EOF: u16 = 0x0A;
const NOTE: u16 = 0x1C;
const FILE_PASS: u16 = 0x2F;
const FONT: u16 = 0x31;
const COL_INFO: u16 = 0x7D;
const BOUND_SHEET: u16 = 0x85;
const FILTER_MODE: u16 = 0x9B;
const MUL_RK: u16 = 0xBD;
const R_STRING: u16 = 0xD6;
const XF: u16 = 0xE0;
const LABEL_SST: u16 = 0xFD;
const NUMBER: u16 = 0x203;
const LABEL: u16 = 0x204;
const ROW: u16 = 0x208;
const RK: u16 = 0x27E;
const FORMAT: u16 = 0x41E;
const BOF: u16 = 0x809;

/// The index of each cell's style, by its row and column.
type StyleIds = HashMap<(u32, u32), u16>;

pub struct Book {
    stream: Vec<u8>,
    /// Where each sheet's records begin.
    sheets: Vec<usize>,
}

impl Book {
    pub fn open(bytes: &[u8]) -> Result<Self> {
        let mut file = cfb::CompoundFile::open(Cursor::new(bytes)).ok().context(DAMAGED)?;
        ensure!(!file.exists("EncryptedPackage"), ENCRYPTED);
        let name = ["Workbook", "Book"].into_iter().find(|name| file.is_stream(name));
        let part = name.and_then(|name| file.open_stream(name).ok()).context(DAMAGED)?;
        let mut stream = Vec::new();
        part.take(bytes.len() as u64).read_to_end(&mut stream).ok().context(DAMAGED)?;
        ensure!(globals(&stream).all(|(kind, _)| kind != FILE_PASS), ENCRYPTED);
        let sheets = globals(&stream).filter(|&(kind, _)| kind == BOUND_SHEET);
        let start = |data| usize::from(word(data, 0)) | usize::from(word(data, 2)) << 16;
        let sheets: Vec<usize> = sheets.map(|(_, data)| start(data)).collect();
        // Records that many sheets claim would be read once for each.
        ensure!(HashSet::<&usize>::from_iter(&sheets).len() == sheets.len(), DAMAGED);
        Ok(Self { stream, sheets })
    }

    pub fn styles(&self, is_1904: bool) -> Vec<Style> {
        const BIFF8: u16 = 0x600;
        const BOLD_WEIGHT: u16 = 700;
        let (mut fonts, mut codes, mut is_biff8) = (Vec::new(), HashMap::new(), true);
        for (kind, data) in globals(&self.stream) {
            match kind {
                BOF => is_biff8 = word(data, 0) == BIFF8,
                FONT => fonts.push(Font {
                    is_struck: word(data, 2) & 0x08 != 0,
                    is_bold: word(data, 6) >= BOLD_WEIGHT,
                    signs: symbols::Font::named(&string(data, 15, is_biff8).unwrap_or_default()),
                }),
                FORMAT => {
                    // The length before the code took one byte, and now takes two.
                    codes.extend(
                        string(data, 3 + usize::from(is_biff8), is_biff8)
                            .map(|code| (word(data, 0), code)),
                    )
                }
                _ => {}
            }
        }
        let formats = globals(&self.stream).filter(|&(kind, _)| kind == XF);
        let style = |(_, data)| {
            let (font, id) = (usize::from(word(data, 0)), word(data, 2));
            // No font has the index 4.
            let font = fonts.get(font - usize::from(font > 4)).copied().unwrap_or_default();
            Style::new(id.into(), codes.get(&id).map(String::as_str), font, is_1904)
        };
        formats.take(u16::MAX.into()).map(style).collect()
    }

    /// The sheet without its cells.
    pub fn sheet(&self, at: usize) -> Option<(Sheet, StyleIds)> {
        let (mut sheet, mut ids) = (Sheet::default(), StyleIds::new());
        let (mut depth, mut is_filtered) = (0, false);
        for (kind, data) in records(self.stream.get(*self.sheets.get(at)?..)?) {
            let (row, column) = (u32::from(word(data, 0)), u32::from(word(data, 2)));
            match kind {
                BOF => {
                    depth += 1;
                    if depth == 2 {
                        sheet.omit("chart");
                    }
                }
                EOF if depth <= 1 => break,
                EOF => depth -= 1,
                _ if depth > 1 => {}
                NUMBER | RK | FORMULA | LABEL | LABEL_SST | R_STRING => {
                    ids.insert((row, column), word(data, 4));
                }
                MUL_RK => {
                    let cells = data.get(4..).unwrap_or_default().chunks_exact(6);
                    ids.extend(
                        cells.zip(column..).map(|(cell, column)| ((row, column), word(cell, 0))),
                    );
                }
                ROW if word(data, 12) & 0x20 != 0 => sheet.hidden_rows.push(row..row + 1),
                COL_INFO if word(data, 8) & 0x01 != 0 || word(data, 4) == 0 => {
                    sheet
                        .hidden_columns
                        .push(u32::from(word(data, 0))..u32::from(word(data, 2)) + 1);
                }
                FILTER_MODE => is_filtered = true,
                NOTE => sheet.omit("comment"),
                _ => {}
            }
        }
        // A row does not say why it is hidden, so where a filter is at work all rows are kept.
        if is_filtered {
            sheet.hidden_rows.clear();
        }
        Some((sheet, ids))
    }
}

fn records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    std::iter::from_fn(move || {
        let (kind, length) = (word(stream, 0), word(stream, 2));
        let data;
        (data, stream) = stream.get(4..)?.split_at_checked(length.into())?;
        Some((kind, data))
    })
}

/// The records of the whole workbook, which come before those of its sheets.
fn globals(stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    records(stream).take_while(|&(kind, _)| kind != EOF)
}

/// The 16 bits at this byte, or 0 past the end.
fn word(data: &[u8], at: usize) -> u16 {
    data.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |&bytes| u16::from_le_bytes(bytes))
}

/// The string that fills the record from this byte on.
fn string(data: &[u8], at: usize, is_biff8: bool) -> Option<String> {
    Some(match data.get(at..)? {
        text if !is_biff8 => WINDOWS_1252.decode_without_bom_handling(text).0.into(),
        [flags, text @ ..] if flags & 1 != 0 => UTF_16LE.decode_without_bom_handling(text).0.into(),
        [_, text @ ..] => encoding_rs::mem::decode_latin1(text).into(),
        [] => return None,
    })
}
