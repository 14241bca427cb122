//! Finds which of a table's rows name its columns, and joins groups and units to those names.

use std::collections::HashSet;
use std::ops::Range;

use super::grid::Row;
use super::limits::{LONGEST_HEADING, cut};
use super::table_contrast::{
    Contrast, SAMPLE, contrast, gives_units, has_empty_corner, is_caption,
};

/// Column names are looked for among this many rows.
const TITLE_ROWS: usize = 8;
/// Groups of groups, names and units.
const MOST_LEVELS: usize = 4;

/// Whether the first row names the columns, when the file doesn't say.
#[derive(Clone, Copy, PartialEq)]
pub enum Header {
    /// As in a spreadsheet: yes, unless it looks like data.
    Likely,
    /// As in a page: only if it looks unlike the rows below.
    Unlikely,
    Absent,
}

/// The rows that name the columns, which may be none. Those before them are the table's title.
pub fn find(rows: &[Row], header: Header) -> Range<usize> {
    let Some(first) = rows.iter().position(|row| !row.is_lone()) else {
        return rows.len()..rows.len();
    };
    let main = fuller_header(rows, first).unwrap_or(first);
    let Some([row, below @ ..]) = rows.get(main..).filter(|rest| rest.len() > 1) else {
        return main..main;
    };
    // A name that is merged downwards shows that the next row holds names too.
    let data = if is_merged_down(below[0]) && below.len() > 1 { &below[1..] } else { below };
    if !row.is_marked() && !names_columns(*row, data, header) {
        // A header over labelled rows has one cell if there is one column of values.
        let is_header =
            |&at: &usize| rows[at].is_marked() && has_empty_corner(rows[at], &rows[main..]);
        return main.checked_sub(1).filter(is_header).unwrap_or(main)..main;
    }
    let mut head = main..main + 1;
    while head.len() < MOST_LEVELS
        && head.start > 0
        && groups(rows[head.start - 1], rows[head.start], below[0])
    {
        head.start -= 1;
    }
    while head.len() < MOST_LEVELS && refines(rows[head.end - 1], &rows[head.end..]) {
        head.end += 1;
    }
    head
}

/// A row that plainly names the columns below sparser ones, which are groups of columns or an
/// export's details.
fn fuller_header(rows: &[Row], first: usize) -> Option<usize> {
    let is_fuller_header = |&at: &usize| {
        let (row, above) = (rows[at], &rows[first..at]);
        let filled = above.iter().filter(|above| !above.is_lone()).count();
        let is_table_above = match filled {
            1 => false,
            2 => above[0].is_marked() && !above[1].is_marked(),
            _ if above[0].is_marked() => !above[1].is_marked(),
            _ => contrast(above[0], &above[1..]) == Contrast::Strong && !is_fact(above[0]),
        };
        above.iter().all(|above| above.len() < row.len())
            && !is_table_above
            && (row.is_marked() || !above[0].is_marked() && stands_out(row, &rows[at + 1..]))
    };
    (first + 1..rows.len().min(first + TITLE_ROWS)).find(is_fuller_header)
}

fn names_columns(row: Row, below: &[Row], header: Header) -> bool {
    match header {
        Header::Absent => false,
        _ if is_fact(row) && below.first().is_some_and(|&next| is_fact(next)) => false,
        _ if has_empty_corner(row, below) => true,
        Header::Likely => contrast(row, below) != Contrast::Data,
        Header::Unlikely => stands_out(row, below),
    }
}

fn stands_out(row: Row, below: &[Row]) -> bool {
    const MOST_WORDS: usize = 8;
    row.cells().all(|cell| cell.text.split(' ').nth(MOST_WORDS).is_none())
        && contrast(row, below) >= Contrast::Weak
}

/// Whether the row is a label and its value, as in a form: the label alone is bold, or has a colon.
fn is_fact(row: Row) -> bool {
    let mut cells = row.cells();
    let (Some(label), Some(value), None) = (cells.next(), cells.next(), cells.next()) else {
        return false;
    };
    label.is_marked && !value.is_marked || label.text.ends_with(':') && !value.text.ends_with(':')
}

fn is_merged_down(lower: Row) -> bool {
    lower.cells().any(|cell| cell.is_repeated)
}

