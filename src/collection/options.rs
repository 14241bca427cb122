//! What a collection is opened with.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use askbook_extract::Extractor;
use askbook_models::{Choice, Device, Event, JudgeChoice, Needs, Precision, Progress, ServerUrl};

use crate::store::Address;

/// Which documents to answer from, and with which models.
///
/// The default is the sample handbook with the default models.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) docs: Vec<PathBuf>,
    /// None keeps those that the index has.
    pub(crate) exclude: Option<Vec<String>>,
    /// Files of the user's that are not documents, besides the pins and the log.
    pub(crate) private: Vec<PathBuf>,
    pub(crate) log: Option<PathBuf>,
    pub(crate) index: Option<IndexOption>,
    pub(crate) cache: Option<PathBuf>,
    pub(crate) pinned: Option<PathBuf>,
    pub(crate) models: Choice,
    /// For the note on what a first run will download.
    pub(crate) needs: Needs,
    pub(crate) judge_advice: &'static str,
    pub(crate) chunk_tokens: Option<usize>,
    pub(crate) overlap: Option<usize>,
    pub(crate) rebuild: bool,
    pub(crate) extractor: Extractor,
    pub(crate) min_score: Option<f32>,
    pub(crate) threads: Option<usize>,
    pub(crate) progress: Progress,
}

/// A path, or a URL whose password must stay out of logs.
#[derive(Clone)]
pub struct IndexOption(pub PathBuf);

impl fmt::Debug for IndexOption {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Address::parse(&self.0).map(|address| address.to_string()).ok().fmt(formatter)
    }
}

impl Options {
    /// Adds a file or a folder of documents.
    pub fn docs(mut self, path: impl Into<PathBuf>) -> Self {
        self.docs.push(path.into());
        self
    }

    /// Leaves out the files that match a glob. The index keeps its globs until others are given.
    pub fn exclude(mut self, glob: impl Into<String>) -> Self {
        self.exclude.get_or_insert_default().push(glob.into());
        self
    }

    /// Takes back the globs that the index has kept.
    pub fn exclude_nothing(mut self) -> Self {
        self.exclude = Some(Vec::new());
        self
    }

    /// Keeps the index in this file, or at this `postgres://` URL. With no documents, this index
    /// is read and never changed.
    pub fn index(mut self, place: impl Into<PathBuf>) -> Self {
        self.index = Some(IndexOption(place.into()));
        self
    }

    /// Keeps indexes and quantised weights in this folder.
    pub fn cache(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cache = Some(folder.into());
        self
    }

    /// Answers that outrank the documents: a CSV or JSON Lines file with `question` and `answer`.
    pub fn pinned(mut self, file: impl Into<PathBuf>) -> Self {
        self.pinned = Some(file.into());
        self
    }

    /// The log whose review has made further pins.
    pub fn log_unanswered(mut self, file: impl Into<PathBuf>) -> Self {
        self.log = Some(file.into());
        self
    }

    /// A generator to write answers in place of the judge: a hub name, a local folder or a GGUF
    /// file, or its name on the server of [`Self::model_url`].
    pub fn model(mut self, name: impl Into<String>) -> Self {
        self.models.generator = Some(name.into());
        self
    }

    /// Uses a generator on an OpenAI-compatible server, such as `http://127.0.0.1:11434/v1`, with
    /// the key in `ASKBOOK_MODEL_KEY` if that is set. Questions and their evidence are sent there.
    /// While the server fails, answers are quotations with a note.
    pub fn model_url(mut self, url: impl Into<String>) -> Self {
        self.models.server_url = Some(ServerUrl(url.into()));
        self
    }

    /// How long a model server may take over one reply. The default is two minutes.
    pub fn model_timeout(mut self, timeout: Duration) -> Self {
        self.models.server_timeout = Some(timeout);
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

    /// The judge, which reads the evidence, decides and writes: an instruct model by hub name, local
    /// folder or GGUF file, or its name on the server of [`Self::judge_url`].
    pub fn judge(mut self, name: impl Into<String>) -> Self {
        self.models.judge = JudgeChoice::Named(name.into());
        self
    }

    /// Uses a judge on an OpenAI-compatible server, with the key in `ASKBOOK_JUDGE_KEY` if that is
    /// set, and downloads none. Questions and their evidence are sent there. While the server
    /// fails, answers are quotations with a note.
    pub fn judge_url(mut self, url: impl Into<String>) -> Self {
        self.models.judge_url = Some(ServerUrl(url.into()));
        self
    }

    /// The light set-up, with no judge. It is wrong more often, and every answer is a quotation.
    pub fn no_judge(mut self) -> Self {
        self.models.judge = JudgeChoice::None;
        self
    }

    /// The models' arithmetic.
    pub fn precision(mut self, precision: Precision) -> Self {
        self.models.precision = precision;
        self
    }

    /// Where the models run.
    pub fn device(mut self, device: Device) -> Self {
        self.models.device = device;
        self
    }

    /// The least confidence, from 0 to 1, with which a question is answered. A higher one declines
    /// more and is wrong less often.
    pub fn min_score(mut self, threshold: f32) -> Self {
        self.min_score = Some(threshold);
        self
    }

    /// How many threads the models use. The default is one for each physical core.
    ///
    /// The number holds for the whole process, and can be set only while that has a single thread.
    /// Later, opening fails unless the number is already this one. A program that starts threads
    /// first is given it in `RAYON_NUM_THREADS` and `CANDLE_NUM_THREADS` instead.
    pub fn threads(mut self, count: usize) -> Self {
        self.threads = Some(count);
        self
    }

    /// Tells `listener` of downloads, indexing and notes for the user. Nothing is ever printed.
    pub fn progress(mut self, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        self.progress = Progress::new(listener);
        self
    }

    /// For a collection that only indexes.
    pub(crate) fn without_pins(mut self) -> Self {
        self.private.extend(self.pinned.take().into_iter().chain(self.log.take()));
        self
    }

    pub(crate) fn validate(&self) -> Result<()> {
        ensure!(
            self.min_score.is_none_or(|threshold| (0.0..=1.0).contains(&threshold)),
            "the least score is a probability. Give one from 0 to 1"
        );
        ensure!(self.threads != Some(0), "the models need at least one thread");
        self.models.validate()
    }

    pub(crate) fn is_sample(&self) -> bool {
        self.docs.is_empty() && self.index.is_none()
    }
}
