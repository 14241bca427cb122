//! The int8 product in plain Rust: the twin of the x86 kernels, and the kernel on Arm.

use half::f16;

use super::packed::{Block, GROUP, Tile};

/// One group of outputs for `N` tokens. The fixed-size loops are what lets it vectorise.
pub(super) fn group<const N: usize>(tiles: &[Tile], tokens: [&[Block]; N]) -> [[f32; GROUP]; N] {
    let mut totals = [[0.0f32; GROUP]; N];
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
    totals
}
