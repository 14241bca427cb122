//! The int8 product in plain Rust: the twin of the x86 kernels, and the kernel on Arm.

use std::mem::MaybeUninit;

use half::f16;

use super::packed::{Block, GROUP, Tile, Totals};

/// One group of outputs for `N` tokens. The fixed-size loops are what lets it vectorise.
pub(super) fn group<const N: usize>(
    tiles: &[Tile],
    tokens: [&[Block]; N],
    bias: &Totals,
    results: [&mut MaybeUninit<Totals>; N],
) {
    let mut totals = [*bias; N];
    for (at, tile) in tiles.iter().enumerate() {
        let scales = tile.scales.map(|bits| f16::from_bits(bits).to_f32());
        for (totals, token) in totals.iter_mut().zip(tokens) {
            let block = &token[at];
            let mut sums = [block.offset; GROUP];
            for (weights, values) in tile.quads.iter().zip(&block.quads) {
                for (sum, weights) in sums.iter_mut().zip(weights) {
                    for lane in 0..4 {
                        *sum += i32::from(i16::from(weights[lane]) * i16::from(values[lane]));
                    }
                }
            }
            for output in 0..GROUP {
                let scale = scales[output] * block.scale;
                totals[output] = (sums[output] as f32).mul_add(scale, totals[output]);
            }
        }
    }
    for (result, totals) in results.into_iter().zip(totals) {
        result.write(totals);
    }
}
