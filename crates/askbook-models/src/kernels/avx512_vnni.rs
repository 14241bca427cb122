//! The product with AVX-512 VNNI.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::{MaybeUninit, transmute};

use bytemuck::cast;

use super::avx2::prefetch_after;
use super::nibbles::NibbleTile;
use super::packed::{Block, Tile, Totals};

/// How many tiles ahead to fetch; the processor's own prefetcher stops at each page's end.
/// They are fetched into the outer caches only, which streams a fifth faster than into the first.
const AHEAD: usize = 4;

/// One group of outputs for `N` tokens. Six tokens fill the 32 registers.
#[target_feature(enable = "avx512f,avx512bw,avx512vl,avx512vnni")]
pub(super) fn group<const N: usize>(
    tiles: &[Tile],
    tokens: [&[Block]; N],
    bias: &Totals,
    results: [&mut MaybeUninit<Totals>; N],
) {
    for token in tokens {
        assert_eq!(token.len(), tiles.len());
    }
    // SAFETY: 32 floats are two vectors.
    let mut totals = [unsafe { transmute::<Totals, [__m512; 2]>(*bias) }; N];
    for (at, tile) in tiles.iter().enumerate() {
        let ahead = std::ptr::from_ref(tile).wrapping_add(AHEAD).cast::<i8>();
        let mut sums = [[_mm512_setzero_si512(); 2]; N];
        for token in 0..N {
            sums[token] = [_mm512_set1_epi32(tokens[token][at].offset); 2];
        }
        for quad in 0..8 {
            _mm_prefetch::<_MM_HINT_T2>(ahead.wrapping_add(quad * 128));
            _mm_prefetch::<_MM_HINT_T2>(ahead.wrapping_add(quad * 128 + 64));
            // SAFETY: any 128 bytes are two vectors.
            let weights: [__m512i; 2] = unsafe { transmute(tile.quads[quad]) };
            for token in 0..N {
                let values = _mm512_set1_epi32(cast(tokens[token][at].quads[quad]));
                for (sum, weights) in sums[token].iter_mut().zip(weights) {
                    *sum = _mm512_dpbusd_epi32(*sum, weights, values);
                }
            }
        }
        _mm_prefetch::<_MM_HINT_T2>(ahead.wrapping_add(1024));
        let scales: [__m256i; 2] = cast(tile.scales);
        for half in 0..2 {
            let scales = _mm512_cvtph_ps(scales[half]);
            for token in 0..N {
                let scale = _mm512_mul_ps(scales, _mm512_set1_ps(tokens[token][at].scale));
                let sum = _mm512_cvtepi32_ps(sums[token][half]);
                totals[token][half] = _mm512_fmadd_ps(sum, scale, totals[token][half]);
            }
        }
    }
    for token in 0..N {
        // SAFETY: two vectors are 32 floats.
        results[token].write(unsafe { transmute::<[__m512; 2], Totals>(totals[token]) });
    }
}

/// One group of 4-bit outputs for `N` tokens. The whole tile is unpacked into sixteen registers.
#[target_feature(enable = "avx512f,avx512bw,avx512vl,avx512vnni")]
pub(super) fn nibble_group<const N: usize>(
    tiles: &[NibbleTile],
    tokens: [&[Block]; N],
    bias: &Totals,
    results: [&mut MaybeUninit<Totals>; N],
) {
    for token in tokens {
        assert_eq!(token.len(), tiles.len());
    }
    // SAFETY: 32 floats are two vectors.
    let mut totals = [unsafe { transmute::<Totals, [__m512; 2]>(*bias) }; N];
    let mask = _mm512_set1_epi8(0xf);
    for (at, tile) in tiles.iter().enumerate() {
        prefetch_after(tile);
        let mut weights = [[mask; 2]; 8];
        for quad in 0..4 {
            // SAFETY: any 128 bytes are two vectors.
            let bytes: [__m512i; 2] = unsafe { transmute(tile.quads[quad]) };
            for (half, bytes) in bytes.into_iter().enumerate() {
                weights[quad][half] = _mm512_and_si512(bytes, mask);
                weights[quad + 4][half] = _mm512_and_si512(_mm512_srli_epi16::<4>(bytes), mask);
            }
        }
        let [scales, lows]: [[__m256i; 2]; 2] = cast([tile.scales, tile.lows]);
        let scales = [_mm512_cvtph_ps(scales[0]), _mm512_cvtph_ps(scales[1])];
        let lows = [_mm512_cvtph_ps(lows[0]), _mm512_cvtph_ps(lows[1])];
        for token in 0..N {
            let block = &tokens[token][at];
            let mut sums = [_mm512_setzero_si512(); 2];
            for (weights, values) in weights.iter().zip(block.quads) {
                let values = _mm512_set1_epi32(cast(values));
                for (sum, &weights) in sums.iter_mut().zip(weights) {
                    *sum = _mm512_dpbusd_epi32(*sum, weights, values);
                }
            }
            for (half, total) in totals[token].iter_mut().enumerate() {
                let scale = _mm512_mul_ps(scales[half], _mm512_set1_ps(block.scale));
                *total = _mm512_fmadd_ps(_mm512_cvtepi32_ps(sums[half]), scale, *total);
                *total = _mm512_fmadd_ps(lows[half], _mm512_set1_ps(block.sum), *total);
            }
        }
    }
    for token in 0..N {
        // SAFETY: two vectors are 32 floats.
        results[token].write(unsafe { transmute::<[__m512; 2], Totals>(totals[token]) });
    }
}
