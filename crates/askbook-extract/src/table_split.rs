//! Finds the tables in a grid, which may stand side by side or one under another.
//!
//! An empty row or column often only spaces one table out, and to cut there would leave values
//! without their labels. So a cut needs a sign that what follows has labels of its own.

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use super::grid::{Row, within};
use super::limits::MOST_COLUMNS;
use super::table_contrast::{
    Contrast, SAMPLE, column_of, contrast, has_empty_corner, is_caption, is_figure,
    is_mostly_figures,
};
use super::table_head::{self, Header};

/// Each empty column that is tried costs a pass over the rows.
const MOST_SIDE_BY_SIDE: usize = 12;
/// How often tables side by side are looked for within stacked ones.
const MOST_ROUNDS: usize = 2;

/// What people write in a column of figures where there is no figure.
const NO_FIGURE: [&str; 14] = [
    "-",
    "–",
    "?",
    "n/a",
    "na",
    "none",
    "tbd",
    "tbc",
    "free",
    "closed",
    "included",
    "unlimited",
    "varies",
    "on request",
];

pub struct Table<'a> {
    /// Its title, its header and its body.
    pub rows: Vec<Row<'a>>,
    pub head: Range<usize>,
    /// The rows that name its columns: its own, or those of the table that it continues.
    pub names: Rc<[Row<'a>]>,
}

pub fn tables<'a>(rows: &[Row<'a>], header: Header) -> Vec<Table<'a>> {
    let mut tables = Vec::new();
    split(rows, &column_bands(rows), header, MOST_ROUNDS, &mut tables);
    tables
}

fn split<'a>(
    rows: &[Row<'a>],
    bands: &[Range<usize>],
    header: Header,
    rounds: usize,
    tables: &mut Vec<Table<'a>>,
) {
    for band in bands {
        for table in stacked(&within(rows.iter().copied(), band.clone()), header) {
            let has_own_names = table.names.len() == table.head.len();
            let inner =
                if rounds > 1 && has_own_names { column_bands(&table.rows) } else { Vec::new() };
            if inner.len() > 1 {
                split(&table.rows, &inner, header, rounds - 1, tables);
            } else {
                tables.push(table);
            }
        }
    }
}

/// The columns of each of the tables that stand side by side.
fn column_bands(rows: &[Row]) -> Vec<Range<usize>> {
    // A title may reach across several tables, so rows of one cell fill no gap.
    let mut filled = Vec::new();
    for cell in rows.iter().filter(|row| !row.is_lone()).flat_map(|row| row.cells()) {
        filled.resize(filled.len().max(cell.columns.end), false);
        filled[cell.columns].fill(true);
    }
    let starts = (1..filled.len()).filter(|&column| filled[column] && !filled[column - 1]);
    let starts = starts.skip(usize::from(filled.first() == Some(&false)));
    let (mut bands, mut left) = (Vec::new(), 0);
    for start in starts.take(MOST_SIDE_BY_SIDE) {
        let end = (start..filled.len()).find(|&column| !filled[column]).unwrap_or(filled.len());
        if stands_alone(rows, &(left..start), &(start..end)) {
            bands.push(left..start);
            left = start;
        }
    }
    bands.push(left..MOST_COLUMNS);
    bands
}

/// Whether the columns on the right are a table of their own, and not more of each row on the left.
fn stands_alone(rows: &[Row], left: &Range<usize>, right: &Range<usize>) -> bool {
    let filled = |columns: &Range<usize>| -> Vec<usize> {
        (0..rows.len()).filter(|&at| rows[at].part(columns).len() > 1).collect()
    };
    let (left_rows, right_rows) = (filled(left), filled(right));
    let ([left_top, .., _], [right_top, .., right_end]) = (&left_rows[..], &right_rows[..]) else {
        return false;
    };
    let body = |filled: &[usize], columns| -> Vec<Row> {
        filled[1..].iter().take(SAMPLE).map(|&at| rows[at].part(columns)).collect()
    };
    let (left_body, right_body) = (body(&left_rows, left), body(&right_rows, right));
    let labels = column_of(&right_body, right.start);
    if labels.len() * 4 < right_body.len() * 3 {
        return false;
    }
    let (left_head, right_head) = (rows[*left_top].part(left), rows[*right_top].part(right));
    let has_caption = |top: usize, head: Row, columns| {
        let above = rows[top.saturating_sub(2)..top].iter().map(|row| row.part(columns));
        above.filter(|row| row.is_lone()).any(|row| row.columns().start == head.columns().start)
    };
    let has_figures = |body: &[Row]| {
        body.iter().filter(|row| row.cells().any(|cell| is_figure(cell.text))).count() * 2
            > body.len()
    };
    let is_left_only = |row: &Row| row.part(left).len() > 1 && row.part(right).len() == 0;
    let ends_early =
        rows.get(right_end + 1).is_some_and(|next| !next.after_gap && is_left_only(next));
    let ends_late = rows[*right_end].part(left).len() == 0;
    let has_own_labels = !is_mostly_figures(&labels)
        && HashSet::<&&str>::from_iter(&labels).len() == labels.len()
        && (left_top != right_top || has_figures(&left_body) && has_figures(&right_body));
    left_head.first().text == right_head.first().text
        || has_caption(*left_top, left_head, left) && has_caption(*right_top, right_head, right)
        || has_own_labels
        || ends_early
        || ends_late
}

