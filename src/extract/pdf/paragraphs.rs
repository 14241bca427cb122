//! Groups a page's lines into paragraphs, and paragraphs that stand side by side into rows.

use std::collections::BTreeMap;

use super::{Line, Page};
use crate::extract::plain::list_item;

/// Never empty.
pub type Paragraph = Vec<Line>;
/// One paragraph, or the cells of a table row.
pub type Row = Vec<Paragraph>;

/// What the document's ordinary text is like.
pub struct Norms {
    pub size: f64,
    /// From one baseline to the next, as a share of the size.
    leading: f64,
}

impl Norms {
    pub fn of(pages: &[Page]) -> Self {
        let commonest = |values: &mut dyn Iterator<Item = (f64, usize)>| {
            let mut weights = BTreeMap::new();
            values.for_each(|(value, weight)| {
                *weights.entry((value * 20.0).round() as i64).or_insert(0) += weight
            });
            weights.into_iter().max_by_key(|entry| entry.1).map(|entry| entry.0 as f64 / 20.0)
        };
        let size = commonest(
            &mut pages.iter().flat_map(|page| &page.lines).map(|line| (line.size, line.text.len())),
        );
        // Only a line that begins in lower case is sure to be within a paragraph.
        let within = pages
            .iter()
            .flat_map(|page| page.lines.windows(2))
            .filter(|pair| pair[1].text.starts_with(char::is_lowercase));
        let steps = within.map(|pair| (pair[1].baseline - pair[0].baseline) / pair[1].size);
        let leading =
            commonest(&mut steps.filter(|step| (0.8..2.6).contains(step)).map(|step| (step, 1)));
        Self { size: size.unwrap_or(10.0), leading: leading.unwrap_or(1.25) }
    }
}

pub fn left(paragraph: &Paragraph) -> f64 {
    paragraph.iter().map(|line| line.left).fold(f64::MAX, f64::min)
}

pub fn right(paragraph: &Paragraph) -> f64 {
    paragraph.iter().map(|line| line.right).fold(f64::MIN, f64::max)
}

pub fn rows(lines: Vec<Line>, norms: &Norms) -> Vec<Row> {
    let lines = in_columns(lines);
    let mut paragraphs: Vec<Paragraph> = Vec::new();
    for line in &lines {
        match paragraphs.last_mut().filter(|paragraph| continues(paragraph, line, &lines, norms)) {
            Some(paragraph) => paragraph.push(line.clone()),
            None => paragraphs.push(vec![line.clone()]),
        }
    }
    let mut rows: Vec<Row> = Vec::new();
    for paragraph in paragraphs {
        match rows.last_mut().filter(|row| stands_beside(row, &paragraph)) {
            Some(row) => row.push(paragraph),
            None => rows.push(vec![paragraph]),
        }
    }
    rows
}

/// Puts two columns of prose that were drawn straight across the page one after the other.
fn in_columns(lines: Vec<Line>) -> Vec<Line> {
    const FEWEST_LINES: usize = 4;
    let is_prose = |line: &Line| line.text.split(' ').count() >= 4;
    let across: Vec<&[Line]> = lines
        .chunk_by(|a, b| (a.baseline - b.baseline).abs() < a.size / 2.0 && b.left > a.right)
        .collect();
    let mut ordered = Vec::new();
    for run in across.chunk_by(|a, b| {
        a.len() == 2 && b.len() == 2 && (a[1].left - b[1].left).abs() < 2.0 * a[1].size
    }) {
        let flows = |side: usize| {
            let most = |test: &dyn Fn(&Line) -> bool| {
                2 * run.iter().filter(|pair| test(&pair[side])).count() >= run.len()
            };
            most(&is_prose) && most(&|line| line.text.starts_with(char::is_lowercase))
        };
        if run.len() >= FEWEST_LINES && flows(0) && flows(1) {
            ordered.extend((0..2).flat_map(|side| run.iter().map(move |pair| pair[side].clone())));
        } else {
            ordered.extend(run.concat());
        }
    }
    ordered
}

fn continues(paragraph: &Paragraph, line: &Line, page: &[Line], norms: &Norms) -> bool {
    let last = &paragraph[paragraph.len() - 1];
    let step = (line.baseline - last.baseline) / line.size;
    let follows = (0.5..norms.leading * 1.2).contains(&step)
        && line.left < last.right
        && last.left < line.right;
    if !follows || (line.size / last.size - 1.0).abs() > 0.12 {
        return false;
    }
    if line.text.starts_with(char::is_lowercase) {
        return true;
    }
    // The last line was full if this one's first word would not have fitted on it.
    let column = page.iter().filter(|other| (other.left - line.left).abs() < 3.0 * line.size);
    let edge = column.map(|other| other.right).fold(last.right, f64::max);
    let word = line.text.split(' ').next().unwrap_or_default().chars().count();
    let was_full = last.right + (word + 2) as f64 * 0.6 * line.size > edge;
    let is_indented = paragraph.len() > 1 && line.left > last.left + 0.8 * line.size;
    let ends_heading = last.bold && !line.bold && paragraph.len() == 1;
    let is_item = list_item(&line.text).is_some_and(|item| {
        item.0.is_none()
            || list_item(&paragraph[0].text).is_some()
            || last.text.trim_end().ends_with([':', '.'])
    });
    was_full && !is_indented && !ends_heading && !is_item
}

fn stands_beside(row: &Row, paragraph: &Paragraph) -> bool {
    /// A taller paragraph is a column of the page, and no cell.
    const TALLEST_CELL: usize = 12;
    let extent = |paragraph: &Paragraph| {
        (paragraph[0].baseline - paragraph[0].size / 2.0, paragraph[paragraph.len() - 1].baseline)
    };
    let (before, (top, bottom)) = (&row[row.len() - 1], extent(paragraph));
    let overlaps = row.iter().map(extent).any(|other| other.0 < bottom && top < other.1);
    let flows_on = before.len() > 2
        && paragraph.len() > 2
        && paragraph[0].text.starts_with(char::is_lowercase);
    overlaps
        && !flows_on
        && left(paragraph) > right(before)
        && before.len().min(paragraph.len()) <= TALLEST_CELL / 3
        && paragraph.len() <= TALLEST_CELL
}
