//! A file of rows that a person edits: JSON Lines, or CSV as a spreadsheet saves it.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use askbook_extract::{decode, delimited, extension};
use serde_json::{Map, Value};

use crate::printable;

const LARGEST_FILE: u64 = 256 << 20;
/// A spreadsheet runs a cell that opens with one of these as a formula.
const FORMULA_OPENERS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

pub struct Row {
    /// By their [`field_name`].
    pub fields: Map<String, Value>,
    /// Each field's name as the file has it.
    spelling: Rc<HashMap<String, String>>,
    pub line: usize,
}

#[derive(Default)]
pub struct Sheet {
    pub rows: Vec<Row>,
    /// The lines that hold no row, each with the cause.
    pub bad_lines: Vec<(usize, &'static str)>,
}

impl Row {
    /// None if the field is missing or blank.
    pub fn text(&self, name: &str) -> Option<String> {
        Some(cell_text(self.fields.get(name)?).trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// Under the names that the file has for them.
    pub fn other_fields(&self, is_ours: impl Fn(&str) -> bool) -> Map<String, Value> {
        let others = self.fields.iter().filter(|(name, _)| !is_ours(name));
        others.map(|(name, value)| (self.spelling[name].clone(), value.clone())).collect()
    }
}

impl Sheet {
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path)?;
        let mut sheet = match separator_of(path) {
            _ if text.trim().is_empty() => Self::default(),
            Some(_) => Self::of_csv(&text)?,
            None => Self::of_json_lines(&text)?,
        };
        sheet.rows.retain(|row| !row.text("question").is_some_and(|text| is_no_question(&text)));
        Ok(sheet)
    }

    pub fn is_export(&self) -> bool {
        self.rows.iter().any(|row| {
            ["entry", "revision", "complaints"].iter().all(|name| row.fields.contains_key(*name))
        })
    }

    fn of_json_lines(text: &str) -> Result<Self> {
        let (mut sheet, mut is_foreign) = (Self::default(), false);
        let lines = text.lines().zip(1..);
        for (text, line) in
            lines.filter(|(text, _)| !text.trim().is_empty() && !is_no_question(text))
        {
            let named = serde_json::from_str::<Map<String, Value>>(text).unwrap_or_default();
            let spelling =
                Rc::new(named.keys().map(|name| (field_name(name), name.clone())).collect());
            let fields =
                Map::from_iter(named.into_iter().map(|(name, value)| (field_name(&name), value)));
            if fields.contains_key("question") {
                sheet.rows.push(Row { fields, spelling, line });
            } else {
                is_foreign |= !is_torn(text);
                sheet.bad_lines.push((line, "it is not a whole JSON object with a question"));
            }
        }
        ensure!(!sheet.rows.is_empty() || !is_foreign, "it holds something other than questions");
        Ok(sheet)
    }

