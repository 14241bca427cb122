//! Turns a table into rows that can each be read alone, with their column names.

use crate::document::{Block, BlockKind};

/// A cell that claims to span more columns than this is cut to it.
pub const WIDEST_SPAN: u32 = 64;

/// Column names are looked for among this many rows.
const TITLE_ROWS: usize = 8;

pub struct TableRow {
    pub cells: Vec<Vec<Block>>,
    /// The columns, in order, that the cell to their left spans into.
    pub covered: Vec<usize>,
    /// The file marks this row as the column names.
    pub marked: bool,
}

/// Whether the first row names the columns, when the file doesn't say.
#[derive(Clone, Copy, PartialEq)]
pub enum Header {
    /// As in a spreadsheet: yes, unless it looks like data.
    Likely,
    /// As in a page: only if it looks unlike the rows below.
    Unlikely,
    Absent,
}

pub fn blocks(mut rows: Vec<TableRow>, header: Header) -> Vec<Block> {
    rows.retain(|row| row.cells.iter().any(|cell| !cell.is_empty()));
    if is_layout(&rows) {
        return rows.into_iter().flat_map(|row| row.cells).flatten().collect();
    }
    let texts: Vec<Vec<String>> =
        rows.iter().map(|row| row.cells.iter().map(|cell| cell_text(cell)).collect()).collect();
    // Rows above the first that has several cells are the table's title.
    let first = texts.iter().position(|cells| filled(cells) > 1).unwrap_or(0);
    // So are sparser rows above one that plainly names the columns: groups of them, or an export's details.
    let is_fuller_header = |&at: &usize| {
        texts[first..at].iter().all(|above| filled(above) < filled(&texts[at]))
            && (rows[at].marked
                || !rows[first].marked
                    && names_columns(&texts[at], &texts[at + 1..], Header::Unlikely))
    };
    let first =
        (first + 1..texts.len().min(first + TITLE_ROWS)).find(is_fuller_header).unwrap_or(first);
    let has_names = texts.len() > first + 1
        && (rows[first].marked || names_columns(&texts[first], &texts[first + 1..], header));
    let has_units = has_names && gives_units(&texts[first + 1], &texts[first + 2..]);
    let mut names = if has_names { texts[first].clone() } else { Vec::new() };
    for (name, unit) in names.iter_mut().zip(if has_units { &texts[first + 1][..] } else { &[] }) {
        if !unit.is_empty() {
            *name = format!("{name} ({})", unit.trim_matches(['(', ')', '[', ']']))
                .trim_start()
                .to_owned();
        }
    }
    let written = rows.iter().zip(&texts).enumerate().map(|(at, (row, cells))| {
        let kind = match at {
            _ if at < first => BlockKind::Paragraph,
            _ if at == first && has_names || at == first + 1 && has_units => BlockKind::Columns,
            _ => BlockKind::Row(labelled(&names, cells, &row.covered)),
        };
        let parts = || row.cells.iter().flatten();
        Block {
            kind,
            text: if at < first { labelled(&[], cells, &[]) } else { in_columns(cells) },
            depth: 0,
            lines: parts()
                .find_map(|part| part.lines.first())
                .map(|first| (0, first.1))
                .into_iter()
                .collect(),
            page: parts().find_map(|part| part.page),
            links: parts().flat_map(|part| &part.links).map(|link| (0, link.1.clone())).collect(),
        }
    });
    written.collect()
}

/// A table that only arranges the page: one column, or whole sections or tables in its cells.
fn is_layout(rows: &[TableRow]) -> bool {
    let is_structure =
        |block: &Block| matches!(block.kind, BlockKind::Heading(_) | BlockKind::Row(_));
    let cells = || rows.iter().flat_map(|row| &row.cells);
    rows.iter().all(|row| row.cells.len() <= 1)
        || cells().any(|cell| cell.len() > 1 && cell.iter().any(is_structure))
}

fn cell_text(cell: &[Block]) -> String {
    let mut text = String::new();
    for block in cell {
        if !text.is_empty() {
            let is_item = matches!(block.kind, BlockKind::Item(_));
            text += if is_item && text.ends_with(char::is_alphanumeric) { ", " } else { " " };
        }
        text += &block.text;
    }
    text
}

fn filled(cells: &[String]) -> usize {
    cells.iter().filter(|cell| !cell.is_empty()).count()
}

fn is_figure(text: &str) -> bool {
    text.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_numeric)
}

/// Enough of a column's filled cells to judge it by.
fn column_of(rows: &[Vec<String>], column: usize) -> Vec<&String> {
    const SAMPLE: usize = 50;
    let cells = rows.iter().take(SAMPLE).filter_map(|row| row.get(column));
    cells.filter(|cell| !cell.is_empty()).collect()
}

/// Whether the row has no subject, and only a few words over columns that are all figures.
fn gives_units(row: &[String], rest: &[Vec<String>]) -> bool {
    row.iter().enumerate().filter(|(_, cell)| !cell.is_empty()).all(|(column, cell)| {
        let below = column_of(rest, column);
        column > 0
            && !is_figure(cell)
            && cell.split(' ').count() <= 3
            && !below.is_empty()
            && below.iter().all(|cell| is_figure(cell))
    })
}

fn names_columns(first: &[String], rest: &[Vec<String>], header: Header) -> bool {
    let is_year = |text: &str| text.parse().is_ok_and(|year: u32| (1900..2100).contains(&year));
    let has_digit = |text: &str| text.contains(|c: char| c.is_ascii_digit());
    let (mut like_data, mut unlike_data) = (false, false);
    for (column, name) in first.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        let below = column_of(rest, column);
        let most = |test: &dyn Fn(&str) -> bool| {
            below.iter().filter(|cell| test(cell)).count() * 2 > below.len()
        };
        like_data |= below.contains(&name)
            || name.contains('@')
            || is_figure(name) && (!is_year(name) || most(&is_year))
            || header == Header::Unlikely && name.split(' ').count() > 8;
        unlike_data |= !has_digit(name) && most(&has_digit)
            || below.len() > 1 && below.iter().all(|cell| cell.len() >= 2 * name.len());
    }
    !like_data && (header == Header::Likely || header == Header::Unlikely && unlike_data)
}

/// Empty cells keep their places, so that each value stays under its name.
fn in_columns(cells: &[String]) -> String {
    let end = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
    cells[..end].join(" | ").trim_start().to_owned()
}

/// A cell that spans columns gets all of their names, unless it is alone and so heads a group of rows.
fn labelled(names: &[String], cells: &[String], covered: &[usize]) -> String {
    let covered = if filled(cells) > 1 { covered } else { &[] };
    let cells = cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
    let parts = cells.map(|(column, cell)| {
        let width =
            1 + (column + 1..).take_while(|next| covered.binary_search(next).is_ok()).count();
        let own = names.iter().skip(column).take(width).filter(|name| !name.is_empty());
        match Vec::from_iter(own.map(|name| name.trim_end_matches(':'))).join(", ") {
            name if name.is_empty() => cell.clone(),
            name => format!("{name}: {cell}"),
        }
    });
    parts.collect::<Vec<_>>().join(" | ")
}
