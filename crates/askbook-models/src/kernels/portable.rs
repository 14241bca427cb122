//! The product in plain Rust, for processors that have none of the other kernels' instructions.

use std::mem::MaybeUninit;

use bytemuck::{cast, cast_ref};

use super::nibbles::NibbleTile;
use super::packed::{Block, GROUP, Tile, Totals, widened};

/// Without the instruction, `mul_add` is a slow call to the C library.
pub(super) const HAS_FMA: bool = cfg!(any(target_feature = "fma", target_arch = "aarch64"));

/// A 16-bit value for each run of one half of a block: `[output][pair]`.
type Runs = [i16; 2 * GROUP];

/// One group of outputs for `N` tokens. It adds each run in 16 bits, as the layout allows, in
/// fixed-size loops that vectorise on any processor.
pub(super) fn group<const N: usize>(
    tiles: &[Tile],
    tokens: [&[Block]; N],
    bias: &Totals,
    results: [&mut MaybeUninit<Totals>; N],
) {
    let mut totals = [*bias; N];
    let mut weights = [[[0; 2 * GROUP]; 2]; 8];
    for (at, tile) in tiles.iter().enumerate() {
        widen(tile, &mut weights);
        let scales = widened(tile.scales);
        for (totals, token) in totals.iter_mut().zip(tokens) {
            add_block(totals, &weights, &scales, &token[at]);
        }
    }
    for (result, totals) in results.into_iter().zip(totals) {
        result.write(totals);
    }
}

/// For each quad, the first weight of every pair and the second.
#[inline(never)]
fn widen(tile: &Tile, weights: &mut [[Runs; 2]; 8]) {
    let quads: &[[u16; 2 * GROUP]; 8] = cast_ref(&tile.quads);
    for ([first, second], pairs) in weights.iter_mut().zip(quads) {
        for run in 0..2 * GROUP {
            let pair = u16::from_le(pairs[run]);
            (first[run], second[run]) = ((pair & 0xff) as i16, (pair >> 8) as i16);
        }
    }
}

#[inline(never)]
fn add_block(totals: &mut Totals, weights: &[[Runs; 2]; 8], scales: &Totals, block: &Block) {
    let mut sums = [0; GROUP];
    for half in 0..2 {
        let mut runs: Runs = cast([block.run_offsets[half]; GROUP]);
        for quad in 4 * half..4 * half + 4 {
            let [a, b, c, d] = block.quads[quad].map(i16::from);
            let values: [Runs; 2] = cast([[[a, c]; GROUP], [[b, d]; GROUP]]);
            for (weights, values) in weights[quad].iter().zip(&values) {
                for run in 0..2 * GROUP {
                    runs[run] = runs[run].wrapping_add(weights[run].wrapping_mul(values[run]));
                }
            }
        }
        for (sum, both_runs) in sums.iter_mut().zip(cast::<_, [i32; GROUP]>(runs)) {
            *sum += (both_runs << 16 >> 16) + (both_runs >> 16);
        }
    }
    for output in 0..GROUP {
        totals[output] = mul_add(sums[output] as f32, scales[output] * block.scale, totals[output]);
    }
}

/// One group of 4-bit outputs for `N` tokens.
pub(super) fn nibble_group<const N: usize>(
    tiles: &[NibbleTile],
    tokens: [&[Block]; N],
    bias: &Totals,
    results: [&mut MaybeUninit<Totals>; N],
) {
    let mut totals = [*bias; N];
    let mut weights = [[0; 4 * GROUP]; 8];
    for (at, tile) in tiles.iter().enumerate() {
        for (quad, bytes) in tile.quads.iter().enumerate() {
            for (lane, byte) in bytes.as_flattened().iter().enumerate() {
                (weights[quad][lane], weights[quad + 4][lane]) =
                    ((byte & 0xf).into(), (byte >> 4).into());
            }
        }
        let [scales, lows] = [tile.scales, tile.lows].map(widened);
        for (totals, token) in totals.iter_mut().zip(tokens) {
            let (block, mut lanes) = (&token[at], [0_i16; 4 * GROUP]);
            for (weights, values) in weights.iter().zip(block.quads) {
                let values: [i16; 4 * GROUP] = cast([values.map(i16::from); GROUP]);
                for lane in 0..4 * GROUP {
                    lanes[lane] += values[lane].wrapping_mul(weights[lane]);
                }
            }
            for (output, lanes) in lanes.as_chunks::<4>().0.iter().enumerate() {
                let sum = lanes.map(i32::from).iter().sum::<i32>() as f32;
                let total = mul_add(sum, scales[output] * block.scale, totals[output]);
                totals[output] = mul_add(lows[output], block.sum, total);
            }
        }
    }
    for (result, totals) in results.into_iter().zip(totals) {
        result.write(totals);
    }
}

#[inline(always)]
fn mul_add(a: f32, b: f32, c: f32) -> f32 {
    if HAS_FMA { a.mul_add(b, c) } else { a * b + c }
}
