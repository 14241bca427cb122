//! Multiplies activations by packed weights, on every thread.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::Pod;

use super::nibbles::{self, NibbleTile};
use super::packed::{self, BLOCK, Block, GROUP, Tile, Totals, padded, quantise, tile_count};
use super::simd::{Instructions, Kernel};
use super::{portable, threads};

/// A layout of weights. A matrix is `[group][block]` of its tiles.
pub trait Packed: Pod + Send + Sync {
    /// Quantises `[outputs][inputs]` weights.
    fn pack(weights: &[f32], inputs: usize) -> Vec<Self>;

    /// How many tokens share one pass over a group's weights.
    fn tokens_per_pass(kernel: Kernel) -> usize;

    /// One group of outputs for `N` tokens.
    fn multiply<const N: usize>(
        kernel: Kernel,
        tiles: &[Self],
        tokens: [&[Block]; N],
        bias: &Totals,
        results: [&mut MaybeUninit<Totals>; N],
    );
}

type GroupFunction<T, const N: usize> =
    unsafe fn(&[T], [&[Block]; N], &Totals, [&mut MaybeUninit<Totals>; N]);

/// Defines `multiply` by the function of this name in each kernel's module.
macro_rules! multiply_by {
    ($function:ident) => {
        fn multiply<const N: usize>(
            kernel: Kernel,
            tiles: &[Self],
            tokens: [&[Block]; N],
            bias: &Totals,
            results: [&mut MaybeUninit<Totals>; N],
        ) {
            let function: GroupFunction<Self, N> = match kernel.0 {
                Instructions::Portable => portable::$function,
                #[cfg(target_arch = "x86_64")]
                Instructions::Avx2 => super::avx2::$function,
                #[cfg(target_arch = "x86_64")]
                Instructions::AvxVnni => super::avx_vnni::vex::$function,
                #[cfg(all(target_arch = "x86_64", test))]
                Instructions::AvxVnniAsAvx512 => super::avx_vnni::evex::$function,
                #[cfg(target_arch = "x86_64")]
                Instructions::Avx512Vnni => super::avx512_vnni::$function,
                #[cfg(target_arch = "aarch64")]
                Instructions::NeonDotProduct => super::neon::$function,
            };
            // SAFETY: a `Kernel` exists only for instructions that the processor has.
            unsafe { function(tiles, tokens, bias, results) }
        }
    };
}

impl Packed for Tile {
    fn pack(weights: &[f32], inputs: usize) -> Vec<Self> {
        packed::pack(weights, inputs)
    }

    /// As many as have room in the registers. AVX2 keeps 16-bit partial sums there too.
    fn tokens_per_pass(kernel: Kernel) -> usize {
        match kernel.0 {
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2 => 4,
            _ => 6,
        }
    }

    multiply_by!(group);
}

impl Packed for NibbleTile {
    fn pack(weights: &[f32], inputs: usize) -> Vec<Self> {
        nibbles::pack(weights, inputs)
    }

    /// Here the registers hold unpacked weights, and more tokens share the cost of unpacking.
    fn tokens_per_pass(_: Kernel) -> usize {
        12
    }

    multiply_by!(nibble_group);
}

/// `[tokens][inputs]` times the transpose of `[outputs][inputs]`, plus `bias` if it isn't empty.
pub fn product<T: Packed>(
    kernel: Kernel,
    activations: &[f32],
    tiles: &[T],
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
    let per_pass = T::tokens_per_pass(kernel);
    threads::share(|| {
        for group in std::iter::from_fn(|| groups.take()).flatten() {
            let mut first = 0;
            while first < tokens {
                first += match per_pass.min(tokens - first) {
                    1 => job.run::<1>(group, first),
                    2 => job.run::<2>(group, first),
                    3 => job.run::<3>(group, first),
                    4 => job.run::<4>(group, first),
                    5 => job.run::<5>(group, first),
                    6..12 => job.run::<6>(group, first),
                    _ => job.run::<12>(group, first),
                };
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

struct Job<'a, T> {
    kernel: Kernel,
    tiles: &'a [T],
    blocks: &'a [Block],
    bias: &'a [f32],
    per_token: usize,
    outputs: usize,
    result: Output,
}

impl<T: Packed> Job<'_, T> {
    /// Returns how many tokens it ran.
    fn run<const N: usize>(&self, group: usize, first: usize) -> usize {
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
            T::multiply(
                self.kernel,
                tiles,
                tokens,
                bias.first_chunk().unwrap_or(&[0.0; GROUP]),
                results,
            );
        } else {
            let mut results = [MaybeUninit::uninit(); N];
            T::multiply(self.kernel, tiles, tokens, &padded(bias), results.each_mut());
            for (token, result) in results.iter().enumerate() {
                // SAFETY: the kernel wrote each result, and `width` floats fit at the target.
                unsafe { target(token).copy_from_nonoverlapping(result.as_ptr().cast(), width) };
            }
        }
        N
    }
}
