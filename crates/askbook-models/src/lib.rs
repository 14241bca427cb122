//! Runs askbook's neural models. Only this crate knows tensors; text and plain numbers cross its edge.
//!
//! A [`Choice`] names the models of a run, and [`Models`] fetches each from the [`hub`] and loads it
//! when it is first needed. The answering steps see them through five traits: [`Embed`],
//! [`Rerank`], [`FindSpans`], [`Generate`] and [`Judge`].

mod allocator;
mod attention;
mod backend;
mod bench;
mod bert;
mod candle;
mod chat;
mod checkpoint;
mod choice;
mod decoder;
mod decoder_config;
mod dense;
mod device;
mod digest;
mod embedder;
mod encoder;
mod encoder_config;
mod encoding;
mod generator;
mod gguf;
mod greedy;
pub mod hub;
mod judge;
mod kernels;
mod kv_cache;
mod language_model;
mod layers;
mod memory;
mod pack_cache;
mod progress;
mod reader;
mod recorded;
mod remote;
mod reranker;
mod set;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod tokenizer;
mod traits;
mod vector_cache;
mod weights;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
pub use bench::{measure, products_per_second};
pub use chat::Message;
pub use choice::{Choice, JudgeChoice, ServerUrl};
pub use device::Device;
pub use digest::{fingerprint, hex};
pub use embedder::{Embedder, Prefixes, Purpose};
pub use generator::{Completion, Generator};
pub use greedy::{Decoding, Ending};
pub use judge::Judge;
pub use kernels::{Kernel, threads};
pub use language_model::{Cancelled, GoOn};
pub use progress::{Event, Progress};
pub use reader::{Reader, Reading};
pub use remote::{Endpoint, Server};
pub use reranker::Reranker;
pub use set::{Models, Needs, NotFetched, Unavailable};
pub use traits::{Embed, Encoders, FindSpans, Generate, PromptSize, Rerank};

/// How the models do their arithmetic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// 8-bit weights: the fast path, on the CPU.
    #[default]
    Int8,
    /// 4-bit weights for the judge and the generator: less memory and faster writing, with a little
    /// more rounding.
    Int4,
    /// 32-bit floats: the reference, several times slower and larger.
    F32,
}

/// A model's files, and how to load them.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    /// Its folder, or a decoder's GGUF file.
    pub path: PathBuf,
    pub precision: Precision,
    pub device: Device,
    /// Where quantised weights are kept between runs.
    pub cache: PathBuf,
}

impl Source {
    fn is_gguf(&self) -> bool {
        self.path.is_file()
    }

    /// Whether our kernels run it. Otherwise candle's own models do.
    pub fn uses_own_kernels(&self) -> bool {
        self.precision != Precision::F32 && self.device == Device::Cpu
    }

    fn json<T: serde::de::DeserializeOwned>(&self, file: &str) -> Result<T> {
        read_json(&self.path.join(file))
    }

    fn json_or_default<T: serde::de::DeserializeOwned + Default>(&self, file: &str) -> Result<T> {
        if self.path.join(file).exists() { self.json(file) } else { Ok(T::default()) }
    }

    /// The tokenizer, without the padding and truncation that some files bake in.
    fn tokenizer(&self) -> Result<tokenizers::Tokenizer> {
        let read =
            || anyhow::Ok(tokenizer::parse(&std::fs::read(self.path.join("tokenizer.json"))?)?);
        let mut tokenizer = read().context("cannot read tokenizer.json")?;
        tokenizer.with_padding(None).with_truncation(None).map_err(anyhow::Error::from_boxed)?;
        Ok(tokenizer)
    }

    fn explain<T>(&self, loaded: Result<T>) -> Result<T> {
        loaded.map_err(|error| {
            let remove = if self.is_gguf() {
                String::new()
            } else {
                format!("delete {} and ", self.path.display())
            };
            anyhow!(
                "cannot load the model {}: {error:#}. Name another model, or if this one is \
                 damaged, {remove}fetch it again",
                self.name
            )
        })
    }
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let name = path.file_name().unwrap_or_default().display();
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
    serde_json::from_slice(&bytes).with_context(|| format!("{name} is not as expected"))
}

/// Divides texts, in order, into batches of at most `most_tokens`. A longer text goes alone.
fn packed_batches<T>(mut texts: &[T], length: fn(&T) -> usize, most_tokens: usize) -> Vec<&[T]> {
    let mut batches = Vec::new();
    while !texts.is_empty() {
        let mut tokens = 0;
        let fitting = texts.iter().take_while(|text| {
            tokens += length(text);
            tokens <= most_tokens
        });
        let batch;
        (batch, texts) = texts.split_at(fitting.count().max(1));
        batches.push(batch);
    }
    batches
}

/// Runs two loading steps side by side.
fn both<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
