//! The kernels as candle layers. Every tensor here is `[tokens][width]` f32.

use candle_core::{CpuStorage, CustomOp1, Layout, Module, Result, Shape, Tensor, bail};

use super::kernels::rows::RowFunction;
use super::kernels::{Kernel, NibbleTile, Tile, product};
use super::pack_cache::Tiles;

pub enum Matrix {
    Int8(Tiles<Tile>),
    Int4(Tiles<NibbleTile>),
}

pub struct Linear {
    pub matrix: Matrix,
    pub outputs: usize,
    pub inputs: usize,
    /// Empty if there is none.
    pub bias: Vec<f32>,
}

impl Module for Linear {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        x.apply_op1_no_bwd(self)
    }
}

impl CustomOp1 for Linear {
    fn name(&self) -> &'static str {
        "int8-product"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        let (tokens, inputs) = layout.shape().dims2()?;
        let shape = (self.outputs, self.inputs);
        if inputs != self.inputs {
            bail!("int8-product of {:?} and weights {shape:?}", layout.shape());
        }
        let x = floats(storage, layout)?;
        let (kernel, bias) = (Kernel::chosen(), &self.bias);
        let y = match &self.matrix {
            Matrix::Int8(tiles) => product(kernel, x, tiles.as_slice(), shape, bias),
            Matrix::Int4(tiles) => product(kernel, x, tiles.as_slice(), shape, bias),
        };
        Ok((CpuStorage::F32(y), (tokens, self.outputs).into()))
    }
}

pub struct Norm {
    pub weight: Vec<f32>,
    pub bias: Option<Vec<f32>>,
    pub epsilon: f32,
}

impl Norm {
    pub fn function(&self) -> RowFunction<'_> {
        let (weight, epsilon) = (&self.weight[..], self.epsilon);
        match &self.bias {
            Some(bias) => RowFunction::LayerNorm { weight, bias, epsilon },
            None => RowFunction::RmsNorm { weight, epsilon },
        }
    }

    /// The same norm, with its results multiplied.
    pub fn times(mut self, factor: f32) -> Self {
        self.weight.iter_mut().for_each(|weight| *weight *= factor);
        self
    }
}

impl Module for Norm {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        x.apply(&self.function())
    }
}

impl Module for RowFunction<'_> {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let (tokens, width) = x.dims2()?;
        let y = with_floats(x, |x| self.apply(Kernel::chosen(), x, width))?;
        Tensor::from_vec(y, (tokens, self.output_width(width)), x.device())
    }
}

/// `a + b`. candle's own addition would wake a thread pool of its own.
pub fn sum(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    weighted_sum(a, b, 1.0)
}

/// `a + b * factor`
pub fn weighted_sum(a: &Tensor, b: &Tensor, factor: f32) -> Result<Tensor> {
    let add = |a: &[f32]| {
        with_floats(b, |b| a.iter().zip(b).map(|(a, b)| a + b * factor).collect::<Vec<_>>())
    };
    Tensor::from_vec(with_floats(a, add)??, a.shape(), a.device())
}

/// Lends a tensor's values without copying them.
pub fn with_floats<R>(x: &Tensor, work: impl FnOnce(&[f32]) -> R) -> Result<R> {
    let (storage, layout) = x.storage_and_layout();
    let candle_core::Storage::Cpu(storage) = &*storage else { bail!("a tensor left the CPU") };
    Ok(work(floats(storage, layout)?))
}

fn floats<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
    let Some((start, end)) = layout.contiguous_offsets() else {
        bail!("a tensor of shape {:?} is not contiguous", layout.shape())
    };
    Ok(&storage.as_slice::<f32>()?[start..end])
}
