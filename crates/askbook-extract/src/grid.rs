//! A table's cells as the file places them, packed at 12 bytes a cell beside their text. Empty
//! cells and rows take no room.

use std::ops::Range;

use super::blocks::is_bare;
use super::limits::{LARGEST_EXTRACTION, MOST_CELLS, MOST_COLUMNS};
use crate::document::{Block, BlockKind};

const MARKED: u8 = 1;
const REPEATED: u8 = 2;

#[derive(Clone, Copy)]
struct PackedCell {
    /// Where its text lies in the grid's.
    start: u32,
    end: u32,
    column: u16,
    width: u8,
    flags: u8,
}

impl PackedCell {
    fn columns(&self) -> Range<usize> {
        usize::from(self.column)..usize::from(self.column) + usize::from(self.width)
    }
}

struct PackedRow {
    first_cell: u32,
    line: Option<u32>,
    after_gap: bool,
}

#[derive(Default)]
pub struct Grid {
    text: String,
    cells: Vec<PackedCell>,
    rows: Vec<PackedRow>,
    /// The blocks of each cell that is more than bare text, by where its text starts.
    rich: Vec<(u32, Vec<Block>)>,
    /// The page and its label, from where in the text they apply.
    pages: Vec<(u32, Option<u32>, Option<String>)>,
    /// Where the next cell goes.
    column: usize,
    /// Whether the last of `rows` is the row being read, which it is once that has a cell.
    has_cell: bool,
    after_gap: bool,
    pub is_too_large: bool,
}

impl Grid {
    /// Begins a row. One that gets no cells leaves a gap.
    pub fn next_row(&mut self) {
        self.unstack_row();
        self.after_gap = !self.has_cell;
        (self.has_cell, self.column) = (false, 0);
    }

