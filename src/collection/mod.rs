//! A set of documents with its index and models: what every command and the library work through.

mod cache;
mod freshness;
mod index;
mod options;
mod place;
mod review;
mod version;

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use unicode_normalization::UnicodeNormalization;

use crate::answer::{self, Answer, Answerer, Listener, Settings};
use crate::document::{Hit, Passage};
use crate::extract::Extractor;
use crate::ingest::{Indexer, Report, Retries, embedder_matches_index};
use crate::keeper::PinFile;
use crate::model::{Models, Unavailable};
use crate::progress::Progress;
use crate::retrieve::{Results, Retrieval, Retriever};
use crate::store::Snapshot;
pub use cache::{Cache, CachedIndex, size};
use index::Index;
pub use options::{IndexOption, Options};
pub use place::Place;
pub use review::{Agenda, Decision, Group};
pub use version::Version;

/// Far more than anyone types, and few enough to leave the models room for the evidence.
const LONGEST_QUESTION: usize = 2000;
const OLD_PINS: &str =
    "The keeper's own answers cannot be read just now, so an earlier version of them is used.";

/// Is shown the index between the rounds of a long update.
pub(crate) type OnRound<'a> = &'a dyn Fn(&dyn Snapshot, &Report) -> Result<()>;

/// Documents that can be searched and asked.
///
/// Models are downloaded and loaded when they are first needed. Each call first brings the index
/// up to date with the files. Calls block, so async code should make them on a thread of their own.
pub struct Collection {
    pub(crate) index: Index,
    extractor: Extractor,
    pub(crate) models: Models,
    progress: Progress,
    retriever: Option<Retriever>,
    /// The state of the index at the last update.
    pub(crate) report: Arc<Report>,
    /// The generation that the report is of, when the index is only read.
    reported: String,
    pub(crate) is_sample: bool,
    /// As the file was when it could last be read.
    pub(crate) pinned: Option<PinFile>,
}

impl Collection {
    /// Opens the index, or creates it.
    pub fn open(options: Options) -> Result<Self> {
        Self::open_with(options, Progress::silent())
    }

    pub(crate) fn open_with(options: Options, progress: Progress) -> Result<Self> {
        options.models.validate()?;
        let pinned =
            options.pinned.as_deref().map(|path| open_pins(path, &progress)).transpose()?;
        let mut models =
            Models::new(options.models.clone(), Cache::of(&options)?.weights(), progress.clone());
        models.expect(options.needs, options.judge_advice);
        // An index is emptied only if it can be filled again.
        if options.rebuild {
            models.embedder()?;
        }
        let index = Index::open(&options, &progress)?;
        let embedder = &index.index_config.embedder;
        models.choice.embedder.get_or_insert(embedder.clone());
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
            retriever: None,
            report: Arc::default(),
            reported: String::new(),
            is_sample: options.is_sample(),
            pinned,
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
        self.ask_with(question, &Settings::checked())
    }

    /// An update that also looks for damage in the whole index, and tries again every file whose
    /// parser failed.
    pub(crate) fn update_thoroughly(&mut self) -> Result<Report> {
        match self.index.store()?.verify() {
            Err(error) if self.index.is_recoverable(&error) => self.index.recover(&self.progress),
            verdict => verdict,
        }?;
        self.update_with(Retries::Now, &|_, _| Ok(()))
    }

    pub(crate) fn update_with(&mut self, retries: Retries, on_round: OnRound) -> Result<Report> {
        let report = match self.update_once(retries, on_round) {
            Err(error) if self.index.is_recoverable(&error) => {
                self.index.recover(&self.progress)?;
                self.update_once(retries, on_round)?
            }
            report => report?,
        };
        self.report = Arc::new(report.clone());
        Ok(report)
    }

