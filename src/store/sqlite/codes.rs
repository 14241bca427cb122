//! Binary quantisation. The codes pick the few passages that are rescored with full vectors.
//!
//! A code has one bit a dimension: the sign of the vector's difference from the collection's
//! centre. With two numbers beside it, that gives an estimate of the cosine (the
//! estimator of RaBitQ, without its rotation). At 384 dimensions a code is a 24th of its vector.

use pulp::{Arch, Simd, WithSimd};

use crate::store::vectors::top_k;
use crate::store::{Key, dot};

/// The query is kept to this many bits a dimension, so that scoring a code is counting bits.
/// Four would take twice the time, and find hardly more.
const BIT_PLANES: usize = 2;

type Word = [u8; 8];

/// Little-endian words: the key, then two floats (offset and scale), then the signs.
pub fn encode(key: Key, vector: &[f32], centre: &[f32]) -> Vec<u8> {
    let residual = difference(vector, centre);
    let l1_norm: f32 = residual.iter().map(|value| value.abs()).sum();
    let scale = dot(&residual, &residual) / l1_norm.max(f32::MIN_POSITIVE);
    let signs = residual.chunks(64).map(|values| bits(values.iter().map(|&value| value > 0.0)));
    let mut code = key.to_le_bytes().to_vec();
    code.extend([dot(centre, &residual), scale].iter().flat_map(|value| value.to_le_bytes()));
    code.extend(signs.flat_map(u64::to_le_bytes));
    code
}

pub struct Codes {
    pub centre: Vec<f32>,
    /// Each holds the codes of one run of keys.
    pub blocks: Vec<Vec<u8>>,
}

impl Codes {
    /// The keys with the highest estimated cosines.
    pub fn top_candidates(&self, query: &[f32], count: usize) -> Vec<Key> {
        let residual = difference(query, &self.centre);
        let max_level = ((1 << BIT_PLANES) - 1) as f32;
        // A value becomes -3, -1, 1 or 3 steps. Half of the standard deviation is the best step
        // for values that are normally distributed.
        let step = ((dot(&residual, &residual) / residual.len() as f32).sqrt() / 2.0)
            .max(f32::MIN_POSITIVE);
        let level =
            |value: &f32| ((value / step + max_level) / 2.0).round().clamp(0.0, max_level) as u32;
        let plane = |values: &[f32], at| bits(values.iter().map(|v| level(v) >> at & 1 == 1));
        let planes = residual.chunks(64).map(|values| std::array::from_fn(|at| plane(values, at)));
        let (planes, max_product) = (planes.collect(), max_level * residual.len() as f32);
        let found =
            Arch::new().dispatch(Scan { blocks: &self.blocks, planes, step, max_product, count });
        top_k(found, count).into_iter().map(|(key, _)| key).collect()
    }
}

/// Compiled for each instruction set, since baseline x86-64 has no popcount.
struct Scan<'a> {
    blocks: &'a [Vec<u8>],
    /// `[word][plane]` of the query.
    planes: Vec<[u64; BIT_PLANES]>,
    step: f32,
    /// The dot product, in steps, with a code in which no bit differs.
    max_product: f32,
    count: usize,
}

impl WithSimd for Scan<'_> {
    type Output = Vec<(Key, f32)>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Self::Output {
        let (mut kept, mut min_estimate) = (Vec::new(), f32::MIN);
        for block in self.blocks {
            for code in block.as_chunks::<8>().0.chunks_exact(2 + self.planes.len()) {
                let [offset, scale]: [[u8; 4]; 2] = bytemuck::cast(code[1]);
                let product = self.max_product
                    - 2.0 * weighted_hamming_distance(&code[2..], &self.planes) as f32;
                let estimate =
                    f32::from_le_bytes(offset) + f32::from_le_bytes(scale) * self.step * product;
                if estimate > min_estimate {
                    kept.push((Key::from_le_bytes(code[0]), estimate));
                }
            }
            if kept.len() > 4 * self.count {
                kept = top_k(kept, self.count);
                min_estimate = kept.last().map_or(min_estimate, |last| last.1);
            }
        }
        kept
    }
}

/// The number of bits that differ, where a bit in plane `n` counts 2^n times.
#[inline(always)]
fn weighted_hamming_distance(signs: &[Word], planes: &[[u64; BIT_PLANES]]) -> u32 {
    let mut counts = [0; BIT_PLANES];
    for (signs, planes) in signs.iter().zip(planes) {
        for at in 0..BIT_PLANES {
            counts[at] += (u64::from_le_bytes(*signs) ^ planes[at]).count_ones();
        }
    }
    (0..BIT_PLANES).map(|at| counts[at] << at).sum()
}

fn difference(vector: &[f32], centre: &[f32]) -> Vec<f32> {
    vector.iter().zip(centre).map(|(value, centre)| value - centre).collect()
}

fn bits(flags: impl Iterator<Item = bool>) -> u64 {
    flags.enumerate().fold(0, |word, (at, flag)| word | u64::from(flag) << at)
}
