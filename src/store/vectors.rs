//! Exact search by cosine over vectors held in memory.

#[derive(Default)]
pub struct Vectors {
    dimensions: usize,
    /// `[row][dimension]`, each a unit vector
    values: Vec<f32>,
}

impl Vectors {
    pub fn push(&mut self, vector: &[f32]) {
        self.dimensions = vector.len();
        self.values.extend_from_slice(vector);
    }

    /// The rows nearest to the query, best first, with their cosines.
    pub fn nearest(&self, query: &[f32], limit: usize) -> Vec<(usize, f32)> {
        let rows = self.values.chunks_exact(self.dimensions.max(1));
        top_k(rows.map(|row| dot(row, query)).enumerate().collect(), limit)
    }
}

/// The highest scores first, and ties go to the lowest key.
pub fn top_k<T: Ord>(mut scored: Vec<(T, f32)>, limit: usize) -> Vec<(T, f32)> {
    let best_first = |a: &(T, f32), b: &(T, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    if limit < scored.len() {
        scored.select_nth_unstable_by(limit, best_first);
        scored.truncate(limit);
    }
    scored.sort_by(best_first);
    scored
}

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    // Separate sums let the compiler vectorise.
    let mut sums = [0.0; 16];
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    for (a, b) in a.iter().zip(b) {
        for lane in 0..16 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>()
}
