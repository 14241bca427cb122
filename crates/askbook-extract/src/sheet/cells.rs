//! One sheet's cells, and how merging and hiding turn them into what a person sees.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use crate::builder::Builder;
use crate::clean::cleaned;
use crate::document::{BlockKind, Omitted};
use crate::grid::Grid;
use crate::limits::{EXCESS, LARGEST_EXTRACTION, MOST_CELLS, MOST_COLUMNS};
use crate::office::symbols;
use crate::symbol_text;
use crate::table::SHEET_LEVEL;
use crate::table_contrast::{SAMPLE, is_mostly_figures};

#[derive(Clone, Copy, Default)]
pub struct Font {
    pub is_bold: bool,
    pub is_struck: bool,
    pub signs: symbols::Font,
}

/// Rows and columns count from 0.
#[derive(Clone)]
pub struct Area {
    pub rows: Range<u32>,
    pub columns: Range<u32>,
}

struct Cell {
    row: u32,
    column: u16,
    is_bold: bool,
    text: Range<u32>,
}

impl Cell {
    fn place(&self) -> (u32, u32) {
        (self.row, self.column.into())
    }
}

/// Only filled cells are kept, so a stray one far away costs nothing.
#[derive(Default)]
pub struct Sheet {
    text: String,
    cells: Vec<Cell>,
    pub merged: Vec<Area>,
    pub hidden_rows: Vec<Range<u32>>,
    pub hidden_columns: Vec<Range<u32>>,
    /// Those too narrow to hold a word, which only space the others out.
    pub narrow_columns: Vec<u32>,
    omitted: Omitted,
    pub is_too_large: bool,
}

impl Sheet {
    pub fn add(&mut self, (row, column): (u32, u32), text: &str, font: Font) {
        if self.is_too_large {
            return;
        }
        let (text, unknown) = symbol_text::shown(text, font.signs);
        (0..unknown).for_each(|_| self.omit(symbol_text::UNKNOWN));
        let text = cleaned(&text);
        if text.is_empty() {
            return;
        }
        self.is_too_large = self.cells.len() >= MOST_CELLS
            || column as usize >= MOST_COLUMNS
            || self.text.len() + text.len() > LARGEST_EXTRACTION;
        // What is struck out still takes room, so that the limit ends any amount of it.
        let start = self.text.len() as u32;
        self.text += &text;
        if font.is_struck {
            self.omit("struck-out cell");
        } else {
            let text = start..self.text.len() as u32;
            self.cells.push(Cell { row, column: column as u16, is_bold: font.is_bold, text });
        }
    }

    pub fn omit(&mut self, kind: &str) {
        *self.omitted.entry(kind.to_owned()).or_default() += 1;
    }

    pub fn write(mut self, name: &str, builder: &mut Builder) {
        if self.is_too_large {
            return builder.omit(EXCESS);
        }
        self.close_up_spacers();
        let hidden_rows = Spans::new(std::mem::take(&mut self.hidden_rows));
        let hidden_columns = Spans::new(std::mem::take(&mut self.hidden_columns));
        let merged = self.leave_out_hidden(&hidden_rows, &hidden_columns, builder);
        let grid = self.grid(&merged, &hidden_rows, &hidden_columns);
        self.omitted.iter().for_each(|(kind, &count)| builder.omit_many(kind, count));
        if !self.cells.is_empty() {
            drop(self);
            builder.start(BlockKind::Heading(SHEET_LEVEL));
            builder.text(name, None);
            builder.add_sheet(&grid);
        }
    }

    /// A narrow, empty column before figures parts no tables: they need the labels to its left.
    fn close_up_spacers(&mut self) {
        if self.narrow_columns.is_empty() {
            return;
        }
        let mut columns: BTreeMap<u32, Vec<&str>> = BTreeMap::new();
        for cell in &self.cells {
            let texts = columns.entry(cell.column.into()).or_default();
            texts.extend(
                (texts.len() < SAMPLE)
                    .then(|| &self.text[cell.text.start as usize..cell.text.end as usize]),
            );
        }
        for &narrow in self.narrow_columns.iter().filter(|narrow| !columns.contains_key(narrow)) {
            let mut right = columns.range(narrow..);
            let is_spacer = right.next().is_some_and(|(at, texts)| {
                is_mostly_figures(texts) || !columns.contains_key(&(at + 1))
            });
            self.hidden_columns.extend(is_spacer.then_some(narrow..narrow + 1));
        }
    }

