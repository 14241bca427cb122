//! Turns a grid into rows that can each be read alone: `Name: value | Name: value`.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::blocks::Blocks;
use super::grid::{Grid, Row};
use super::limits::{LONGEST_HEADING, cut};
use super::table_contrast::{SAMPLE, is_caption};
use super::table_head::{Header, Names};
use super::table_split::{Table, tables};
use crate::document::{Block, BlockKind};

/// A cell that claims to span more columns than this is cut to it.
pub const WIDEST_SPAN: u32 = 64;
/// A sheet's name is a heading of this level, and its titles and captions are below that.
pub const SHEET_LEVEL: u8 = 2;
/// Leaves a level free for each of the titles that a sheet's tables may share.
const CAPTION_LEVEL: u8 = SHEET_LEVEL + 3;

/// What a grid is a part of, which decides how the captions of its tables label their rows.
#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    /// Captions become headings.
    Sheet,
    /// A heading would reach over the prose after the table, so a caption opens each row.
    Page,
}

pub fn write(grid: &Grid, header: Header, context: Context, out: &mut Blocks) {
    let rows = grid.rows();
    if grid.holds_sections() || rows.iter().all(|row| row.is_lone()) {
        return rows.into_iter().for_each(|row| write_as_prose(row, out));
    }
    let tables = tables(&rows, header);
    drop(rows);
    let shared = shared_titles(&tables);
    let (mut was_captioned, mut names) = (false, Names::default());
    for (at, table) in tables.iter().enumerate() {
        if out.is_full() {
            return;
        }
        if at == 0 || !Rc::ptr_eq(&table.names, &tables[at - 1].names) {
            names = Names::new(&table.names);
        }
        let shared = if at == 0 { shared } else { 0 };
        let has_headings = context == Context::Sheet && tables.len() > 1;
        let own =
            Vec::from_iter(captions(table).skip(shared).map(|at| table.rows[at].first().text));
        write_titles(table, has_headings.then_some(shared), out);
        if has_headings && was_captioned && own.is_empty() {
            // Without a heading of its own, it would fall under the caption of the table before.
            let first = table.rows[table.head.start.min(table.rows.len() - 1)];
            let name = cut(first.first().text, LONGEST_HEADING).unwrap_or(first.first().text);
            out.push(first.block(BlockKind::Heading(CAPTION_LEVEL), name.to_owned()));
        }
        was_captioned |= !own.is_empty();
        let label = own.last().copied().filter(|_| context == Context::Page && tables.len() > 1);
        write_rows(table, &names, label, out);
    }
}

/// Which of the rows above a table's header name it.
fn captions(table: &Table) -> impl Iterator<Item = usize> {
    let is_caption = |row: Row| row.is_lone() && is_caption(row.first().text);
    (0..table.head.start).filter(move |&at| is_caption(table.rows[at]))
}

/// How many of the first table's captions are titles of all the tables.
fn shared_titles(tables: &[Table]) -> usize {
    let [first, others @ ..] = tables else { return 0 };
    match others.iter().map(|table| captions(table).count()).max() {
        Some(own @ 1..) => captions(first).count().saturating_sub(own),
        // Then only what touches the first table is its own.
        _ => {
            let gap = first.rows.iter().take(first.head.start + 1).rposition(|row| row.after_gap);
            captions(first).take_while(|&at| Some(at) < gap).count()
        }
    }
}

/// Writes the rows above the header. Given how many are shared titles, captions are headings.
fn write_titles(table: &Table, shared: Option<usize>, out: &mut Blocks) {
    let mut captions = captions(table).enumerate().peekable();
    for (at, &row) in table.rows[..table.head.start].iter().enumerate() {
        let kind = match shared.zip(captions.next_if(|caption| caption.1 == at)) {
            Some((shared, (nth, _))) if nth < shared => {
                BlockKind::Heading(SHEET_LEVEL + 1 + nth.min(1) as u8)
            }
            Some((shared, (nth, _))) => {
                BlockKind::Heading(CAPTION_LEVEL + (nth - shared).min(2) as u8)
            }
            None => BlockKind::Paragraph,
        };
        out.push(with_links(row, kind, labelled(row, &Names::default(), None)));
    }
}

