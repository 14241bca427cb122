//! The keys and values of the tokens that a decoder has read.

use std::collections::VecDeque;

use super::kernels::Head;

/// The judge reads several excerpts and then writes from the best, so what a new prompt displaces
/// is kept: this many branches, if each has this many tokens.
const MOST_BRANCHES: usize = 5;
const LEAST_BRANCH_TOKENS: usize = 40;

pub struct Cache {
    pub tokens: Vec<u32>,
    /// `[layer][key head]`
    pub layers: Vec<Vec<Head>>,
    width: usize,
    branches: VecDeque<Branch>,
}

/// An earlier text, with its entries from `start` on.
struct Branch {
    tokens: Vec<u32>,
    start: usize,
    entries: Vec<f32>,
}

impl Cache {
    pub fn new(layers: Vec<Vec<Head>>, width: usize) -> Self {
        Self { tokens: Vec::new(), layers, width, branches: VecDeque::new() }
    }

    pub fn clear(&mut self) {
        self.truncate(0);
        self.branches.clear();
    }

    /// Leaves it holding as long a start of `tokens` as it can, and returns that length.
    pub fn rewind(&mut self, tokens: &[u32]) -> usize {
        let shared_with = |own: &[u32]| own.iter().zip(tokens).take_while(|(a, b)| a == b).count();
        let shared = shared_with(&self.tokens);
        let usable = |at: &usize| {
            let branch = &self.branches[*at];
            branch.start <= shared && shared_with(&branch.tokens) > shared
        };
        let best = (0..self.branches.len()).filter(usable);
        let best = best.max_by_key(|&at| shared_with(&self.branches[at].tokens));
        let best = best.and_then(|at| self.branches.remove(at));
        if self.tokens.len() - shared >= LEAST_BRANCH_TOKENS {
            let (tokens, entries) = (self.tokens.clone(), self.entries(shared));
            self.branches.truncate(MOST_BRANCHES - 1);
            self.branches.push_front(Branch { tokens, start: shared, entries });
        }
        if let Some(branch) = best {
            self.restore(&branch.tokens, branch.start, &branch.entries);
        }
        self.truncate(shared_with(&self.tokens));
        self.tokens.len()
    }

    /// From `start` on: `[layer][key head][position][key | value]`.
    pub fn entries(&self, start: usize) -> Vec<f32> {
        let mut entries = Vec::new();
        for head in self.layers.iter().flatten() {
            (start..self.tokens.len()).for_each(|at| entries.extend(head.entry(at)));
        }
        entries
    }

    /// It must already hold the tokens before `start`.
    pub fn restore(&mut self, tokens: &[u32], start: usize, entries: &[f32]) {
        self.truncate(start);
        let per_head = entries.chunks((tokens.len() - start) * 2 * self.width);
        for (head, entries) in self.layers.iter_mut().flatten().zip(per_head) {
            for entry in entries.chunks(2 * self.width) {
                head.push(&entry[..self.width], &entry[self.width..]);
            }
        }
        self.tokens = tokens.to_vec();
    }

    pub fn truncate(&mut self, len: usize) {
        self.tokens.truncate(len);
        self.layers.iter_mut().flatten().for_each(|head| head.truncate(len));
    }
}
