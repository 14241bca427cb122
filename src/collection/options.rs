//! What a collection is opened with.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::extract::Extractor;
use crate::model::{Choice, Precision};

/// Which documents to answer from, and with which models.
///
/// The default is the sample handbook with the default models.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) docs: Vec<PathBuf>,
    pub(crate) exclude: Vec<String>,
    pub(crate) index: Option<PathBuf>,
    pub(crate) cache: Option<PathBuf>,
    pub(crate) models: Choice,
    pub(crate) chunk_tokens: Option<usize>,
    pub(crate) overlap: Option<usize>,
    pub(crate) rebuild: bool,
    pub(crate) extractor: Extractor,
}

impl Options {
    /// Adds a file or a folder of documents.
    pub fn docs(mut self, path: impl Into<PathBuf>) -> Self {
        self.docs.push(path.into());
        self
    }

    /// Leaves out the files that match a glob.
    pub fn exclude(mut self, glob: impl Into<String>) -> Self {
        self.exclude.push(glob.into());
        self
    }

    /// Keeps the index here. With no documents, this index is read and never changed.
    pub fn index(mut self, place: impl Into<PathBuf>) -> Self {
        self.index = Some(place.into());
        self
    }

    /// Keeps indexes and quantised weights in this folder.
    pub fn cache(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cache = Some(folder.into());
        self
    }

    /// The generator: a hub name or a local folder.
    pub fn model(mut self, name: impl Into<String>) -> Self {
        self.models.generator = Some(name.into());
        self
    }

    /// The embedder: a hub name or a local folder.
    pub fn embedder(mut self, name: impl Into<String>) -> Self {
        self.models.embedder = Some(name.into());
        self
    }

    /// The reranker: a hub name or a local folder.
    pub fn reranker(mut self, name: impl Into<String>) -> Self {
        self.models.reranker = Some(name.into());
        self
    }

    /// The models' arithmetic.
    pub fn precision(mut self, precision: Precision) -> Self {
        self.models.precision = precision;
        self
    }

    pub(crate) fn is_sample(&self) -> bool {
        self.docs.is_empty() && self.index.is_none()
    }

    pub(crate) fn cache_folder(&self) -> Result<PathBuf> {
        let from_environment = || {
            std::env::var_os("ASKBOOK_CACHE").filter(|value| !value.is_empty()).map(PathBuf::from)
        };
        let usual = || Some(dirs::cache_dir()?.join("askbook"));
        self.cache
            .clone()
            .or_else(from_environment)
            .or_else(usual)
            .context("there is no cache folder; set ASKBOOK_CACHE to one")
    }
}
