//! Tells a row of column names from a row of data, by how it differs from the rows below it.

use std::sync::LazyLock;

use regex::Regex;

use super::grid::Row;

/// A row is judged by this many of the rows next to it, and of its own cells.
pub const SAMPLE: usize = 50;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Contrast {
    /// It holds values, as the rows below do.
    Data,
    None,
    /// It is much shorter than what stands below it.
    Weak,
    /// It has words over figures, or figures of another kind.
    Strong,
}

pub fn contrast(row: Row, below: &[Row]) -> Contrast {
    let below = same_table(row, below);
    let (mut contrast, mut unlike_figures, mut like_figures) = (Contrast::None, 0, 0);
    let mut previous_year = None;
    for cell in row.cells().take(SAMPLE) {
        let (name, values) = (cell.text, column_of(below, cell.columns.start));
        let most = |test: &dyn Fn(&str) -> bool| {
            values.iter().filter(|value| test(value)).count() * 2 > values.len()
        };
        if values.contains(&name) || name.contains('@') {
            return Contrast::Data;
        }
        if year(name).is_some() && !most(&|value| year(value).is_some()) {
            let follows = previous_year.zip(year(name)).is_some_and(|(a, b)| b.abs_diff(a) == 1);
            if follows {
                contrast = Contrast::Strong;
            }
            previous_year = year(name);
        } else if is_figure(name) {
            let is_label = unit_of(name).has_words || unit_of(name).has_parts;
            let is_unlike = most(&|value| is_figure(value) && unit_of(value) != unit_of(name));
            *if is_label && is_unlike { &mut unlike_figures } else { &mut like_figures } += 1;
        } else if most(&is_figure) || !has_digit(name) && most(&has_digit) {
            contrast = Contrast::Strong;
        } else if contrast == Contrast::None
            && values.len() > 1
            && values.iter().all(|value| value.len() >= 2 * name.len())
        {
            contrast = Contrast::Weak;
        }
    }
    // One such figure may be a value in a list of facts: "Notice | 30 days" over "Fee | €5".
    match (like_figures, unlike_figures) {
        (0, 0) => contrast,
        (0, 2..) => Contrast::Strong,
        _ => Contrast::Data,
    }
}

/// The first of the rows below, as far as they surely belong to this row's table.
pub fn same_table<'r, 'a>(row: Row, below: &'r [Row<'a>]) -> &'r [Row<'a>] {
    let below = &below[..below.len().min(SAMPLE)];
    // Some files have an empty line after every row, or after the header.
    let is_break = |at: usize| at > 0 && below[at].after_gap && !below[at - 1].after_gap;
    let end = (0..below.len()).find(|&at| is_break(at) || below[at].has_same_text(row));
    &below[..end.unwrap_or(below.len())]
}

/// The texts that start in a column.
pub fn column_of<'a>(rows: &[Row<'a>], column: usize) -> Vec<&'a str> {
    let cells = rows.iter().take(SAMPLE).filter_map(|row| row.at(column));
    cells.filter(|cell| cell.columns.start == column).map(|cell| cell.text).collect()
}

pub fn is_mostly_figures(values: &[&str]) -> bool {
    values.iter().filter(|value| is_figure(value)).count() * 2 > values.len()
}

pub fn is_figure(text: &str) -> bool {
    opening(text).find(|c| c.is_alphanumeric()).is_some_and(char::is_numeric)
}

/// Whether the row leaves out the first column, which the rows below use for their own labels.
pub fn has_empty_corner(row: Row, below: &[Row]) -> bool {
    let below = same_table(row, below);
    !below.is_empty() && below.iter().all(|other| other.columns().start < row.columns().start)
}

/// Whether the row has no subject, and only units over columns that are all figures.
pub fn gives_units(row: Row, below: &[Row]) -> bool {
    static UNIT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(concat!(
            r"(?i)^([(\[].*[)\]]$|[\p{Sc}%]|(per|in) |(usd|eur|gbp|chf|cad|aud|km|kg|m2|percent",
            r"|(euro|dollar|pound|mile|minute|hour|day|night|week|month|year)s?)\b)",
        ))
        .expect("a valid pattern")
    });
    let below = same_table(row, below);
    below.iter().any(|other| other.columns().start < row.columns().start)
        && row.cells().take(SAMPLE).all(|cell| {
            UNIT.is_match(cell.text)
                && !is_figure(cell.text)
                && column_of(below, cell.columns.start).into_iter().all(is_figure)
        })
}

/// Whether a text is short enough to name something, and is no sentence.
pub fn is_caption(text: &str) -> bool {
    const MOST_WORDS: usize = 15;
    const LONGEST: usize = 200;
    text.len() <= LONGEST && text.split(' ').count() <= MOST_WORDS && !text.ends_with(['.', '!'])
}

/// What a figure has beside its digits.
#[derive(PartialEq)]
struct Unit {
    has_words: bool,
    /// As a range, a date or a time has.
    has_parts: bool,
    has_sign: bool,
}

fn unit_of(figure: &str) -> Unit {
    Unit {
        has_words: opening(figure).any(char::is_alphabetic),
        has_parts: opening(figure).skip_while(|c| !c.is_numeric()).any(|c| "-–/:+".contains(c)),
        has_sign: opening(figure).any(|c| "$€£¥%".contains(c)),
    }
}

fn year(text: &str) -> Option<u32> {
    text.parse().ok().filter(|year| (1900..2100).contains(year))
}

fn has_digit(text: &str) -> bool {
    opening(text).any(|c| c.is_ascii_digit())
}

/// A merged cell is met once for each of its rows, so a long one is judged by its start.
fn opening(text: &str) -> impl Iterator<Item = char> {
    text.chars().take(500)
}
