//! One file on its way into the index: read and chunked on a thread, then embedded in batches.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread::Scope;
use std::time::Instant;

use anyhow::{Result, bail};
use askbook_extract::isolate::{CRASHED, NotRead, Unfinished};
use askbook_extract::{Extractor, Format};
use askbook_models::{Embedder, Purpose, fingerprint};

use super::plan::FileToCheck;
use crate::chunk::Chunker;
use crate::document::{Chunking, Passage};
use crate::language;
use crate::store::{Change, Embedded, FileRecord, Retry, Store};

/// Small enough that an edit to another file waits well under a second for a batch to end.
const MAX_BATCH: usize = 32;
/// A file of at least this many passages is embedded in at least `MIN_BATCHES` batches. A kill
/// loses one batch, which is then about 3% of it.
const LARGE_FILE_PASSAGES: usize = 128;
const MIN_BATCHES: usize = 32;
/// The parsers recurse into nested elements.
const PARSER_STACK_BYTES: usize = 16 << 20;

/// Turns a file's bytes into passages that are ready to embed.
#[derive(Clone, Copy)]
pub struct Preparer<'a> {
    pub extractor: &'a Extractor,
    pub chunking: Chunking,
    pub embedder: &'a Embedder,
}

pub struct Job<'a> {
    /// The size and metadata of the file when it was read.
    pub size: u64,
    pub version: String,
    /// How many passages had to be embedded so far.
    pub embedded: usize,
    embedder: &'a Embedder,
    preparing: Option<Receiver<Result<Prepared>>>,
    prepared: Prepared,
    /// How many of the passages have their vector.
    done: usize,
}

#[derive(Default)]
struct Prepared {
    record: FileRecord,
    passages: Vec<Embedded>,
}

impl<'a> Job<'a> {
    pub fn start(
        scope: &'a Scope<'a, '_>,
        preparer: Preparer<'a>,
        file: &FileToCheck,
        bytes: Vec<u8>,
        record: FileRecord,
    ) -> Result<Self> {
        let (sender, receiver) = channel();
        let same_bytes = file.old.as_ref().filter(|old| old.digest == record.digest);
        let last_retry = same_bytes.and_then(|old| old.retry);
        std::thread::Builder::new().stack_size(PARSER_STACK_BYTES).spawn_scoped(
            scope,
            move || {
                sender.send(preparer.prepare_or_record_problem(record, bytes, last_retry)).ok();
            },
        )?;
        Ok(Self {
            size: file.entry.size,
            version: file.entry.stamp.version.clone(),
            embedded: 0,
            embedder: preparer.embedder,
            preparing: Some(receiver),
            prepared: Prepared::default(),
            done: 0,
        })
    }

    /// Waits for the passages until the deadline, or else embeds one batch.
    pub fn step(&mut self, store: &dyn Store, deadline: Instant) -> Result<()> {
        let Some(preparing) = &self.preparing else { return self.embed_batch(store) };
        match preparing.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Err(RecvTimeoutError::Timeout) => {}
            received => (self.prepared, self.preparing) = (received??, None),
        }
        Ok(())
    }

    pub fn is_finished(&self) -> bool {
        self.preparing.is_none() && self.done == self.prepared.passages.len()
    }

    pub fn bytes_done(&self) -> u64 {
        self.size * self.done as u64 / self.prepared.passages.len().max(1) as u64
    }

    pub fn into_change(self) -> Change {
        Change::Put(self.prepared.record, self.prepared.passages)
    }

    /// Embeds only the texts that the index has no vector of, and stores those vectors at once.
    fn embed_batch(&mut self, store: &dyn Store) -> Result<()> {
        let total = self.prepared.passages.len();
        let size = if total < LARGE_FILE_PASSAGES { MAX_BATCH } else { total / MIN_BATCHES };
        let end = total.min(self.done + size.min(MAX_BATCH));
        let mut new = Vec::new();
        let snapshot = store.snapshot()?;
        for item in &mut self.prepared.passages[self.done..end] {
            match snapshot.vector_of_text(&item.digest)? {
                Some(vector) => item.vector = vector,
                None => new.push(item),
            }
        }
        drop(snapshot);
        let texts: Vec<String> = new.iter().map(|item| item.passage.in_context()).collect();
        let mut made = Vec::new();
        for (item, vector) in new.into_iter().zip(self.embedder.embed(&texts, Purpose::Document)?) {
            item.vector.clone_from(&vector);
            made.push(Change::KeepVector { digest: item.digest.clone(), vector });
        }
        // The last batch is stored with the file itself.
        if end < total && !made.is_empty() {
            store.apply(&made)?;
        }
        self.embedded += made.len();
        self.done = end;
        Ok(())
    }
}

impl Preparer<'_> {
    /// A fault of the file is recorded as its problem. Only [`NotRead`] ends the update.
    fn prepare_or_record_problem(
        self,
        record: FileRecord,
        bytes: Vec<u8>,
        last_retry: Option<Retry>,
    ) -> Result<Prepared> {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.prepare(record.clone(), bytes)));
        match outcome.unwrap_or_else(|_| bail!(CRASHED)) {
            Err(cause) if !cause.is::<NotRead>() => {
                let retry = cause.is::<Unfinished>().then(|| Retry::after(last_retry));
                let problems = vec![format!("{cause:#}")];
                Ok(Prepared { record: FileRecord { problems, retry, ..record }, passages: vec![] })
            }
            outcome => outcome,
        }
    }

    fn prepare(self, mut record: FileRecord, bytes: Vec<u8>) -> Result<Prepared> {
        let format = Format::of(Path::new(&record.path), bytes.len() as u64)?;
        let extraction = self.extractor.extract(format, &bytes)?;
        drop(bytes);
        let count_tokens = |text: &str| self.embedder.count_tokens(text);
        let chunker =
            Chunker { chunking: self.chunking, capacity: self.embedder.capacity(), count_tokens };
        let passages = chunker.passages(&record.path, &extraction.documents)?;
        record.language = detect_language(&passages);
        record.documents = extraction.documents.len();
        record.passages = passages.len();
        record.problems = extraction.problems;
        for (kind, count) in extraction.documents.into_iter().flat_map(|document| document.omitted)
        {
            *record.omitted.entry(kind).or_default() += count;
        }
        let without_vector = |passage: Passage| {
            let digest = fingerprint(&[passage.in_context().as_bytes()]);
            Embedded { passage, digest, vector: Vec::new() }
        };
        Ok(Prepared { record, passages: passages.into_iter().map(without_vector).collect() })
    }
}

/// Goes by a sample of passages from all through the file.
fn detect_language(passages: &[Passage]) -> Option<String> {
    const SAMPLE: usize = 12;
    let spread = passages.iter().step_by(passages.len().div_ceil(SAMPLE).max(1));
    let sentences = spread.flat_map(|passage| &passage.sentences);
    let text = sentences.map(|sentence| sentence.text.as_str()).collect::<Vec<_>>().join(" ");
    language::detect(&text)
}
