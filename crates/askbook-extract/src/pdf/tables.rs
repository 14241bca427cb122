//! Gathers rows into tables, across pages, and finds the column of each cell.
//!
//! An empty cell draws nothing, so a cell's column is told by where it stands.

use std::ops::Range;

use hayro_interpret::kurbo::Vec2;

use super::paragraphs::{Paragraph, Row, left, right};

/// A row that has more cells than this is no table's, but scattered text, as in a chart.
const WIDEST_TABLE: usize = 100;

/// A paragraph or a table, with the index of its page or of each row's.
pub enum Item {
    Paragraph(Paragraph, usize),
    Table(Table),
}

pub struct Table {
    pub rows: Vec<(Row, usize)>,
}

pub fn is_bold(row: &Row) -> bool {
    row.iter().flatten().all(|line| line.bold)
}

/// From the left edge to the right.
type Extent = Range<f64>;

fn extent(cell: &Paragraph) -> Extent {
    // Less than its rules' own width, so that neighbours don't overlap.
    cell[0].cell.map_or_else(|| left(cell)..right(cell), |area| area.x0 + 1.5..area.x1 - 1.5)
}

fn overlap(a: &Paragraph, b: &Paragraph) -> bool {
    !under(&[extent(a)], &extent(b)).is_empty()
}

/// The columns that the extent overlaps. If there are none, the range is empty and begins where
/// its column would go.
fn under(columns: &[Extent], extent: &Extent) -> Range<usize> {
    let first = columns.partition_point(|column| column.end <= extent.start);
    first..columns.partition_point(|column| column.start < extent.end).max(first)
}

fn top(row: &Row) -> f64 {
    row.iter().map(|cell| cell[0].baseline).fold(f64::MAX, f64::min)
}

fn bottom(row: &Row) -> f64 {
    row.iter().flatten().map(|line| line.baseline).fold(f64::MIN, f64::max)
}

/// `pages` has the rows of each page.
pub fn gather(pages: Vec<Vec<Row>>) -> Vec<Item> {
    let mut items = Vec::new();
    for (page, rows) in pages.into_iter().enumerate() {
        let (mut rest, mut is_first) = (&rows[..], true);
        while let Some(row) = rest.first() {
            let (own, after) = rest.split_at(table_length(rest).max(1));
            let table = Table { rows: own.iter().map(|row| (row.clone(), page)).collect() };
            match items.last_mut() {
                Some(Item::Table(open)) if is_first && open.runs_on_to(&table) => {
                    open.append(table)
                }
                _ if is_tabular(row) => items.push(Item::Table(table)),
                _ => items.extend(row.iter().map(|cell| Item::Paragraph(cell.clone(), page))),
            }
            (rest, is_first) = (after, false);
        }
    }
    items
}

fn is_tabular(row: &Row) -> bool {
    (2..=WIDEST_TABLE).contains(&row.len()) || row.len() == 1 && row[0][0].cell.is_some()
}

/// How many of these rows make the table that they begin with.
fn table_length(rows: &[Row]) -> usize {
    if !is_tabular(&rows[0]) {
        return 0;
    }
    let mut widest_gap = None;
    let belongs = |&at: &usize| {
        let (row, above) = (&rows[at], &rows[at - 1]);
        let (gap, size) = (top(row) - bottom(above), row[0][0].size);
        let usual = widest_gap.unwrap_or(2.5 * size);
        widest_gap = Some(gap.max(widest_gap.unwrap_or(size)));
        if is_tabular(row) {
            let is_header = row.len() > 1 && is_bold(row) && !is_bold(above);
            !is_header || (0.0..1.5 * usual).contains(&gap)
        } else {
            (0.0..1.2 * usual).contains(&gap) && is_lone_cell(rows, at)
        }
    };
    1 + (1..rows.len()).take_while(belongs).count()
}

