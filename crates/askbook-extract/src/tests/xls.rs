//! XLS records that the fixture from LibreOffice lacks, written as MS-XLS specifies them.

use std::io::{Cursor, Write};

use super::Format::Xls;
use super::{Extractor, outline};

const EXCEL_95: u16 = 0x500;
const EXCEL_97: u16 = 0x600;

fn words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn record(kind: u16, fields: &[&[u8]]) -> Vec<u8> {
    let data = fields.concat();
    [words(&[kind, data.len() as u16]), data].concat()
}

fn cell(kind: u16, (row, column): (u16, u16), value: &[u8]) -> Vec<u8> {
    record(kind, &[&words(&[row, column, 0]), value])
}

fn label(place: (u16, u16), text: &str) -> Vec<u8> {
    cell(0x204, place, &[&[text.len() as u8, 0, 0], text.as_bytes()].concat())
}

/// The sheets are named A, B and so on.
fn workbook(version: u16, globals: &[Vec<u8>], sheets: &[&[Vec<u8>]]) -> Vec<u8> {
    let substream = |records: &[Vec<u8>]| {
        [record(0x809, &[&words(&[version, 0])]), records.concat(), record(0x0A, &[])].concat()
    };
    let sheets = Vec::from_iter(sheets.iter().map(|records| substream(records)));
    let head = |mut start: usize| {
        let mut records = globals.to_vec();
        for (sheet, name) in sheets.iter().zip(b'A'..) {
            let name: &[u8] = if version == EXCEL_95 { &[1, name] } else { &[1, 0, name] };
            records.push(record(0x85, &[&words(&[start as u16, 0, 0]), name]));
            start += sheet.len();
        }
        substream(&records)
    };
    let stream = [head(head(0).len()), sheets.concat()].concat();
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    file.create_stream("Workbook").unwrap().write_all(&stream).unwrap();
    file.into_inner().into_inner()
}

/// What a cell at row 1 and column 1 shows, beside a label.
fn shown(globals: &[Vec<u8>], value: &[Vec<u8>]) -> String {
    let labels = [label((0, 0), "Site"), label((0, 1), "Desks"), label((1, 0), "Elm")];
    let row =
        outline(Xls, workbook(EXCEL_97, globals, &[&[&labels, value].concat()])).pop().unwrap();
    row.strip_prefix("Site: Elm | Desks: ").expect(&row).to_owned()
}

#[test]
fn every_kind_of_value_is_read() {
    let formula = |result: [u8; 8]| cell(0x06, (1, 1), &[&result[..], &[0; 8]].concat());
    let rk = |bits: i32| cell(0x27E, (1, 1), &bits.to_le_bytes());
    let several = [&(18 << 2 | 2i32).to_le_bytes()[..], &words(&[1])].concat();
    for (records, expected) in [
        (vec![cell(0x203, (1, 1), &2.75f64.to_le_bytes())], "2.75"),
        (vec![rk(-7 << 2 | 2)], "-7"),
        (vec![rk(1234 << 2 | 3)], "12.34"),
        (vec![rk(0x3FF8_0000)], "1.5"),
        (vec![rk(0x3FF8_0001)], "0.015"),
        (vec![cell(0xBD, (1, 1), &several)], "18"),
        (vec![cell(0x205, (1, 1), &[1, 0])], "TRUE"),
        (vec![cell(0x205, (1, 1), &[0x2A, 1])], "#N/A"),
        (vec![formula(6f64.to_le_bytes())], "6"),
        (vec![formula([1, 0, 0, 0, 0, 0, 0xFF, 0xFF])], "FALSE"),
        (vec![formula([2, 0, 7, 0, 0, 0, 0xFF, 0xFF])], "#DIV/0!"),
        (vec![formula([0, 0, 0, 0, 0, 0, 0xFF, 0xFF]), record(0x207, &[b"\x04\0\0many"])], "many"),
    ] {
        assert_eq!(shown(&[], &records), expected);
    }
}

#[test]
fn a_shared_string_runs_on_into_the_next_record_and_may_widen_there() {
    let with_runs_and_phonetics = [&b"\x01\0\x0C\x01\0\x02\0\0\0x"[..], &[9; 6]].concat();
    let table = [
        record(0xFC, &[&[0; 8], &with_runs_and_phonetics, b"\x07\0\0Caf\xE9 "]),
        record(0x3C, &[&[1], &words(&[0x20AC, 0x35])]),
    ];
    assert_eq!(shown(&table, &[cell(0xFD, (1, 1), &words(&[1, 0]))]), "Café €5");
}

#[test]
fn excel_95_text_is_in_the_workbooks_code_page() {
    let cyrillic = [record(0x42, &[&words(&[1251])])];
    let file = workbook(EXCEL_95, &cyrillic, &[&[cell(0x204, (0, 0), b"\x03\0\xC4\xEE\xEC")]]);
    assert_eq!(outline(Xls, file), ["# A", "Дом"]);
}

#[test]
fn a_damaged_record_costs_its_sheet_and_says_so() {
    for damaged in [
        record(0xE5, &[&words(&[3, 0, 1, 0, 1])]),
        record(0xBD, &[&words(&[0, 5])]),
        cell(0xFD, (0, 0), &words(&[99, 0])),
        cell(0x204, (0, 0), b"\x09\0\0cut"),
        cell(0x06, (0, 0), &[0; 3]),
    ] {
        let file = workbook(EXCEL_97, &[], &[&[damaged], &[label((0, 0), "Whole")]]);
        assert_eq!(outline(Xls, &file), ["# B", "Whole"]);
        let problems = Extractor::default().extract(Xls, &file).unwrap().problems;
        assert_eq!(problems, ["its sheet A is damaged. Open it and save it again"]);
    }
}
