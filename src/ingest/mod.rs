//! Keeps the index in step with the files.

mod sample;
mod scan;

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Serialize;

use crate::chunk::Chunker;
use crate::document::{Chunking, Extraction, Passage, Problem, fingerprint};
use crate::extract::isolate::NotRead;
use crate::extract::{Extractor, Format, READER_VERSION};
use crate::model::{Embedder, Purpose};
use crate::progress::{Event, Progress};
use crate::store::{Change, Embedded, FileRecord, Snapshot, Store, dot};
pub use scan::Docs;
use scan::Entry;

/// Finished files are committed this often, which is also the most work that a kill can lose.
const COMMIT_EVERY: Duration = Duration::from_millis(500);

/// The state of an index, and what the last update did to it.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Documents in the index: files, or records of JSON Lines files.
    pub documents: usize,
    /// Passages in the index.
    pub passages: usize,
    /// Files that are new.
    pub added: usize,
    /// Files whose content changed.
    pub changed: usize,
    /// Files that are gone.
    pub removed: usize,
    /// Passages whose text was new, and so had to be embedded.
    pub embedded: usize,
    /// Images, scripts and other files that are not documents.
    pub skipped: usize,
    /// What could not be read.
    pub problems: Vec<Problem>,
}

impl Report {
    /// Adds the totals and the problems that the index records.
    pub(crate) fn including(mut self, files: &[FileRecord]) -> Self {
        for file in files {
            self.documents += file.documents;
            self.passages += file.passages;
            let problem =
                |reason: &String| Problem { path: file.path.clone(), reason: reason.clone() };
            self.problems.extend(file.problems.iter().map(problem));
        }
        self.problems.sort_by(|a, b| a.path.cmp(&b.path));
        self
    }
}

pub struct Indexer<'a> {
    pub store: &'a dyn Store,
    /// The index's own file, which is no document.
    pub place: Option<&'a Path>,
    pub chunking: Chunking,
    pub extractor: &'a Extractor,
    /// Called only if there is something to embed.
    pub embedder: &'a dyn Fn() -> Result<&'a Embedder>,
    pub progress: &'a Progress,
}

impl Indexer<'_> {
    pub fn update(&self, docs: &Docs) -> Result<Report> {
        let listing = docs.list(self.place)?;
        let files = self.store.snapshot()?.files()?;
        let mut known: HashMap<&str, &FileRecord> =
            files.iter().map(|file| (file.path.as_str(), file)).collect();
        let mut report =
            Report { problems: listing.unseen, skipped: listing.skipped, ..Report::default() };
        let suspects: Vec<(&Entry, Option<&FileRecord>)> = (listing.entries.iter())
            .map(|entry| (entry, known.remove(entry.path.as_str())))
            .filter(|(entry, old)| old.is_none_or(|old| !entry.is_as_stamped(old)))
            .collect();

        let total = suspects.iter().map(|(entry, _)| entry.size).sum();
        let (mut done, mut changes, mut committed) = (0, Vec::new(), Instant::now());
        for (entry, old) in suspects {
            let advance = |share: f64| {
                self.progress
                    .send(Event::Index { done: done + (share * entry.size as f64) as u64, total });
            };
            changes.extend(self.refresh(entry, old, &mut report, &advance)?);
            done += entry.size;
            if committed.elapsed() > COMMIT_EVERY && !changes.is_empty() {
                self.store.apply(&std::mem::take(&mut changes))?;
                committed = Instant::now();
            }
        }

        // Removals come last, so that a renamed file has found its old vectors.
        let gone = gone(known, &report.problems);
        report.removed = gone.len();
        changes.extend(gone.into_iter().map(|path| Change::Remove(path.to_owned())));
        if !changes.is_empty() {
            self.store.apply(&changes)?;
        }
        if report.added + report.changed + report.removed == 0 {
            return Ok(report.including(&files));
        }
        self.progress.send(Event::Idle);
        Ok(report.including(&self.store.snapshot()?.files()?))
    }

    fn refresh(
        &self,
        entry: &Entry,
        old: Option<&FileRecord>,
        report: &mut Report,
        advance: &dyn Fn(f64),
    ) -> Result<Option<Change>> {
        let (path, stamp) = (entry.path.clone(), entry.stamp.clone());
        let format = Format::of(Path::new(&path), entry.size);
        let bytes = match format.as_ref().map_or(Ok(Vec::new()), |_| entry.read()) {
            Ok(bytes) => bytes,
            Err(cause) => {
                report.problems.push(scan::unseen(path, &cause));
                return Ok(None);
            }
        };
        let digest = digest(entry, &bytes);
        match old {
            Some(old) if old.digest == digest => {
                return Ok((old.stamp != stamp).then_some(Change::Restamp { path, stamp }));
            }
            Some(_) => report.changed += 1,
            None => report.added += 1,
        }

        let Extraction { documents, problems } =
            match format.and_then(|format| self.extractor.extract(format, &bytes)) {
                Ok(extraction) => extraction,
                Err(error) if error.is::<NotRead>() => return Err(error),
                Err(cause) => {
                    Extraction { documents: Vec::new(), problems: vec![format!("{cause:#}")] }
                }
            };
        let mut passages = Vec::new();
        if documents.iter().any(|document| !document.blocks.is_empty()) {
            let embedder = (self.embedder)()?;
            advance(0.0);
            let size = |text: &str| embedder.count_tokens(text);
            let chunker = Chunker { chunking: self.chunking, capacity: embedder.capacity(), size };
            passages =
                self.embed(embedder, chunker.passages(&path, &documents), report, advance)?;
        }
        let record = FileRecord {
            language: language(&passages),
            documents: documents.len(),
            passages: passages.len(),
            path,
            stamp,
            digest,
            problems,
        };
        Ok(Some(Change::Put(record, passages)))
    }

    /// Gives each passage its vector, embedding only the texts that the index doesn't hold.
    fn embed(
        &self,
        embedder: &Embedder,
        passages: Vec<Passage>,
        report: &mut Report,
        advance: &dyn Fn(f64),
    ) -> Result<Vec<Embedded>> {
        const BATCH: usize = 64;
        let digest = |passage: &Passage| fingerprint(&[passage.in_context().as_bytes()]);
        let mut embedded: Vec<Embedded> = (passages.into_iter())
            .map(|passage| Embedded { digest: digest(&passage), passage, vector: Vec::new() })
            .collect();
        let batches = embedded.len().div_ceil(BATCH);
        for (at, batch) in embedded.chunks_mut(BATCH).enumerate() {
            let snapshot = self.store.snapshot()?;
            for item in batch.iter_mut() {
                item.vector = snapshot.vector_of_text(&item.digest)?.unwrap_or_default();
            }
            drop(snapshot);
            let new: Vec<&mut Embedded> =
                batch.iter_mut().filter(|item| item.vector.is_empty()).collect();
            let texts: Vec<String> = new.iter().map(|item| item.passage.in_context()).collect();
            report.embedded += texts.len();
            for (item, vector) in new.into_iter().zip(embedder.embed(&texts, Purpose::Document)?) {
                item.vector = vector;
            }
            advance((at + 1) as f64 / batches as f64);
        }
        Ok(embedded)
    }
}

