//! Compact codes of vectors, which pick the few passages that are worth scoring exactly.
//!
//! A code has one bit a dimension: the sign of the vector's difference from the collection's
//! centre. With two numbers beside it, that gives an unbiased estimate of the cosine (the
//! estimator of RaBitQ, without its rotation). At 384 dimensions a code is a 24th of its vector.

use crate::store::vectors::best;
use crate::store::{Key, dot};

/// The query is kept to this many bits a dimension, so that scoring a code is counting bits.
const PLANES: usize = 4;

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
        let top = (1 << PLANES) - 1;
        let largest = rest.iter().fold(f32::MIN_POSITIVE, |most, value| value.abs().max(most));
        let unit = largest / top as f32;
        // A value becomes an odd multiple of the unit: the sum of ±1, ±2, ±4 and ±8 of them.
        let level = |value: &f32| ((value / unit + top as f32) / 2.0).round() as u32;
        let plane = |values: &[f32], at| bits(values.iter().map(|v| level(v) >> at & 1 == 1));
        let planes: Vec<[u64; PLANES]> =
            rest.chunks(64).map(|values| std::array::from_fn(|at| plane(values, at))).collect();
        let agreeing = (top * rest.len()) as f32;

        let (mut kept, mut floor) = (Vec::new(), f32::MIN);
        // The baseline of x86-64 has no instruction for counting bits.
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                for block in &self.blocks {
                    for code in block.as_chunks::<8>().0.chunks_exact(2 + planes.len()) {
                        let [offset, scale] =
                            bytemuck::cast::<Word, [[u8; 4]; 2]>(code[1]).map(f32::from_le_bytes);
                        let product = agreeing - 2.0 * differing(&code[2..], &planes) as f32;
                        let estimate = offset + scale * unit * product;
                        if estimate > floor {
                            kept.push((Key::from_le_bytes(code[0]), estimate));
                        }
                    }
                    if kept.len() > 4 * count {
                        kept = best(std::mem::take(&mut kept), count);
                        floor = kept.last().map_or(floor, |last| last.1);
                    }
                }
            },
        );
        best(kept, count).into_iter().map(|(key, _)| key).collect()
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
