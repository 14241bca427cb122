//! Groups paragraphs that stand side by side into the rows of a table.
//!
//! Without rules around them, cells are told by the order of drawing: each cell's paragraphs from
//! top to bottom, and then the cell to its right.

use super::cells;
use super::paragraphs::{self, Norms, Paragraph, Row, left, right};
use super::types::Line;

/// In lines. Two columns of a page are told from two cells by being tall, or else wide and not short.
const SHORT_CELL: usize = 4;
const TALLEST_FIRST_CELL: usize = 12;
const TALLEST_CELL: usize = 30;
/// As a share of the width of the page's text.
const WIDE: f64 = 0.42;

pub fn of(page: &[Line], norms: &Norms) -> Vec<Row> {
    let stretches = page.chunk_by(|a, b| a.cell.is_some() == b.cell.is_some());
    let unruled =
        |lines| side_by_side(paragraphs::of(lines, page, norms), right(page) - left(page));
    stretches.flat_map(|lines| cells::rows(lines).unwrap_or_else(|| unruled(lines))).collect()
}

fn top(paragraph: &Paragraph) -> f64 {
    paragraph[0].baseline - paragraph[0].size / 2.0
}

fn bottom(paragraph: &Paragraph) -> f64 {
    paragraph[paragraph.len() - 1].baseline
}

fn side_by_side(paragraphs: Vec<Paragraph>, width: f64) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    let mut paragraphs = paragraphs.into_iter().peekable();
    while let Some(paragraph) = paragraphs.next() {
        if let Some((first, row)) = row_beside(&rows, &paragraph, width) {
            rows.truncate(first);
            rows.push([row, vec![paragraph]].concat());
            continue;
        }
        let opens_row = paragraphs.peek().is_some_and(|next| {
            left(next) > right(&paragraph)
                && top(next) > top(&paragraph) - 1.0
                && top(next) < bottom(&paragraph)
        });
        let row = rows.last_mut().filter(|row| !opens_row && goes_on_in_last_cell(row, &paragraph));
        match row.and_then(|row| row.last_mut()) {
            Some(cell) => cell.extend(paragraph),
            None => rows.push(vec![paragraph]),
        }
    }
    rows
}

/// The row that the paragraph is the next cell of, and the first of the rows that it replaces:
/// paragraphs that seemed to stand alone may turn out to be the rest of the cell before.
fn row_beside(rows: &[Row], paragraph: &Paragraph, width: f64) -> Option<(usize, Row)> {
    let is_beside = |row: &Row| {
        row.iter().any(|cell| top(cell) < bottom(paragraph) && top(paragraph) < bottom(cell))
    };
    let recent = rows.iter().enumerate().rev().take(TALLEST_FIRST_CELL);
    let mut first = None;
    for (at, row) in recent {
        let last = &row[row.len() - 1];
        if right(last) >= left(paragraph) || row.iter().all(|cell| bottom(cell) <= top(paragraph)) {
            break;
        }
        first = if is_beside(row) { Some(at) } else { first };
        if row.len() > 1 {
            break;
        }
    }
    let first = first?;
    let mut row = rows[first].clone();
    let (cell, earlier) = row.split_last_mut()?;
    cell.extend(rows[first + 1..].concat().concat());
    let is_gathered = first + 1 < rows.len();
    let fits = match earlier.last() {
        Some(before) => {
            paragraph.len() <= TALLEST_CELL && (!is_gathered || left(cell) > right(before))
        }
        None => {
            let (lines, next_lines) = (cell.len(), paragraph.len());
            let is_narrow = lines <= TALLEST_FIRST_CELL && right(cell) - left(cell) < WIDE * width;
            let is_short = !is_gathered
                && lines.min(next_lines) <= SHORT_CELL
                && next_lines <= TALLEST_FIRST_CELL;
            let flows_on =
                lines.min(next_lines) > 2 && paragraph[0].text.starts_with(char::is_lowercase);
            // A row's first cell is its label, and no long prose as wide as the next.
            let widths = [&*cell, paragraph].map(|own| right(own) - left(own));
            let is_under_header = first > 0 && rows[first - 1].len() > 1;
            let is_column = lines >= SHORT_CELL
                && next_lines > 2
                && (widths[0] / widths[1] - 1.0).abs() < 0.2
                && cell.iter().map(|line| line.text.split(' ').count()).sum::<usize>() >= 4 * lines
                && !is_under_header;
            (is_narrow && next_lines <= TALLEST_CELL || is_short) && !flows_on && !is_column
        }
    };
    fits.then_some((first, row))
}

/// Whether the paragraph is under the row's last cell, and either begins before the other cells have
/// ended or is more words close below.
fn goes_on_in_last_cell(row: &Row, paragraph: &Paragraph) -> bool {
    let [.., before, last] = &row[..] else { return false };
    let is_under = left(paragraph) > right(before)
        && left(paragraph) < right(last)
        && top(paragraph) > bottom(last);
    let is_words = |cell: &Paragraph| {
        cell.iter().any(|line| line.has_letters && line.text.trim().contains(' '))
    };
    let is_close = top(paragraph) - bottom(last) < 2.0 * last[0].size
        && (left(paragraph) - left(last)).abs() < 1.0;
    let is_within_row = row.iter().any(|cell| top(paragraph) < bottom(cell));
    is_under
        && (is_within_row || is_close && is_words(last) && paragraph[0].has_letters)
        && last.len() + paragraph.len() <= TALLEST_CELL
}
