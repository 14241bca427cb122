//! The index: text, vectors and the keyword index in one SQLite file.
//!
//! A file's rows change in one transaction and a question reads from one snapshot, so a reader
//! sees the old document or the new one. The rollback journal is used, not the write-ahead log,
//! so that the index stays a single file that can be copied or kept on a read-only disk.

mod read;
mod schema;
mod write;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension};
use serde::{Deserialize, Serialize};

use crate::chunk::Chunking;
use crate::document::Passage;
pub use read::Snapshot;
pub use schema::{FORMAT_VERSION, Unusable};
pub use write::Change;

/// A passage's row, never reused for another.
pub type Key = i64;

/// What an index was built from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    /// Absolute paths; none for the sample handbook.
    pub docs: Vec<String>,
    pub embedder: String,
    pub chunking: Chunking,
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

pub struct Store {
    connection: Connection,
    path: PathBuf,
}

impl Store {
    /// Opens an index, and never changes it.
    pub fn open_to_read(path: &Path) -> Result<Self> {
        let missing = || anyhow!("there is no index at {}. Add --docs to build it", path.display());
        if !path.exists() {
            return Err(missing());
        }
        // Opened for writing where that is allowed, so that a killed writer can be rolled back.
        let store = Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        store.connection.pragma_update(None, "query_only", true)?;
        if store.explain(schema::exists(&store.connection))? { Ok(store) } else { Err(missing()) }
    }

    /// Opens an index, or makes an empty one with this recipe.
    pub fn open_to_write(path: &Path, recipe: &Recipe) -> Result<Self> {
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder).with_context(|| {
                format!(
                    "cannot make {}; give --index or ASKBOOK_CACHE another place",
                    folder.display()
                )
            })?;
        }
        let store =
            Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
        if !store.explain(schema::exists(&store.connection))? {
            store.write(|connection| {
                if !schema::exists(connection)? {
                    schema::create(connection)?;
                    write::set_recipe(connection, recipe)?;
                }
                Ok(())
            })?;
        }
        Ok(store)
    }

    fn connect(path: &Path, flags: OpenFlags) -> Result<Self> {
        let unopened = || {
            format!(
                "cannot open the index {}; give --index a file that can be written",
                path.display()
            )
        };
        if path.exists() {
            schema::check_header(path).map_err(|error| {
                if error.is::<Unusable>() { error } else { error.context(unopened()) }
            })?;
        }
        let connection = Connection::open_with_flags(path, flags).with_context(unopened)?;
        connection.busy_timeout(Duration::from_secs(120))?;
        connection.set_prepared_statement_cache_capacity(32);
        Ok(Self { connection, path: path.to_owned() })
    }

    pub fn is_writable(&self) -> bool {
        self.connection.pragma_query_value(None, "query_only", |row| row.get(0)) == Ok(false)
    }

    pub fn recipe(&self) -> Result<Recipe> {
        let recipe = self.explain(meta(&self.connection, "recipe"))?.unwrap_or_default();
        serde_json::from_str(&recipe).map_err(|_| Unusable::Damaged(self.path.clone()).into())
    }

    /// Gives SQLite's failures their cause and remedy.
    fn explain<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        let path = self.path.display();
        result.map_err(|error| match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) | None => {
                Unusable::Damaged(self.path.clone()).into()
            }
            Some(ErrorCode::DatabaseBusy) => {
                anyhow!(
                    "another program has locked the index {path}. Try again when it has finished"
                )
            }
            _ => anyhow!(
                "cannot use the index {path}: {error}. What it held is intact. Check that its \
                 disk has room and can be written"
            ),
        })
    }
}

fn meta(connection: &Connection, key: &str) -> rusqlite::Result<Option<String>> {
    connection.query_row("SELECT value FROM meta WHERE key = ?", [key], |row| row.get(0)).optional()
}

fn to_bytes(vector: &[f32]) -> Vec<u8> {
    vector.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn from_bytes(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes))
}
