//! What the unit tests share.

use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};

use crate::hub::Hub;
use crate::progress::Progress;
use crate::{Device, Precision, Source};

pub const SMALL_GENERATOR: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(name)
}

/// Shared by all tests, so that each model is quantised once.
pub fn cache() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/tmp/cache")
}

/// A fixture's folder or a hub name, downloaded if need be.
pub fn source(name: impl AsRef<Path>, precision: Precision) -> Source {
    let name = name.as_ref().to_str().unwrap().to_owned();
    let path = Hub::from_environment(Progress::silent()).fetch(&name).unwrap();
    Source { name, path, precision, device: Device::Cpu, cache: cache().join("weights") }
}
