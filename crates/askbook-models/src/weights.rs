//! Builds our quantised layers from a checkpoint.

use std::ops::Range;

use anyhow::Result;

use super::Source;
use super::allocator::keep_freed_memory;
use super::checkpoint::{Checkpoint, Stored, ensure_finite};
use super::kernels::{BLOCK, GROUP, Packed, arrange, tile_count};
use super::layers::{Linear, Matrix, Norm};
use super::pack_cache::PackCache;

pub struct Weights {
    pub checkpoint: Checkpoint,
    pub cache: PackCache,
}

/// What a matrix of floats is quantised to. One that a GGUF file has in 4 bits stays so.
#[derive(Clone, Copy, PartialEq)]
pub enum Bits {
    Eight,
    Four,
}

impl Weights {
    pub fn open(source: &Source) -> Result<Self> {
        Ok(Self::new(source, Checkpoint::open(&source.path)?))
    }

    pub fn new(source: &Source, checkpoint: Checkpoint) -> Self {
        keep_freed_memory();
        let cache = PackCache::new(&source.cache, &source.path, &checkpoint.stamp);
        Self { checkpoint, cache }
    }

    /// One int8 layer from the named parts, each with its number of outputs, side by side.
    pub fn linear(&self, parts: &[(&str, usize)], inputs: usize) -> Result<Linear> {
        self.linear_in(Bits::Eight, parts, inputs)
    }

    pub fn linear_in(&self, bits: Bits, parts: &[(&str, usize)], inputs: usize) -> Result<Linear> {
        let mut matrices = Vec::new();
        let mut bias = Vec::new();
        let mut outputs = 0;
        for &(name, rows) in parts {
            matrices.push(self.checkpoint.get(&format!("{name}.weight"), &[rows, inputs])?);
            if let Some(part) = self.bias(name, rows)? {
                bias.resize(outputs, 0.0);
                bias.extend(part);
            }
            outputs += rows;
        }
        if !bias.is_empty() {
            bias.resize(outputs, 0.0);
        }
        let (name, count) = (parts[0].0, tile_count(outputs, inputs));
        let name_in_4_bits = format!("{name}.int4");
        let matrix = if matrices.iter().all(|matrix| matrix.has_nibbles()) {
            let per_row = inputs / BLOCK;
            let tiles = || by_slabs(&matrices, per_row, Stored::read_nibbles, arrange);
            Matrix::Int4(self.cache.get_or_pack(&name_in_4_bits, count, tiles)?)
        } else if bits == Bits::Four {
            Matrix::Int4(self.cache.get_or_pack(&name_in_4_bits, count, || quantise(&matrices))?)
        } else {
            Matrix::Int8(self.cache.get_or_pack(name, count, || quantise(&matrices))?)
        };
        Ok(Linear { matrix, outputs, inputs, bias })
    }

    /// A layer norm where the checkpoint has a bias for it, and otherwise an RMS norm.
    pub fn norm(&self, name: &str, width: usize, epsilon: f32) -> Result<Norm> {
        let weight = self.checkpoint.get(&format!("{name}.weight"), &[width])?.read()?;
        Ok(Norm { weight, bias: self.bias(name, width)?, epsilon })
    }

    pub fn table(&self, name: &str, rows: usize, width: usize) -> Result<Stored> {
        self.checkpoint.get(&format!("{name}.weight"), &[rows, width]).cloned()
    }

    fn bias(&self, name: &str, width: usize) -> Result<Option<Vec<f32>>> {
        let name = format!("{name}.bias");
        self.checkpoint.has(&name).then(|| self.checkpoint.get(&name, &[width])?.read()).transpose()
    }
}

fn quantise<T: Packed>(matrices: &[&Stored]) -> Result<Vec<T>> {
    let read = |matrix: &Stored, rows, values: &mut Vec<f32>| {
        matrix.read_rows(rows, values)?;
        ensure_finite(values)
    };
    by_slabs(matrices, matrices[0].shape[1], read, T::pack)
}

/// Works through the matrices a slab of rows at a time, to keep memory low.
fn by_slabs<V, T>(
    matrices: &[&Stored],
    per_row: usize,
    read: impl Fn(&Stored, Range<usize>, &mut Vec<V>) -> Result<()>,
    pack: impl Fn(&[V], usize) -> Vec<T>,
) -> Result<Vec<T>> {
    const SLAB: usize = 16 * GROUP;
    let outputs = matrices.iter().map(|matrix| matrix.shape[0]).sum();
    let mut tiles = Vec::with_capacity(tile_count(outputs, matrices[0].shape[1]));
    let mut pending = Vec::new();
    for matrix in matrices {
        let rows = matrix.shape[0];
        for start in (0..rows).step_by(SLAB) {
            read(matrix, start..rows.min(start + SLAB), &mut pending)?;
            let whole_groups = pending.len() - pending.len() % (GROUP * per_row);
            tiles.extend(pack(&pending[..whole_groups], per_row));
            pending.drain(..whole_groups);
        }
    }
    tiles.extend(pack(&pending, per_row));
    Ok(tiles)
}
