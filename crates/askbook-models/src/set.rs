//! The models of one run, each fetched and loaded when it is first needed.

use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::decoder_config::Family;
use super::recorded::Recorded;
use super::remote::RemoteGenerator;
use super::vector_cache::VectorCache;
use super::{
    Choice, Device, Embed, Embedder, FindSpans, Generate, Generator, Judge, JudgeChoice, Precision,
    Purpose, Reader, Reading, Rerank, Reranker, Source, memory,
};
use crate::hub::{Hub, catalogue};
use crate::progress::{Event, Progress};

/// Which models a run may use.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    pub embedder: bool,
    pub reranker: bool,
    pub reader: bool,
    pub judge: bool,
    pub generator: bool,
}

/// Why a model that an answer can do without could not be had.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(pub(super) String);

/// A model that the work cannot go on without is not on disk, and could not be downloaded.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct NotFetched(anyhow::Error);

pub struct Models {
    pub choice: Choice,
    pub hub: Hub,
    cache: PathBuf,
    progress: Progress,
    embedder: OnceCell<Embedder>,
    vectors: RefCell<VectorCache>,
    reranker: OnceCell<Reranker>,
    reader: OnceCell<Reader>,
    judge: OnceCell<RefCell<Box<dyn Judge + Send>>>,
    generator: OnceCell<RefCell<Box<dyn Generate + Send>>>,
    /// These are not tried again in this run, since each try may wait minutes for the network.
    judge_failure: OnceCell<Unavailable>,
    generator_failure: OnceCell<Unavailable>,
    /// What to announce when the first download begins, and the advice to add.
    expected: Cell<Option<(Needs, &'static str)>>,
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
            vectors: RefCell::default(),
            reranker: OnceCell::new(),
            reader: OnceCell::new(),
            judge: OnceCell::new(),
            generator: OnceCell::new(),
            judge_failure: OnceCell::new(),
            generator_failure: OnceCell::new(),
            expected: Cell::default(),
            loading: Cell::default(),
        }
    }

    pub fn embedder(&self) -> Result<&Embedder> {
        self.once(&self.embedder, || {
            let embedder = Embedder::load(&self.source(self.choice.embedder())?)?;
            Ok(embedder.with_prefixes(self.choice.embedder_prefixes.clone()))
        })
    }

    pub fn reranker(&self) -> Result<&Reranker> {
        self.once(&self.reranker, || Reranker::load(&self.source(self.choice.reranker())?))
    }

    pub fn reader(&self) -> Result<&Reader> {
        self.once(&self.reader, || Reader::load(&self.source(catalogue::READER.repository)?))
    }

    /// None if no judge was chosen. If the default one cannot be had, the error is [`Unavailable`].
    pub fn judge(&self) -> Result<Option<RefMut<'_, dyn Judge + Send + 'static>>> {
        if !self.choice.has_judge() {
            return Ok(None);
        }
        if let Some(failure) = self.judge_failure.get() {
            return Err(failure.clone().into());
        }
        match self.once(&self.judge, || self.load_judge().map(RefCell::new)) {
            Err(error)
                if self.choice.judge == JudgeChoice::Default && self.choice.judge_url.is_none() =>
            {
                Err(self.remember(&self.judge_failure, &error))
            }
            loaded => Ok(Some(RefMut::map(loaded?.borrow_mut(), Box::as_mut))),
        }
    }

    fn load_judge(&self) -> Result<Box<dyn Judge + Send>> {
        if let Some(server) = self.choice.judge_server()? {
            return Ok(Box::new(RemoteGenerator::new(server)?));
        }
        let name = self.choice.local_judge().context("no judge was chosen")?;
        if let Some(shortage) = self.judge_shortage() {
            bail!("{shortage}");
        }
        self.announce_if_missing(name);
        let folder = self.hub.fetch_if(name, is_decoder).map_err(NotFetched)?;
        let judge = Generator::load(&self.source_in(name.to_owned(), folder))?;
        Ok(match &self.choice.replies {
            Some(file) => Box::new(Recorded::open(judge, file)?),
            None => Box::new(judge),
        })
    }

    /// Why this machine has no room for the default judge, if that is known without fetching it.
    fn judge_shortage(&self) -> Option<String> {
        let entry = &catalogue::JUDGE;
        let name = self.choice.local_judge().filter(|name| *name == entry.repository)?;
        // The checkpoint has two bytes a weight.
        let download = entry.megabytes * 1_000_000;
        let loaded = match (self.choice.device, self.choice.precision) {
            (Device::Cpu, Precision::Int8) => download * 17 / 32,
            (Device::Cpu, Precision::Int4) => download * 10 / 32,
            (Device::Cpu, Precision::F32) => download * 2,
            _ => 0,
        };
        let of_disk = || self.hub.shortage_for(name, download);
        let shortage = memory::shortage(loaded).or_else(of_disk)?;
        Some(format!("there is no room for the judge {name}: {shortage}"))
    }

    /// The error is [`Unavailable`] if it cannot be downloaded.
    pub fn generator(&self) -> Result<RefMut<'_, dyn Generate + Send + 'static>> {
        let generator = self.once(&self.generator, || self.load_generator().map(RefCell::new))?;
        Ok(RefMut::map(generator.borrow_mut(), Box::as_mut))
    }

    fn load_generator(&self) -> Result<Box<dyn Generate + Send>> {
        Ok(match self.choice.generator_server()? {
            Some(server) => Box::new(RemoteGenerator::new(server)?),
            None => Box::new(Generator::load(&self.generator_source()?)?),
        })
    }

    pub fn is_on_disk(&self, name: &str) -> bool {
        self.hub.local(name).is_some()
    }

    /// Whether the embedder and the reranker are those that the full weights were fitted to.
    pub fn has_fitted_encoders(&self) -> bool {
        self.is(self.choice.embedder(), &catalogue::EMBEDDER)
            && self.is(self.choice.reranker(), &catalogue::RERANKER)
    }

    /// Whether a hub name or a folder is this model of the catalogue.
    pub fn is(&self, name: &str, entry: &catalogue::Entry) -> bool {
        let by_weights = || catalogue::identify(&self.hub.local(name)?);
        name == entry.repository || by_weights() == Some(entry)
    }

    /// The generator's name, if one was loaded.
    pub fn generator_in_use(&self) -> Option<String> {
        self.generator.get().map(|generator| generator.borrow().name().to_owned())
    }

    /// The judge's name, if one was loaded.
    pub fn judge_in_use(&self) -> Option<String> {
        self.judge.get().map(|judge| judge.borrow().name().to_owned())
    }

    pub fn generator_source(&self) -> Result<Source> {
        if let Some(failure) = self.generator_failure.get() {
            return Err(failure.clone().into());
        }
        self.announce_if_missing(self.generator_name());
        let fetched = self.hub.fetch_generator(self.choice.generator.as_deref(), is_decoder);
        let (name, folder) =
            fetched.map_err(|error| self.remember(&self.generator_failure, &error))?;
        Ok(self.source_in(name, folder))
    }

    /// The time spent fetching and loading so far.
    pub fn loading_time(&self) -> Duration {
        self.loading.get()
    }

    pub fn source(&self, name: &str) -> Result<Source> {
        self.announce_if_missing(name);
        Ok(self.source_in(name.to_owned(), self.hub.fetch(name).map_err(NotFetched)?))
    }

    /// Has the first download say what will be fetched in all. `judge_advice` follows that note
    /// if the judge is among them.
    pub fn expect(&self, needs: Needs, judge_advice: &'static str) {
        self.expected.set(Some((needs, judge_advice)));
    }

    /// Fetches and quantises the models now.
    pub fn load(&self, needs: Needs) -> Result<()> {
        needs.embedder.then(|| self.embedder()).transpose()?;
        needs.reranker.then(|| self.reranker()).transpose()?;
        needs.reader.then(|| self.reader()).transpose()?;
        needs.judge.then(|| self.judge()).transpose()?;
        needs.generator.then(|| self.generator()).transpose()?;
        Ok(())
    }

    /// The models that come from the hub or from the disk.
    pub fn names(&self, needs: Needs) -> Vec<&str> {
        let is_elsewhere = self.choice.server_url.is_some();
        let names = [
            needs.embedder.then(|| self.choice.embedder()),
            needs.reranker.then(|| self.choice.reranker()),
            needs.reader.then_some(catalogue::READER.repository),
            self.choice.local_judge().filter(|_| needs.judge),
            (needs.generator && !is_elsewhere).then(|| self.generator_name()),
        ];
        names.into_iter().flatten().collect()
    }

    fn generator_name(&self) -> &str {
        self.choice.generator.as_deref().unwrap_or_else(|| self.hub.default_generator())
    }

    fn announce_if_missing(&self, name: &str) {
        if !self.is_on_disk(name)
            && let Some((needs, judge_advice)) = self.expected.take()
        {
            let shortage = needs.judge.then(|| self.judge_shortage()).flatten();
            let needs = Needs { judge: needs.judge && shortage.is_none(), ..needs };
            if let Some(shortage) = shortage {
                self.progress.note(format!("Not downloading all: {shortage}."));
            }
            let fetches_judge = needs.judge
                && self.choice.local_judge().is_some_and(|judge| !self.is_on_disk(judge));
            self.hub.announce(&self.names(needs), if fetches_judge { judge_advice } else { "" });
        }
    }

    fn remember(&self, failure: &OnceCell<Unavailable>, error: &anyhow::Error) -> anyhow::Error {
        self.progress.send(Event::Idle);
        failure.get_or_init(|| Unavailable(format!("{error:#}"))).clone().into()
    }

    fn source_in(&self, name: String, path: PathBuf) -> Source {
        self.progress.send(Event::Working("Loading the models"));
        let Choice { precision, device, .. } = self.choice;
        Source { name, path, precision, device, cache: self.cache.clone() }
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

/// The embedder is loaded only if a vector is asked for.
impl Embed for Models {
    fn vectors(&self, texts: &[&str], purpose: Purpose) -> Result<Vec<Vec<f32>>> {
        self.vectors
            .borrow_mut()
            .vectors(texts, purpose, |new| self.embedder()?.embed(new, purpose))
    }

    fn unrelated_cosine(&self) -> Result<f32> {
        self.embedder()?.unrelated_cosine()
    }
}

impl Rerank for Models {
    fn relevance(&self, question: &str, texts: &[String]) -> Result<Vec<f32>> {
        self.reranker()?.score(question, texts)
    }
}

impl FindSpans for Models {
    fn spans(&self, question: &str, texts: &[String]) -> Result<Vec<Reading>> {
        self.reader()?.read(question, texts)
    }
}

fn is_decoder(config: &serde_json::Value) -> Result<()> {
    Family::of(config).map(drop)
}
