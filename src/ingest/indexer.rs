//! Carries out an update in short rounds.
//!
//! Each round lists the files, works on the most urgent for a moment, and commits. So an edit or a
//! deletion never waits for a large file, and a kill loses only the round that it falls in.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::thread::Scope;
use std::time::{Duration, Instant};

use anyhow::Result;
use askbook_extract::Extractor;
use askbook_models::{Embedder, Event, Progress};

use super::job::{Job, Preparer};
use super::plan::{FileToCheck, Plan, Retries};
use super::report::Report;
use super::scan::{self, Docs, Entry};
use crate::document::{Chunking, Problem};
use crate::store::{Change, FileRecord, Store};

const MIN_ROUND: Duration = Duration::from_millis(500);
/// A round works for at least this many times as long as it took to list the files.
const WORK_PER_LISTING: u32 = 10;

pub struct Indexer<'a> {
    pub store: &'a dyn Store,
    /// The index's own file, which is no document.
    pub place: Option<&'a Path>,
    pub chunking: Chunking,
    pub extractor: &'a Extractor,
    /// Called only if there is a file to read.
    pub embedder: &'a dyn Fn() -> Result<&'a Embedder>,
    pub retries: Retries,
    pub progress: &'a Progress,
    /// Called after each round that leaves files to read.
    pub on_round: &'a dyn Fn(&Report) -> Result<()>,
}

/// What an update remembers from round to round. The maps are by path.
#[derive(Default)]
struct Update<'a> {
    counts: Report,
    jobs: HashMap<String, Job<'a>>,
    /// The versions that were waiting in the first round.
    backlog: Option<HashMap<String, String>>,
    /// The versions that have been dealt with.
    finished: HashMap<String, String>,
    /// Files that changed while they were read. They are left to the next update, so that one that
    /// never stops changing cannot keep this one from ending.
    changing: HashSet<String>,
    unreadable: HashMap<String, Problem>,
    bytes_done: u64,
    bytes_total: u64,
    /// The round's changes so far.
    changes: Vec<Change>,
    has_written: bool,
}

impl<'a> Indexer<'a> {
    pub fn update(&self, docs: &Docs) -> Result<Report> {
        std::thread::scope(|scope| {
            let mut update = Update::default();
            loop {
                let report = self.round(docs, &mut update, scope)?;
                if report.pending.is_empty() {
                    return Ok(report);
                }
                (self.on_round)(&report)?;
            }
        })
    }

