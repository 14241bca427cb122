//! The int8 layouts of weights and activations, which every product kernel shares.
//!
//! Both have a scale for each 32 values, so a very large activation costs the precision of its
//! own block only.
//!
//! Without a dot-product instruction, the fastest way to multiply bytes adds the products in 16
//! bits. So the scales are chosen such that those sums cannot overflow:
//!
//! - A *pair* is two neighbouring inputs. AVX2 multiplies a pair of activations by two unsigned
//!   weights and saturates the sum, so a pair of activations sums to at most 128.
//! - A *run* is the first pairs, or the second pairs, of four consecutive quads: eight inputs whose
//!   products share a 16-bit sum. By Cauchy-Schwarz that sum is at most the product of the two
//!   runs' Euclidean norms, so the norms are bounded.
//!
//! On normally distributed values this adds a sixth to the rounding error, and less with outliers.
//! Weights are packed only once, so a search for their best scale wins a part of that back.
#![allow(unsafe_code)]

use bytemuck::{Pod, Zeroable};
use half::f16;

#[cfg(target_arch = "x86_64")]
use super::simd::Instructions;
use super::simd::Kernel;
use super::threads;

/// Inputs that share a scale.
pub const BLOCK: usize = 32;
/// Outputs that are computed together.
pub const GROUP: usize = 32;
/// Weights are stored plus this, because VNNI multiplies unsigned bytes by signed ones.
pub(super) const SHIFT: i32 = 128;
/// The largest norms of a run, before rounding. Rounding adds at most 1.42 to each, and
/// 199.42 * 163.42 is under `i16::MAX`. They are split so that each seldom decides the scale.
const WEIGHT_NORM: f32 = 198.0;
pub(super) const ACTIVATION_NORM: f32 = 162.0;
/// A block with a smaller scale is zero, since the squares of its values would underflow.
const SMALLEST_SCALE: f32 = 1e-18;
/// Adding 1.5 * 2^23 leaves the nearest integer in the low bits; a cast would not vectorise.
pub(super) const ROUNDER: f32 = 12_582_912.0;

/// One token's results for one group.
pub type Totals = [f32; GROUP];

/// The weights of one group of outputs for one block of inputs.
/// A matrix is `[group][block]` of these, padded with zero weights.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Tile {
    /// `[input / 4][output][input % 4]`
    pub(super) quads: [[[u8; 4]; GROUP]; BLOCK / 4],
    /// One f16 for each output.
    pub(super) scales: [u16; GROUP],
}

/// One block of one token's activations.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Block {
    pub quads: [[i8; 4]; BLOCK / 4],
    pub scale: f32,
    /// What the block's sum starts from, to undo `SHIFT`.
    pub offset: i32,
    /// The same for each run, modulo 2^16: `[input / 16][pair]`.
    pub run_offsets: [[i16; 2]; 2],
    /// The sum of its rounded values, times `scale`.
    pub sum: f32,
}

/// f16 as f32. Moving the bits and rebasing the exponent is exact, and it vectorises on processors
/// with no instruction for f16.
#[inline(always)]
pub(super) fn widened(halves: [u16; GROUP]) -> [f32; GROUP] {
    const REBASE: f32 = f32::from_bits((127 + 127 - 15) << 23);
    let moved = |bits: u32| (bits & 0x8000) << 16 | (bits & 0x7fff) << 13;
    halves.map(|bits| f32::from_bits(moved(bits.into())) * REBASE)
}

pub fn tile_count(outputs: usize, inputs: usize) -> usize {
    outputs.div_ceil(GROUP) * inputs.div_ceil(BLOCK)
}

/// Quantises `[outputs][inputs]` weights.
pub(super) fn pack(weights: &[f32], inputs: usize) -> Vec<Tile> {
    let mut tiles = vec![Tile::zeroed(); tile_count(weights.len() / inputs, inputs)];
    let groups = tiles.chunks_mut(inputs.div_ceil(BLOCK)).zip(weights.chunks(GROUP * inputs));
    threads::for_each(groups, |(tiles, rows)| {
        for (output, row) in rows.chunks(inputs).enumerate() {
            for (tile, values) in tiles.iter_mut().zip(row.chunks(BLOCK)) {
                let values = padded(values);
                let scale = weight_scale(&values);
                tile.scales[output] = scale.to_bits();
                let bytes = rounded(&values, scale.to_f32()).map(|value| (value + SHIFT) as u8);
                for (quad, bytes) in tile.quads.iter_mut().zip(bytes.as_chunks().0) {
                    quad[output] = *bytes;
                }
            }
        }
    });
    tiles
}

