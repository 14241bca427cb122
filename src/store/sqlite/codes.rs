//! Compact codes of vectors, which pick the few passages that are worth scoring exactly.
//!
//! A code has one bit a dimension: the sign of the vector's difference from the collection's
//! centre. With two numbers beside it, that gives an estimate of the cosine (the
//! estimator of RaBitQ, without its rotation). At 384 dimensions a code is a 24th of its vector.

use pulp::{Arch, Simd, WithSimd};

use crate::store::vectors::best;
use crate::store::{Key, dot};

/// The query is kept to this many bits a dimension, so that scoring a code is counting bits.
/// Four would take twice the time, and find hardly more.
const PLANES: usize = 2;

type Word = [u8; 8];

/// Little-endian words: the key, then two floats (offset and scale), then the signs.
pub fn encode(key: Key, vector: &[f32], centre: &[f32]) -> Vec<u8> {
    let rest = difference(vector, centre);
    let size: f32 = rest.iter().map(|value| value.abs()).sum();
    let scale = dot(&rest, &rest) / size.max(f32::MIN_POSITIVE);
    let signs = rest.chunks(64).map(|values| bits(values.iter().map(|&value| value > 0.0)));
    let mut code = key.to_le_bytes().to_vec();
    code.extend([dot(centre, &rest), scale].iter().flat_map(|value| value.to_le_bytes()));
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
    pub fn likeliest(&self, query: &[f32], count: usize) -> Vec<Key> {
        let rest = difference(query, &self.centre);
        let top = ((1 << PLANES) - 1) as f32;
        // A value becomes -3, -1, 1 or 3 units. Half of their spread is the best unit for values
        // that are normally distributed.
        let unit = ((dot(&rest, &rest) / rest.len() as f32).sqrt() / 2.0).max(f32::MIN_POSITIVE);
        let level = |value: &f32| ((value / unit + top) / 2.0).round().clamp(0.0, top) as u32;
        let plane = |values: &[f32], at| bits(values.iter().map(|v| level(v) >> at & 1 == 1));
        let planes = rest.chunks(64).map(|values| std::array::from_fn(|at| plane(values, at)));
        let (planes, agreeing) = (planes.collect(), top * rest.len() as f32);
        let found =
            Arch::new().dispatch(Scan { blocks: &self.blocks, planes, unit, agreeing, count });
        best(found, count).into_iter().map(|(key, _)| key).collect()
    }
}

/// Compiled for each instruction set, since the baseline of x86-64 cannot count bits.
struct Scan<'a> {
    blocks: &'a [Vec<u8>],
    /// `[word][plane]` of the query.
    planes: Vec<[u64; PLANES]>,
    unit: f32,
    /// The product, in units, with a code in which no bit differs.
    agreeing: f32,
    count: usize,
}

impl WithSimd for Scan<'_> {
    type Output = Vec<(Key, f32)>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Self::Output {
        let (mut kept, mut floor) = (Vec::new(), f32::MIN);
        for block in self.blocks {
            for code in block.as_chunks::<8>().0.chunks_exact(2 + self.planes.len()) {
                let [offset, scale]: [[u8; 4]; 2] = bytemuck::cast(code[1]);
                let product = self.agreeing - 2.0 * differing(&code[2..], &self.planes) as f32;
                let estimate =
                    f32::from_le_bytes(offset) + f32::from_le_bytes(scale) * self.unit * product;
                if estimate > floor {
                    kept.push((Key::from_le_bytes(code[0]), estimate));
                }
            }
            if kept.len() > 4 * self.count {
                kept = best(kept, self.count);
                floor = kept.last().map_or(floor, |last| last.1);
            }
        }
        kept
    }
}

/// The bits that differ, each plane's counting for twice the last's.
#[inline(always)]
fn differing(signs: &[Word], planes: &[[u64; PLANES]]) -> u32 {
    let mut counts = [0; PLANES];
    for (signs, planes) in signs.iter().zip(planes) {
        for at in 0..PLANES {
            counts[at] += (u64::from_le_bytes(*signs) ^ planes[at]).count_ones();
        }
    }
    (0..PLANES).map(|at| counts[at] << at).sum()
}

fn difference(vector: &[f32], centre: &[f32]) -> Vec<f32> {
    vector.iter().zip(centre).map(|(value, centre)| value - centre).collect()
}

fn bits(flags: impl Iterator<Item = bool>) -> u64 {
    flags.enumerate().fold(0, |word, (at, flag)| word | u64::from(flag) << at)
}
