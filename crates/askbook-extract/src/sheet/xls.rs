//! Reads XLS, the format of Excel 95 to 2003.
//!
//! calamine is not used for it. It does not tell a cell's number format or font, or what is hidden,
//! and it panics on many kinds of damaged record.

use std::collections::{BTreeSet, HashMap};
use std::io::{Cursor, Read};

use anyhow::{Context, Result, ensure};

use super::biff::{BOF, Charset, EOF, Record, records};
use super::cells::Font;
use super::number_format::Style;
use super::xls_sheet::{self, Shared};
use crate::archive::{DAMAGED, ENCRYPTED};
use crate::builder::Builder;
use crate::office::symbols;

const DATE_1904: u16 = 0x22;
const FILE_PASS: u16 = 0x2F;
const FONT: u16 = 0x31;
const CODE_PAGE: u16 = 0x42;
const BOUND_SHEET: u16 = 0x85;
const XF: u16 = 0xE0;
const SST: u16 = 0xFC;
const FORMAT: u16 = 0x41E;

pub fn read(bytes: &[u8], builder: &mut Builder) -> Result<Vec<String>> {
    const WORKSHEET: u8 = 0;
    const CHART_SHEET: u8 = 2;
    let stream = workbook_stream(bytes)?;
    let globals = Globals(&stream);
    ensure!(globals.all(FILE_PASS).next().is_none(), ENCRYPTED);
    let charset = globals.charset()?;
    let shared = Shared {
        charset,
        strings: globals.shared_strings(charset),
        styles: globals.styles(charset).context(DAMAGED)?,
    };
    let tabs = globals.tabs(charset).filter(|tabs| !tabs.is_empty()).context(DAMAGED)?;
    // Each sheet ends where the next begins, so that no record is read twice.
    let starts: BTreeSet<usize> = tabs.iter().map(|tab| tab.start).collect();
    ensure!(starts.len() == tabs.len(), DAMAGED);
    let mut damaged = Vec::new();
    for tab in tabs {
        if tab.is_hidden {
            builder.omit("hidden sheet");
        } else if tab.kind == CHART_SHEET {
            builder.omit("chart");
        } else if tab.kind == WORKSHEET {
            let next = starts.range(tab.start..).nth(1);
            let end = next.map_or(stream.len(), |&next| next.min(stream.len()));
            match stream.get(tab.start..end).and_then(|part| xls_sheet::read(part, &shared)) {
                Some(sheet) => sheet.write(&tab.name, builder),
                None => damaged.push(tab.name),
            }
        }
    }
    Ok(damaged)
}

fn workbook_stream(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut file = cfb::CompoundFile::open(Cursor::new(bytes)).ok().context(DAMAGED)?;
    ensure!(!file.exists("EncryptedPackage"), ENCRYPTED);
    let name = ["Workbook", "Book"].into_iter().find(|name| file.is_stream(name));
    let part = name.and_then(|name| file.open_stream(name).ok()).context(DAMAGED)?;
    let mut stream = Vec::new();
    part.take(bytes.len() as u64).read_to_end(&mut stream).ok().context(DAMAGED)?;
    Ok(stream)
}

/// A sheet as the workbook lists it.
struct Tab {
    name: String,
    /// Where its records begin.
    start: usize,
    is_hidden: bool,
    kind: u8,
}

/// The records of the whole workbook, which come before those of its sheets.
#[derive(Clone, Copy)]
struct Globals<'a>(&'a [u8]);

impl<'a> Globals<'a> {
    fn all(self, kind: u16) -> impl Iterator<Item = Record<'a>> {
        let globals = records(self.0).take_while(|record| record.kind != EOF);
        globals.filter(move |record| record.kind == kind)
    }

    /// The first field of the first record of this kind.
    fn setting(self, kind: u16) -> Option<u16> {
        self.all(kind).next()?.word(0)
    }

    fn charset(self) -> Result<Charset> {
        const EXCEL_95: u16 = 0x500;
        const WESTERN: u16 = 1252;
        if self.setting(BOF).context(DAMAGED)? != EXCEL_95 {
            return Ok(Charset::Unicode);
        }
        let encoding = codepage::to_encoding(self.setting(CODE_PAGE).unwrap_or(WESTERN));
        encoding.map(Charset::CodePage).context("its code page is unknown. Save it as XLSX")
    }

    fn tabs(self, charset: Charset) -> Option<Vec<Tab>> {
        let tab = |record: Record| {
            let [state, kind] = record.bytes(4)?;
            Some(Tab {
                name: record.strings_from(6, charset)?.short()?,
                start: u32::from_le_bytes(record.bytes(0)?) as usize,
                is_hidden: state & 0x03 != 0,
                kind,
            })
        };
        self.all(BOUND_SHEET).map(tab).collect()
    }

    /// As many as are whole. The count that the record states is not always true.
    fn shared_strings(self, charset: Charset) -> Vec<String> {
        let mut table = self.all(SST).next().and_then(|record| record.strings_from(8, charset));
        std::iter::from_fn(|| table.as_mut()?.long()).collect()
    }

    fn styles(self, charset: Charset) -> Option<Vec<Style>> {
        let fonts: Vec<Font> =
            self.all(FONT).map(|record| font(record, charset).unwrap_or_default()).collect();
        let codes: HashMap<u16, String> =
            self.all(FORMAT).filter_map(|record| number_format(record, charset)).collect();
        let is_1904 = self.setting(DATE_1904) == Some(1);
        let style = |record: Record| {
            let (font, id) = (usize::from(record.word(0)?), record.word(2)?);
            // No font has the index 4.
            let font = fonts.get(font - usize::from(font > 4)).copied().unwrap_or_default();
            Some(Style::new(id.into(), codes.get(&id).map(String::as_str), font, is_1904))
        };
        self.all(XF).take(u16::MAX.into()).map(style).collect()
    }
}

fn font(record: Record, charset: Charset) -> Option<Font> {
    const BOLD_WEIGHT: u16 = 700;
    Some(Font {
        is_struck: record.word(2)? & 0x08 != 0,
        is_bold: record.word(6)? >= BOLD_WEIGHT,
        signs: symbols::Font::named(&record.strings_from(14, charset)?.short()?),
    })
}

/// A format's id and code.
fn number_format(record: Record, charset: Charset) -> Option<(u16, String)> {
    let mut strings = record.strings_from(2, charset)?;
    let code = match charset {
        Charset::Unicode => strings.long(),
        Charset::CodePage(_) => strings.short(),
    };
    record.word(0).zip(code)
}