    /// Makes several rows of the row being read, if its cells hold them as lines side by side: as
    /// many labels in one cell as figures in another.
    pub fn unstack_row(&mut self) {
        let Some(row) = self.rows.last().filter(|_| self.has_cell && !self.rich.is_empty()) else {
            return;
        };
        let (first_cell, line) = (row.first_cell as usize, row.line);
        let lines_of =
            |cell: &PackedCell| match self.rich.binary_search_by_key(&cell.start, |rich| rich.0) {
                Ok(at) => Vec::from_iter(self.rich[at].1.iter().map(|block| block.text.clone())),
                Err(_) => vec![self.text[cell.start as usize..cell.end as usize].to_owned()],
            };
        let cells =
            Vec::from_iter(self.cells[first_cell..].iter().map(|cell| (*cell, lines_of(cell))));
        let height = cells.iter().map(|(_, lines)| lines.len()).max().unwrap_or(0);
        let tall = || cells.iter().map(|(_, lines)| lines).filter(|lines| lines.len() == height);
        // A cell of one line can only be the label of them all, and so stands before them.
        let mut from_first_tall = cells.iter().skip_while(|(_, lines)| lines.len() == 1);
        let is_stacked = height > 1
            && from_first_tall.all(|(cell, lines)| lines.len() == height && cell.flags == 0)
            && tall().count() > 1
            && tall().skip(1).any(|lines| {
                lines.iter().all(|line| {
                    line.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_numeric)
                        && line.split(' ').count() <= 4
                })
            });
        if !is_stacked {
            return;
        }
        self.cells.truncate(first_cell);
        self.after_gap = self.rows.pop().is_some_and(|row| row.after_gap);
        for at in 0..height {
            (self.has_cell, self.column) = (false, 0);
            for (cell, lines) in &cells {
                self.skip_to(cell.column.into());
                self.push(&lines[at.min(lines.len() - 1)], line, false);
                (1..cell.width).for_each(|_| self.widen());
            }
            self.after_gap = false;
        }
    }

    /// Leaves the row's cells empty up to this column.
    pub fn skip_to(&mut self, column: usize) {
        self.column = self.column.max(column);
    }

    /// Adds a cell. `marked` says that it is a header cell, or bold.
    pub fn push(&mut self, text: &str, line: Option<u32>, marked: bool) {
        self.is_too_large |= self.text.len() + text.len() > LARGEST_EXTRACTION;
        if text.is_empty() || self.is_too_large {
            self.column += 1;
            return;
        }
        let start = self.text.len() as u32;
        self.text += text;
        self.place(start..self.text.len() as u32, if marked { MARKED } else { 0 });
        if let Some(row) = self.rows.last_mut() {
            row.line = row.line.or(line);
        }
    }

    /// Adds a cell that holds these blocks.
    pub fn push_blocks(&mut self, blocks: Vec<Block>, marked: bool) {
        let start = self.text.len() as u32;
        if let Some(first) = blocks.first()
            && self.page_at(start) != (first.page, first.page_label.as_ref())
        {
            self.pages.push((start, first.page, first.page_label.clone()));
        }
        let line = blocks.iter().find_map(|block| block.lines.first()).map(|first| first.1);
        self.push(&joined(&blocks), line, marked);
        if !blocks.is_empty() && !is_bare(&blocks) {
            self.rich.push((start, blocks));
        }
    }

    /// Adds a cell that the one to its left spans into.
    pub fn widen(&mut self) {
        if let Some(last) = self.cells.last_mut()
            && self.has_cell
            && last.columns().end == self.column
        {
            last.width = last.width.saturating_add(1);
        }
        self.column += 1;
    }

    /// Adds a cell that the one above it spans into.
    pub fn repeat_above(&mut self) {
        let row = self.rows.len().checked_sub(1 + usize::from(self.has_cell));
        let above = row.filter(|_| !self.after_gap).map_or(&[][..], |row| self.cells_of(row));
        match covering(above, self.column) {
            Some(&cell) if cell.columns().start == self.column => {
                self.place(cell.start..cell.end, cell.flags | REPEATED);
            }
            Some(_) => self.widen(),
            None => self.column += 1,
        }
    }

    fn place(&mut self, text: Range<u32>, flags: u8) {
        self.is_too_large |= self.cells.len() >= MOST_CELLS || self.column >= MOST_COLUMNS;
        if !self.is_too_large {
            if !std::mem::replace(&mut self.has_cell, true) {
                let first_cell = self.cells.len() as u32;
                self.rows.push(PackedRow { first_cell, line: None, after_gap: self.after_gap });
            }
            let column = self.column as u16;
            self.cells.push(PackedCell {
                start: text.start,
                end: text.end,
                column,
                width: 1,
                flags,
            });
        }
        self.column += 1;
    }

    fn cells_of(&self, row: usize) -> &[PackedCell] {
        let end = self.rows.get(row + 1).map_or(self.cells.len(), |next| next.first_cell as usize);
        &self.cells[self.rows[row].first_cell as usize..end]
    }

    fn page_at(&self, start: u32) -> (Option<u32>, Option<&String>) {
        let before = &self.pages[..self.pages.partition_point(|page| page.0 <= start)];
        before.last().map_or((None, None), |page| (page.1, page.2.as_ref()))
    }

    /// The rows that have something of their own in them.
    pub fn rows(&self) -> Vec<Row<'_>> {
        let rows = self.rows.iter().enumerate().map(|(at, row)| Row {
            grid: self,
            cells: self.cells_of(at),
            line: row.line,
            after_gap: row.after_gap,
        });
        within(rows, 0..MOST_COLUMNS)
    }

    /// Whether some cell holds whole sections or tables, as in a table that only arranges a page.
    pub fn holds_sections(&self) -> bool {
        // Under a row of column names, a table within a cell is a part of that row.
        let has_names = self.rows.len() > 1
            && self.cells_of(0).len() > 1
            && self
                .cells_of(0)
                .iter()
                .all(|cell| cell.flags & MARKED != 0 || cell.end - cell.start < 40);
        let is_structure = |block: &Block| match block.kind {
            BlockKind::Heading(_) => true,
            BlockKind::Row(_) => !has_names,
            _ => false,
        };
        self.rich.iter().any(|(_, blocks)| blocks.len() > 1 && blocks.iter().any(is_structure))
    }
}

fn covering(cells: &[PackedCell], column: usize) -> Option<&PackedCell> {
    let at = cells.partition_point(|cell| cell.columns().end <= column);
    cells.get(at).filter(|cell| cell.columns().contains(&column))
}

