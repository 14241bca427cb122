//! An answer's text as paragraphs, lists, tables and code, so that each can be shown as such.

use serde::Serialize;

use crate::document::Sentence;

/// A piece of an answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Part {
    /// A paragraph.
    Text {
        /// Its words.
        text: String,
    },
    /// A heading within a procedure.
    Heading {
        /// Its words.
        text: String,
    },
    /// An item of a list.
    Item {
        /// "-" or "3.".
        marker: String,
        /// 0 for the outermost list of the answer.
        depth: usize,
        /// Its words.
        text: String,
    },
    /// A table.
    Table {
        /// The names of the columns.
        columns: Vec<String>,
        /// Each row has a cell for each column.
        rows: Vec<Vec<String>>,
    },
    /// Code, with its lines and indents.
    Code {
        /// Exactly as the document has it.
        text: String,
    },
}

impl Part {
    pub(crate) fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into() }
    }

    /// A paragraph, an item or code. `outermost` is the stored depth that becomes depth 0.
    pub(crate) fn of_block(block: &[Sentence], outermost: u8) -> Self {
        let (first, text) = (&block[0], block_text(block));
        match first.bullet() {
            _ if first.is_code() => Self::Code { text },
            "" => Self::Text { text },
            marker => Self::Item {
                marker: marker.to_owned(),
                depth: usize::from(first.depth.saturating_sub(outermost)),
                text,
            },
        }
    }

    /// Rows are stored as "Name: cell | Name: cell". None if any cell but the first has no name.
    pub(crate) fn of_rows<'a>(rows: impl Iterator<Item = &'a str>) -> Option<Self> {
        let rows: Vec<Vec<Cell>> = rows.map(parse_row).collect::<Option<_>>()?;
        let columns = columns(&rows)?;
        let rows = rows.iter().map(|cells| align(cells, &columns)).collect::<Option<_>>()?;
        Some(Self::Table { columns, rows })
    }

    pub(crate) fn plain(&self) -> String {
        match self {
            Self::Text { text } | Self::Heading { text } | Self::Code { text } => text.clone(),
            Self::Item { marker, depth, text } => format!("{}{marker} {text}", "  ".repeat(*depth)),
            Self::Table { columns, rows } => {
                let lines = [columns].into_iter().chain(rows).map(|cells| cells.join(" | "));
                Vec::from_iter(lines).join("\n")
            }
        }
    }
}

struct Cell<'a> {
    column: &'a str,
    value: &'a str,
}

fn parse_row(row: &str) -> Option<Vec<Cell<'_>>> {
    let mut cells = Vec::new();
    for text in row.split(" | ") {
        cells.push(match text.split_once(": ") {
            Some((column, value)) => Cell { column, value },
            None if cells.is_empty() => Cell { column: "", value: text },
            None => return None,
        });
    }
    Some(cells)
}

/// Those of the widest row, and in their places any that only other rows fill.
fn columns(rows: &[Vec<Cell>]) -> Option<Vec<String>> {
    const MOST_ADDED: usize = 100;
    let widest = rows.iter().rev().max_by_key(|cells| cells.len())?;
    let mut columns = Vec::from_iter(widest.iter().map(|cell| cell.column.to_owned()));
    for cells in rows {
        let mut next = 0;
        for (at, cell) in cells.iter().enumerate() {
            let place = |cell: &Cell| columns[next..].iter().position(|own| own == cell.column);
            if let Some(found) = place(cell) {
                next += found + 1;
            } else if columns.len() < widest.len() + MOST_ADDED {
                // It is known only to stand before the row's next column.
                next =
                    cells[at..].iter().find_map(place).map_or(columns.len(), |found| next + found);
                columns.insert(next, cell.column.to_owned());
                next += 1;
            }
        }
    }
    Some(columns)
}

/// A value for each column, empty where the row has none. None if the cells don't fit the columns.
fn align(cells: &[Cell], columns: &[String]) -> Option<Vec<String>> {
    let mut cells = cells.iter().peekable();
    let mut values = Vec::new();
    for column in columns {
        let cell = cells.next_if(|cell| cell.column == column);
        values.push(cell.map_or("", |cell| cell.value).to_owned());
    }
    cells.next().is_none().then_some(values)
}

pub fn plain_text(parts: &[Part]) -> String {
    Vec::from_iter(parts.iter().map(Part::plain)).join("\n")
}

/// The sentences as parts, with their headings if they stand under several.
pub fn parts_of(sentences: &[Sentence]) -> Vec<Part> {
    let sections: Vec<&[Sentence]> = sentences.chunk_by(|a, b| a.heading == b.heading).collect();
    let outermost =
        sentences.iter().filter(|s| !s.bullet().is_empty()).map(|s| s.depth).min().unwrap_or(0);
    let mut parts = Vec::new();
    for section in &sections {
        if sections.len() > 1 {
            parts.push(Part::Heading { text: section[0].own_heading().to_owned() });
        }
        for run in section.chunk_by(|a, b| a.list == b.list) {
            match table(run) {
                Some(table) => parts.push(table),
                None => parts.extend(blocks(run, outermost)),
            }
        }
    }
    parts
}

/// The text of one paragraph, item, row or block of code.
pub fn block_text(block: &[Sentence]) -> String {
    let separator = if block.first().is_some_and(Sentence::is_code) { "\n" } else { " " };
    Vec::from_iter(block.iter().map(|sentence| sentence.text.as_str())).join(separator)
}

fn blocks(sentences: &[Sentence], outermost: u8) -> Vec<Part> {
    let blocks = sentences.chunk_by(|a, b| a.block == b.block);
    blocks.map(|block| Part::of_block(block, outermost)).collect()
}

fn table(rows: &[Sentence]) -> Option<Part> {
    let is_whole_row = |row: &Sentence| row.is_row() && row.opens_block();
    if !rows.iter().all(is_whole_row) {
        return None;
    }
    Part::of_rows(rows.iter().map(|row| row.text.as_str()))
}

#[cfg(test)]
#[test]
fn a_table_in_which_no_row_is_full_keeps_every_column() {
    let table = Part::of_rows(["Van: Red | May: 1", "Van: Tan | June: 2"].into_iter()).unwrap();
    assert_eq!(table.plain(), "Van | May | June\nRed | 1 | \nTan |  | 2");
}
