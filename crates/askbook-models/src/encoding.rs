//! How a tensor's values are written in a file.

use anyhow::{Result, bail};
use candle_core::Device;
use candle_core::quantized::GgmlDType;
use candle_core::quantized::ggml_file::qtensor_from_ggml;
use half::{bf16, f16};
use safetensors::Dtype;

use super::kernels::NibbleBlock;

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Safetensors(Dtype),
    Ggml(GgmlDType),
}

impl Encoding {
    pub fn bytes_of(self, values: usize) -> usize {
        match self {
            Self::Safetensors(dtype) => values * dtype.bitsize() / 8,
            Self::Ggml(kind) => (values / kind.block_size()).saturating_mul(kind.type_size()),
        }
    }

    pub fn decode(self, bytes: &[u8], values: &mut Vec<f32>) -> Result<()> {
        let pairs = bytes.as_chunks().0.iter();
        match self {
            Self::Safetensors(Dtype::F32) => {
                values.extend(bytes.as_chunks().0.iter().map(|&four| f32::from_le_bytes(four)));
            }
            Self::Safetensors(Dtype::BF16) => {
                values.extend(pairs.map(|&pair| bf16::from_le_bytes(pair).to_f32()));
            }
            Self::Safetensors(Dtype::F16) => values.extend(pairs.map(|pair| half(pair))),
            Self::Safetensors(other) => {
                bail!("its weights are {other}, and only f32, f16 and bf16 are supported")
            }
            Self::Ggml(kind) => {
                let count = bytes.len() / kind.type_size() * kind.block_size();
                let tensor = qtensor_from_ggml(kind, bytes, vec![count], &Device::Cpu)?;
                values.extend(tensor.dequantize(&Device::Cpu)?.to_vec1::<f32>()?);
            }
        }
        Ok(())
    }

    /// Whether our 4-bit layout can hold its values as they are.
    pub fn has_nibbles(self) -> bool {
        matches!(self, Self::Ggml(GgmlDType::Q4_0 | GgmlDType::Q4_1 | GgmlDType::Q4K))
    }

    /// There are none unless it [`Self::has_nibbles`].
    pub fn nibbles(self, bytes: &[u8]) -> Vec<NibbleBlock> {
        let Self::Ggml(kind) = self else { return Vec::new() };
        let blocks = bytes.chunks(kind.type_size());
        match kind {
            GgmlDType::Q4_0 => {
                blocks.map(|b| by_halves(half(b), -8.0 * half(b), &b[2..])).collect()
            }
            GgmlDType::Q4_1 => blocks.map(|b| by_halves(half(b), half(&b[2..]), &b[4..])).collect(),
            GgmlDType::Q4K => blocks.flat_map(of_q4_k).collect(),
            _ => Vec::new(),
        }
    }
}

/// The f16 that these bytes begin with.
fn half(bytes: &[u8]) -> f32 {
    f16::from_le_bytes([bytes[0], bytes[1]]).to_f32()
}

/// Sixteen bytes, whose low nibbles come before their high ones.
fn by_halves(scale: f32, low: f32, bytes: &[u8]) -> NibbleBlock {
    let nibbles = std::array::from_fn(|at| bytes[at % 16] >> (at / 16 * 4) & 0xf);
    NibbleBlock { nibbles, scale, low }
}

/// Two f16 units, then a 6-bit scale and minimum for each of eight blocks in twelve bytes, then
/// the blocks, two to each 32 bytes.
fn of_q4_k(bytes: &[u8]) -> [NibbleBlock; 8] {
    let (six_bits, quants) = bytes[4..].split_at(12);
    std::array::from_fn(|block| {
        let (scale, minimum) = match block {
            0..4 => (six_bits[block] & 63, six_bits[block + 4] & 63),
            _ => (
                six_bits[block + 4] & 0xf | six_bits[block - 4] >> 6 << 4,
                six_bits[block + 4] >> 4 | six_bits[block] >> 6 << 4,
            ),
        };
        NibbleBlock {
            nibbles: std::array::from_fn(|at| quants[block / 2 * 32 + at] >> (block % 2 * 4) & 0xf),
            scale: half(bytes) * f32::from(scale),
            low: -half(&bytes[2..]) * f32::from(minimum),
        }
    })
}

#[cfg(test)]
#[test]
fn nibbles_give_the_values_that_candle_decodes() {
    let values = Vec::from_iter((0..1024).map(|at| (at as f32).sin() * (at / 32 % 7 + 1) as f32));
    let values = candle_core::Tensor::new(values, &Device::Cpu).unwrap();
    for kind in [GgmlDType::Q4_0, GgmlDType::Q4_1, GgmlDType::Q4K] {
        let quantised = candle_core::quantized::QTensor::quantize(&values, kind).unwrap();
        let expected: Vec<f32> = quantised.dequantize(&Device::Cpu).unwrap().to_vec1().unwrap();
        let blocks = Encoding::Ggml(kind).nibbles(&quantised.data().unwrap());
        let of_block =
            |b: &NibbleBlock| b.nibbles.map(|nibble| b.low + b.scale * f32::from(nibble));
        assert_eq!(Vec::from_iter(blocks.iter().flat_map(of_block)), expected, "{kind:?}");
    }
}
