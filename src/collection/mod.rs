//! A set of documents with its index and models: what every command and the library work through.

mod asking;
mod cache;
mod error_kind;
mod freshness;
mod index;
mod options;
mod place;
mod question;
mod review;
mod serving;
mod update;
mod version;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use askbook_extract::Extractor;
use askbook_models::{Models, Progress, threads};
pub use cache::{Cache, CachedIndex, size};
pub use error_kind::ErrorKind;
use index::Index;
pub use options::{IndexOption, Options};
pub use place::Place;
pub use question::{tidy, usable_history};
pub use review::{Agenda, Group, Listed};
pub use version::Version;

use crate::answer::{Answer, Settings};
use crate::document::Hit;
use crate::ingest::{Report, Retries, embedder_matches_index};
use crate::keeper::Pins;
use crate::retrieve::{Retrieval, Retriever};
use crate::store::Snapshot;

/// Documents that can be searched and asked.
///
/// Models are downloaded and loaded when they are first needed. Each call first brings the index
/// up to date with the files. Calls block, so async code should make them on a thread of their own.
pub struct Collection {
    pub(crate) index: Index,
    extractor: Extractor,
    pub(crate) models: Models,
    progress: Progress,
    min_score: Option<f32>,
    retriever: Option<Retriever>,
    /// The state of the index at the last update.
    pub(crate) report: Arc<Report>,
    /// The generation that the report is of, when the index is only read.
    reported: String,
    pub(crate) is_sample: bool,
    pub(crate) pins: Pins,
}

impl Collection {
    /// Opens the index, or creates it.
    pub fn open(options: Options) -> Result<Self> {
        options.validate()?;
        if options.threads.is_some() {
            threads::configure(options.threads)?;
        }
        let progress = options.progress.clone();
        let mut models =
            Models::new(options.models.clone(), Cache::of(&options)?.weights(), progress.clone());
        models.expect(options.needs, options.judge_advice);
        // An index is emptied only if it can be filled again.
        if options.rebuild {
            models.embedder()?;
        }
        let index = Index::open(&options, &progress)?;
        let mut pins =
            Pins::open(options.pinned.as_deref(), options.log.as_deref(), &index.place.address)?;
        pins.refresh().into_iter().for_each(|problem| progress.note(problem));
        let embedder = &index.index_config.embedder;
        models.choice.embedder.get_or_insert(embedder.clone());
        models.choice.embedder_prefixes.clone_from(&index.index_config.prefixes);
        // A folder's model can be replaced, while its name stays.
        ensure!(
            !Path::new(embedder).is_dir()
                || embedder_matches_index(&*index.snapshot()?, models.embedder()?)?,
            "the embedder in {embedder} has changed since the index {} was built. Make the index anew with \
             `askbook index --rebuild` and these options",
            index.place.address
        );
        Ok(Self {
            index,
            extractor: options.extractor.clone(),
            models,
            progress,
            min_score: options.min_score,
            retriever: None,
            report: Arc::default(),
            reported: String::new(),
            is_sample: options.is_sample(),
            pins,
        })
    }

    /// Brings the index up to date, and says what it holds and what could not be read.
    pub fn update(&mut self) -> Result<Report> {
        self.update_with(Retries::WhenDue, &|_, _| Ok(()))
    }

    /// The `limit` passages that best match the query.
    pub fn search(&mut self, query: &str, limit: usize) -> Result<Vec<Hit>> {
        self.update()?;
        self.search_with(query, Retrieval::CHECKED, limit)
    }

    /// A checked answer with its citation, or a refusal.
    pub fn ask(&mut self, question: &str) -> Result<Answer> {
        self.update()?;
        self.ask_with(question, &Settings { min_score: self.min_score, ..Settings::checked() })
    }

    pub(crate) fn snapshot(&self) -> Result<Box<dyn Snapshot + '_>> {
        self.index.snapshot()
    }
}
