//! The product with AVX-VNNI, the 256-bit dot product of Intel's laptops since 2021.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use bytemuck::{cast, cast_ref};

use super::avx2::{add_scaled, nibble_group_by, prefetch_after};
use super::nibbles::NibbleTile;
use super::packed::{Block, Tile, Totals};

/// The instruction has two encodings, which are different target features.
macro_rules! define_kernel {
    ($features:literal, $dot_product:ident) => {
        use super::*;

        /// One group of outputs for `N` tokens, sixteen outputs at a time. Six tokens fill the 16
        /// registers.
        #[target_feature(enable = $features)]
        pub fn group<const N: usize>(
            tiles: &[Tile],
            tokens: [&[Block]; N],
            bias: &Totals,
            results: [&mut MaybeUninit<Totals>; N],
        ) {
            for token in tokens {
                assert_eq!(token.len(), tiles.len());
            }
            let mut totals = [cast::<Totals, [[__m256; 2]; 2]>(*bias); N];
            for (at, tile) in tiles.iter().enumerate() {
                prefetch_after(tile);
                let quads: &[[[__m256i; 2]; 2]; 8] = cast_ref(&tile.quads);
                let scales: &[[__m128i; 2]; 2] = cast_ref(&tile.scales);
                for side in 0..2 {
                    let mut sums = [[_mm256_setzero_si256(); 2]; N];
                    for token in 0..N {
                        sums[token] = [_mm256_set1_epi32(tokens[token][at].offset); 2];
                    }
                    for (quad, weights) in quads.iter().enumerate() {
                        for token in 0..N {
                            let values = _mm256_set1_epi32(cast(tokens[token][at].quads[quad]));
                            for (sum, weights) in sums[token].iter_mut().zip(weights[side]) {
                                *sum = $dot_product(*sum, weights, values);
                            }
                        }
                    }
                    for token in 0..N {
                        let block = &tokens[token][at];
                        add_scaled(&mut totals[token][side], sums[token], scales[side], block);
                    }
                }
            }
            for token in 0..N {
                results[token].write(cast(totals[token]));
            }
        }

        #[target_feature(enable = $features)]
        pub fn nibble_group<const N: usize>(
            tiles: &[NibbleTile],
            tokens: [&[Block]; N],
            bias: &Totals,
            results: [&mut MaybeUninit<Totals>; N],
        ) {
            let dot = |weights: &[__m256i; 8], block: &Block| {
                let mut sums = _mm256_setzero_si256();
                for (&weights, values) in weights.iter().zip(block.quads) {
                    sums = $dot_product(sums, weights, _mm256_set1_epi32(cast(values)));
                }
                sums
            };
            // SAFETY: this function has the features that it needs.
            unsafe { nibble_group_by(dot, tiles, tokens, bias, results) }
        }
    };
}

pub(super) mod vex {
    define_kernel!("avx2,fma,f16c,avxvnni", _mm256_dpbusd_avx_epi32);
}

#[cfg(test)]
pub(super) mod evex {
    define_kernel!("avx2,fma,f16c,avx512vl,avx512vnni", _mm256_dpbusd_epi32);
}
