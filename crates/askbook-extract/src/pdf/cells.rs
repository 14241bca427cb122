//! Finds the rows and cells of a table whose cells are all ruled, however its text was drawn.

use std::collections::BTreeMap;

use hayro_interpret::kurbo::Rect;

use super::paragraphs::{Paragraph, Row};
use super::types::Line;

/// The rows, if these lines are such a table and not, say, prose in a frame.
pub fn rows(lines: &[Line]) -> Option<Vec<Row>> {
    // Rules that are meant to be one may differ by a point or so.
    let near = |a: f64, b: f64| (a - b).abs() < 2.0;
    let mut cells: BTreeMap<(i64, i64), (Rect, Paragraph)> = BTreeMap::new();
    for line in lines {
        let cell = line.cell?;
        let key = (cell.y0.round() as i64, cell.x0.round() as i64);
        cells.entry(key).or_insert((cell, Vec::new())).1.push(line.clone());
    }
    let mut cells = Vec::from_iter(cells.into_values());
    let mut rows: Vec<Row> = Vec::new();
    for row in cells.chunk_by_mut(|a, b| near(a.0.y0, b.0.y0)) {
        row.sort_by(|a, b| a.0.x0.total_cmp(&b.0.x0));
        if holds_several_rows(row) {
            return None;
        }
        rows.push(row.iter().map(|cell| cell.1.clone()).collect());
    }
    rows.iter().any(|row| row.len() > 1).then_some(rows)
}

/// Whether the rules enclose whole columns, as on an invoice: then every cell has the same lines,
/// and they were broken though there was room. Or whether one box holds several columns.
fn holds_several_rows(row: &[(Rect, Paragraph)]) -> bool {
    let is_broken = |(area, lines): &&(Rect, Paragraph)| {
        let had_room = |pair: &[Line]| {
            let word = pair[1].text.split(' ').next().unwrap_or_default().chars().count();
            pair[0].right - pair[0].left + (word + 3) as f64 * 0.6 * pair[0].size < area.width()
        };
        lines.len() > 1 && lines.windows(2).all(had_room)
    };
    let is_beside =
        |pair: &[Line]| (pair[0].baseline - pair[1].baseline).abs() < pair[0].size / 2.0;
    let has_columns = |(_, lines): &(Rect, Paragraph)| {
        lines.windows(2).filter(|pair| is_beside(pair)).count() > 2
    };
    let broken = row.iter().filter(is_broken).map(|cell| cell.1.len());
    broken.filter(|&lines| lines == row[0].1.len()).count() > 1 || row.iter().any(has_columns)
}