    /// Sorts the cells that show, and returns the merged areas by the place of their cell.
    fn leave_out_hidden(
        &mut self,
        rows: &Spans,
        columns: &Spans,
        builder: &mut Builder,
    ) -> HashMap<(u32, u32), Area> {
        let by_corner = |area: Area| ((area.rows.start, area.columns.start), area);
        let areas: HashMap<_, _> = self.merged.drain(..).map(by_corner).collect();
        let (mut merged, mut lost_rows, mut lost_columns) =
            (HashMap::new(), BTreeSet::new(), BTreeSet::new());
        self.cells.retain_mut(|cell| {
            let (row, column) = cell.place();
            let shown = (rows.first_outside(row), columns.first_outside(column));
            // A merged cell shows for as long as any part of it does.
            if let Some(area) = areas.get(&(row, column))
                && area.rows.contains(&shown.0)
                && area.columns.contains(&shown.1)
                && (shown.1 as usize) < MOST_COLUMNS
            {
                (cell.row, cell.column) = (shown.0, shown.1 as u16);
                merged.insert(shown, area.clone());
            } else if shown.0 != row {
                lost_rows.insert(row);
            } else if shown.1 != column {
                lost_columns.insert(column);
            }
            cell.place() == shown
        });
        builder.omit_many("hidden row", lost_rows.len());
        builder.omit_many("hidden column", lost_columns.len());
        self.cells.sort_unstable_by_key(|cell| (cell.place(), cell.text.start));
        merged
    }

    /// Hidden rows and columns are closed up, so that they are not taken for gaps between tables.
    fn grid(&mut self, merged: &HashMap<(u32, u32), Area>, rows: &Spans, columns: &Spans) -> Grid {
        let (mut grid, mut next_row, mut covered) = (Grid::default(), 0, 0);
        let place = |column: u32| (column - columns.count_before(column)) as usize;
        let widen = |grid: &mut Grid, start: u32, area: &Area| {
            let width = place(area.columns.end) - place(start);
            (1..width.min(u8::MAX.into())).for_each(|_| grid.widen());
        };
        // The merged areas that reach down from the rows above, by their first column.
        let mut open: BTreeMap<u32, &Area> = BTreeMap::new();
        for cells in self.cells.chunk_by(|a, b| a.row == b.row) {
            let row = cells[0].row;
            let merged_until = open.values().map(|area| area.rows.end).max().unwrap_or(0);
            if rows.first_outside(next_row.max(merged_until)) < row {
                grid.next_row();
            }
            grid.next_row();
            next_row = row.saturating_add(1);
            open.retain(|_, area| row < area.rows.end);
            let mut starts = Vec::from_iter(open.keys().map(|&column| (column, None)));
            starts.extend(cells.iter().map(|cell| (cell.place().1, Some(cell))));
            starts.sort_by_key(|start| start.0);
            let mut free = 0;
            for (column, cell) in starts {
                if column < free {
                    covered += usize::from(cell.is_some());
                    continue;
                }
                grid.skip_to(place(column));
                match cell {
                    Some(cell) => {
                        let text = &self.text[cell.text.start as usize..cell.text.end as usize];
                        grid.push(text, Some(next_row), cell.is_bold);
                        open.extend(merged.get(&cell.place()).map(|area| (column, area)));
                    }
                    None => grid.repeat_above(),
                }
                free = column + 1;
                if let Some(area) = open.get(&column) {
                    widen(&mut grid, column, area);
                    free = area.columns.end;
                }
            }
            if grid.is_too_large {
                break;
            }
        }
        (0..covered).for_each(|_| self.omit("hidden cell"));
        grid
    }
}

/// A set of rows or columns. Each span has the number of members before it.
pub struct Spans(Vec<(Range<u32>, u32)>);

impl Spans {
    pub fn new(mut ranges: Vec<Range<u32>>) -> Self {
        ranges.retain(|range| !range.is_empty());
        ranges.sort_unstable_by_key(|range| range.start);
        let mut spans: Vec<(Range<u32>, u32)> = Vec::new();
        for range in ranges {
            match spans.last_mut() {
                Some((last, _)) if range.start <= last.end => last.end = last.end.max(range.end),
                Some(&mut (Range { start, end }, before)) => {
                    spans.push((range, before + (end - start)))
                }
                None => spans.push((range, 0)),
            }
        }
        Self(spans)
    }

    pub fn contains(&self, at: u32) -> bool {
        self.first_outside(at) != at
    }

    fn last_from(&self, at: u32) -> Option<&(Range<u32>, u32)> {
        self.0[..self.0.partition_point(|span| span.0.start <= at)].last()
    }

    fn first_outside(&self, from: u32) -> u32 {
        self.last_from(from).map_or(from, |span| span.0.end.max(from))
    }

    fn count_before(&self, at: u32) -> u32 {
        self.last_from(at).map_or(0, |(span, before)| before + (span.end.min(at) - span.start))
    }
}
