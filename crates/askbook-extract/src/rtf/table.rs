//! Gathers an RTF table, which has no columns: each cell only says where its right edge is.

use std::mem::take;

use crate::builder::Builder;
use crate::office::paragraph::{Paragraph, Place, Role};
use crate::table::WIDEST_SPAN;
use crate::table_head::Header;

/// In twips. Edges that are nearer than this are one.
const NEAR: i32 = 60;

#[derive(Clone, Copy, Default)]
pub struct Frame {
    pub edge: i32,
    pub joins_above: bool,
    pub joins_left: bool,
}

type Cell = Vec<(Paragraph, Role)>;

#[derive(Default)]
pub struct Table {
    /// Those of the row being read. They hold for the next rows too, until they are stated anew.
    pub frames: Vec<Frame>,
    pub next_frame: Frame,
    pub is_header: bool,
    pub cell: Cell,
    row: Vec<Cell>,
    rows: Vec<(Vec<(Cell, Frame)>, bool)>,
}

impl Table {
    pub fn end_cell(&mut self) {
        self.row.push(take(&mut self.cell));
    }

    pub fn end_row(&mut self) {
        let is_bold = self
            .row
            .iter()
            .flatten()
            .filter(|(text, _)| !text.is_blank())
            .map(|(text, _)| text.is_bold())
            .min();
        let frames = self.frames.iter().copied().chain(std::iter::repeat(Frame::default()));
        self.rows.push((
            take(&mut self.row).into_iter().zip(frames).collect(),
            self.is_header || is_bold == Some(true),
        ));
    }

    /// Writes what has been gathered, if anything.
    pub fn write(&mut self, builder: &mut Builder) {
        if !self.cell.is_empty() {
            self.end_cell();
        }
        if !self.row.is_empty() {
            self.end_row();
        }
        if self.rows.is_empty() {
            return;
        }
        let fullest = self.rows.iter().map(|(row, _)| row).max_by_key(|row| row.len());
        let edges = Vec::from_iter(fullest.into_iter().flatten().map(|(_, frame)| frame.edge));
        builder.set_depth(0);
        builder.open_table();
        for (row, is_header) in take(&mut self.rows) {
            builder.row(is_header);
            let (mut column, is_full) = (0, row.len() == edges.len());
            for (cell, frame) in row {
                if frame.joins_above {
                    builder.repeat_cell_above();
                } else if frame.joins_left {
                    builder.widen_cell();
                } else {
                    cell.into_iter().for_each(|(text, role)| {
                        text.write(builder, role, Place::Cell { has_text: true })
                    });
                    builder.close_cell();
                }
                column += 1;
                let end = if is_full {
                    0
                } else {
                    edges.partition_point(|&edge| edge <= frame.edge.saturating_add(NEAR))
                };
                (column..end).take(WIDEST_SPAN as usize).for_each(|_| builder.widen_cell());
                column = column.max(end);
            }
        }
        builder.close_table(Header::Unlikely);
    }
}