/// The scale that rounds a block of weights best, among several from the least that keeps the
/// bounds to 4% above it.
fn weight_scale(values: &[f32; BLOCK]) -> f16 {
    const CANDIDATES: u16 = 12;
    /// In f16's last place. Closer scales would round most weights alike.
    const STEP: u16 = 4;
    let least = f32::max(largest(values) / 127.0, largest_norm(values) / WEIGHT_NORM);
    let least = f16_at_least(least);
    let (mut best, mut least_error) = (least, f32::INFINITY);
    for candidate in 0..CANDIDATES {
        let scale = f16::from_bits(least.to_bits().saturating_add(candidate * STEP));
        let error = squared_error(values, scale.to_f32());
        if error < least_error {
            (best, least_error) = (scale, error);
        }
    }
    best
}

#[inline(always)]
fn squared_error(values: &[f32; BLOCK], scale: f32) -> f32 {
    let inverse = inverse(scale);
    // Four separate sums vectorise.
    let mut sums = [0.0; 4];
    for quad in values.as_chunks::<4>().0 {
        for (sum, value) in sums.iter_mut().zip(quad) {
            let error = (value * inverse + ROUNDER - ROUNDER) * scale - value;
            *sum += error * error;
        }
    }
    sums.iter().sum()
}

/// Quantises `[tokens][inputs]` activations into `[tokens][block]`.
pub(super) fn quantise(kernel: Kernel, activations: &[f32], inputs: usize) -> Vec<Block> {
    const TOKENS: usize = 16;
    let per_token = inputs.div_ceil(BLOCK);
    let mut blocks = vec![Block::zeroed(); activations.len() / inputs * per_token];
    let shares = blocks.chunks_mut(TOKENS * per_token).zip(activations.chunks(TOKENS * inputs));
    threads::for_each(shares, |(blocks, rows)| {
        for (blocks, row) in blocks.chunks_mut(per_token).zip(rows.chunks(inputs)) {
            let (whole, rest) = row.as_chunks();
            match kernel.0 {
                // SAFETY: every x86 kernel but the portable one implies AVX2.
                #[cfg(target_arch = "x86_64")]
                fast if fast != Instructions::Portable => unsafe {
                    super::avx2::quantise(whole, blocks);
                },
                _ => {
                    for (block, values) in blocks.iter_mut().zip(whole) {
                        *block = quantise_block(values);
                    }
                }
            }
            if !rest.is_empty() {
                blocks[whole.len()] = quantise_block(&padded(rest));
            }
        }
    });
    blocks
}

#[inline(always)]
fn quantise_block(values: &[f32; BLOCK]) -> Block {
    let pair_sums: [f32; BLOCK / 2] = std::array::from_fn(|at| values[2 * at] + values[2 * at + 1]);
    let peak = f32::max(largest(values), largest(&pair_sums));
    let scale = f32::max(peak / 127.0, largest_norm(values) / ACTIVATION_NORM);
    let rounded = rounded(values, scale);
    let run_sums = sum_runs(rounded);
    let sum: i32 = run_sums.iter().sum();
    Block {
        quads: bytemuck::cast(rounded.map(|value| value as i8)),
        scale,
        sum: sum as f32 * scale,
        offset: -SHIFT * sum,
        run_offsets: bytemuck::cast(run_sums.map(|sum| (-SHIFT * sum) as i16)),
    }
}

/// The sum of each run, added in the order in which AVX2 adds it.
#[inline(always)]
fn sum_runs<T: Copy + std::ops::Add<Output = T>>(values: [T; BLOCK]) -> [T; 4] {
    let column = |at: usize| (values[at] + values[at + 8]) + (values[at + 4] + values[at + 12]);
    [0, 2, 16, 18].map(|first| column(first) + column(first + 1))
}

#[inline(always)]
fn largest_norm(values: &[f32; BLOCK]) -> f32 {
    largest(&sum_runs(values.map(|value| value * value))).sqrt()
}

#[inline(always)]
pub(super) fn padded(values: &[f32]) -> [f32; BLOCK] {
    let mut block = [0.0; BLOCK];
    block[..values.len()].copy_from_slice(values);
    block
}

#[inline(always)]
fn largest<const N: usize>(values: &[f32; N]) -> f32 {
    // Magnitudes order as their bits do, and an integer maximum vectorises.
    let mut bits = 0;
    for value in values {
        bits = value.abs().to_bits().max(bits);
    }
    f32::from_bits(bits)
}

#[inline(always)]
fn rounded(values: &[f32; BLOCK], scale: f32) -> [i32; BLOCK] {
    let inverse = inverse(scale);
    let mut result = [0; BLOCK];
    for at in 0..BLOCK {
        result[at] = i32::from((values[at] * inverse + ROUNDER).to_bits() as i8);
    }
    result
}

#[inline(always)]
pub(super) fn inverse(scale: f32) -> f32 {
    if scale >= SMALLEST_SCALE { 1.0 / scale } else { 0.0 }
}

/// Rounding a scale up keeps the weights within their bounds.
fn f16_at_least(value: f32) -> f16 {
    let nearest = f16::from_f32(value);
    if nearest.to_f32() < value { f16::from_bits(nearest.to_bits() + 1) } else { nearest }
}
