//! Where the models run.

use anyhow::{Result, anyhow, ensure};

/// Where the models run. On a GPU they run in f32, or as a GGUF file has them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// The processor.
    #[default]
    Cpu,
    /// The first NVIDIA GPU, in a build with the `cuda` feature.
    Cuda,
    /// Apple's GPU, in a build with the `metal` feature.
    Metal,
}

impl Device {
    /// Also the name of its cargo feature.
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
            Self::Metal => "metal",
        }
    }

    pub(super) fn open(self) -> Result<candle_core::Device> {
        let (is_built, opened) = match self {
            Self::Cpu => return Ok(candle_core::Device::Cpu),
            Self::Cuda => (cfg!(feature = "cuda"), candle_core::Device::new_cuda(0)),
            Self::Metal => (cfg!(feature = "metal"), candle_core::Device::new_metal(0)),
        };
        let name = self.name();
        ensure!(
            is_built,
            "this askbook was built without the device {name}. Build it with the cargo feature {name}, or use the device cpu"
        );
        opened.map_err(|error| {
            anyhow!(
                "cannot use the device {name}: {error}. Check its driver, or use the device cpu"
            )
        })
    }
}