    fn of_csv(text: &str) -> Result<Self> {
        let mut rows = delimited::rows(text)?.into_iter();
        let is_header = |cells: &[String]| cells.iter().any(|cell| field_name(cell) == "question");
        let (_, header) = rows
            .find(|(_, cells)| is_header(cells))
            .context("no row names a \"question\" column")?;
        let name = |(at, name): (usize, &String)| match name.trim() {
            "" => format!("column_{}", at + 1),
            name => name.to_owned(),
        };
        let names = Vec::from_iter(header.iter().enumerate().map(name));
        let columns = Vec::from_iter(names.iter().map(|name| field_name(name)));
        let mut seen = HashSet::new();
        if let Some(twice) = columns.iter().find(|name| !seen.insert(*name)) {
            bail!("two columns are called {twice}");
        }
        let spelling = Rc::new(HashMap::from_iter(columns.iter().cloned().zip(names)));
        let is_blank = |cells: &[String]| cells.iter().all(|cell| cell.trim().is_empty());
        let is_fence = |cells: &[String]| cells[0].starts_with("```") && is_blank(&cells[1..]);
        let mut sheet = Self::default();
        for (line, cells) in
            rows.filter(|(_, cells)| !is_blank(cells) && !is_fence(cells) && *cells != header)
        {
            let line = line as usize;
            if is_blank(cells.get(columns.len()..).unwrap_or_default()) {
                let values = cells.iter().map(|cell| Value::from(without_text_mark(cell)));
                let fields = columns.iter().cloned().zip(values).collect();
                sheet.rows.push(Row { fields, spelling: spelling.clone(), line });
            } else {
                let cause = "it has more cells than the header, so a cell that holds the separator lacks its quotes";
                sheet.bad_lines.push((line, cause));
            }
        }
        Ok(sheet)
    }
}

/// The bytes of a file of this name with these rows.
pub fn written(name: &Path, rows: &[Map<String, Value>]) -> Result<Vec<u8>> {
    let Some(separator) = separator_of(name) else {
        let lines =
            rows.iter().map(|row| printable::json(&Value::from(row.clone()).to_string()) + "\n");
        return Ok(String::from_iter(lines).into_bytes());
    };
    let (mut columns, mut seen) = (vec!["question"], HashSet::from(["question".to_owned()]));
    columns.extend(
        rows.iter()
            .flat_map(Map::keys)
            .filter(|name| seen.insert(field_name(name)))
            .map(String::as_str),
    );
    // Without a byte order mark, Excel reads the file in the system's old code page.
    let start = "\u{FEFF}".as_bytes().to_vec();
    let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(start);
    writer.write_record(columns.iter().map(|name| with_text_mark((*name).to_owned())))?;
    for row in rows {
        let cells = HashMap::<_, _>::from_iter(
            row.iter().map(|(name, value)| (field_name(name), cell_text(value))),
        );
        let cell =
            |name: &&str| with_text_mark(cells.get(&field_name(name)).cloned().unwrap_or_default());
        writer.write_record(columns.iter().map(cell))?;
    }
    Ok(writer.into_inner()?)
}

/// None for JSON Lines.
fn separator_of(path: &Path) -> Option<u8> {
    match extension(path).as_str() {
        "csv" => Some(b','),
        "tsv" => Some(b'\t'),
        _ => None,
    }
}

/// A spreadsheet's row of totals, or the fence around a table that was pasted from a chat.
pub fn is_no_question(text: &str) -> bool {
    let text = text.trim().trim_end_matches(':').to_lowercase();
    text.starts_with("```")
        || ["total", "totals", "grand total", "subtotal", "sum"].contains(&text.as_str())
}

fn read_text(path: &Path) -> Result<String> {
    let about = path.metadata()?;
    ensure!(about.is_file(), "it is not a regular file");
    ensure!(about.len() <= LARGEST_FILE, "it is larger than {} MB", LARGEST_FILE >> 20);
    let bytes = std::fs::read(path)?;
    ensure!(!bytes.starts_with(b"PK\x03\x04"), "it is a workbook, so save the sheet as CSV");
    // A line that was torn inside a character must not change how the others are read.
    if bytes.starts_with(b"{\"") {
        return bytes
            .split_inclusive(|&byte| byte == b'\n')
            .map(|line| decode(line, None))
            .collect();
    }
    decode(&bytes, None)
}

fn is_torn(line: &str) -> bool {
    const OPENING: &str = r#"{"question":""#;
    line.starts_with(OPENING) || OPENING.starts_with(line)
}

pub fn field_name(name: &str) -> String {
    name.trim().to_lowercase().replace([' ', '-'], "_")
}

pub fn cell_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Array(items) if items.is_empty() => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub fn scalar(value: &Value) -> Result<Option<String>> {
    Ok(match value {
        Value::Null => None,
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        Value::Number(number) => Some(number.to_string()),
        other => bail!("it is {other}"),
    })
}

/// A list, or in a cell a JSON list or phrases separated by `|`, `;` or line breaks.
pub fn phrases(value: &Value) -> Result<Vec<String>> {
    match value {
        Value::Array(items) => items.iter().filter_map(|item| scalar(item).transpose()).collect(),
        Value::String(text) if text.trim_start().starts_with('[') => {
            phrases(&serde_json::from_str(text)?)
        }
        Value::String(text) => Ok(text
            .split(['|', ';', '\n'])
            .map(str::trim)
            .filter(|part| !part.is_empty())
            .map(str::to_owned)
            .collect()),
        other => Ok(Vec::from_iter(scalar(other)?)),
    }
}

/// Puts an apostrophe before what a spreadsheet would run.
fn with_text_mark(text: String) -> String {
    if looks_like_formula(&text) { format!("'{text}") } else { text }
}

/// A cell's text without the apostrophe that keeps a spreadsheet from running it.
pub fn without_text_mark(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| looks_like_formula(text)).unwrap_or(cell)
}

fn looks_like_formula(text: &str) -> bool {
    text.trim_start_matches(['\'', ' ']).starts_with(FORMULA_OPENERS)
}
