//! Groups a page's lines into paragraphs.

use std::collections::BTreeMap;

use super::lines::opens_clause;
use super::types::{Colour, Line, Page};
use crate::plain::list_item;

/// Never empty.
pub type Paragraph = Vec<Line>;

/// One paragraph, or the cells of a table row.
pub type Row = Vec<Paragraph>;

/// What the document's ordinary text is like.
pub struct Norms {
    pub size: f64,
    pub colour: Option<Colour>,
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
        let mut colours = BTreeMap::new();
        for line in pages.iter().flat_map(|page| &page.lines).filter(|line| line.colour.is_some()) {
            *colours.entry(line.colour).or_insert(0) += line.text.len();
        }
        let colour = colours.into_iter().max_by_key(|entry| entry.1).and_then(|entry| entry.0);
        Self { size: size.unwrap_or(10.0), colour, leading: leading.unwrap_or(1.25) }
    }
}

pub fn left(paragraph: &[Line]) -> f64 {
    paragraph.iter().map(|line| line.left).fold(f64::MAX, f64::min)
}

pub fn right(paragraph: &[Line]) -> f64 {
    paragraph.iter().map(|line| line.right).fold(f64::MIN, f64::max)
}

/// The paragraphs of these lines, which are some of the page's.
pub fn of(lines: &[Line], page: &[Line], norms: &Norms) -> Vec<Paragraph> {
    let mut lines = in_columns(lines);
    lines.iter_mut().for_each(|line| line.cell = None);
    let mut paragraphs: Vec<Paragraph> = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let open = paragraphs.last_mut().filter(|paragraph| {
            continues(paragraph, line, page, norms)
                && !opens_row(paragraph, line, lines.get(at + 1))
        });
        match open {
            Some(paragraph) => paragraph.push(line.clone()),
            None => paragraphs.push(vec![line.clone()]),
        }
    }
    paragraphs
}

/// Puts columns of prose that were drawn straight across the page one after the other.
fn in_columns(lines: &[Line]) -> Vec<Line> {
    const FEWEST_LINES: usize = 4;
    let is_prose = |line: &Line| line.text.split(' ').count() >= 4;
    let across: Vec<&[Line]> = lines
        .chunk_by(|a, b| (a.baseline - b.baseline).abs() < a.size / 2.0 && b.left > a.right)
        .collect();
    let mut ordered = Vec::new();
    for run in across.chunk_by(|a, b| {
        a.len() > 1
            && a.len() == b.len()
            && a.iter().zip(*b).skip(1).all(|(a, b)| (a.left - b.left).abs() < 2.0 * a.size)
    }) {
        let flows = |side: usize| {
            let most = |test: &dyn Fn(&Line) -> bool| {
                2 * run.iter().filter(|pair| test(&pair[side])).count() >= run.len()
            };
            most(&is_prose) && most(&|line| line.text.starts_with(char::is_lowercase))
        };
        if run.len() >= FEWEST_LINES && (0..run[0].len()).all(flows) {
            ordered.extend(
                (0..run[0].len()).flat_map(|side| run.iter().map(move |pair| pair[side].clone())),
            );
        } else {
            ordered.extend(run.concat());
        }
    }
    ordered
}

/// Whether the line is the first of several cells under the paragraph, as under a table's caption.
fn opens_row(paragraph: &Paragraph, line: &Line, next: Option<&Line>) -> bool {
    let is_beside = |next: &Line| {
        (next.baseline - line.baseline).abs() < line.size / 2.0
            && (line.right..right(paragraph)).contains(&next.left)
    };
    next.is_some_and(is_beside) && !line.text.starts_with(char::is_lowercase)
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
    // The last line was full if this one's first word would not have fitted on it.
    let was_full = || {
        let column = page.iter().filter(|other| (other.left - line.left).abs() < 3.0 * line.size);
        let edge = column.map(|other| other.right).fold(last.right, f64::max);
        let word = line.text.split(' ').next().unwrap_or_default().chars().count();
        // Capitals are wider than the line's average letter.
        let letter = 1.3 * (line.right - line.left) / line.text.chars().count() as f64;
        last.right + (word + 2) as f64 * letter.max(0.6 * line.size) > edge
    };
    if opens_clause(&line.text) {
        let is_next_clause =
            opens_clause(&paragraph[0].text) && line.left <= paragraph[0].left + 1.0;
        let is_set_off = (line.left - last.left).abs() > line.size || !was_full();
        return !is_next_clause && !is_set_off;
    }
    if line.text.starts_with(char::is_lowercase) {
        return true;
    }
    let is_indented = paragraph.len() > 1 && line.left > last.left + 0.8 * line.size;
    let changes_colour = last.colour.zip(line.colour).is_some_and(|(above, own)| above != own);
    let ends_heading = (last.bold && !line.bold || changes_colour) && paragraph.len() == 1;
    let is_in_form = last.has_field || line.has_field;
    let is_item = list_item(&line.text).is_some_and(|item| {
        item.0.is_none()
            || list_item(&paragraph[0].text).is_some()
            || last.text.trim_end().ends_with([':', '.'])
    });
    !is_in_form && !is_indented && !ends_heading && !is_item && was_full()
}
