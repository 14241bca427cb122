//! The models of one run, each fetched and loaded when it is first needed.

use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Embedder, Generator, Precision, Reader, Reranker, Source};
use crate::hub::{Hub, catalogue};
use crate::progress::{Event, Progress};

/// The models that the user named, each a hub name or a folder.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    pub generator: Option<String>,
    pub embedder: Option<String>,
    pub reranker: Option<String>,
    pub precision: Precision,
}

impl Choice {
    pub fn embedder(&self) -> &str {
        self.embedder.as_deref().unwrap_or(catalogue::EMBEDDER.repository)
    }

    pub fn reranker(&self) -> &str {
        self.reranker.as_deref().unwrap_or(catalogue::RERANKER.repository)
    }
}

pub struct Models {
    pub choice: Choice,
    pub hub: Hub,
    cache: PathBuf,
    progress: Progress,
    embedder: OnceCell<Embedder>,
    reranker: OnceCell<Reranker>,
    reader: OnceCell<Reader>,
    generator: OnceCell<RefCell<Generator>>,
    loading: Cell<Duration>,
}

impl Models {
    /// Quantised weights are kept under `cache`.
    pub fn new(choice: Choice, cache: PathBuf, progress: Progress) -> Self {
        Self {
            choice,
            hub: Hub::from_environment(progress.clone()),
            cache,
            progress,
            embedder: OnceCell::new(),
            reranker: OnceCell::new(),
            reader: OnceCell::new(),
            generator: OnceCell::new(),
            loading: Cell::default(),
        }
    }

    pub fn embedder(&self) -> Result<&Embedder> {
        self.once(&self.embedder, || Embedder::load(&self.source(self.choice.embedder())?))
    }

    pub fn reranker(&self) -> Result<&Reranker> {
        self.once(&self.reranker, || Reranker::load(&self.source(self.choice.reranker())?))
    }

    pub fn reader(&self) -> Result<&Reader> {
        self.once(&self.reader, || Reader::load(&self.source(catalogue::READER.repository)?))
    }

    pub fn generator(&self) -> Result<RefMut<'_, Generator>> {
        let load = || Generator::load(&self.generator_source()?).map(RefCell::new);
        Ok(self.once(&self.generator, load)?.borrow_mut())
    }

    /// Whether a hub name or a folder is this model of the catalogue.
    pub fn is(&self, name: &str, entry: &catalogue::Entry) -> bool {
        let by_weights = || catalogue::identify(&self.hub.local(name)?);
        name == entry.repository || by_weights() == Some(entry)
    }

    /// The generator's name, if one was loaded.
    pub fn generator_in_use(&self) -> Option<String> {
        self.generator.get().map(|generator| generator.borrow().name.clone())
    }

    pub fn generator_source(&self) -> Result<Source> {
        let (name, folder) = self.hub.fetch_generator(self.choice.generator.as_deref())?;
        Ok(self.source_in(name, folder))
    }

    /// The time spent fetching and loading so far.
    pub fn loading_time(&self) -> Duration {
        self.loading.get()
    }

    pub fn source(&self, name: &str) -> Result<Source> {
        Ok(self.source_in(name.to_owned(), self.hub.fetch(name)?))
    }

    fn source_in(&self, name: String, folder: PathBuf) -> Source {
        self.progress.send(Event::Working("Loading the models"));
        Source { name, folder, precision: self.choice.precision, cache: self.cache.clone() }
    }

    fn once<'a, T>(
        &self,
        cell: &'a OnceCell<T>,
        load: impl FnOnce() -> Result<T>,
    ) -> Result<&'a T> {
        if let Some(model) = cell.get() {
            return Ok(model);
        }
        let started = Instant::now();
        let model = load()?;
        self.progress.send(Event::Idle);
        self.loading.set(self.loading.get() + started.elapsed());
        Ok(cell.get_or_init(|| model))
    }
}
