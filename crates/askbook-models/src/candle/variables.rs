//! A checkpoint as a `VarBuilder`, so that both back ends accept the same files and give the same
//! errors.

use candle_core::{DType, Device, Error, Result, Shape, Tensor, bail};
use candle_nn::var_builder::SimpleBackend;
use candle_nn::{Init, VarBuilder};

use crate::checkpoint::Checkpoint;

pub struct Variables {
    checkpoint: Checkpoint,
    /// A tensor whose name ends so is multiplied by this.
    factors: Vec<(&'static str, f32)>,
}

impl Variables {
    pub fn new(checkpoint: Checkpoint) -> Self {
        Self { checkpoint, factors: Vec::new() }
    }

    pub fn scale(mut self, name_end: &'static str, factor: f32) -> Self {
        self.factors.push((name_end, factor));
        self
    }

    /// Always in f32: candle's Qwen2 computes its positions in the type of
    /// its weights, where half precision would round them.
    pub fn builder(self, device: &Device) -> VarBuilder<'static> {
        VarBuilder::from_backend(Box::new(self), DType::F32, device.clone())
    }
}

impl SimpleBackend for Variables {
    fn get(&self, shape: Shape, name: &str, _: Init, _: DType, device: &Device) -> Result<Tensor> {
        let values = self.checkpoint.get(name, shape.dims()).and_then(|stored| stored.read());
        let mut values = values.map_err(|error| Error::Msg(format!("{error:#}")))?;
        for (_, factor) in self.factors.iter().filter(|(end, _)| name.ends_with(end)) {
            values.iter_mut().for_each(|value| *value *= factor);
        }
        Tensor::from_vec(values, shape, device)
    }

    fn get_unchecked(&self, name: &str, _: DType, _: &Device) -> Result<Tensor> {
        bail!("{name} was asked for without its shape")
    }

    fn contains_tensor(&self, name: &str) -> bool {
        self.checkpoint.has(name)
    }
}
