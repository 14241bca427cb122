//! Functions of one row at a time: norms and activations, written so that they vectorise.

use super::packed::ROUNDER;
use super::{Kernel, threads};

/// Partial sums kept side by side, which fixes the order of addition on every processor.
pub(super) const LANES: usize = 32;

#[derive(Clone, Copy)]
pub enum RowFunction<'a> {
    RmsNorm {
        weight: &'a [f32],
        epsilon: f32,
    },
    LayerNorm {
        weight: &'a [f32],
        bias: &'a [f32],
        epsilon: f32,
    },
    /// The exact form, with `erf`, as BERT has it.
    Gelu,
    /// `silu(gate) * up`, of a row that holds the gate and then the up values.
    SwiGlu,
}

impl RowFunction<'_> {
    pub fn output_width(self, width: usize) -> usize {
        if matches!(self, Self::SwiGlu) { width / 2 } else { width }
    }

    pub fn apply(self, kernel: Kernel, input: &[f32], width: usize) -> Vec<f32> {
        const ROWS: usize = 16;
        let narrow = self.output_width(width);
        let mut output = vec![0.0; input.len() / width * narrow];
        let shares = input.chunks(ROWS * width).zip(output.chunks_mut(ROWS * narrow));
        threads::for_each(shares, |(input, output)| {
            kernel.run(
                #[inline(always)]
                || {
                    for (input, output) in input.chunks(width).zip(output.chunks_mut(narrow)) {
                        self.row(input, output);
                    }
                },
            );
        });
        output
    }

    #[inline(always)]
    fn row(self, input: &[f32], output: &mut [f32]) {
        let width = input.len() as f32;
        match self {
            Self::RmsNorm { weight, epsilon } => {
                let scale = 1.0 / (sum(input, |x| x * x) / width + epsilon).sqrt();
                for ((y, x), weight) in output.iter_mut().zip(input).zip(weight) {
                    *y = x * scale * weight;
                }
            }
            Self::LayerNorm { weight, bias, epsilon } => {
                let mean = sum(input, |x| x) / width;
                let variance = sum(input, |x| (x - mean) * (x - mean)) / width;
                let scale = 1.0 / (variance + epsilon).sqrt();
                for (((y, x), weight), bias) in output.iter_mut().zip(input).zip(weight).zip(bias) {
                    *y = (x - mean) * scale * weight + bias;
                }
            }
            Self::Gelu => {
                for (y, &x) in output.iter_mut().zip(input) {
                    *y = 0.5 * x * (1.0 + erf(x * std::f32::consts::FRAC_1_SQRT_2));
                }
            }
            Self::SwiGlu => {
                let (gates, ups) = input.split_at(output.len());
                for ((y, gate), up) in output.iter_mut().zip(gates).zip(ups) {
                    *y = gate / (1.0 + exp(-gate)) * up;
                }
            }
        }
    }
}

#[inline(always)]
pub(super) fn sum(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    let mut lanes = [0.0; LANES];
    let (whole, rest) = values.as_chunks::<LANES>();
    for values in whole {
        for lane in 0..LANES {
            lanes[lane] += term(values[lane]);
        }
    }
    let mut total = 0.0;
    for &value in rest {
        total += term(value);
    }
    total + fold(lanes, |a, b| a + b)
}

/// Combines the lanes by halves.
#[inline(always)]
pub(super) fn fold(lanes: [f32; LANES], combine: impl Fn(f32, f32) -> f32) -> f32 {
    // Opaque, so that the compiler doesn't narrow the caller's loop to suit this reduction.
    let mut lanes = std::hint::black_box(lanes);
    for half in [16, 8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] = combine(lanes[lane], lanes[lane + half]);
        }
    }
    lanes[0]
}

/// `e^x` to about two units in the last place: `2^n` times a Taylor series of the remainder.
#[inline(always)]
pub(super) fn exp(x: f32) -> f32 {
    // Far enough from the ends of f32 that products with the result stay normal, and so fast.
    let x = x.clamp(-60.0, 60.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let n = shifted - ROUNDER;
    let r = x - n * (355.0 / 512.0) + n * 2.121_944_4e-4;
    let mut series = 1.0 / 720.0;
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series * r + coefficient;
    }
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

/// Abramowitz and Stegun 7.1.26, whose error is under 1.5e-7.
#[inline(always)]
fn erf(x: f32) -> f32 {
    let t = 1.0 / (1.0 + 0.327_591_1 * x.abs());
    let mut series = 1.061_405_4;
    for coefficient in [-1.453_152_1, 1.421_413_8, -0.284_496_72, 0.254_829_6] {
        series = series * t + coefficient;
    }
    (1.0 - series * t * exp(-x * x)).copysign(x)
}