    fn update_once(&mut self, retries: Retries, on_round: OnRound) -> Result<Report> {
        self.index.reopen_if_replaced()?;
        let Some(docs) = &self.index.place.docs else {
            let snapshot = self.index.snapshot()?;
            let generation = snapshot.generation()?;
            if generation != self.reported {
                self.report = Arc::new(Report::default().including(Vec::new(), &snapshot.files()?));
                self.reported = generation;
            }
            return Ok(Report::clone(&self.report));
        };
        let store = self.index.store()?;
        let indexer = Indexer {
            store,
            place: self.index.place.address.file(),
            chunking: self.index.index_config.chunking,
            extractor: &self.extractor,
            embedder: &|| self.models.embedder(),
            retries,
            progress: &self.progress,
            on_round: &|report| on_round(&*store.snapshot()?, report),
        };
        let mut report = Report::default();
        let waiting = || self.progress.note("Waiting for another askbook that is indexing.");
        store.with_write_lock(&waiting, &mut || {
            self.index.ensure_same_config()?;
            report = indexer.update(docs)?;
            Ok(())
        })?;
        Ok(report)
    }

    /// Does work that reads the index. If that meets damage, it is done again on a new index.
    pub(crate) fn reading<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        match work(self) {
            Err(error) if self.index.is_recoverable(&error) => {
                self.index.recover(&self.progress)?;
                self.update()?;
                work(self)
            }
            outcome => outcome,
        }
    }

    /// An error that says why, if the last update left nothing to search.
    pub(crate) fn ensure_not_empty(&self) -> Result<()> {
        match (self.report.passages, self.report.problems.first()) {
            (0, Some(problem)) => {
                bail!("no document could be read. {}: {}", problem.path, problem.reason)
            }
            (0, None) => bail!(
                "there is no text to search. Give --docs a file or a folder that holds documents"
            ),
            _ => Ok(()),
        }
    }

    pub(crate) fn search_with(
        &mut self,
        query: &str,
        retrieval: Retrieval,
        limit: usize,
    ) -> Result<Vec<Hit>> {
        let results = self.retrieve(&tidy(query)?, retrieval, limit)?;
        Ok(results.hits().into_iter().take(limit).collect())
    }

    fn retrieve(&mut self, query: &str, retrieval: Retrieval, limit: usize) -> Result<Results> {
        self.reading(|this| {
            this.prepare(retrieval)?;
            let snapshot = &*this.index.snapshot()?;
            let retriever = Retriever::current(&mut this.retriever, snapshot)?;
            retriever.search(snapshot, &this.models, query, retrieval, limit)
        })
    }

    /// On failure the pins stay as they were.
    fn reload_pins(&mut self) -> Result<()> {
        let Some(old) = &self.pinned else { return Ok(()) };
        let new = PinFile::read(&old.path)?;
        if new.problems != old.problems {
            new.problems.iter().for_each(|problem| self.progress.note(problem));
        }
        self.pinned = Some(new);
        Ok(())
    }

    pub(crate) fn ask_with(&mut self, question: &str, settings: &Settings) -> Result<Answer> {
        self.follow_up(question, &[], settings, &mut |_| ControlFlow::Continue(()))
    }

    /// Answers a question that may lean on those before it, which are given oldest first.
    pub(crate) fn follow_up(
        &mut self,
        question: &str,
        history: &[String],
        settings: &Settings,
        listener: Listener,
    ) -> Result<Answer> {
        let tidied = tidy(question)?;
        let history = usable_history(history);
        if let Some(retrieval) = settings.retrieval {
            self.reading(|this| this.prepare(retrieval))?;
        }
        let reloaded = self.reload_pins();
        let (started, loading) = (Instant::now(), self.models.loading_time());
        let mut answer = if let Some(retrieval) = settings.retrieval {
            self.reading(|this| {
                let snapshot = &*this.index.snapshot()?;
                let retriever = Retriever::current(&mut this.retriever, snapshot)?;
                let (models, pinned) = (&this.models, this.pinned.as_ref());
                Answerer { snapshot, retriever, retrieval, models, settings, pinned }.answer(
                    &tidied,
                    &history,
                    &mut *listener,
                )
            })?
        } else {
            answer::from_memory(&self.models, settings, &tidied, listener)?
        };
        answer.question = question.to_owned();
        answer.sample = self.is_sample && settings.retrieval.is_some();
        answer.seconds =
            started.elapsed().saturating_sub(self.models.loading_time() - loading).as_secs_f64();
        if settings.retrieval.is_some() {
            answer.notes.extend(freshness::notes(&answer, &self.report));
        }
        if let Err(error) = reloaded {
            self.progress.note(format!("Using the earlier pins: {error}."));
            answer.notes.push(OLD_PINS.to_owned());
        }
        Ok(answer)
    }

    /// Loads now what answers will need, so that the first is as quick as the rest.
    pub(crate) fn load_models(&mut self, settings: &Settings) -> Result<()> {
        if settings.retrieval.is_some() {
            self.ensure_not_empty()?;
            let settings = Settings { min_score: Some(f32::MAX), ..settings.clone() };
            self.ask_with("What is this about?", &settings)?;
        }
        let needs_generator = settings.needs(&self.models.choice).generator;
        match needs_generator.then(|| self.models.generator()).transpose() {
            // Checked answers are then quotations, and say why.
            Err(error) if settings.verify && error.is::<Unavailable>() => Ok(()),
            loaded => loaded.map(drop),
        }
    }

    /// The passage that a hit is of and its neighbours, or none if it has changed since.
    pub(crate) fn passages_around(&self, path: &str, id: &str) -> Result<Vec<Passage>> {
        let snapshot = self.snapshot()?;
        let mut keys = snapshot.passages_around(path, id)?;
        // A single sentence's id is its passage's and then its place.
        if let Some((passage, _)) = id.rsplit_once(':').filter(|_| keys.is_empty()) {
            keys = snapshot.passages_around(path, passage)?;
        }
        keys.into_iter().map(|key| snapshot.passage(key)).collect()
    }

    pub(crate) fn snapshot(&self) -> Result<Box<dyn Snapshot + '_>> {
        self.index.snapshot()
    }

    fn prepare(&mut self, retrieval: Retrieval) -> Result<()> {
        if retrieval.by_sentence {
            let retriever = Retriever::current(&mut self.retriever, &*self.index.snapshot()?)?;
            retriever.prepare_sentences(self.index.store()?, &self.models, &self.progress)?;
        }
        Ok(())
    }
}

