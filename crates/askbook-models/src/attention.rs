//! Multi-head attention over a fused `[tokens][query | key | value]` tensor.

use candle_core::{Result, Tensor};

use super::kernels::{Head, Kernel, QUERIES, Query, threads};
use super::layers::{Norm, with_floats};

#[derive(Clone, Copy)]
pub struct Heads {
    pub queries: usize,
    pub keys: usize,
    pub width: usize,
}

/// The cosine and sine of each rotary angle: `[tokens][head width / 2]`.
pub struct Rotation(Vec<(f32, f32)>);

impl Rotation {
    pub fn new(frequencies: &[f32], positions: std::ops::Range<usize>) -> Self {
        let angles = positions.flat_map(|at| frequencies.iter().map(move |f| at as f32 * f));
        Self(angles.map(|angle| (angle.cos(), angle.sin())).collect())
    }

    /// Rotates each head in `heads`, which belong to this token.
    fn apply(&self, token: usize, heads: &mut [f32], width: usize) {
        let angles = &self.0[token * width / 2..];
        for head in heads.chunks_mut(width) {
            let (low, high) = head.split_at_mut(width / 2);
            for ((low, high), (cos, sin)) in low.iter_mut().zip(high).zip(angles) {
                (*low, *high) = (*low * cos - *high * sin, *high * cos + *low * sin);
            }
        }
    }
}

/// What a layer does to each head's query or key before they meet.
#[derive(Clone, Copy)]
pub struct Preparation<'a> {
    /// Of the queries, and of the keys.
    pub norms: Option<&'a [Norm; 2]>,
    pub rotation: Option<&'a Rotation>,
}

const OF_QUERIES: usize = 0;
const OF_KEYS: usize = 1;

impl Preparation<'_> {
    fn apply(self, which: usize, token: usize, heads: &mut [f32], width: usize) {
        if let Some(norms) = self.norms {
            heads.copy_from_slice(&norms[which].function().apply(Kernel::chosen(), heads, width));
        }
        if let Some(rotation) = self.rotation {
            rotation.apply(token, heads, width);
        }
    }
}

/// A decoder's attention. Adds every token to `cache`, which holds `past` positions, and
/// returns the rows of the last `wanted` tokens.
pub fn causal(
    qkv: &Tensor,
    heads: Heads,
    preparation: Preparation,
    (cache, past): (&mut [Head], usize),
    wanted: usize,
) -> Result<Tensor> {
    let (tokens, row_width) = qkv.dims2()?;
    let Heads { width, .. } = heads;
    let (query_width, key_width) = (heads.queries * width, heads.keys * width);
    let skipped = tokens - wanted;

    let mut vectors = Vec::with_capacity(wanted * query_width);
    with_floats(qkv, |qkv| {
        let mut keys = vec![0.0; key_width];
        for (token, row) in qkv.chunks(row_width).enumerate() {
            keys.copy_from_slice(&row[query_width..][..key_width]);
            preparation.apply(OF_KEYS, token, &mut keys, width);
            let values = row[query_width + key_width..].chunks(width);
            for ((head, key), value) in cache.iter_mut().zip(keys.chunks(width)).zip(values) {
                head.push(key, value);
            }
            if token >= skipped {
                vectors.extend_from_slice(&row[..query_width]);
                let queries = &mut vectors[(token - skipped) * query_width..];
                preparation.apply(OF_QUERIES, token, queries, width);
            }
        }
    })?;

    let mut result = vec![0.0; vectors.len()];
    let mut queries: Vec<Vec<Query>> = cache.iter().map(|_| Vec::new()).collect();
    for (at, (vector, output)) in vectors.chunks(width).zip(result.chunks_mut(width)).enumerate() {
        let visible = past + skipped + at / heads.queries + 1;
        let key_head = at % heads.queries / (heads.queries / heads.keys);
        queries[key_head].push(Query { vector, visible, output });
    }
    let shares: Vec<(&Head, &mut [Query])> = (cache.iter().zip(&mut queries))
        .flat_map(|(head, queries)| queries.chunks_mut(8 * QUERIES).map(move |share| (head, share)))
        .collect();
    threads::for_each(shares.into_iter(), |(head, share)| head.attend(Kernel::chosen(), share));
    Tensor::from_vec(result, (wanted, query_width), qkv.device())
}

#[derive(Clone, Copy)]
pub struct Bidirectional {
    pub num_heads: usize,
    /// The result has just the row of each text's first token.
    pub first_only: bool,
}

/// An encoder's attention over texts packed end to end, each seeing only itself.
pub fn bidirectional(qkv: &Tensor, lengths: &[usize], options: Bidirectional) -> Result<Tensor> {
    let Bidirectional { num_heads, first_only } = options;
    let hidden = qkv.dim(1)? / 3;
    let width = hidden / num_heads;
    let kept = |length: usize| if first_only { 1 } else { length };
    let rows: usize = lengths.iter().map(|&length| kept(length)).sum();
    let mut result = vec![0.0; rows * hidden];
    with_floats(qkv, |mut qkv| {
        let mut outputs = result.chunks_mut(width);
        let mut shares = Vec::new();
        for &length in lengths {
            let text;
            (text, qkv) = qkv.split_at(length * 3 * hidden);
            let mut queries: Vec<Vec<Query>> =
                (0..num_heads).map(|_| Vec::with_capacity(kept(length))).collect();
            for row in text.chunks(3 * hidden).take(kept(length)) {
                let parts = queries.iter_mut().zip(row.chunks(width)).zip(&mut outputs);
                for ((queries, vector), output) in parts {
                    queries.push(Query { vector, visible: length, output });
                }
            }
            shares.extend(queries.into_iter().enumerate().map(|share| (text, share)));
        }
        threads::for_each(shares.into_iter(), |(text, (index, mut queries))| {
            let mut head = Head::with_capacity(width, text.len() / (3 * hidden));
            for row in text.chunks(3 * hidden) {
                let part = |start: usize| &row[start + index * width..][..width];
                head.push(part(hidden), part(2 * hidden));
            }
            head.attend(Kernel::chosen(), &mut queries);
        });
    })?;
    Tensor::from_vec(result, (rows, hidden), qkv.device())
}