/// How a table begins under another.
enum Start {
    OwnHeader,
    /// With a caption of its own, but under the same column names.
    SameHeader,
}

fn stacked<'a>(mut rows: &[Row<'a>], mut header: Header) -> Vec<Table<'a>> {
    let mut tables: Vec<Table> = Vec::new();
    let mut start = Start::OwnHeader;
    while !rows.is_empty() {
        let mut table = match (start, tables.last()) {
            (Start::SameHeader, Some(above)) => {
                let first = rows.iter().take_while(|row| row.is_lone()).count();
                Table { rows: Vec::new(), head: first..first, names: above.names.clone() }
            }
            _ => {
                let head = table_head::find(rows, header);
                Table { rows: Vec::new(), names: rows[head.clone()].into(), head }
            }
        };
        let end;
        (end, start) = next_table(rows, &table, header).unwrap_or((rows.len(), Start::OwnHeader));
        table.rows = rows[..end].to_vec();
        tables.push(table);
        (rows, header) = (&rows[end..], Header::Likely);
    }
    tables
}

/// Where the table that opens `rows` ends, if another follows it.
fn next_table(rows: &[Row], table: &Table, header: Header) -> Option<(usize, Start)> {
    let body = table.head.end;
    let mut lone = 0;
    for at in body..rows.len() {
        if rows[at].is_lone() {
            lone += 1;
            continue;
        }
        let lone = at - std::mem::take(&mut lone)..at;
        if lone.start == body {
            continue;
        }
        // Notes that touch the table above stay with it.
        let gap = (lone.start..=at).find(|&row| rows[row].after_gap);
        let end = gap.unwrap_or(lone.start);
        let is_set_apart = |row: &Row| gap.is_some() || row.is_marked() || row.columns().len() > 1;
        let candidate = Candidate {
            row: rows[at],
            above: &rows[body.max(lone.start.saturating_sub(SAMPLE))..lone.start],
            below: &rows[at + 1..],
            has_gap: gap.is_some(),
            has_caption: rows[end..at]
                .iter()
                .any(|row| is_set_apart(row) && is_caption(row.first().text)),
            // If a label stands over the first rows too, such labels head sections of one table.
            has_sections: rows[body].is_lone(),
        };
        if candidate.is_header(&table.names, header) {
            return Some((end, Start::OwnHeader));
        }
        if candidate.has_gap
            && candidate.has_caption
            && !candidate.has_sections
            && table.head.start > 0
        {
            return Some((end, Start::SameHeader));
        }
    }
    None
}

/// A row in the body of a table, which may be the header of another.
struct Candidate<'r, 'a> {
    row: Row<'a>,
    above: &'r [Row<'a>],
    below: &'r [Row<'a>],
    has_gap: bool,
    has_caption: bool,
    has_sections: bool,
}

impl Candidate<'_, '_> {
    fn is_header(&self, head: &[Row], header: Header) -> bool {
        let Some(next) = self.below.first() else { return false };
        if head.first().is_some_and(|first| first.has_same_text(self.row)) {
            return true;
        }
        let is_apart = self.has_gap || self.has_caption;
        let is_marked = self.row.is_marked()
            && !self.above.last().is_some_and(|above| above.is_marked() && !is_apart);
        if !is_marked && (!is_apart || next.after_gap) || self.holds_values() {
            return false;
        }
        let was_marked = head.first().is_some_and(|first| first.is_marked());
        let is_guess_welcome = self.has_gap && !was_marked && header == Header::Likely;
        match contrast(self.row, self.below) {
            Contrast::Strong => true,
            Contrast::Data => is_apart && is_marked && has_empty_corner(self.row, self.below),
            Contrast::Weak if is_marked => true,
            _ if is_marked => is_apart,
            _ => {
                is_guess_welcome
                    && (self.has_caption && !self.has_sections
                        || self.replaces_figures()
                        || self.lies_outside(head))
            }
        }
    }

    /// Whether it has a cell that is surely a value of the table above.
    fn holds_values(&self) -> bool {
        self.row.cells().take(SAMPLE).any(|cell| {
            let is_no_figure = NO_FIGURE.iter().any(|word| word.eq_ignore_ascii_case(cell.text));
            cell.is_repeated
                || !cell.is_marked
                    && (is_no_figure
                        || column_of(self.above, cell.columns.start).contains(&cell.text))
        })
    }

    fn replaces_figures(&self) -> bool {
        let mut cells = self.row.cells().take(SAMPLE);
        cells.any(|cell| is_mostly_figures(&column_of(self.above, cell.columns.start)))
    }

    /// Whether it reaches further right than the table above.
    fn lies_outside(&self, head: &[Row]) -> bool {
        head.iter().chain(self.above).all(|row| row.columns().end < self.row.columns().end)
    }
}
