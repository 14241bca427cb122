//! The cache folder: indexes and quantised weights, all of which can be made again.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use super::Options;
use super::index::SET_ASIDE;
use crate::store::Address;

pub struct Cache {
    pub folder: PathBuf,
}

#[derive(Serialize)]
pub struct CachedIndex {
    #[serde(skip)]
    pub file: PathBuf,
    pub bytes: u64,
    /// Empty for the sample handbook, and unknown if the index cannot be read.
    pub docs: Option<Vec<String>>,
    /// Some of its documents are no longer where they were.
    pub orphaned: bool,
}

impl Cache {
    pub fn of(options: &Options) -> Result<Self> {
        let from_environment = || {
            std::env::var_os("ASKBOOK_CACHE").filter(|value| !value.is_empty()).map(PathBuf::from)
        };
        let usual = || Some(dirs::cache_dir()?.join("askbook"));
        let folder = options.cache.clone().or_else(from_environment).or_else(usual);
        Ok(Self { folder: folder.context("there is no cache folder; set ASKBOOK_CACHE to one")? })
    }

    pub fn indexes(&self) -> PathBuf {
        self.folder.join("indexes")
    }

    pub fn weights(&self) -> PathBuf {
        self.folder.join("weights")
    }

    /// Only files that askbook named count, since `ASKBOOK_CACHE` may be a folder with others.
    pub fn list(&self) -> Vec<CachedIndex> {
        let describe = |file: PathBuf| {
            let store = Address::File(file.clone()).open_to_read().ok().flatten();
            let index_config = store.and_then(|store| store.snapshot().ok()?.index_config().ok());
            let docs = index_config.map(|index_config| index_config.docs);
            let orphaned = docs.iter().flatten().any(|root| !Path::new(root).exists());
            CachedIndex { bytes: size(&file), file, docs, orphaned }
        };
        fingerprinted(&self.indexes(), ".db").into_iter().map(describe).collect()
    }

    /// Damaged indexes that were set aside.
    pub fn damaged(&self) -> Vec<PathBuf> {
        fingerprinted(&self.indexes(), SET_ASIDE)
    }

    /// A folder for each model.
    pub fn quantised_models(&self) -> Vec<PathBuf> {
        fingerprinted(&self.weights(), "")
    }
}

fn fingerprinted(folder: &Path, suffix: &str) -> Vec<PathBuf> {
    let is_own = |entry: &std::fs::DirEntry| {
        let name = entry.file_name();
        let stem = name.to_str().and_then(|name| name.strip_suffix(suffix)).unwrap_or_default();
        stem.len() == 24 && stem.chars().all(|c| c.is_ascii_hexdigit())
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().filter(is_own);
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The bytes of a file, or of all in a folder.
pub fn size(path: &Path) -> u64 {
    let entries = ignore::WalkBuilder::new(path).standard_filters(false).build().flatten();
    let found = entries.filter_map(|entry| entry.metadata().ok());
    found.filter(|about| about.is_file()).map(|about| about.len()).sum()
}
