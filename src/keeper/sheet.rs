//! A file of rows, as JSON Lines or CSV. What askbook doesn't understand in it survives a rewrite.

use std::collections::HashSet;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use askbook_extract::{decode, delimited, extension};
use serde_json::{Map, Value};

use crate::printable;

const LARGEST_FILE: u64 = 32 << 20;
/// A spreadsheet runs a cell that opens with one of these as a formula.
const FORMULA_OPENERS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// A row's fields, by their names in lower case.
#[derive(Clone, Default)]
pub struct Row {
    pub fields: Map<String, Value>,
    /// Zero for a row that is not in the file yet.
    pub line: usize,
}

pub struct Sheet {
    pub rows: Vec<Row>,
    /// JSON lines that hold no row, such as one torn by a full disk, with their numbers.
    pub bad_lines: Vec<(usize, String)>,
    /// None for JSON Lines.
    csv: Option<CsvLayout>,
    path: PathBuf,
}

struct CsvLayout {
    separator: u8,
    above_header: Vec<Vec<String>>,
    columns: Vec<String>,
}

impl Row {
    /// None if the field is missing or blank.
    pub fn text(&self, name: &str) -> Option<String> {
        let text = match self.fields.get(name)? {
            Value::String(text) => text.trim().to_owned(),
            Value::Null => return None,
            other => other.to_string(),
        };
        Some(text).filter(|text| !text.is_empty())
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.fields.insert(name.to_owned(), value.into());
    }
}

impl Sheet {
    /// A missing file is an empty one, which as CSV starts with these columns.
    pub fn read(path: &Path, columns: &[&str]) -> Result<Self> {
        let text = read_text(path)?;
        let mut sheet =
            Self { rows: Vec::new(), bad_lines: Vec::new(), csv: None, path: path.to_owned() };
        let separator = match extension(path).as_str() {
            "csv" => Some(b','),
            "tsv" => Some(b'\t'),
            _ => None,
        };
        match separator {
            Some(separator) if text.trim().is_empty() => {
                let columns = columns.iter().map(|&name| name.to_owned()).collect();
                sheet.csv = Some(CsvLayout { separator, above_header: Vec::new(), columns });
            }
            Some(_) => sheet.read_csv(&text)?,
            None => sheet.read_json_lines(&text)?,
        }
        Ok(sheet)
    }

    /// Replaces the file in one step, so that a reader or a full disk never meets half of it.
    pub fn save(&self) -> Result<()> {
        let bytes = match &self.csv {
            Some(layout) => self.to_csv(layout)?,
            None => self.to_json_lines().into_bytes(),
        };
        ensure!(
            bytes.len() as u64 <= LARGEST_FILE,
            "the file is full, at {} MB",
            LARGEST_FILE >> 20
        );
        // Opening it proves that it may be written, and gives a new file the usual permissions.
        let old = std::fs::File::options().create(true).append(true).open(&self.path)?;
        let permissions = old.metadata()?.permissions();
        drop(old);
        let target = self.path.canonicalize()?;
        let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        file.as_file_mut().write_all(&bytes)?;
        file.as_file().set_permissions(permissions)?;
        file.as_file().sync_data()?;
        file.persist(&target).map_err(|failure| failure.error)?;
        Ok(())
    }

    fn read_json_lines(&mut self, text: &str) -> Result<()> {
        for (text, line) in text.lines().zip(1..).filter(|(text, _)| !text.trim().is_empty()) {
            let fields = serde_json::from_str::<Map<String, Value>>(text).unwrap_or_default();
            let fields =
                Map::from_iter(fields.into_iter().map(|(name, value)| (field_name(&name), value)));
            if fields.contains_key("question") {
                self.rows.push(Row { fields, line });
            } else {
                self.bad_lines.push((line, text.to_owned()));
            }
        }
        ensure!(
            !self.rows.is_empty() || self.bad_lines.iter().all(|(_, text)| is_torn(text)),
            "it holds something other than questions"
        );
        Ok(())
    }

