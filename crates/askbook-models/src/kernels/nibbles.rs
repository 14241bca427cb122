//! The 4-bit layout of weights: each is `low + scale * nibble`, with both numbers shared by a block.
//!
//! GGUF's Q4_0, Q4_1 and Q4_K are all of this form, so they are only rearranged. A block's products
//! fit in a 16-bit sum, as 16 * 15 * 127 is under `i16::MAX`.

use bytemuck::{Pod, Zeroable};
use half::f16;

use super::packed::{BLOCK, GROUP, ROUNDER, inverse, padded, tile_count};
use super::threads;

const LARGEST: f32 = 15.0;

/// The weights of one group of outputs for one block of inputs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct NibbleTile {
    /// `[input % 16 / 4][output][input % 4]`. The low nibbles are the block's first sixteen inputs.
    pub(super) quads: [[[u8; 4]; GROUP]; 4],
    /// One f16 for each output.
    pub(super) scales: [u16; GROUP],
    pub(super) lows: [u16; GROUP],
}

/// One output's weights for one block of inputs.
#[derive(Clone, Copy, Zeroable)]
pub struct NibbleBlock {
    pub nibbles: [u8; BLOCK],
    pub scale: f32,
    pub low: f32,
}

/// Lays `[outputs][per_row]` blocks out as tiles.
pub fn arrange(blocks: &[NibbleBlock], per_row: usize) -> Vec<NibbleTile> {
    let mut tiles = vec![NibbleTile::zeroed(); tile_count(blocks.len() / per_row, per_row * BLOCK)];
    for (row, blocks) in blocks.chunks(per_row).enumerate() {
        let output = row % GROUP;
        for (tile, block) in tiles[row / GROUP * per_row..].iter_mut().zip(blocks) {
            tile.scales[output] = f16::from_f32(block.scale).to_bits();
            tile.lows[output] = f16::from_f32(block.low).to_bits();
            for at in 0..BLOCK / 2 {
                let (first, second) = (block.nibbles[at], block.nibbles[at + BLOCK / 2]);
                tile.quads[at / 4][output][at % 4] = first | second << 4;
            }
        }
    }
    tiles
}

/// Quantises `[outputs][inputs]` weights.
pub(super) fn pack(weights: &[f32], inputs: usize) -> Vec<NibbleTile> {
    let per_row = inputs.div_ceil(BLOCK);
    let mut blocks = vec![NibbleBlock::zeroed(); weights.len() / inputs * per_row];
    threads::for_each(blocks.chunks_mut(per_row).zip(weights.chunks(inputs)), |(blocks, row)| {
        for (block, values) in blocks.iter_mut().zip(row.chunks(BLOCK)) {
            *block = quantise(&padded(values));
        }
    });
    arrange(&blocks, per_row)
}

/// The best of several grids, which reach a little past the extreme values or stop short of them.
fn quantise(values: &[f32; BLOCK]) -> NibbleBlock {
    const OVERHANGS: [(f32, f32); 6] =
        [(0.0, 0.0), (0.3, 0.3), (0.6, 0.0), (0.0, 0.6), (0.6, 0.6), (-0.25, -0.25)];
    let least = values.iter().fold(f32::MAX, |a, &b| a.min(b));
    let range = values.iter().fold(f32::MIN, |a, &b| a.max(b)) - least;
    let mean = sum(*values) / BLOCK as f32;
    let centred = values.map(|value| value - mean);
    let fits = OVERHANGS.map(|(below, above)| {
        let inverse = inverse(range / (LARGEST + below + above));
        let step = |value: f32| ((value - least) * inverse - below).clamp(0.0, LARGEST);
        Fit::of(values.map(|value| step(value) + ROUNDER - ROUNDER), &centred)
    });
    let best = fits.iter().fold(&fits[0], |a, b| if b.explained > a.explained { b } else { a });
    NibbleBlock {
        nibbles: best.steps.map(|step| step as u8),
        scale: best.scale,
        low: mean - best.scale * best.mean_step,
    }
}

/// The least-squares line from a block's nibbles to its values.
struct Fit {
    steps: [f32; BLOCK],
    mean_step: f32,
    scale: f32,
    /// How much of the values' sum of squares it accounts for.
    explained: f32,
}

impl Fit {
    fn of(steps: [f32; BLOCK], centred: &[f32; BLOCK]) -> Self {
        let mean_step = sum(steps) / BLOCK as f32;
        let variance = sum(steps.map(|step| (step - mean_step) * (step - mean_step)));
        let covariance = sum(std::array::from_fn(|at| steps[at] * centred[at]));
        let scale = covariance * inverse(variance);
        Self { steps, mean_step, scale, explained: scale * covariance }
    }
}

/// Four separate sums vectorise.
#[inline(always)]
fn sum(values: [f32; BLOCK]) -> f32 {
    let add = |sums: [f32; 4], quad: &[f32; 4]| std::array::from_fn(|at| sums[at] + quad[at]);
    values.as_chunks().0.iter().fold([0.0; 4], add).iter().sum()
}