/// Whether the paragraph at `at` is a row of the table above it, whose other cells are all empty.
fn is_lone_cell(rows: &[Row], at: usize) -> bool {
    let ([cell], above) = (&rows[at][..], &rows[at - 1]) else { return false };
    let is_in_column_of = |row: &Row| {
        let under = under(&Vec::from_iter(row.iter().map(extent)), &extent(cell));
        under.len() == 1 && (under.start > 0 || (left(cell) - left(&above[0])).abs() < 1.0)
    };
    let spans_names = rows[0].iter().filter(|name| overlap(name, cell)).count() > 1;
    let is_sentence = cell[cell.len() - 1].text.trim_end().ends_with(['.', ':']);
    let is_heading = is_bold(&rows[at])
        && rows.get(at + 1).is_none_or(|next| !is_tabular(next) || is_bold(next));
    // After a single row, there may be no table at all.
    let is_in_table = at > 1 || is_bold(above) || cell[0].text.starts_with(char::is_lowercase);
    let is_sized_alike = (cell[0].size - above[0][0].size).abs() < 0.1;
    (is_in_column_of(&rows[0]) || is_in_column_of(above))
        && is_in_table
        && is_sized_alike
        && !(spans_names || is_sentence || is_heading)
}

impl Table {
    pub fn columns(&self) -> Vec<Extent> {
        // Enough to meet every column, so that a table of many pages costs no more for each.
        const SAMPLE: usize = 200;
        let rows = || self.rows.iter().take(SAMPLE).map(|row| &row.0);
        let mut cells: Vec<(usize, Extent)> =
            rows().flat_map(|row| row.iter().map(|cell| (row.len(), extent(cell)))).collect();
        // The fullest rows and narrowest cells go first, since they span no columns.
        cells.sort_by(|a, b| {
            b.0.cmp(&a.0).then((a.1.end - a.1.start).total_cmp(&(b.1.end - b.1.start)))
        });
        let mut columns: Vec<Extent> = Vec::new();
        for (_, cell) in cells {
            match under(&columns, &cell) {
                none if none.is_empty() => columns.insert(none.start, cell),
                one if one.len() == 1 => {
                    let column = &mut columns[one.start];
                    *column = column.start.min(cell.start)..column.end.max(cell.end);
                }
                _ => {}
            }
        }
        if self.rows[0].0[0][0].cell.is_none() && columns.len() <= 2 * WIDEST_TABLE {
            let rows = rows().map(|row| Vec::from_iter(row.iter().map(extent)));
            join_unnamed(&mut columns, &Vec::from_iter(rows));
        }
        columns
    }

    /// The columns of each of the row's cells, in order and at least one each.
    pub fn places(columns: &[Extent], row: &Row) -> Vec<Range<usize>> {
        let mut next = 0;
        let place = |(at, cell): (usize, &Paragraph)| {
            let under =
                if row.len() == columns.len() { at..at + 1 } else { under(columns, &extent(cell)) };
            let start = under.start.max(next);
            next = under.end.max(start + 1);
            start..next
        };
        row.iter().enumerate().map(place).collect()
    }

    /// Whether what opens the next page is the rest of this table.
    fn runs_on_to(&self, next: &Self) -> bool {
        let (first, (last, last_page)) = (&next.rows[0].0, &self.rows[self.rows.len() - 1]);
        if !is_tabular(first) || next.rows[0].1 != last_page + 1 {
            return false;
        }
        if self.repeats(0, first) {
            return true;
        }
        let (columns, shift) = (self.columns(), self.shift_of(next));
        let fits = |row: &&(Row, usize)| {
            let places = row
                .0
                .iter()
                .map(extent)
                .map(|cell| under(&columns, &(cell.start + shift..cell.end + shift)));
            let places = Vec::from_iter(places);
            places.iter().all(|place| place.len() == 1)
                && places.windows(2).all(|pair| pair[0] != pair[1])
        };
        let has_digits =
            |row: &Row| row.iter().flatten().any(|line| line.text.contains(char::is_numeric));
        let is_plain_header = !has_digits(first)
            && has_digits(last)
            && first.len() == columns.len()
            && next.rows.len() > 1
            && next.rows[1..].iter().all(|row| has_digits(&row.0));
        let is_bold_header = is_bold(first) && !is_bold(last) && next.rows.len() > 1;
        2 * next.rows.iter().filter(fits).count() > next.rows.len()
            && !is_plain_header
            && !is_bold_header
    }

