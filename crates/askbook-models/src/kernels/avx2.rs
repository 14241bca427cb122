//! The product with AVX2.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use bytemuck::{cast, cast_ref};

use super::nibbles::NibbleTile;
use super::packed::{ACTIVATION_NORM, BLOCK, Block, ROUNDER, SHIFT, Tile, Totals, inverse};

/// One group of outputs for `N` tokens, sixteen outputs at a time. It adds in 16 bits for as long
/// as the layout allows; see `packed`.
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn group<const N: usize>(
    tiles: &[Tile],
    tokens: [&[Block]; N],
    bias: &Totals,
    results: [&mut MaybeUninit<Totals>; N],
) {
    for token in tokens {
        assert_eq!(token.len(), tiles.len());
    }
    let ones = _mm256_set1_epi16(1);
    let mut totals = [cast::<Totals, [[__m256; 2]; 2]>(*bias); N];
    for (at, tile) in tiles.iter().enumerate() {
        prefetch_after(tile);
        let quads: &[[[[__m256i; 2]; 2]; 4]; 2] = cast_ref(&tile.quads);
        let scales: &[[__m128i; 2]; 2] = cast_ref(&tile.scales);
        for side in 0..2 {
            let mut sums = [[_mm256_setzero_si256(); 2]; N];
            for (half, quads) in quads.iter().enumerate() {
                for token in 0..N {
                    let block = &tokens[token][at];
                    let mut runs = [_mm256_set1_epi32(cast(block.run_offsets[half])); 2];
                    for (quad, weights) in quads.iter().enumerate() {
                        let values = _mm256_set1_epi32(cast(block.quads[4 * half + quad]));
                        for (run, weights) in runs.iter_mut().zip(weights[side]) {
                            *run = _mm256_add_epi16(*run, _mm256_maddubs_epi16(weights, values));
                        }
                    }
                    for (sum, run) in sums[token].iter_mut().zip(runs) {
                        *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(run, ones));
                    }
                }
            }
            for token in 0..N {
                add_scaled(&mut totals[token][side], sums[token], scales[side], &tokens[token][at]);
            }
        }
    }
    for token in 0..N {
        results[token].write(cast(totals[token]));
    }
}

#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn nibble_group<const N: usize>(
    tiles: &[NibbleTile],
    tokens: [&[Block]; N],
    bias: &Totals,
    results: [&mut MaybeUninit<Totals>; N],
) {
    let dot = |weights: &[__m256i; 8], block: &Block| {
        let product = |quad: usize| {
            _mm256_maddubs_epi16(weights[quad], _mm256_set1_epi32(cast(block.quads[quad])))
        };
        let mut sum = product(0);
        for quad in 1..8 {
            sum = _mm256_add_epi16(sum, product(quad));
        }
        _mm256_madd_epi16(sum, _mm256_set1_epi16(1))
    };
    // SAFETY: this function has the features that it needs.
    unsafe { nibble_group_by(dot, tiles, tokens, bias, results) }
}

/// One group of 4-bit outputs for `N` tokens, eight outputs at a time. `dot` gives the integer sums
/// of their unpacked weights and a block.
///
/// # Safety
///
/// The caller must be compiled with AVX2, FMA and F16C. This takes on its features by being inlined.
#[inline(always)]
pub(super) unsafe fn nibble_group_by<const N: usize>(
    dot: impl Fn(&[__m256i; 8], &Block) -> __m256i,
    tiles: &[NibbleTile],
    tokens: [&[Block]; N],
    bias: &Totals,
    results: [&mut MaybeUninit<Totals>; N],
) {
    for token in tokens {
        assert_eq!(token.len(), tiles.len());
    }
    let mut totals = [cast::<Totals, [__m256; 4]>(*bias); N];
    for (at, tile) in tiles.iter().enumerate() {
        let quads: &[[__m256i; 4]; 4] = cast_ref(&tile.quads);
        let [scales, lows]: [&[__m128i; 4]; 2] = [cast_ref(&tile.scales), cast_ref(&tile.lows)];
        // SAFETY: the caller has the features.
        unsafe {
            prefetch_after(tile);
            let mask = _mm256_set1_epi8(0xf);
            for part in 0..4 {
                let mut weights = [mask; 8];
                for quad in 0..4 {
                    let bytes = quads[quad][part];
                    weights[quad] = _mm256_and_si256(bytes, mask);
                    weights[quad + 4] = _mm256_and_si256(_mm256_srli_epi16::<4>(bytes), mask);
                }
                let (scales, lows) = (_mm256_cvtph_ps(scales[part]), _mm256_cvtph_ps(lows[part]));
                for token in 0..N {
                    let (block, total) = (&tokens[token][at], &mut totals[token][part]);
                    let sums = _mm256_cvtepi32_ps(dot(&weights, block));
                    let scales = _mm256_mul_ps(scales, _mm256_set1_ps(block.scale));
                    *total = _mm256_fmadd_ps(sums, scales, *total);
                    *total = _mm256_fmadd_ps(lows, _mm256_set1_ps(block.sum), *total);
                }
            }
        }
    }
    for token in 0..N {
        results[token].write(cast(totals[token]));
    }
}

