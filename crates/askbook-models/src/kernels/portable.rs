//! The int8 product in plain Rust, for processors that have none of the other kernels' instructions.

use std::mem::MaybeUninit;

use bytemuck::{cast, cast_ref};

use super::packed::{Block, GROUP, Tile, Totals};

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
        let scales = tile.wide_scales();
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
        let (sum, scale) = (sums[output] as f32, scales[output] * block.scale);
        let total = totals[output];
        totals[output] = if HAS_FMA { sum.mul_add(scale, total) } else { sum * scale + total };
    }
}
