//! An index in one SQLite file.
//!
//! The rollback journal is used, not the write-ahead log, so that the index stays a single file
//! that can be copied or kept on a read-only disk. So a writer waits while a snapshot is held.

mod codes;
mod read;
mod records;
mod schema;
mod search;
mod write;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
pub use records::SqliteRecords;
use rusqlite::types::FromSql;
use rusqlite::{
    Connection, ErrorCode, OpenFlags, OptionalExtension, Transaction, TransactionBehavior,
};

const BUSY_TIMEOUT: Duration = Duration::from_mins(2);
/// After this a writer takes its turn, or questions in a row could keep an edit out for ever.
const POLITE_WAIT: Duration = Duration::from_secs(20);

use super::{Change, IndexConfig, SentenceVector, Snapshot, Store, Unusable};
use crate::setting::{Setting, bad};

pub struct Sqlite {
    connection: Connection,
    path: PathBuf,
    /// Of the file that the connection has open.
    identity: Option<FileIdentity>,
    name: String,
    exact_up_to: usize,
    /// What the search by vector keeps in memory, and of which generation.
    vector_cache: RefCell<Option<(String, search::VectorCache)>>,
}

impl Sqlite {
    pub fn open_to_read(path: &Path, exact_up_to: usize) -> Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        // Opened for writing where that is allowed, so that a killed writer can be rolled back.
        let store = Self::connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE, exact_up_to)?;
        store.connection.pragma_update(None, "query_only", true)?;
        Ok(store.explain(schema::exists(&store.connection))?.then_some(store))
    }

    pub fn open_to_write(
        path: &Path,
        index_config: &IndexConfig,
        exact_up_to: usize,
    ) -> Result<Self> {
        if let Some(folder) = path.parent() {
            std::fs::create_dir_all(folder).with_context(|| {
                bad(
                    &[Setting::Index],
                    format!(
                        "cannot make {}; name another place for the index, or set ASKBOOK_CACHE",
                        folder.display()
                    ),
                )
            })?;
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE;
        let store = Self::connect(path, flags, exact_up_to)?;
        if !store.explain(schema::exists(&store.connection))? {
            store.write(|connection| {
                if !schema::exists(connection)? {
                    schema::create(connection)?;
                    write::reset(connection, index_config)?;
                }
                Ok(())
            })?;
        }
        Ok(store)
    }

    fn connect(path: &Path, flags: OpenFlags, exact_up_to: usize) -> Result<Self> {
        let name = path.display().to_string();
        let unopened = || {
            bad(
                &[Setting::Index],
                format!("cannot open the index {name}; name a file that can be written"),
            )
        };
        if path.exists() {
            schema::check_header(path).map_err(|error| {
                if error.is::<Unusable>() { error } else { error.context(unopened()) }
            })?;
        }
        let flags = flags | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags).with_context(unopened)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_prepared_statement_cache_capacity(32);
        let (path, identity) = (path.to_owned(), identity(path));
        Ok(Self { connection, path, identity, name, exact_up_to, vector_cache: RefCell::default() })
    }

    /// A writer that waits in SQLite keeps new readers out meanwhile, so that a search would wait
    /// for another's question. This waits for a gap without doing so.
    fn wait_for_readers(&self) -> rusqlite::Result<()> {
        let is_busy =
            |error: rusqlite::Error| error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
        let deadline = Instant::now() + POLITE_WAIT;
        self.connection.busy_timeout(Duration::ZERO)?;
        while self.connection.execute_batch("BEGIN EXCLUSIVE; ROLLBACK").is_err_and(is_busy)
            && Instant::now() < deadline
        {
            std::thread::sleep(Duration::from_millis(10));
        }
        self.connection.busy_timeout(BUSY_TIMEOUT)
    }

    fn write(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<()>) -> Result<()> {
        self.explain(self.wait_for_readers())?;
        let transaction =
            Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate);
        self.explain(transaction.and_then(|transaction| {
            schema::migrate(&transaction)?;
            work(&transaction)?;
            transaction.commit()
        }))
    }

    /// Gives SQLite's failures their cause and remedy.
    fn explain<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        let name = &self.name;
        result.map_err(|error| match error.sqlite_error_code() {
            _ if shows_damage(&error) => Unusable::Damaged(name.clone()).into(),
            Some(ErrorCode::DatabaseBusy) => {
                anyhow!(
                    "another program has locked the index {name}. Try again when it has finished"
                )
            }
            _ => anyhow!(
                "cannot use the index {name}: {error}. What it held is intact. Check that its \
                 disk has room and can be written"
            ),
        })
    }
}

