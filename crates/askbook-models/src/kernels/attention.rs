//! One attention head: its keys and values, and the weighted sums that queries draw from them.

use super::Kernel;
use super::rows::{LANES, exp, fold, sum};

/// Queries that share one pass over the keys and values.
pub const QUERIES: usize = 4;

type Lanes = [f32; LANES];

pub struct Head {
    width: usize,
    len: usize,
    /// What the scores are multiplied by.
    scale: f32,
    /// `[position / LANES][width]`, one position a lane
    keys: Vec<Lanes>,
    /// `[position][width / LANES]`, padded with zeros
    values: Vec<Lanes>,
}

pub struct Query<'a> {
    pub vector: &'a [f32],
    /// It sees the positions before this one.
    pub visible: usize,
    pub output: &'a mut [f32],
}

impl Head {
    pub fn with_capacity(width: usize, positions: usize) -> Self {
        Self {
            width,
            len: 0,
            scale: 1.0 / (width as f32).sqrt(),
            keys: Vec::with_capacity(positions.div_ceil(LANES) * width),
            values: Vec::with_capacity(positions * width.div_ceil(LANES)),
        }
    }

    pub fn with_scores_times(self, factor: f32) -> Self {
        Self { scale: self.scale * factor, ..self }
    }

    /// The key and then the value at a position.
    pub fn entry(&self, position: usize) -> impl Iterator<Item = f32> {
        let keys = &self.keys[position / LANES * self.width..][..self.width];
        let values = self.values[position * self.width.div_ceil(LANES)..].as_flattened();
        let key = keys.iter().map(move |lanes| lanes[position % LANES]);
        key.chain(values[..self.width].iter().copied())
    }

    pub fn push(&mut self, key: &[f32], value: &[f32]) {
        let start = self.len / LANES * self.width;
        self.keys.resize(start + self.width, [0.0; LANES]);
        for (lanes, &key) in self.keys[start..].iter_mut().zip(key) {
            lanes[self.len % LANES] = key;
        }
        let start = self.values.len();
        self.values.resize(start + self.width.div_ceil(LANES), [0.0; LANES]);
        self.values[start..].as_flattened_mut()[..self.width].copy_from_slice(value);
        self.len += 1;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        self.values.truncate(self.len * self.width.div_ceil(LANES));
    }

    pub fn attend(&self, kernel: Kernel, queries: &mut [Query]) {
        let mut weights = vec![[0.0; LANES]; QUERIES * self.len.div_ceil(LANES)];
        kernel.run(
            #[inline(always)]
            || {
                for queries in queries.chunks_mut(QUERIES) {
                    self.attend_together(queries, &mut weights);
                }
            },
        );
    }

    #[inline(always)]
    fn attend_together(&self, queries: &mut [Query], weights: &mut [Lanes]) {
        let visible = queries.iter().map(|query| query.visible).max().unwrap_or(0);
        let tiles = visible.div_ceil(LANES);
        // A short batch repeats its last query, so that the loops keep their fixed size.
        let query = |row: usize| &queries[row.min(queries.len() - 1)];

        // Scores
        let vectors: [&[f32]; QUERIES] = std::array::from_fn(|row| query(row).vector);
        for tile in 0..tiles {
            let scores = weighted_sums(&self.keys[tile * self.width..], 1, vectors);
            for row in 0..QUERIES {
                weights[row * tiles + tile] = scores[row];
            }
        }

        // Softmax
        let mut totals = [0.0; QUERIES];
        for (row, total) in totals.iter_mut().enumerate() {
            let scores = &mut weights[row * tiles..][..tiles];
            *total = exponentiate(scores, query(row).visible, self.scale);
        }

        // Mix of the values
        let weights: [&[f32]; QUERIES] =
            std::array::from_fn(|row| &weights[row * tiles..].as_flattened()[..visible]);
        let parts = self.width.div_ceil(LANES);
        for part in 0..parts {
            let mixed = weighted_sums(&self.values[part..], parts, weights);
            for (row, query) in queries.iter_mut().enumerate() {
                for (output, mixed) in query.output[part * LANES..].iter_mut().zip(&mixed[row]) {
                    *output = mixed / totals[row];
                }
            }
        }
    }
}

/// For each row of factors, the sum of `factor[i] * vectors[i * stride]`.
#[inline(always)]
fn weighted_sums(vectors: &[Lanes], stride: usize, factors: [&[f32]; QUERIES]) -> [Lanes; QUERIES] {
    #[inline(always)]
    fn add(sums: &mut Lanes, factor: f32, vector: &Lanes) {
        for lane in 0..LANES {
            sums[lane] += factor * vector[lane];
        }
    }
    let [mut a, mut b, mut c, mut d] = [[0.0; LANES]; QUERIES];
    let rows = factors[0].iter().zip(factors[1]).zip(factors[2]).zip(factors[3]);
    for (at, (((&first, &second), &third), &fourth)) in rows.enumerate() {
        let vector = &vectors[at * stride];
        add(&mut a, first, vector);
        add(&mut b, second, vector);
        add(&mut c, third, vector);
        add(&mut d, fourth, vector);
    }
    [a, b, c, d]
}

/// Turns scores into unnormalised weights, zero from `visible` on, and returns their sum.
#[inline(always)]
fn exponentiate(scores: &mut [Lanes], visible: usize, scale: f32) -> f32 {
    scores.as_flattened_mut()[visible..].fill(f32::MIN);
    let larger = |a: f32, b: f32| if a > b { a } else { b };
    let mut highest = [f32::MIN; LANES];
    for scores in scores.iter() {
        for lane in 0..LANES {
            highest[lane] = larger(scores[lane], highest[lane]);
        }
    }
    let highest = fold(highest, larger);
    for scores in scores.iter_mut() {
        for score in scores {
            *score = exp((*score - highest) * scale);
        }
    }
    let weights = scores.as_flattened_mut();
    weights[visible..].fill(0.0);
    sum(weights, |weight| weight)
}
