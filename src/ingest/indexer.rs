//! Carries out an update in short rounds.
//!
//! Each round lists the files, works on the most urgent for a moment, and commits. So an edit or a
//! deletion never waits for a large file, and a kill loses only the round that it falls in.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::thread::Scope;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::job::{Job, Tools};
use super::plan::{Plan, Retries, Suspect};
use super::report::Report;
use super::scan::{self, Docs, Entry};
use crate::document::{Chunking, Problem};
use crate::extract::Extractor;
use crate::model::Embedder;
use crate::progress::{Event, Progress};
use crate::store::{Change, FileRecord, Store};

const SHORTEST_ROUND: Duration = Duration::from_millis(500);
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
    bytes_in_all: u64,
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
        let Plan { suspects, gone, mut unseen, skipped } =
            Plan::new(docs.list(self.place)?, &files, self.retries);
        let deadline = Instant::now() + SHORTEST_ROUND.max(WORK_PER_LISTING * started.elapsed());

        let mut pending = Vec::new();
        for suspect in update.queue(suspects) {
            if Instant::now() < deadline && !update.jobs.contains_key(&suspect.entry.path) {
                self.begin(&suspect, update, scope)?;
            }
            self.advance(&suspect.entry, update, deadline)?;
            if !update.has_finished(&suspect.entry) {
                pending.push(suspect.entry.path);
            }
        }

        if self.commit(update, gone, pending.is_empty())? {
            files = self.store.snapshot()?.files()?;
        }
        if pending.is_empty() && update.has_written {
            self.progress.send(Event::Idle);
        }
        unseen.extend(update.unreadable.values().cloned());
        Ok(Report { pending, skipped, ..update.counts.clone() }.including(unseen, &files))
    }

    /// Deals with a file at once if it is unchanged or unreadable, and otherwise starts its job.
    fn begin<'s>(
        &self,
        suspect: &Suspect,
        update: &mut Update<'s>,
        scope: &'s Scope<'s, '_>,
    ) -> Result<()>
    where
        'a: 's,
    {
        let Suspect { entry, old, is_retry } = suspect;
        let (path, stamp) = (entry.path.clone(), entry.stamp.to_stored());
        update.unreadable.remove(&path);
        let bytes = match entry.read() {
            Ok(bytes) => bytes,
            Err(cause) => {
                update.unreadable.insert(path.clone(), scan::unseen(path, &cause));
                update.finish(entry);
                return Ok(());
            }
        };
        let digest = entry.digest(&bytes);
        match old {
            Some(old) if old.digest == digest && !is_retry => {
                update
                    .changes
                    .extend((old.stamp != stamp).then_some(Change::Restamp { path, stamp }));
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
        let tools = Tools { extractor: self.extractor, chunking: self.chunking, embedder };
        update.jobs.insert(entry.path.clone(), Job::start(scope, tools, suspect, bytes, record)?);
        Ok(())
    }

    /// Works on a file's job, if it has one, until it is finished or the round is over.
    fn advance(&self, entry: &Entry, update: &mut Update, deadline: Instant) -> Result<()> {
        let Some(mut job) = update.jobs.remove(&entry.path) else { return Ok(()) };
        while !job.is_finished() && Instant::now() < deadline {
            let done = update.bytes_done + job.bytes_done();
            self.progress.send(Event::Index { done, total: update.bytes_in_all });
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
            changes.extend((!is_last).then(|| Change::KeepVectorsOf(path.clone())));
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
            // still true without them.
            self.store.apply(&changes).ok();
        }
        Ok(alters_passages)
    }
}

impl Update<'_> {
    /// The files that are still to be dealt with: first those that changed during this update, and
    /// small before large.
    fn queue(&mut self, mut suspects: Vec<Suspect>) -> Vec<Suspect> {
        suspects.retain(|suspect| !self.has_finished(&suspect.entry));
        let entries = || suspects.iter().map(|suspect| &suspect.entry);
        // A job is given up if its file is gone, or was replaced by a smaller one.
        self.jobs.retain(|path, job| {
            entries().any(|entry| entry.path == *path && entry.size >= job.size)
        });
        self.bytes_in_all = self.bytes_done + entries().map(|entry| entry.size).sum::<u64>();
        let backlog = self.backlog.get_or_insert_with(|| {
            entries().map(|entry| (entry.path.clone(), entry.stamp.version.clone())).collect()
        });
        suspects.sort_by_cached_key(|Suspect { entry, .. }| {
            (backlog.get(&entry.path) == Some(&entry.stamp.version), entry.size)
        });
        suspects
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