/// The processor's own prefetcher stops at each page's end. Fetching into the outer caches only
/// streams a fifth faster than into the first.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) fn prefetch_after<T>(tile: &T) {
    const BYTES_AHEAD: usize = 4352;
    let ahead = std::ptr::from_ref(tile).cast::<i8>().wrapping_add(BYTES_AHEAD);
    for line in 0..size_of::<T>() / 64 {
        _mm_prefetch::<_MM_HINT_T2>(ahead.wrapping_add(line * 64));
    }
}

/// Adds a block's integer sums for sixteen outputs to their totals.
#[inline]
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn add_scaled(
    totals: &mut [__m256; 2],
    sums: [__m256i; 2],
    weight_scales: [__m128i; 2],
    block: &Block,
) {
    for part in 0..2 {
        let scale =
            _mm256_mul_ps(_mm256_cvtph_ps(weight_scales[part]), _mm256_set1_ps(block.scale));
        totals[part] = _mm256_fmadd_ps(_mm256_cvtepi32_ps(sums[part]), scale, totals[part]);
    }
}

/// The twin of `packed::quantise_block`, for many blocks.
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn quantise(values: &[[f32; BLOCK]], blocks: &mut [Block]) {
    for (values, block) in values.iter().zip(blocks) {
        let [a, b, c, d]: [__m256; 4] = cast(*values);

        // The scale. Magnitudes order as their bits do.
        let size = |values| _mm256_and_si256(cast(values), _mm256_set1_epi32(i32::MAX));
        let larger = |a, b| _mm256_max_epi32(size(a), size(b));
        let singles = _mm256_max_epi32(larger(a, b), larger(c, d));
        let pairs = larger(_mm256_hadd_ps(a, b), _mm256_hadd_ps(c, d));
        let peak = largest(fold(_mm256_max_epi32(singles, pairs), |a, b| _mm_max_epi32(a, b)));
        let squares = |a, b| {
            let sums = _mm256_add_ps(_mm256_mul_ps(a, a), _mm256_mul_ps(b, b));
            cast(fold(cast(sums), |a, b| cast(_mm_add_ps(cast(a), cast(b)))))
        };
        let norm = largest(cast(_mm_hadd_ps(squares(a, b), squares(c, d)))).sqrt();
        let scale = f32::max(peak / 127.0, norm / ACTIVATION_NORM);

        // The bytes. Packing interleaves the two halves of each vector, and the permutation undoes that.
        let (inverse, rounder) = (_mm256_set1_ps(inverse(scale)), _mm256_set1_ps(ROUNDER));
        let round = |values| {
            let shifted = _mm256_add_ps(_mm256_mul_ps(values, inverse), rounder);
            _mm256_sub_epi32(cast(shifted), cast(rounder))
        };
        let (a, b, c, d) = (round(a), round(b), round(c), round(d));
        let bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
        let bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));

        // The offsets
        let sums = |a, b| fold(_mm256_add_epi32(a, b), |a, b| _mm_add_epi32(a, b));
        let run_sums: [i32; 4] = cast(_mm_hadd_epi32(sums(a, b), sums(c, d)));
        let run_offsets = run_sums.map(|sum| sum.wrapping_mul(-SHIFT));
        *block = Block {
            quads: cast(bytes),
            scale,
            sum: run_sums.into_iter().fold(0, i32::wrapping_add) as f32 * scale,
            offset: run_offsets.into_iter().fold(0, i32::wrapping_add),
            run_offsets: cast(run_offsets.map(|offset| offset as i16)),
        };
    }
}

/// Combines a vector's two halves.
#[inline]
#[target_feature(enable = "avx2")]
fn fold(lanes: __m256i, combine: impl Fn(__m128i, __m128i) -> __m128i) -> __m128i {
    combine(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256::<1>(lanes))
}

/// The largest of four floats that are not negative.
#[inline]
#[target_feature(enable = "avx2")]
fn largest(four: __m128i) -> f32 {
    let two = _mm_max_epi32(four, _mm_shuffle_epi32::<0b1110>(four));
    cast(_mm_cvtsi128_si32(_mm_max_epi32(two, _mm_shuffle_epi32::<0b01>(two))))
}