    fn read_csv(&mut self, text: &str) -> Result<()> {
        let mut rows = delimited::rows(text)?;
        let is_header = |cells: &[String]| cells.iter().any(|cell| field_name(cell) == "question");
        let header = rows.iter().position(|(_, cells)| is_header(cells));
        let header = header.context("no row names a \"question\" column")?;
        let body = rows.split_off(header + 1);
        let names = rows.pop().map(|(_, names)| names).unwrap_or_default();
        let name = |(at, name): (usize, &String)| match field_name(name) {
            name if name.is_empty() => format!("column_{}", at + 1),
            name => name,
        };
        let columns: Vec<String> = names.iter().enumerate().map(name).collect();
        let mut seen = HashSet::new();
        if let Some(twice) = columns.iter().find(|name| !seen.insert(*name)) {
            bail!("two columns are called {twice}");
        }
        let is_blank = |cells: &[String]| cells.iter().all(|cell| cell.trim().is_empty());
        for (line, cells) in
            body.into_iter().filter(|(_, cells)| !is_blank(cells) && *cells != names)
        {
            ensure!(
                is_blank(cells.get(columns.len()..).unwrap_or_default()),
                "line {line} has more cells than the header, so a cell that holds the separator lacks its quotes"
            );
            let values = cells.iter().map(|cell| Value::from(without_text_mark(cell)));
            let fields = columns.iter().cloned().zip(values).collect();
            self.rows.push(Row { fields, line: line as usize });
        }
        let above_header = rows.into_iter().map(|(_, cells)| cells).collect();
        self.csv = Some(CsvLayout { separator: delimited::separator(text), above_header, columns });
        Ok(())
    }

    fn to_json_lines(&self) -> String {
        let rows = self.rows.iter().map(|row| Value::from(row.fields.clone()).to_string());
        let bad_lines = self.bad_lines.iter().map(|(_, text)| text.clone());
        rows.map(|row| printable::json(&row)).chain(bad_lines).map(|line| line + "\n").collect()
    }

    fn to_csv(&self, layout: &CsvLayout) -> Result<Vec<u8>> {
        let mut columns = layout.columns.clone();
        for name in self.rows.iter().flat_map(|row| row.fields.keys()) {
            if !columns.contains(name) {
                columns.push(name.clone());
            }
        }
        // Without a byte order mark, Excel reads the file in the system's old code page.
        let start = "\u{FEFF}".as_bytes().to_vec();
        let mut writer =
            csv::WriterBuilder::new().delimiter(layout.separator).flexible(true).from_writer(start);
        for cells in layout.above_header.iter().chain([&columns]) {
            writer.write_record(cells)?;
        }
        for row in &self.rows {
            writer.write_record(columns.iter().map(|name| cell(row.fields.get(name))))?;
        }
        Ok(writer.into_inner()?)
    }
}

fn read_text(path: &Path) -> Result<String> {
    let about = match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(String::new()),
        about => about?,
    };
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

fn field_name(name: &str) -> String {
    name.trim().to_lowercase().replace([' ', '-'], "_")
}

/// The value as a spreadsheet will show it, with an apostrophe before what it would run.
fn cell(value: Option<&Value>) -> String {
    let text = match value {
        None | Some(Value::Null) => String::new(),
        Some(Value::Array(items)) if items.is_empty() => String::new(),
        Some(Value::String(text)) => text.clone(),
        Some(other) => other.to_string(),
    };
    if looks_like_formula(&text) { format!("'{text}") } else { text }
}

/// A cell's text without the apostrophe that keeps a spreadsheet from running it.
pub fn without_text_mark(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| looks_like_formula(text)).unwrap_or(cell)
}

fn looks_like_formula(text: &str) -> bool {
    text.trim_start_matches(['\'', ' ']).starts_with(FORMULA_OPENERS)
}
