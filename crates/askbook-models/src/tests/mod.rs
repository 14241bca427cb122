//! The models against transformers' and sentence-transformers' outputs, and against bad files.

mod encoders;
mod generators;
mod gguf;
mod judges;
mod loading;

use std::collections::HashMap;
use std::path::Path;

use candle_core::{Device, Tensor};
use serde_json::Value;
use tempfile::TempDir;

use crate::testing::fixture;

fn go_on() -> std::ops::ControlFlow<()> {
    std::ops::ControlFlow::Continue(())
}

fn reference(path: &str) -> Value {
    super::read_json(&fixture(path)).unwrap()
}

fn typed<T: serde::de::DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap()
}

/// A copy of a model, to be altered.
struct Copy(TempDir);

impl Copy {
    fn of(folder: &Path) -> Self {
        let copy = TempDir::new().unwrap();
        for entry in std::fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.is_file() {
                std::fs::copy(&path, copy.path().join(path.file_name().unwrap())).unwrap();
            }
        }
        Self(copy)
    }

    fn tiny_qwen2() -> Self {
        Self::of(&fixture("tiny-qwen2"))
    }

    /// The same weights without their biases.
    fn tiny_llama() -> Self {
        let copy = Self::tiny_qwen2();
        copy.set("config.json", "model_type", "llama".into())
            .edit_weights(|tensors| tensors.retain(|name, _| !name.ends_with(".bias")));
        copy
    }

    fn set(&self, file: &str, key: &str, value: Value) -> &Self {
        let path = self.0.path().join(file);
        let mut json: Value = super::read_json(&path).unwrap();
        json[key] = value;
        std::fs::write(path, json.to_string()).unwrap();
        self
    }

    fn edit_weights(&self, edit: impl FnOnce(&mut HashMap<String, Tensor>)) -> &Self {
        let path = self.0.path().join("model.safetensors");
        let mut tensors = candle_core::safetensors::load(&path, &Device::Cpu).unwrap();
        edit(&mut tensors);
        candle_core::safetensors::save(&tensors, path).unwrap();
        self
    }

    fn source(&self, precision: super::Precision) -> super::Source {
        super::Source {
            cache: self.0.path().join("cache"),
            ..crate::testing::source(self.0.path(), precision)
        }
    }
}
