//! Turns a table into rows that can each be read alone, with their column names.

use super::table_head::{Head, Header, filled};
use crate::document::{Block, BlockKind};

/// A cell that claims to span more columns than this is cut to it.
pub const WIDEST_SPAN: u32 = 64;

#[derive(Default)]
pub struct TableRow {
    pub cells: Vec<Vec<Block>>,
    /// The columns, in order, that the cell to their left spans into.
    pub covered: Vec<usize>,
    /// The columns that the cell above spans into.
    pub repeated: Vec<usize>,
    /// The file marks this row as the column names.
    pub marked: bool,
}

pub fn blocks(mut rows: Vec<TableRow>, header: Header) -> Vec<Block> {
    rows.retain(|row| row.cells.iter().any(|cell| !cell.is_empty()));
    if is_layout(&rows) {
        return rows.into_iter().flat_map(|row| row.cells).flatten().collect();
    }
    let texts: Vec<Vec<String>> =
        rows.iter().map(|row| row.cells.iter().map(|cell| cell_text(cell)).collect()).collect();
    let Head { title, end, names } = Head::find(&rows, &texts, header);
    let written = rows.iter().zip(&texts).enumerate().map(|(at, (row, cells))| {
        let kind = match at {
            _ if at < title => BlockKind::Paragraph,
            _ if at < end => BlockKind::Columns,
            _ => BlockKind::Row(labelled(&names, cells, &row.covered)),
        };
        let parts = || row.cells.iter().flatten();
        Block {
            kind,
            text: if at < title { labelled(&[], cells, &[]) } else { in_columns(cells) },
            depth: 0,
            lines: parts()
                .find_map(|part| part.lines.first())
                .map(|first| (0, first.1))
                .into_iter()
                .collect(),
            page: parts().find_map(|part| part.page),
            page_label: parts().find_map(|part| part.page_label.clone()),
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
