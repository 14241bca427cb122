//! A checkpoint as a `VarBuilder`, so that both back ends accept the same files and give the same
//! errors.

use std::collections::HashMap;

use candle_core::{DType, Device, Error, Result, Shape, Tensor, bail};
use candle_nn::var_builder::SimpleBackend;
use candle_nn::{Init, VarBuilder};

use crate::model::checkpoint::Checkpoint;

pub struct Variables {
    checkpoint: Checkpoint,
    /// Given in place of the checkpoint's own.
    replacements: HashMap<&'static str, Tensor>,
}

impl Variables {
    pub fn new(checkpoint: Checkpoint) -> Self {
        Self { checkpoint, replacements: HashMap::new() }
    }

    pub fn replace(mut self, name: &'static str, tensor: Tensor) -> Self {
        self.replacements.insert(name, tensor);
        self
    }

    /// Always in f32: T5 overflows f16, and candle's Qwen2 computes its positions in the type of
    /// its weights, where half precision would round them.
    pub fn builder(self, device: &Device) -> VarBuilder<'static> {
        VarBuilder::from_backend(Box::new(self), DType::F32, device.clone())
    }
}

impl SimpleBackend for Variables {
    fn get(&self, shape: Shape, name: &str, _: Init, _: DType, device: &Device) -> Result<Tensor> {
        if let Some(tensor) = self.replacements.get(name) {
            return tensor.to_device(device);
        }
        let values = self.checkpoint.get(name, shape.dims()).and_then(|stored| stored.read());
        Tensor::from_vec(values.map_err(|error| Error::Msg(format!("{error:#}")))?, shape, device)
    }

    fn get_unchecked(&self, name: &str, _: DType, _: &Device) -> Result<Tensor> {
        bail!("{name} was asked for without its shape")
    }

    fn contains_tensor(&self, name: &str) -> bool {
        self.replacements.contains_key(name) || self.checkpoint.has(name)
    }
}