/// How many files an update would add, change or remove, and what cannot be seen just now.
pub fn out_of_step(
    docs: &Docs,
    index: Option<&Path>,
    files: &[FileRecord],
) -> Result<(usize, Vec<Problem>)> {
    let listing = docs.list(index)?;
    let mut known: HashMap<&str, &FileRecord> =
        files.iter().map(|file| (file.path.as_str(), file)).collect();
    let differs = |entry: &&Entry| {
        known.remove(entry.path.as_str()).is_none_or(|old| {
            let bytes = || {
                Format::of(Path::new(&entry.path), entry.size)
                    .map_or(Ok(Vec::new()), |_| entry.read())
            };
            !entry.is_as_stamped(old)
                && bytes().is_ok_and(|bytes| digest(entry, &bytes) != old.digest)
        })
    };
    let stale = listing.entries.iter().filter(differs).count() + gone(known, &listing.unseen).len();
    Ok((stale, listing.unseen))
}

/// Of the indexed files that were not listed, those that are not just out of sight.
fn gone<'a>(unlisted: HashMap<&'a str, &FileRecord>, unseen: &[Problem]) -> Vec<&'a str> {
    let is_unseen =
        |path: &str| unseen.iter().any(|problem| Path::new(path).starts_with(&problem.path));
    unlisted.into_keys().filter(|path| !is_unseen(path)).collect()
}

/// Whether the embedder still gives the index's first passage its stored vector.
pub fn embeds_alike(snapshot: &dyn Snapshot, embedder: &Embedder) -> Result<bool> {
    /// int8 and f32 agree far more closely than this.
    const ALIKE: f32 = 0.98;
    let Some(file) = snapshot.files()?.into_iter().find(|file| file.passages > 0) else {
        return Ok(true);
    };
    let Some(&key) = snapshot.passages_of(&file.path)?.first() else { return Ok(true) };
    let text = snapshot.passage(key)?.in_context();
    let vector = embedder.embed(&[&text], Purpose::Document)?.concat();
    let stored = snapshot.vector_of_text(&fingerprint(&[text.as_bytes()]))?;
    Ok(stored.is_none_or(|stored| stored.len() == vector.len() && dot(&stored, &vector) >= ALIKE))
}

fn digest(entry: &Entry, bytes: &[u8]) -> String {
    fingerprint(&[&READER_VERSION.to_le_bytes(), &entry.size.to_le_bytes(), bytes])
}

fn language(passages: &[Embedded]) -> Option<String> {
    const SAMPLE: usize = 12;
    let spread = passages.iter().step_by(passages.len().div_ceil(SAMPLE).max(1));
    let sentences = spread.flat_map(|item| &item.passage.sentences);
    let text = sentences.map(|sentence| sentence.text.as_str()).collect::<Vec<_>>().join(" ");
    whatlang::detect(&text)
        .filter(whatlang::Info::is_reliable)
        .map(|found| found.lang().code().to_owned())
}
