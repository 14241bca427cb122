//! Brings the index up to date with the files, and makes a damaged one again.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::Collection;
use crate::ingest::{Indexer, Report, Retries};
use crate::setting::{Setting, bad};
use crate::store::Snapshot;

/// Is shown the index between the rounds of a long update.
pub(crate) type OnRound<'a> = &'a dyn Fn(&dyn Snapshot, &Report) -> Result<()>;

impl Collection {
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
            (0, None) => bail!(bad(
                &[Setting::Docs],
                "there is no text to search. Name a file or a folder that holds documents"
            )),
            _ => Ok(()),
        }
    }
}