    fn repeats(&self, at: usize, row: &Row) -> bool {
        let texts = |row: &Row| Vec::from_iter(row.iter().flatten().map(|line| line.text.clone()));
        self.rows.get(at).is_some_and(|own| texts(&own.0) == texts(row))
    }

    /// How far to move the next page's rows, whose margin may differ, as in a book.
    fn shift_of(&self, next: &Self) -> f64 {
        let edges = |table: &Self| {
            let fullest =
                table.rows.iter().take(3).map(|row| &row.0).max_by_key(|row| row.len())?;
            Some(Vec::from_iter(fullest.iter().map(|cell| extent(cell).start)))
        };
        match (edges(self), edges(next)) {
            (Some(own), Some(next))
                if own.len() == next.len() && own.len() >= self.rows[0].0.len() =>
            {
                own[0] - next[0]
            }
            _ => 0.0,
        }
    }

    fn append(&mut self, mut next: Self) {
        let shift = self.shift_of(&next);
        for line in next.rows.iter_mut().flat_map(|row| &mut row.0).flatten() {
            (line.left, line.right) = (line.left + shift, line.right + shift);
            line.cell = line.cell.map(|area| area + Vec2::new(shift, 0.0));
        }
        let repeated =
            next.rows.iter().enumerate().take_while(|(at, row)| self.repeats(*at, &row.0)).count();
        let mut rows = next.rows.drain(repeated..).peekable();
        // A row that the page's end cut through goes on in the middle of its sentences.
        let goes_on = |row: &Row| {
            let own = &self.rows[self.rows.len() - 1].0;
            let is_cut = |cell: &Paragraph| {
                let above = own.iter().find(|above| overlap(above, cell));
                above.is_some_and(|above| above.len() > 1 || above[0].text.trim().contains(' '))
                    && cell[0].text.starts_with(char::is_lowercase)
            };
            let lacks_label = !overlap(&own[0], &row[0]);
            (lacks_label || is_cut(&row[0]))
                && row.iter().any(is_cut)
                && row.iter().all(|cell| own.iter().any(|above| overlap(above, cell)))
        };
        if let (Some((rest, _)), Some((last, _))) =
            (rows.next_if(|row| goes_on(&row.0)), self.rows.last_mut())
        {
            for cell in rest {
                last.iter_mut()
                    .find(|above| overlap(above, &cell))
                    .into_iter()
                    .for_each(|above| above.extend(cell.clone()));
            }
        }
        self.rows.extend(rows);
    }
}

/// Values that are aligned unlike their name miss it, and make a column with no name. It joins the
/// nearer of the columns beside it that is empty in all of its rows.
fn join_unnamed(columns: &mut Vec<Extent>, rows: &[Vec<Extent>]) {
    let is_used = |row: &[Extent], column: &Extent| !under(row, column).is_empty();
    // The first column goes last, when it is known which values stand beside it.
    for at in (0..columns.len()).rev() {
        let column = columns[at].clone();
        let is_free =
            |other: &&Extent| !rows.iter().any(|row| is_used(row, &column) && is_used(row, other));
        let before =
            columns[..at].last().filter(is_free).map(|other| (column.start - other.end, at - 1));
        let after = columns.get(at + 1).filter(is_free).map(|other| (other.start - column.end, at));
        // The rows' own labels often have no name.
        let is_label = at == 0 && rows.iter().any(|row| row.len() > rows[0].len());
        let nearer = before.into_iter().chain(after).min_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((_, first)) = nearer.filter(|_| !is_used(&rows[0], &column) && !is_label) {
            columns[first].end = columns.remove(first + 1).end;
        }
    }
}
