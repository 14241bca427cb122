//! A dense layer on top of an encoder. It is small, so it runs on the CPU whatever the device.

use anyhow::Result;
use candle_core::{Device, Module, Tensor};

use super::checkpoint::Checkpoint;
use super::layers::Linear;
use super::weights::Weights;
use super::{Source, candle};

pub enum Dense {
    Int8(Linear),
    F32(candle_nn::Linear),
}

impl Dense {
    pub fn load(source: &Source, name: &str, outputs: usize, inputs: usize) -> Result<Self> {
        if source.uses_own_kernels() {
            return Ok(Self::Int8(Weights::open(source)?.linear(&[(name, outputs)], inputs)?));
        }
        let checkpoint = Checkpoint::open(&source.path)?;
        let has_bias = checkpoint.has(&format!("{name}.bias"));
        let variables = candle::Variables::new(checkpoint).builder(&Device::Cpu);
        Ok(Self::F32(candle_nn::linear_b(inputs, outputs, has_bias, variables.pp(name))?))
    }
}

impl Module for Dense {
    fn forward(&self, x: &Tensor) -> candle_core::Result<Tensor> {
        match self {
            Self::Int8(linear) => linear.forward(x),
            Self::F32(linear) => linear.forward(x),
        }
    }
}
