//! Finds which of a table's rows are its title and its column names.

use std::sync::LazyLock;

use regex::Regex;

use super::table::TableRow;

/// Column names are looked for among this many rows.
const TITLE_ROWS: usize = 8;

/// Whether the first row names the columns, when the file doesn't say.
#[derive(Clone, Copy, PartialEq)]
pub enum Header {
    /// As in a spreadsheet: yes, unless it looks like data.
    Likely,
    /// As in a page: only if it looks unlike the rows below.
    Unlikely,
    Absent,
}

pub struct Head {
    /// How many rows the title has.
    pub title: usize,
    /// The first row of data.
    pub end: usize,
    pub names: Vec<String>,
}

impl Head {
    /// `texts` has the text of each row's cells.
    pub fn find(rows: &[TableRow], texts: &[Vec<String>], header: Header) -> Self {
        // Rows above the first that has several cells are the table's title.
        let first = texts.iter().position(|cells| filled(cells) > 1).unwrap_or(0);
        // So are sparser rows above one that plainly names the columns: groups of them, or an export's details.
        let is_fuller_header = |&at: &usize| {
            texts[first..at].iter().all(|above| filled(above) < filled(&texts[at]))
                && (rows[at].marked
                    || !rows[first].marked
                        && names_columns(&texts[at], &texts[at + 1..], Header::Unlikely))
        };
        let title = (first + 1..texts.len().min(first + TITLE_ROWS))
            .find(is_fuller_header)
            .unwrap_or(first);
        let unnamed = Self { title, end: title, names: Vec::new() };
        let Some([names, second, rest @ ..]) = texts.get(title..) else { return unnamed };
        // A name that is merged downwards shows that the next row holds names too.
        let merged = &rows[title + 1].repeated;
        let is_tall = !merged.is_empty() && !rest.is_empty();
        let data = &texts[title + 1 + usize::from(is_tall)..];
        if !rows[title].marked && !names_columns(names, data, header) {
            return unnamed;
        }
        let has_two_rows = is_tall || !rest.is_empty() && gives_units(second, rest);
        if !has_two_rows {
            return Self { title, end: title + 1, names: names.clone() };
        }
        let mut group = "";
        let joined = names.iter().enumerate().map(|(column, name)| {
            if rows[title].covered.binary_search(&column).is_err() {
                group = name;
            }
            match second.get(column).map_or("", |lower| lower.trim_matches(['(', ')', '[', ']'])) {
                lower if lower.is_empty() || lower == group => group.to_owned(),
                lower if group.is_empty() => lower.to_owned(),
                lower => format!("{group} ({lower})"),
            }
        });
        Self { title, end: title + 2, names: joined.collect() }
    }
}

pub fn filled(cells: &[String]) -> usize {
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

/// Whether the row has no subject, and only units over columns that are all figures.
fn gives_units(row: &[String], rest: &[Vec<String>]) -> bool {
    static UNIT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(concat!(
            r"(?i)^([(\[].*[)\]]$|[\p{Sc}%]|(per|in) |(usd|eur|gbp|chf|cad|aud|km|kg|m2|percent",
            r"|(euro|dollar|pound|mile|minute|hour|day|night|week|month|year)s?)\b)",
        ))
        .expect("a valid pattern")
    });
    row.iter().enumerate().filter(|(_, cell)| !cell.is_empty()).all(|(column, cell)| {
        let below = column_of(rest, column);
        column > 0
            && UNIT.is_match(cell)
            && !is_figure(cell)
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