/// Whether a cell of the upper row spans several of the lower.
fn divides(upper: Row, lower: Row) -> bool {
    upper.cells().any(|cell| lower.part(&cell.columns).len() > 1)
}

/// Whether the row above a row of names puts them in groups.
fn groups(upper: Row, names: Row, data: Row) -> bool {
    let is_indented = upper.columns().start > names.columns().start.min(data.columns().start);
    if names.after_gap || !upper.cells().all(|cell| is_caption(cell.text)) {
        false
    } else if upper.is_lone() {
        is_indented && divides(upper, names)
    } else {
        // CSV has no merged cells, and leaves a group's name over its first column.
        let mut seen = HashSet::new();
        let has_twins = names.cells().take(SAMPLE).any(|cell| !seen.insert(cell.text));
        is_merged_down(names) || divides(upper, names) || is_indented || has_twins
    }
}

/// Whether the first of `rest` adds to the names above it.
fn refines(names: Row, rest: &[Row]) -> bool {
    let [lower, below @ ..] = rest else { return false };
    if below.is_empty() || lower.after_gap {
        return false;
    }
    let has_no_label = !lower.is_lone() && has_empty_corner(*lower, below);
    let fills_gaps = lower.cells().any(|cell| names.at(cell.columns.start).is_none());
    let is_marked = lower.is_marked() && !lower.is_lone() && !below[0].is_marked();
    let is_subdivision = divides(names, *lower) || has_no_label && fills_gaps;
    is_merged_down(*lower)
        || gives_units(*lower, below)
        || is_subdivision && (has_no_label || is_marked || stands_out(*lower, below))
        || is_marked && contrast(*lower, below) == Contrast::Strong
}

/// The name of each column that has one, in order of column.
#[derive(Default)]
pub struct Names(Vec<(usize, String)>);

impl Names {
    /// The outermost name comes first, and the others after it in brackets: "Rent (2024, euros)".
    pub fn new(head: &[Row]) -> Self {
        let cells = head.iter().flat_map(|row| row.cells());
        let mut columns: Vec<usize> = cells.flat_map(|cell| cell.columns).collect();
        columns.sort_unstable();
        columns.dedup();
        // For each row, the group that reaches on over the empty cells to its right.
        let mut open: Vec<Option<&str>> = vec![None; head.len()];
        let name = |column: usize| {
            let (mut parts, mut is_new_group) = (Vec::new(), false);
            for (level, row) in head.iter().enumerate() {
                let has_lower = head[level + 1..].iter().any(|lower| lower.at(column).is_some());
                let own = row.at(column);
                let inherited = open[level].filter(|_| has_lower && !is_new_group);
                parts.extend(own.as_ref().map(|cell| cell.text).or(inherited));
                is_new_group |= own.as_ref().is_some_and(|cell| cell.columns.start == column);
                open[level] = match own {
                    Some(cell) => (has_lower && cell.columns.len() == 1).then_some(cell.text),
                    None => inherited,
                };
            }
            (column, joined(parts))
        };
        Self(columns.into_iter().map(name).collect())
    }

    /// The names of the columns that a cell lies in.
    pub fn of(&self, columns: &Range<usize>) -> impl Iterator<Item = &str> {
        let at = |column| self.0.partition_point(|name| name.0 < column);
        let names = self.0[at(columns.start)..at(columns.end)].chunk_by(|a, b| a.1 == b.1);
        names.map(|same| same[0].1.as_str()).filter(|name| !name.is_empty())
    }
}

fn joined(parts: Vec<&str>) -> String {
    let shortened = |part| cut(part, LONGEST_HEADING).unwrap_or(part).trim_end_matches(':');
    let mut parts: Vec<&str> = parts.into_iter().map(shortened).collect();
    parts.dedup();
    match &parts[..] {
        [] => String::new(),
        [name] => (*name).to_owned(),
        [group, lower @ ..] => {
            let lower = Vec::from_iter(lower.iter().map(|name| without_brackets(name)));
            format!("{group} ({})", lower.join(", "))
        }
    }
}

fn without_brackets(name: &str) -> &str {
    name.strip_prefix(['(', '[']).and_then(|name| name.strip_suffix([')', ']'])).unwrap_or(name)
}