fn joined(blocks: &[Block]) -> String {
    let mut text = String::new();
    for block in blocks.iter().filter(|block| block.kind != BlockKind::Columns) {
        if let BlockKind::Row(labelled) = &block.kind {
            text += &format!(
                "{}({})",
                if text.is_empty() { "" } else { " " },
                labelled.replace(" | ", ", ")
            );
            continue;
        }
        if !text.is_empty() {
            let is_item = matches!(block.kind, BlockKind::Item(_));
            text += if is_item && text.ends_with(char::is_alphanumeric) { ", " } else { " " };
        }
        text += &block.text;
    }
    text
}

/// These columns of the rows. A row that has nothing in them becomes a gap.
pub fn within<'a>(rows: impl Iterator<Item = Row<'a>>, columns: Range<usize>) -> Vec<Row<'a>> {
    let (mut kept, mut after_gap) = (Vec::new(), false);
    for row in rows {
        let row = row.part(&columns);
        after_gap |= row.after_gap || row.len() == 0;
        if row.cells().any(|cell| !cell.is_repeated) {
            kept.push(Row { after_gap: std::mem::take(&mut after_gap), ..row });
        }
    }
    kept
}

/// The filled cells of a row, or of a stretch of it.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    grid: &'a Grid,
    cells: &'a [PackedCell],
    pub line: Option<u32>,
    /// Whether an empty row lies above it.
    pub after_gap: bool,
}

pub struct Cell<'a> {
    pub text: &'a str,
    pub columns: Range<usize>,
    pub is_marked: bool,
    /// Whether it is the cell above, reaching down.
    pub is_repeated: bool,
    start: u32,
}

impl<'a> Row<'a> {
    pub fn len(self) -> usize {
        self.cells.len()
    }

    /// Whether it has just one cell, as a caption or a note does.
    pub fn is_lone(self) -> bool {
        self.len() == 1
    }

    /// Whether the file marks all of its cells as header cells, or makes them bold.
    pub fn is_marked(self) -> bool {
        self.cells().all(|cell| cell.is_marked || cell.is_repeated)
    }

    pub fn cells(self) -> impl Iterator<Item = Cell<'a>> {
        self.cells.iter().map(move |cell| self.unpack(cell))
    }

    /// The row must have a cell, as all do that [`within`] gives.
    pub fn first(self) -> Cell<'a> {
        self.unpack(&self.cells[0])
    }

    /// From its first filled column to its last.
    pub fn columns(self) -> Range<usize> {
        self.cells[0].columns().start..self.cells[self.len() - 1].columns().end
    }

    /// The cell that lies in this column, or spans it.
    pub fn at(self, column: usize) -> Option<Cell<'a>> {
        covering(self.cells, column).map(|cell| self.unpack(cell))
    }

    /// The cells that start in these columns.
    pub fn part(self, columns: &Range<usize>) -> Self {
        let at = |column| self.cells.partition_point(|cell| cell.columns().start < column);
        Self { cells: &self.cells[at(columns.start)..at(columns.end)], ..self }
    }

    pub fn has_same_text(self, other: Row) -> bool {
        self.cells().map(|cell| cell.text).eq(other.cells().map(|cell| cell.text))
    }

    /// The blocks that one of its cells was made of, unless it is bare text.
    pub fn blocks_of(self, cell: &Cell) -> Option<&'a [Block]> {
        let at = self.grid.rich.binary_search_by_key(&cell.start, |rich| rich.0).ok()?;
        Some(&self.grid.rich[at].1)
    }

    /// A block on the row's line and page.
    pub fn block(self, kind: BlockKind, text: String) -> Block {
        let own = self.cells().find(|cell| !cell.is_repeated);
        let (page, label) = own.map_or((None, None), |cell| self.grid.page_at(cell.start));
        let lines = self.line.map(|line| (0, line)).into_iter().collect();
        Block { kind, text, lines, page, page_label: label.cloned(), ..Block::default() }
    }

    fn unpack(self, cell: &PackedCell) -> Cell<'a> {
        Cell {
            text: &self.grid.text[cell.start as usize..cell.end as usize],
            columns: cell.columns(),
            is_marked: cell.flags & MARKED != 0,
            is_repeated: cell.flags & REPEATED != 0,
            start: cell.start,
        }
    }
}
