//! Each kernel against its plain twin and against f64 arithmetic, at odd sizes and extreme values.

use candle_core::{Device, Tensor};
use proptest::prelude::*;

use super::packed::{Block, SHIFT, pack, quantise, widened};
use super::rows::RowFunction;
use super::*;
use crate::testing::seeded;

fn values(len: usize, outlier: f32) -> impl Strategy<Value = Vec<f32>> {
    let value = prop_oneof![
        60 => -2.0f32..2.0,
        3 => Just(0.0),
        1 => Just(1e-38),
        1 => Just(outlier),
        1 => Just(-outlier),
    ];
    proptest::collection::vec(value, len)
}

fn matrices() -> impl Strategy<Value = (usize, Vec<f32>, Vec<f32>, Vec<f32>)> {
    (1usize..27, 1usize..70, 1usize..100).prop_flat_map(|(tokens, outputs, inputs)| {
        (
            Just(inputs),
            values(tokens * inputs, 2e4),
            values(outputs * inputs, 30.0),
            values(outputs, 9.0),
        )
    })
}

fn peak(values: &[f32]) -> f64 {
    values.iter().fold(0.0, |peak, value| f64::from(value.abs()).max(peak))
}

fn portable() -> Kernel {
    Kernel::available()[0]
}

/// The product of one token, one weight at a time and in 32 bits.
fn plain_twin(blocks: &[Block], tiles: &[Tile], bias: &[f32], is_fused: bool) -> Vec<f32> {
    let mut totals = bias.to_vec();
    for (output, total) in totals.iter_mut().enumerate() {
        for (block, tile) in blocks.iter().zip(&tiles[output / GROUP * blocks.len()..]) {
            let weights = tile.quads.iter().flat_map(|quad| quad[output % GROUP]);
            let products = (weights.zip(block.quads.as_flattened()))
                .map(|(weight, &value)| (i32::from(weight) - SHIFT) * i32::from(value));
            let sum = products.sum::<i32>() as f32;
            let scale = half::f16::from_bits(tile.scales[output % GROUP]).to_f32() * block.scale;
            *total = if is_fused { sum.mul_add(scale, *total) } else { sum * scale + *total };
        }
    }
    totals
}

/// An output's nibbles, in the order of the inputs.
fn nibbles(tile: &NibbleTile, output: usize) -> Vec<u8> {
    let bytes = || tile.quads.iter().flat_map(|quad| quad[output]);
    bytes().map(|byte| byte % 16).chain(bytes().map(|byte| byte / 16)).collect()
}

fn nibble_twin(blocks: &[Block], tiles: &[NibbleTile], bias: &[f32], is_fused: bool) -> Vec<f32> {
    let mul_add = |a: f32, b: f32, c: f32| if is_fused { a.mul_add(b, c) } else { a * b + c };
    let mut totals = bias.to_vec();
    for (output, total) in totals.iter_mut().enumerate() {
        for (block, tile) in blocks.iter().zip(&tiles[output / GROUP * blocks.len()..]) {
            let values = || block.quads.as_flattened().iter().map(|&value| i32::from(value));
            let products = nibbles(tile, output % GROUP).into_iter().zip(values());
            let sum: i32 = products.map(|(weight, value)| i32::from(weight) * value).sum();
            let [scale, low] = [tile.scales, tile.lows]
                .map(|all| half::f16::from_bits(all[output % GROUP]).to_f32());
            *total = mul_add(sum as f32, scale * block.scale, *total);
            *total = mul_add(low, values().sum::<i32>() as f32 * block.scale, *total);
        }
    }
    totals
}

