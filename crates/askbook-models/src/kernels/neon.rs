//! The product with Arm's dot-product instructions, which every Apple processor has.
#![allow(unsafe_code)]

use std::arch::aarch64::*;
use std::arch::asm;
use std::mem::MaybeUninit;

use bytemuck::cast;

use super::nibbles::NibbleTile;
use super::packed::{Block, Tile, Totals, widened};

/// One group of outputs for `N` tokens, eight outputs at a time. Six tokens' activations and sums
/// take 24 of the 32 registers.
#[target_feature(enable = "neon,dotprod")]
pub(super) fn group<const N: usize>(
    tiles: &[Tile],
    tokens: [&[Block]; N],
    bias: &Totals,
    results: [&mut MaybeUninit<Totals>; N],
) {
    for token in tokens {
        assert_eq!(token.len(), tiles.len());
    }
    let mut totals = [cast::<Totals, [[float32x4_t; 2]; 4]>(*bias); N];
    for (at, tile) in tiles.iter().enumerate() {
        let values: [[int8x16_t; 2]; N] = tokens.map(|token| cast(token[at].quads));
        let scales: [[float32x4_t; 2]; 4] = cast(widened(tile.scales));
        for part in 0..4 {
            // `sdot` takes signed weights, so their shift is undone and the sums start from zero.
            let weights = |quad: usize| {
                let shifted: [int8x16_t; 2] = cast(tile.quads[quad].as_chunks::<8>().0[part]);
                shifted.map(|shifted| veorq_s8(shifted, vdupq_n_s8(i8::MIN)))
            };
            let mut sums = [[vdupq_n_s32(0); 2]; N];
            for half in 0..2 {
                let values = values.map(|values| values[half]);
                add_quad::<N, 0>(&mut sums, weights(4 * half), values);
                add_quad::<N, 1>(&mut sums, weights(4 * half + 1), values);
                add_quad::<N, 2>(&mut sums, weights(4 * half + 2), values);
                add_quad::<N, 3>(&mut sums, weights(4 * half + 3), values);
            }
            for token in 0..N {
                for (side, total) in totals[token][part].iter_mut().enumerate() {
                    let scale = vmulq_n_f32(scales[part][side], tokens[token][at].scale);
                    *total = vfmaq_f32(*total, vcvtq_f32_s32(sums[token][side]), scale);
                }
            }
        }
    }
    for token in 0..N {
        results[token].write(cast(totals[token]));
    }
}

/// One group of 4-bit outputs for `N` tokens. Eight outputs are unpacked into sixteen registers.
#[target_feature(enable = "neon,dotprod")]
pub(super) fn nibble_group<const N: usize>(
    tiles: &[NibbleTile],
    tokens: [&[Block]; N],
    bias: &Totals,
    results: [&mut MaybeUninit<Totals>; N],
) {
    for token in tokens {
        assert_eq!(token.len(), tiles.len());
    }
    let mut totals = [cast::<Totals, [[float32x4_t; 2]; 4]>(*bias); N];
    for (at, tile) in tiles.iter().enumerate() {
        let [scales, lows]: [[[float32x4_t; 2]; 4]; 2] =
            cast([tile.scales, tile.lows].map(widened));
        for part in 0..4 {
            let mut weights = [[[vdupq_n_s8(0); 2]; 4]; 2];
            for (quad, bytes) in tile.quads.iter().enumerate() {
                let bytes: [uint8x16_t; 2] = cast(bytes.as_chunks::<8>().0[part]);
                weights[0][quad] = cast(bytes.map(|bytes| vandq_u8(bytes, vdupq_n_u8(0xf))));
                weights[1][quad] = cast(bytes.map(|bytes| vshrq_n_u8::<4>(bytes)));
            }
            for token in 0..N {
                let (block, mut sums) = (&tokens[token][at], [[vdupq_n_s32(0); 2]]);
                for (weights, values) in weights.iter().zip(cast::<_, [int8x16_t; 2]>(block.quads))
                {
                    add_quad::<1, 0>(&mut sums, weights[0], [values]);
                    add_quad::<1, 1>(&mut sums, weights[1], [values]);
                    add_quad::<1, 2>(&mut sums, weights[2], [values]);
                    add_quad::<1, 3>(&mut sums, weights[3], [values]);
                }
                for (side, total) in totals[token][part].iter_mut().enumerate() {
                    let scale = vmulq_n_f32(scales[part][side], block.scale);
                    *total = vfmaq_f32(*total, vcvtq_f32_s32(sums[0][side]), scale);
                    *total = vfmaq_n_f32(*total, lows[part][side], block.sum);
                }
            }
        }
    }
    for token in 0..N {
        results[token].write(cast(totals[token]));
    }
}

/// Adds, for each token, the dot products of eight outputs' weights with one quad of its values.
#[inline]
#[target_feature(enable = "neon,dotprod")]
fn add_quad<const N: usize, const QUAD: usize>(
    sums: &mut [[int32x4_t; 2]; N],
    weights: [int8x16_t; 2],
    values: [int8x16_t; N],
) {
    for (sums, values) in sums.iter_mut().zip(values) {
        for (sum, weights) in sums.iter_mut().zip(weights) {
            // SAFETY: it touches only these registers. Its intrinsic is not yet in stable Rust.
            unsafe {
                asm!(
                    "sdot {sum:v}.4s, {weights:v}.16b, {values:v}.4b[{quad}]",
                    sum = inout(vreg) *sum,
                    weights = in(vreg) weights,
                    values = in(vreg) values,
                    quad = const QUAD,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
        }
    }
}
