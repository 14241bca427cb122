//! Builds our int8 layers from a checkpoint.

use anyhow::Result;

use super::Source;
use super::allocator::keep_freed_memory;
use super::checkpoint::{Checkpoint, Stored, ensure_finite};
use super::kernels::{GROUP, Tile, pack, tile_count};
use super::layers::{Linear, Norm};
use super::pack_cache::PackCache;

pub struct Weights {
    pub checkpoint: Checkpoint,
    pub cache: PackCache,
}

impl Weights {
    pub fn open(source: &Source) -> Result<Self> {
        keep_freed_memory();
        let checkpoint = Checkpoint::open(&source.path)?;
        let cache = PackCache::new(&source.cache, &source.path, &checkpoint.stamp);
        Ok(Self { checkpoint, cache })
    }

    /// One layer from the named parts, each with its number of outputs, side by side.
    pub fn linear(&self, parts: &[(&str, usize)], inputs: usize) -> Result<Linear> {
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
        let count = tile_count(outputs, inputs);
        let tiles = self.cache.get_or_pack(parts[0].0, count, || quantise(&matrices, count))?;
        Ok(Linear { tiles, outputs, inputs, bias })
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

/// Works through the matrices a slab at a time, to keep memory low.
fn quantise(matrices: &[&Stored], count: usize) -> Result<Vec<Tile>> {
    const SLAB: usize = 16 * GROUP;
    let inputs = matrices[0].shape[1];
    let mut tiles = Vec::with_capacity(count);
    let mut pending = Vec::new();
    for matrix in matrices {
        let rows = matrix.shape[0];
        for start in (0..rows).step_by(SLAB) {
            matrix.read_rows(start..rows.min(start + SLAB), &mut pending)?;
            ensure_finite(&pending)?;
            let whole_groups = pending.len() - pending.len() % (GROUP * inputs);
            tiles.extend(pack(&pending[..whole_groups], inputs));
            pending.drain(..whole_groups);
        }
    }
    tiles.extend(pack(&pending, inputs));
    Ok(tiles)
}
