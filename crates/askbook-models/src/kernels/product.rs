//! Multiplies activations by packed weights, on every thread.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::packed::{BLOCK, Block, GROUP, Tile, Totals, padded, quantise, tile_count};
use super::simd::{Instructions, Kernel};
use super::{portable, threads};

/// Tokens that share one pass over a group's weights: as many as have room in the registers.
fn tokens_per_pass(kernel: Kernel) -> usize {
    match kernel.0 {
        // AVX2 keeps 16-bit partial sums in registers too, which leaves room for fewer.
        #[cfg(target_arch = "x86_64")]
        Instructions::Avx2 => 4,
        _ => 6,
    }
}

/// `[tokens][inputs]` times the transpose of `[outputs][inputs]`, plus `bias` if it isn't empty.
pub fn product(
    kernel: Kernel,
    activations: &[f32],
    tiles: &[Tile],
    (outputs, inputs): (usize, usize),
    bias: &[f32],
) -> Vec<f32> {
    assert_eq!(tiles.len(), tile_count(outputs, inputs));
    let tokens = activations.len() / inputs;
    let blocks = quantise(kernel, activations, inputs);
    let mut result = Vec::with_capacity(tokens * outputs);
    let job = Job {
        kernel,
        tiles,
        blocks: &blocks,
        bias,
        per_token: inputs.div_ceil(BLOCK),
        outputs,
        result: Output(result.as_mut_ptr()),
    };
    let groups = Shares::new(outputs.div_ceil(GROUP));
    let per_pass = tokens_per_pass(kernel);
    threads::on_all(|| {
        for group in std::iter::from_fn(|| groups.take()).flatten() {
            for first in (0..tokens).step_by(per_pass) {
                match per_pass.min(tokens - first) {
                    1 => job.run::<1>(group, first),
                    2 => job.run::<2>(group, first),
                    3 => job.run::<3>(group, first),
                    4 => job.run::<4>(group, first),
                    5 => job.run::<5>(group, first),
                    _ => job.run::<6>(group, first),
                }
            }
        }
    });
    // SAFETY: every group was run for every token, which wrote each element.
    unsafe { result.set_len(tokens * outputs) };
    result
}

/// Deals out runs that start long, so that memory is read in long streams, and end short, so
/// that the threads finish together.
struct Shares {
    next: AtomicUsize,
    total: usize,
    divisor: usize,
}

impl Shares {
    fn new(total: usize) -> Self {
        Self { next: AtomicUsize::new(0), total, divisor: 2 * threads::count() }
    }

    fn take(&self) -> Option<Range<usize>> {
        let end = |start: usize| start + (self.total - start).div_ceil(self.divisor);
        let advance = |start| (start < self.total).then(|| end(start));
        let start = self.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()?;
        Some(start..end(start))
    }
}

struct Output(*mut f32);

// SAFETY: each thread writes only the columns of its own groups.
unsafe impl Sync for Output {}

struct Job<'a> {
    kernel: Kernel,
    tiles: &'a [Tile],
    blocks: &'a [Block],
    bias: &'a [f32],
    per_token: usize,
    outputs: usize,
    result: Output,
}

impl Job<'_> {
    fn run<const N: usize>(&self, group: usize, first: usize) {
        let tiles = &self.tiles[group * self.per_token..][..self.per_token];
        let tokens: [&[Block]; N] = std::array::from_fn(|token| {
            &self.blocks[(first + token) * self.per_token..][..self.per_token]
        });
        let column = group * GROUP;
        let width = GROUP.min(self.outputs - column);
        // SAFETY: the row exists, as `tokens` above shows, and the column is within it.
        let target =
            |token: usize| unsafe { self.result.0.add((first + token) * self.outputs + column) };
        let bias = self.bias.get(column..).unwrap_or_default();
        if width == GROUP {
            // SAFETY: a whole group fits at each target, and no other thread has this group.
            let results = std::array::from_fn(|token| unsafe { &mut *target(token).cast() });
            self.multiply(tiles, tokens, bias.first_chunk().unwrap_or(&[0.0; GROUP]), results);
        } else {
            let mut results = [MaybeUninit::uninit(); N];
            self.multiply(tiles, tokens, &padded(bias), results.each_mut());
            for (token, result) in results.iter().enumerate() {
                // SAFETY: the kernel wrote each result, and `width` floats fit at the target.
                unsafe { target(token).copy_from_nonoverlapping(result.as_ptr().cast(), width) };
            }
        }
    }

    fn multiply<const N: usize>(
        &self,
        tiles: &[Tile],
        tokens: [&[Block]; N],
        bias: &Totals,
        results: [&mut MaybeUninit<Totals>; N],
    ) {
        match self.kernel.0 {
            Instructions::Portable => portable::group(tiles, tokens, bias, results),
            // SAFETY: a `Kernel` exists only for instructions that the processor has.
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2 => unsafe { super::avx2::group(tiles, tokens, bias, results) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Instructions::AvxVnni => unsafe {
                super::avx_vnni::group(tiles, tokens, bias, results)
            },
            // SAFETY: as above.
            #[cfg(all(target_arch = "x86_64", test))]
            Instructions::AvxVnniAsAvx512 => unsafe {
                super::avx_vnni::group_as_avx512(tiles, tokens, bias, results)
            },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512Vnni => unsafe {
                super::avx512_vnni::group(tiles, tokens, bias, results)
            },
            // SAFETY: as above.
            #[cfg(target_arch = "aarch64")]
            Instructions::NeonDotProduct => unsafe {
                super::neon::group(tiles, tokens, bias, results)
            },
        }
    }
}