    fn round<'s>(
        &self,
        docs: &Docs,
        update: &mut Update<'s>,
        scope: &'s Scope<'s, '_>,
    ) -> Result<Report>
    where
        'a: 's,
    {
        let started = Instant::now();
        let mut files = self.store.snapshot()?.files()?;
        let Plan { to_check, gone, mut inaccessible, skipped } =
            Plan::new(docs.list(self.place)?, &files, self.retries);
        let deadline = Instant::now() + MIN_ROUND.max(WORK_PER_LISTING * started.elapsed());

        let mut pending = Vec::new();
        for file in update.queue(to_check) {
            if Instant::now() < deadline && !update.jobs.contains_key(&file.entry.path) {
                self.begin(&file, update, scope)?;
            }
            self.advance(&file.entry, update, deadline)?;
            if !update.has_finished(&file.entry) {
                pending.push(file.entry.path);
            }
        }

        if self.commit(update, gone, pending.is_empty())? {
            files = self.store.snapshot()?.files()?;
        }
        if pending.is_empty() && update.has_written {
            self.progress.send(Event::Idle);
        }
        inaccessible.extend(update.unreadable.values().cloned());
        Ok(Report { pending, skipped, ..update.counts.clone() }.including(inaccessible, &files))
    }

    /// Deals with a file at once if it is unchanged or unreadable, and otherwise starts its job.
    fn begin<'s>(
        &self,
        file: &FileToCheck,
        update: &mut Update<'s>,
        scope: &'s Scope<'s, '_>,
    ) -> Result<()>
    where
        'a: 's,
    {
        let FileToCheck { entry, old, is_retry } = file;
        let (path, stamp) = (entry.path.clone(), entry.stamp.to_stored());
        update.unreadable.remove(&path);
        let bytes = match entry.read() {
            Ok(bytes) => bytes,
            Err(cause) => {
                update.unreadable.insert(path.clone(), scan::inaccessible(path, &cause));
                update.finish(entry);
                return Ok(());
            }
        };
        let digest = entry.digest(&bytes);
        match old {
            Some(old) if old.digest == digest && !is_retry => {
                if old.stamp != stamp {
                    update.changes.push(Change::Restamp { path, stamp });
                }
                update.finish(entry);
                return Ok(());
            }
            Some(_) => update.counts.changed += 1,
            None => update.counts.added += 1,
        }
        let mut record = FileRecord { path, stamp, digest, ..FileRecord::default() };
        if let Err(cause) = entry.format() {
            record.problems.push(format!("{cause:#}"));
            update.changes.push(Change::Put(record, Vec::new()));
            update.finish(entry);
            return Ok(());
        }
        let embedder = (self.embedder)()?;
        let preparer = Preparer { extractor: self.extractor, chunking: self.chunking, embedder };
        update.jobs.insert(entry.path.clone(), Job::start(scope, preparer, file, bytes, record)?);
        Ok(())
    }

    /// Works on a file's job, if it has one, until it is finished or the round is over.
    fn advance(&self, entry: &Entry, update: &mut Update, deadline: Instant) -> Result<()> {
        let Some(mut job) = update.jobs.remove(&entry.path) else { return Ok(()) };
        while !job.is_finished() && Instant::now() < deadline {
            let done = update.bytes_done + job.bytes_done();
            self.progress.send(Event::Index { done, total: update.bytes_total });
            job.step(self.store, deadline)?;
            update.has_written = true;
        }
        if !job.is_finished() {
            update.jobs.insert(entry.path.clone(), job);
            return Ok(());
        }
        if job.version != entry.stamp.version {
            update.changing.insert(entry.path.clone());
        }
        update.counts.embedded += job.embedded;
        update.changes.push(job.into_change());
        update.finish(entry);
        Ok(())
    }

    /// Writes the round's changes, and says whether any file was put or removed.
    fn commit(&self, update: &mut Update, gone: Vec<String>, is_last: bool) -> Result<bool> {
        let mut changes = std::mem::take(&mut update.changes);
        update.counts.removed += gone.len();
        for path in gone {
            update.finished.remove(&path);
            // The file may have been renamed to one that is still to be read.
            if !is_last {
                changes.push(Change::KeepVectorsOf(path.clone()));
            }
            changes.push(Change::Remove(path));
        }
        let alters_passages = changes.iter().any(Change::alters_passages);
        update.has_written |= alters_passages;
        if is_last && update.has_written {
            changes.push(Change::DropSpareVectors);
        }
        if alters_passages {
            self.store.apply(&changes)?;
        } else if !changes.is_empty() {
            // New stamps only save reading the files again. An index that cannot be written is
            // still correct without them.
            self.store.apply(&changes).ok();
        }
        Ok(alters_passages)
    }
}

impl Update<'_> {
    /// The files that are still to be dealt with: first those that changed during this update, and
    /// small before large.
    fn queue(&mut self, mut to_check: Vec<FileToCheck>) -> Vec<FileToCheck> {
        to_check.retain(|file| !self.has_finished(&file.entry));
        let entries = || to_check.iter().map(|file| &file.entry);
        // A job is given up if its file is gone, or was replaced by a smaller one.
        self.jobs.retain(|path, job| {
            entries().any(|entry| entry.path == *path && entry.size >= job.size)
        });
        self.bytes_total = self.bytes_done + entries().map(|entry| entry.size).sum::<u64>();
        let backlog = self.backlog.get_or_insert_with(|| {
            entries().map(|entry| (entry.path.clone(), entry.stamp.version.clone())).collect()
        });
        to_check.sort_by_cached_key(|FileToCheck { entry, .. }| {
            let is_in_backlog = backlog.get(&entry.path) == Some(&entry.stamp.version);
            (is_in_backlog, entry.size)
        });
        to_check
    }

    fn has_finished(&self, entry: &Entry) -> bool {
        self.finished.get(&entry.path) == Some(&entry.stamp.version)
            || self.changing.contains(&entry.path)
    }

    fn finish(&mut self, entry: &Entry) {
        self.finished.insert(entry.path.clone(), entry.stamp.version.clone());
        self.bytes_done += entry.size;
    }
}
