//! The index: text, vectors and the keyword index, in a SQLite file or in PostgreSQL.
//!
//! A file's rows change in one transaction and a question reads from one snapshot, so a reader
//! sees the old document or the new one.

mod address;
mod keywords;
#[cfg(feature = "postgres")]
mod postgres;
mod records;
mod retry;
mod sql;
mod sqlite;
#[cfg(test)]
mod tests;
mod vectors;

use std::ops::RangeInclusive;

pub use address::Address;
use anyhow::Result;
use askbook_extract::Omitted;
pub use records::{Records, database_of};
pub use retry::Retry;
use serde::{Deserialize, Serialize};
pub use vectors::{Vectors, dot};

use crate::document::{Chunking, Passage, Sentence};

/// Of both stores. Format 1 lacks spare vectors, printed page numbers, and files' omissions and
/// retries. It is read as it is, and migrated by the first write.
pub const FORMAT_VERSION: u32 = 2;

/// Up to this many passages, both searches are exact: each then takes a few milliseconds.
const EXACT_UP_TO: usize = 20_000;

/// A passage's row, never reused for another.
pub type Key = i64;

/// What an index was built from. Both stores keep it as JSON, under the name `recipe`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct IndexConfig {
    /// Absolute paths; none for the sample handbook.
    pub docs: Vec<String>,
    pub embedder: String,
    pub chunking: Chunking,
    /// Those that the embedder was given, where its own files state none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prefixes: Option<askbook_models::Prefixes>,
    /// The globs of the files that are left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
}

/// What the index knows of one file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FileRecord {
    pub path: String,
    /// From the file's metadata: while it is the same, the file need not be read.
    pub stamp: String,
    /// From the file's bytes: while it is the same, the file need not be extracted.
    pub digest: String,
    pub problems: Vec<String>,
    pub omitted: Omitted,
    /// Set if reading it failed for a reason that may be temporary.
    pub retry: Option<Retry>,
    /// An ISO 639-3 code, where the text shows it clearly.
    pub language: Option<String>,
    pub documents: usize,
    pub passages: usize,
}

/// A passage, with the fingerprint of the text that was embedded and its vector.
pub struct Embedded {
    pub passage: Passage,
    pub digest: String,
    pub vector: Vec<f32>,
}

/// The embedding of one sentence without its context, as the basic pipeline searches them.
pub struct SentenceVector<'a> {
    pub path: &'a str,
    pub sentence: &'a Sentence,
    pub vector: &'a [f32],
}

pub enum Change {
    Put(FileRecord, Vec<Embedded>),
    /// The file's metadata changed, and its bytes did not.
    Restamp {
        path: String,
        stamp: String,
    },
    Remove(String),
    /// Keeps a spare vector: one that no passage has yet, by the digest of its text.
    KeepVector {
        digest: String,
        vector: Vec<f32>,
    },
    /// Keeps the vectors of a file's passages as spares.
    KeepVectorsOf(String),
    DropSpareVectors,
    /// Records a configuration that gives the same vectors.
    Configure(IndexConfig),
}

impl Change {
    pub fn alters_passages(&self) -> bool {
        matches!(self, Self::Put(..) | Self::Remove(_))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error(
        "{0} is not an askbook index, and was left as it is. Give --index another place, or if \
         it is an index whose start was overwritten, delete it"
    )]
    Foreign(String),
    #[error(
        "{0} has index format {1}, from a newer askbook, and was left as it is. Upgrade askbook, \
         or name another index"
    )]
    Newer(String, u32),
    #[error("the index {0} is damaged. Rebuild it from its documents")]
    Damaged(String),
    #[error(
        "cannot reach the database {0}: {1}. What it holds is intact. Check the address and that \
         the server is running, and try again"
    )]
    Unreachable(String, String),
    #[error("the database {0} is busy: {1}. What it holds is intact. Try again in a moment")]
    Busy(String, String),
}

impl Unusable {
    /// Whether questions fail too, and not only updates.
    pub fn stops_answers(&self) -> bool {
        matches!(self, Self::Unreachable(..) | Self::Busy(..) | Self::Damaged(_))
    }
}

pub trait Store: Send {
    /// Only one may be held at a time, and nothing may be written meanwhile.
    fn snapshot(&self) -> Result<Box<dyn Snapshot + '_>>;

    fn is_writable(&self) -> bool;

    /// Whether the index has been deleted, or another put in its place, since it was opened.
    fn is_replaced(&self) -> bool;

    /// Reads the whole index, and fails with [`Unusable::Damaged`] if any part is.
    fn verify(&self) -> Result<()>;

    /// Makes all of the changes or none.
    fn apply(&self, changes: &[Change]) -> Result<()>;

    /// Empties the index and gives it a new configuration.
    fn reset(&self, index_config: &IndexConfig) -> Result<()>;

    /// Skips any sentence that has changed since it was read.
    fn put_sentence_vectors(&self, vectors: &[SentenceVector]) -> Result<()>;

    /// Runs a whole update while no other machine does. `waiting` is called first if the lock is
    /// held.
    fn with_write_lock(
        &self,
        waiting: &dyn Fn(),
        update: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()>;
}

/// A consistent read-only view of the index.
pub trait Snapshot {
    fn format(&self) -> Result<u32>;

    fn index_config(&self) -> Result<IndexConfig>;

    /// Changes whenever the passages do.
    fn generation(&self) -> Result<String>;

    /// In the order of their paths.
    fn files(&self) -> Result<Vec<FileRecord>>;

    /// The first files' paths and first headings.
    fn headings(&self, limit: usize) -> Result<Vec<(String, String)>>;

    fn passage(&self, key: Key) -> Result<Passage>;

    fn passages_of(&self, path: &str) -> Result<Vec<Key>>;

    /// The passage with this id and two on each side in the same document, or none.
    fn passages_around(&self, path: &str, id: &str) -> Result<Vec<Key>>;

    fn sentences(&self, path: &str, numbers: RangeInclusive<u32>) -> Result<Vec<Sentence>>;

    /// The stored vector of any passage, or the spare one, whose text has this fingerprint.
    fn vector_of_text(&self, digest: &str) -> Result<Option<Vec<f32>>>;

    /// The vector of each of a file's sentences, in order, where it has been computed.
    fn sentence_vectors(&self, path: &str) -> Result<Vec<Option<Vec<f32>>>>;

    /// The passages nearest to the vector, best first, with their cosines.
    fn nearest(&self, vector: &[f32], limit: usize) -> Result<Vec<(Key, f32)>>;

    /// The passages with any of the terms, best first by BM25 or an approximation of it.
    fn keyword_search(&self, terms: &[String], limit: usize) -> Result<Vec<(Key, f32)>>;

    /// Document frequency: how many passages have the term's stem. A large one may be an estimate.
    fn frequency(&self, term: &str) -> Result<u32>;

    /// The collection's words that begin with this letter, and how many passages hold each.
    fn words_from(&self, letter: char) -> Result<Vec<(String, u32)>>;
}