fn assert_kernels_match_the_twin(x: &[f32], w: &[f32], inputs: usize, bias: &[f32]) {
    let (bytes, nibbles) = (Tile::pack(w, inputs), NibbleTile::pack(w, inputs));
    let rows = Vec::from_iter(x.chunks(inputs).map(|row| quantise(portable(), row, inputs)));
    let shape = (bias.len(), inputs);
    for kernel in Kernel::available() {
        let is_fused = kernel != portable() || super::portable::HAS_FMA;
        let twin = rows.iter().flat_map(|row| plain_twin(row, &bytes, bias, is_fused));
        assert_eq!(product(kernel, x, &bytes, shape, bias), Vec::from_iter(twin), "{kernel:?}");
        let twin = rows.iter().flat_map(|row| nibble_twin(row, &nibbles, bias, is_fused));
        assert_eq!(product(kernel, x, &nibbles, shape, bias), Vec::from_iter(twin), "{kernel:?}");
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn every_product_kernel_gives_the_bits_of_the_plain_twin((inputs, x, w, bias) in matrices()) {
        assert_kernels_match_the_twin(&x, &w, inputs, &bias);
    }

    /// Weights in line with the activations give the largest sums.
    #[test]
    fn no_16_bit_sum_overflows(
        x in proptest::collection::vec(prop_oneof![Just(1.0f32), Just(-1.0), Just(0.0), -1.0f32..1.0], 96),
        magnitude in prop_oneof![Just(1.0f32), Just(1e-17), Just(3e-16), Just(1e9)],
    ) {
        let sizes = Vec::from_iter(x.iter().map(|x| x.abs()));
        let rows = [&x[..], &sizes, &[1.0; 96], &[-1.0; 96]].concat();
        let activations = Vec::from_iter(rows.iter().map(|x| x * magnitude));
        assert_kernels_match_the_twin(&activations, &rows, 96, &[0.0; 4]);
    }

    #[test]
    fn weights_are_rounded_better_than_by_chance(
        weights in proptest::collection::vec(-1.0f32..1.0, GROUP * 32),
    ) {
        let tile = pack(&weights, 32)[0];
        let (mut found, mut by_chance) = (0.0, 0.0);
        for ((output, row), scale) in weights.chunks(32).enumerate().zip(widened(tile.scales)) {
            for (byte, weight) in tile.quads.iter().flat_map(|quad| quad[output]).zip(row) {
                found += ((i32::from(byte) - SHIFT) as f32 * scale - weight).powi(2);
                by_chance += scale * scale / 12.0;
            }
        }
        prop_assert!(found < 0.9 * by_chance, "{found} against {by_chance}");
    }

    #[test]
    fn nibbles_are_rounded_better_than_on_a_grid_from_the_least_to_the_largest(
        weights in proptest::collection::vec(-1.0f32..3.0, GROUP * 32),
    ) {
        let tile = NibbleTile::pack(&weights, 32)[0];
        let (mut found, mut on_grid) = (0.0, 0.0);
        for (output, row) in weights.chunks(32).enumerate() {
            let (scale, low) = (widened(tile.scales)[output], widened(tile.lows)[output]);
            let least = row.iter().copied().fold(f32::MAX, f32::min);
            let step = (row.iter().copied().fold(f32::MIN, f32::max) - least) / 15.0;
            for (nibble, weight) in nibbles(&tile, output).into_iter().zip(row) {
                found += (low + scale * f32::from(nibble) - weight).powi(2);
                on_grid += (least + step * ((weight - least) / step).round() - weight).powi(2);
            }
        }
        prop_assert!(found < 0.92 * on_grid, "{found} against {on_grid}");
    }

    #[test]
    fn an_outlier_costs_precision_only_in_its_own_block((inputs, x, w, bias) in matrices()) {
        let found = product(Kernel::chosen(), &x, &pack(&w, inputs), (bias.len(), inputs), &bias);
        for (at, found) in found.into_iter().enumerate() {
            let (token, output) = (at / bias.len(), at % bias.len());
            let (x, w) = (&x[token * inputs..][..inputs], &w[output * inputs..][..inputs]);
            let (mut exact, mut allowed) = (f64::from(bias[output]), 1e-4);
            for (x, w) in x.chunks(32).zip(w.chunks(32)) {
                // Each factor is off by at most half a step, which is largest if a run is all peaks.
                let (dx, dw) = (peak(x) / 114.0, peak(w) / 139.0 + 6e-8);
                for (&x, &w) in x.iter().zip(w) {
                    let (x, w) = (f64::from(x), f64::from(w));
                    exact += x * w;
                    allowed += x.abs() * dw + w.abs() * dx + dx * dw;
                }
            }
            prop_assert!((f64::from(found) - exact).abs() <= allowed, "{found} against {exact}");
        }
    }

    #[test]
    fn attention_matches_the_definition_whatever_the_batch(
        (width, data) in (1usize..70, 1usize..70)
            .prop_flat_map(|(width, len)| (Just(width), values(3 * width * len, 12.0)))
    ) {
        let rows: Vec<Vec<&[f32]>> = data.chunks(3 * width).map(|row| row.chunks(width).collect()).collect();
        let mut head = Head::with_capacity(width, 0);
        head.push(&vec![7.0; width], &vec![7.0; width]);
        head.truncate(0);
        rows.iter().for_each(|row| head.push(row[1], row[2]));
        let run = |kernel, batch: usize| {
            let mut result = vec![0.0; rows.len() * width];
            let mut queries: Vec<Query> = (rows.iter().zip(result.chunks_mut(width)).enumerate())
                .map(|(at, (row, output))| Query { vector: row[0], visible: at + 1, output })
                .collect();
            queries.chunks_mut(batch).for_each(|queries| head.attend(kernel, queries));
            result
        };
        let alone = run(portable(), 1);
        for kernel in Kernel::available() {
            prop_assert_eq!(&run(kernel, 7), &alone);
        }
        for (at, found) in alone.chunks(width).enumerate() {
            let dot = |key: &[f32]| key.iter().zip(rows[at][0]).map(|(k, q)| f64::from(k * q)).sum::<f64>();
            let weights: Vec<f64> = rows[..=at].iter().map(|row| (dot(row[1]) / (width as f64).sqrt()).exp()).collect();
            for (lane, &found) in found.iter().enumerate() {
                let mixed: f64 = weights.iter().zip(&rows).map(|(weight, row)| weight * f64::from(row[2][lane])).sum();
                prop_assert!((f64::from(found) - mixed / weights.iter().sum::<f64>()).abs() < 1e-3);
            }
        }
    }

    #[test]
    fn row_functions_match_candles(
        (x, weight, bias) in (2usize..50, 1usize..20).prop_flat_map(|(half, rows)| {
            (values(2 * half * rows, 3e3), values(2 * half, 5.0), values(2 * half, 5.0))
        })
    ) {
        let width = weight.len();
        let vector = |values: &[f32]| Tensor::new(values, &Device::Cpu).unwrap();
        let tensor = vector(&x).reshape(((), width)).unwrap();
        let (weight, bias, epsilon) = (&weight[..], &bias[..], 1e-5);
        let cases = [
            (RowFunction::Gelu, tensor.gelu_erf()),
            (RowFunction::SwiGlu, candle_nn::ops::swiglu(&tensor)),
            (RowFunction::RmsNorm { weight, epsilon }, candle_nn::ops::rms_norm_slow(&tensor, &vector(weight), epsilon)),
            (
                RowFunction::LayerNorm { weight, bias, epsilon },
                candle_nn::ops::layer_norm_slow(&tensor, &vector(weight), &vector(bias), epsilon),
            ),
        ];
        for (function, expected) in cases {
            let found = function.apply(portable(), &x, width);
            for kernel in Kernel::available() {
                prop_assert_eq!(&function.apply(kernel, &x, width), &found);
            }
            let expected: Vec<f32> = expected.unwrap().flatten_all().unwrap().to_vec1().unwrap();
            prop_assert_eq!(found.len(), expected.len());
            for (found, expected) in found.into_iter().zip(expected) {
                prop_assert!((found - expected).abs() <= 1e-4 * expected.abs().max(1.0), "{found} against {expected}");
            }
        }
    }
}
