//! The int8 layouts of weights and activations, which every product kernel shares.
//!
//! Both have a scale for each 32 values, so a very large activation costs the precision of its
//! own block only.
#![allow(unsafe_code)]

use bytemuck::{Pod, Zeroable};
use half::f16;

use super::simd::{Instructions, Kernel};
use super::threads;

/// Inputs that share a scale.
pub const BLOCK: usize = 32;
/// Outputs that are computed together.
pub const GROUP: usize = 32;
/// Weights are stored plus this, because VNNI multiplies unsigned bytes by signed ones.
pub(super) const SHIFT: i32 = 128;
/// Adding 1.5 * 2^23 leaves the nearest integer in the low bits; a cast would not vectorise.
pub(super) const ROUNDER: f32 = 12_582_912.0;

/// One token's results for one group.
pub(super) type Totals = [f32; GROUP];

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
pub(super) struct Block {
    pub quads: [[i8; 4]; BLOCK / 4],
    pub scale: f32,
    /// What a sum starts from, to undo `SHIFT`.
    pub offset: i32,
}

pub fn tile_count(outputs: usize, inputs: usize) -> usize {
    outputs.div_ceil(GROUP) * inputs.div_ceil(BLOCK)
}

/// Quantises `[outputs][inputs]` weights.
pub fn pack(weights: &[f32], inputs: usize) -> Vec<Tile> {
    let mut tiles = vec![Tile::zeroed(); tile_count(weights.len() / inputs, inputs)];
    let groups = tiles.chunks_mut(inputs.div_ceil(BLOCK)).zip(weights.chunks(GROUP * inputs));
    threads::for_each(groups, |(tiles, rows)| {
        for (output, row) in rows.chunks(inputs).enumerate() {
            for (tile, values) in tiles.iter_mut().zip(row.chunks(BLOCK)) {
                let values = padded(values);
                let scale = f16_at_least(largest(&values) / 127.0);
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
                Instructions::Portable => blocks
                    .iter_mut()
                    .zip(whole)
                    .for_each(|(block, values)| *block = quantise_block(values)),
                // SAFETY: every other kernel implies AVX2.
                #[cfg(target_arch = "x86_64")]
                _ => unsafe { super::avx2::quantise(whole, blocks) },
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
    let scale = largest(values) / 127.0;
    let rounded = rounded(values, scale);
    let mut bytes = [0i8; BLOCK];
    let mut sum = 0;
    for at in 0..BLOCK {
        bytes[at] = rounded[at] as i8;
        sum += rounded[at];
    }
    Block { quads: bytemuck::cast(bytes), scale, offset: -SHIFT * sum }
}

#[inline(always)]
pub(super) fn padded(values: &[f32]) -> [f32; BLOCK] {
    let mut block = [0.0; BLOCK];
    block[..values.len()].copy_from_slice(values);
    block
}

#[inline(always)]
fn largest(values: &[f32; BLOCK]) -> f32 {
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
    if scale >= f32::MIN_POSITIVE { 1.0 / scale } else { 0.0 }
}

/// Rounding a scale up keeps every weight within ±127.
fn f16_at_least(value: f32) -> f16 {
    let nearest = f16::from_f32(value);
    if nearest.to_f32() < value { f16::from_bits(nearest.to_bits() + 1) } else { nearest }
}