fn write_rows(table: &Table, names: &Names, caption: Option<&str>, out: &mut Blocks) {
    let columns = filled_columns(&table.rows[table.head.start..]);
    for &row in &table.rows[table.head.clone()] {
        // Column names are found only through the values that they label, and there they are cut.
        for cell in row.cells().filter(|cell| cut(cell.text, LONGEST_HEADING).is_some()) {
            out.push(row.block(BlockKind::Paragraph, cell.text.to_owned()));
        }
        out.push(with_links(row, BlockKind::Columns, in_columns(row, &columns)));
    }
    let body = &table.rows[table.head.end..];
    let notes = notes_from(body);
    let (unnamed, mut section) = (Names::default(), None);
    for (at, &row) in body[..notes].iter().enumerate() {
        if out.is_full() {
            return;
        }
        let is_label = heads_section(body, at);
        let ends_section = row.after_gap || row.is_marked() || at + 1 == notes && is_total(row);
        if is_label || ends_section {
            section = None;
        }
        let is_aside = is_label
            || row.is_lone() && row.columns().len() > 1 && columns[0] == row.columns().start;
        let is_detail = row.after_gap && row.first().text.ends_with(':');
        let names = if is_aside || is_detail { &unnamed } else { names };
        let text = labelled(row, names, caption.into_iter().chain(section));
        out.push(with_links(row, BlockKind::Row(text), in_columns(row, &columns)));
        if is_label {
            section = Some(row.first().text);
        }
    }
    body[notes..].iter().for_each(|&row| write_as_prose(row, out));
}

/// Where the notes under a table begin: rows of one cell that are set apart from it.
fn notes_from(body: &[Row]) -> usize {
    let lone = body.iter().rposition(|row| !row.is_lone()).map_or(0, |last| last + 1);
    let is_note =
        |row: Row| row.after_gap || row.columns().len() > 1 && !is_caption(row.first().text);
    (lone..body.len()).find(|&at| is_note(body[at])).unwrap_or(body.len())
}

/// Whether a row is the label of the rows under it, and not a row whose values are missing.
fn heads_section(body: &[Row], at: usize) -> bool {
    let (row, Some(&next)) = (body[at], body.get(at + 1)) else { return false };
    let is_label = |row: Row, next: Row| {
        row.is_lone()
            && !next.is_lone()
            && !next.after_gap
            && row.columns().start <= next.columns().start
            && is_caption(row.first().text)
    };
    let is_set_apart = row.after_gap
        || row.columns().len() > 1
        || row.is_marked() && !next.first().is_marked
        // The first label follows the header directly, where the others follow a gap.
        || at == 0 && body.windows(2).take(SAMPLE * SAMPLE).any(|pair| pair[0].after_gap && is_label(pair[0], pair[1]));
    is_label(row, next) && is_set_apart
}

fn is_total(row: Row) -> bool {
    row.first().text.split(' ').take(2).any(|word| word.eq_ignore_ascii_case("total"))
}

/// For a table that only arranges the page, and for notes.
fn write_as_prose(row: Row, out: &mut Blocks) {
    for cell in row.cells().filter(|cell| !cell.is_repeated) {
        match row.blocks_of(&cell) {
            Some(blocks) => blocks.iter().for_each(|block| out.push(block.clone())),
            None => out.push(row.block(BlockKind::Paragraph, cell.text.to_owned())),
        }
    }
}

fn with_links(row: Row, kind: BlockKind, text: String) -> Block {
    let parts = row.cells().filter_map(|cell| row.blocks_of(&cell)).flatten();
    let links = parts.flat_map(|part| &part.links).map(|link| (0, link.1.clone())).collect();
    Block { links, ..row.block(kind, text) }
}

/// The columns in which some cell starts.
fn filled_columns(rows: &[Row]) -> Vec<usize> {
    let starts = rows.iter().flat_map(|row| row.cells()).map(|cell| cell.columns.start);
    // Collecting would first hold every start, where extending holds each once.
    let mut columns = BTreeSet::new();
    columns.extend(starts);
    columns.into_iter().collect()
}

/// Empty cells keep their places, so that each value stays under its name.
fn in_columns(row: Row, columns: &[usize]) -> String {
    let (mut text, mut at) = (String::new(), 0);
    for cell in row.cells() {
        while columns[at] < cell.columns.start {
            text += if text.is_empty() { "| " } else { " | " };
            at += 1;
        }
        text += cell.text;
    }
    text.shrink_to_fit();
    text
}

/// The row's cells under their names, after the labels of the groups that the row is in. A cell
/// that spans columns gets all of their names.
fn labelled<'a>(row: Row, names: &Names, groups: impl IntoIterator<Item = &'a str>) -> String {
    let mut text = String::new();
    for group in groups {
        text.extend([group.trim_end_matches(':'), " | "]);
    }
    for (at, cell) in row.cells().enumerate() {
        text += if at > 0 { " | " } else { "" };
        let mut separator = "";
        for name in names.of(&cell.columns) {
            text.extend([separator, name]);
            separator = ", ";
        }
        text.extend([if separator.is_empty() { "" } else { ": " }, cell.text]);
    }
    text.shrink_to_fit();
    text
}