fn open_pins(path: &Path, progress: &Progress) -> Result<PinFile> {
    ensure!(
        path.exists(),
        "there are no pinned answers at {}. Check the path, or make the file with the columns question and answer",
        path.display()
    );
    let file = PinFile::read(path)?;
    file.problems.iter().for_each(|problem| progress.note(problem));
    Ok(file)
}

/// The earlier questions that a follow-up may lean on.
pub fn usable_history(history: &[String]) -> Vec<String> {
    const REMEMBERED: usize = 8;
    let recent = &history[history.len().saturating_sub(REMEMBERED)..];
    recent.iter().filter_map(|earlier| tidy(earlier).ok()).collect()
}

/// The question on one line, or why it is no question.
pub fn tidy(question: &str) -> Result<String> {
    let length = question.chars().count();
    ensure!(
        length <= LONGEST_QUESTION,
        "the question has {length} characters, and the limit is {LONGEST_QUESTION}. Ask a shorter one"
    );
    let words = question.split(|c: char| c.is_whitespace() || c.is_control() || c == '\u{FEFF}');
    let tidied: String =
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").nfc().collect();
    ensure!(
        !tidied.is_empty(),
        "the question is blank. Type one, such as \"How much leave do I get?\""
    );
    Ok(tidied)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::cache;

    #[test]
    fn bare_sentences_follow_a_write_that_comes_between_preparing_and_searching() {
        let folder = tempfile::tempdir().unwrap();
        let page = folder.path().join("leave.md");
        let options =
            Options::default().docs(&page).index(folder.path().join("index.db")).cache(cache());
        let write = |text: &str| {
            std::fs::write(&page, text).unwrap();
            Collection::open(options.clone()).unwrap().update().unwrap();
        };
        write("Leave is 21 days.");
        let mut reader = Collection::open(options.clone()).unwrap();
        reader.prepare(Retrieval::BASIC).unwrap();
        write("Leave is now 30 days.");

        let snapshot = &*reader.index.snapshot().unwrap();
        let retriever = Retriever::current(&mut reader.retriever, snapshot).unwrap();
        let results = retriever.search(snapshot, &reader.models, "leave", Retrieval::BASIC, 1);
        assert_eq!(results.unwrap().found[0].passage.sentences[0].text, "Leave is now 30 days.");
    }
}
