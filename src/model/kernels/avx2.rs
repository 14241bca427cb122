//! The int8 product with AVX2.

use std::arch::x86_64::*;

use bytemuck::{cast, cast_ref};

use super::packed::{Block, GROUP, Tile};

/// How many tiles ahead to fetch; the processor's own prefetcher stops at each page's end.
const AHEAD: usize = 4;

/// One group of outputs for `N` tokens, eight outputs at a time.
#[target_feature(enable = "avx2,fma,f16c")]
pub(super) fn group<const N: usize>(tiles: &[Tile], tokens: [&[Block]; N]) -> [[f32; GROUP]; N] {
    for token in tokens {
        assert_eq!(token.len(), tiles.len());
    }
    let ones = _mm256_set1_epi16(1);
    let mut totals = [[_mm256_setzero_ps(); 4]; N];
    for (at, tile) in tiles.iter().enumerate() {
        let ahead = std::ptr::from_ref(tile).wrapping_add(AHEAD).cast::<i8>();
        for line in 0..size_of::<Tile>() / 64 {
            _mm_prefetch::<_MM_HINT_T0>(ahead.wrapping_add(line * 64));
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
    totals.map(cast)
}
