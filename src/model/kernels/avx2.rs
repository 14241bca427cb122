//! The int8 product with AVX2.

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use bytemuck::{cast, cast_ref};

use super::packed::{BLOCK, Block, ROUNDER, SHIFT, Tile, Totals, inverse};

/// How many tiles ahead to fetch; the processor's own prefetcher stops at each page's end.
const AHEAD: usize = 4;

/// One group of outputs for `N` tokens, eight outputs at a time.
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
    let mut totals = [cast::<Totals, [__m256; 4]>(*bias); N];
    for (at, tile) in tiles.iter().enumerate() {
        let ahead = std::ptr::from_ref(tile).wrapping_add(AHEAD).cast::<i8>();
        for line in 0..size_of::<Tile>() / 64 {
            _mm_prefetch::<_MM_HINT_T2>(ahead.wrapping_add(line * 64));
        }
        let quads: &[[__m256i; 4]; 8] = cast_ref(&tile.quads);
        let scales: &[__m128i; 4] = cast_ref(&tile.scales);
        for part in 0..4 {
            let mut sums = [_mm256_setzero_si256(); N];
            for (quad, weights) in quads.iter().enumerate() {
                // Shifted weights would saturate the 16-bit pair sums. So the shift is undone,
                // and each weight's sign is moved to the activation.
                let weights = _mm256_xor_si256(weights[part], _mm256_set1_epi8(i8::MIN));
                let sizes = _mm256_abs_epi8(weights);
                for token in 0..N {
                    let values = _mm256_set1_epi32(cast(tokens[token][at].quads[quad]));
                    let pairs = _mm256_maddubs_epi16(sizes, _mm256_sign_epi8(values, weights));
                    sums[token] = _mm256_add_epi32(sums[token], _mm256_madd_epi16(pairs, ones));
                }
            }
            let scales = _mm256_cvtph_ps(scales[part]);
            for token in 0..N {
                let scale = _mm256_mul_ps(scales, _mm256_set1_ps(tokens[token][at].scale));
                let sum = _mm256_cvtepi32_ps(sums[token]);
                totals[token][part] = _mm256_fmadd_ps(sum, scale, totals[token][part]);
            }
        }
    }
    for token in 0..N {
        results[token].write(cast(totals[token]));
    }
}

/// The twin of `packed::quantise_block`, for many blocks.
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn quantise(values: &[[f32; BLOCK]], blocks: &mut [Block]) {
    for (values, block) in values.iter().zip(blocks) {
        let [a, b, c, d]: [__m256i; 4] = cast(*values);
        let size = |values| _mm256_and_si256(values, _mm256_set1_epi32(i32::MAX));
        let largest = _mm256_max_epi32(
            _mm256_max_epi32(size(a), size(b)),
            _mm256_max_epi32(size(c), size(d)),
        );
        let scale = f32::from_bits(across(largest, |a, b| _mm_max_epi32(a, b)) as u32) / 127.0;
        let (inverse, rounder) = (_mm256_set1_ps(inverse(scale)), _mm256_set1_ps(ROUNDER));
        let round = |values| {
            let shifted =
                _mm256_add_ps(_mm256_mul_ps(_mm256_castsi256_ps(values), inverse), rounder);
            _mm256_sub_epi32(_mm256_castps_si256(shifted), _mm256_castps_si256(rounder))
        };
        let (a, b, c, d) = (round(a), round(b), round(c), round(d));
        let sums = _mm256_add_epi32(_mm256_add_epi32(a, b), _mm256_add_epi32(c, d));
        // Packing interleaves the two halves of each vector, and the permutation undoes that.
        let bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
        let bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        let offset = across(sums, |a, b| _mm_add_epi32(a, b)).wrapping_mul(-SHIFT);
        *block = Block { quads: cast(bytes), scale, offset };
    }
}

/// Combines a vector's eight lanes.
#[inline]
#[target_feature(enable = "avx2")]
fn across(lanes: __m256i, combine: impl Fn(__m128i, __m128i) -> __m128i) -> i32 {
    let four = combine(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256::<1>(lanes));
    let two = combine(four, _mm_shuffle_epi32::<0b1110>(four));
    _mm_cvtsi128_si32(combine(two, _mm_shuffle_epi32::<0b01>(two)))
}