impl Store for Sqlite {
    fn snapshot(&self) -> Result<Box<dyn Snapshot + '_>> {
        let transaction = self.explain(self.connection.unchecked_transaction())?;
        Ok(Box::new(read::SqliteSnapshot { store: self, transaction }))
    }

    fn is_writable(&self) -> bool {
        self.connection.pragma_query_value(None, "query_only", |row| row.get(0)) == Ok(false)
    }

    fn is_replaced(&self) -> bool {
        identity(&self.path) != self.identity
    }

    fn verify(&self) -> Result<()> {
        let verdict = self.connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0));
        let verdict: String = self.explain(verdict)?;
        ensure!(verdict == "ok", Unusable::Damaged(self.name.clone()));
        Ok(())
    }

    fn apply(&self, changes: &[Change]) -> Result<()> {
        self.write(|connection| write::apply(connection, changes, self.exact_up_to))
    }

    fn reset(&self, index_config: &IndexConfig) -> Result<()> {
        self.write(|connection| write::reset(connection, index_config))
    }

    fn put_sentence_vectors(&self, vectors: &[SentenceVector]) -> Result<()> {
        self.write(|connection| write::sentence_vectors(connection, vectors))
    }

    /// A file's indexers are on one machine and see the same files, so they may work side by side.
    fn with_write_lock(&self, _: &dyn Fn(), update: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        update()
    }
}

/// SQLite says so, or a row is missing or holds what askbook never writes.
fn shows_damage(error: &rusqlite::Error) -> bool {
    use rusqlite::Error::*;
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
        || matches!(
            error,
            QueryReturnedNoRows
                | FromSqlConversionFailure(..)
                | InvalidColumnType(..)
                | IntegralValueOutOfRange(..)
                | Utf8Error(..)
        )
}

/// The device and the inode.
type FileIdentity = (u64, u64);

#[cfg(unix)]
fn identity(path: &Path) -> Option<FileIdentity> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// Windows lets nobody delete or replace a file that SQLite has open.
#[cfg(not(unix))]
fn identity(_: &Path) -> Option<FileIdentity> {
    None
}

fn meta<T: FromSql>(connection: &Connection, key: &str) -> rusqlite::Result<Option<T>> {
    let mut select = connection.prepare_cached("SELECT value FROM meta WHERE key = ?")?;
    select.query_row([key], |row| row.get(0)).optional()
}

fn count(connection: &Connection, key: &str) -> rusqlite::Result<usize> {
    Ok(meta::<u32>(connection, key)?.unwrap_or(0) as usize)
}

fn to_bytes(vector: &[f32]) -> Vec<u8> {
    vector.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn from_bytes(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

#[cfg(test)]
#[test]
fn an_error_that_says_nothing_of_the_file_is_not_taken_for_damage() {
    let connection = Connection::open_in_memory().unwrap();
    assert!(!shows_damage(&connection.execute("SELECT ?", []).unwrap_err()));
    assert!(!shows_damage(&connection.execute("no statement", []).unwrap_err()));
    assert!(shows_damage(
        &connection.query_row("SELECT 'x'", [], |row| row.get::<_, u32>(0)).unwrap_err()
    ));
}
