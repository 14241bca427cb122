//! One file on its way into the index: read and chunked on a thread, then embedded in batches.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread::Scope;
use std::time::Instant;

use anyhow::{Result, bail};

use super::plan::Suspect;
use crate::chunk::Chunker;
use crate::document::{Chunking, Passage, fingerprint};
use crate::extract::isolate::{CRASHED, NotRead, Unfinished};
use crate::extract::{Extractor, Format};
use crate::model::{Embedder, Purpose};
use crate::store::{Change, Embedded, FileRecord, Retry, Store};

/// Batches are no larger, so that another file's edit waits well under a second for one.
const LARGEST_BATCH: usize = 32;
/// A file of at least this many passages is embedded in at least `BATCHES` batches. A kill loses
/// one batch, which is then about 3% of it.
const LARGE_FILE: usize = 128;
const BATCHES: usize = 32;
/// The readers recurse into nested elements.
const READER_STACK: usize = 16 << 20;

/// What turns a file's bytes into passages.
#[derive(Clone, Copy)]
pub struct Tools<'a> {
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
    reading: Option<Receiver<Result<Read>>>,
    read: Read,
    /// How many of the passages have their vector.
    done: usize,
}

#[derive(Default)]
struct Read {
    record: FileRecord,
    passages: Vec<Embedded>,
}

impl<'a> Job<'a> {
    pub fn start(
        scope: &'a Scope<'a, '_>,
        tools: Tools<'a>,
        suspect: &Suspect,
        bytes: Vec<u8>,
        record: FileRecord,
    ) -> Result<Self> {
        let (sender, receiver) = channel();
        let same_bytes = suspect.old.as_ref().filter(|old| old.digest == record.digest);
        let last_retry = same_bytes.and_then(|old| old.retry);
        std::thread::Builder::new().stack_size(READER_STACK).spawn_scoped(scope, move || {
            let read = catch_unwind(AssertUnwindSafe(|| tools.read(record.clone(), bytes)));
            let read = match read.unwrap_or_else(|_| bail!(CRASHED)) {
                Err(cause) if !cause.is::<NotRead>() => {
                    let retry = cause.is::<Unfinished>().then(|| Retry::after(last_retry));
                    let problems = vec![format!("{cause:#}")];
                    Ok(Read { record: FileRecord { problems, retry, ..record }, passages: vec![] })
                }
                read => read,
            };
            sender.send(read).ok();
        })?;
        Ok(Self {
            size: suspect.entry.size,
            version: suspect.entry.stamp.version.clone(),
            embedded: 0,
            embedder: tools.embedder,
            reading: Some(receiver),
            read: Read::default(),
            done: 0,
        })
    }

    /// Waits for the reader until the deadline, or else embeds one batch.
    pub fn step(&mut self, store: &dyn Store, deadline: Instant) -> Result<()> {
        let Some(reading) = &self.reading else { return self.embed_batch(store) };
        match reading.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Err(RecvTimeoutError::Timeout) => {}
            received => (self.read, self.reading) = (received??, None),
        }
        Ok(())
    }

    pub fn is_finished(&self) -> bool {
        self.reading.is_none() && self.done == self.read.passages.len()
    }

    pub fn bytes_done(&self) -> u64 {
        self.size * self.done as u64 / self.read.passages.len().max(1) as u64
    }

    pub fn into_change(self) -> Change {
        Change::Put(self.read.record, self.read.passages)
    }

    /// Embeds only the texts that the index has no vector of, and stores those vectors at once.
    fn embed_batch(&mut self, store: &dyn Store) -> Result<()> {
        let total = self.read.passages.len();
        let size = if total < LARGE_FILE { LARGEST_BATCH } else { total / BATCHES };
        let end = total.min(self.done + size.min(LARGEST_BATCH));
        let mut new = Vec::new();
        let snapshot = store.snapshot()?;
        for item in &mut self.read.passages[self.done..end] {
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

impl Tools<'_> {
    fn read(self, mut record: FileRecord, bytes: Vec<u8>) -> Result<Read> {
        let format = Format::of(Path::new(&record.path), bytes.len() as u64)?;
        let extraction = self.extractor.extract(format, &bytes)?;
        drop(bytes);
        let size = |text: &str| self.embedder.count_tokens(text);
        let chunker = Chunker { chunking: self.chunking, capacity: self.embedder.capacity(), size };
        let passages = chunker.passages(&record.path, &extraction.documents)?;
        record.language = language(&passages);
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
        Ok(Read { record, passages: passages.into_iter().map(without_vector).collect() })
    }
}

fn language(passages: &[Passage]) -> Option<String> {
    const SAMPLE: usize = 12;
    let spread = passages.iter().step_by(passages.len().div_ceil(SAMPLE).max(1));
    let sentences = spread.flat_map(|passage| &passage.sentences);
    let text = sentences.map(|sentence| sentence.text.as_str()).collect::<Vec<_>>().join(" ");
    whatlang::detect(&text)
        .filter(whatlang::Info::is_reliable)
        .map(|found| found.lang().code().to_owned())
}
