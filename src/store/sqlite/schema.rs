//! The index file's format, and the checks made before a file is treated as one.

use std::io::Read;
use std::path::Path;

use rusqlite::Connection;

use crate::store::{FORMAT_VERSION, Unusable};

/// "askb", in the SQLite header.
const APPLICATION_ID: u32 = 0x6173_6b62;

const FORMAT_1: &str = "
CREATE TABLE meta (key TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
CREATE TABLE files (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL, digest TEXT NOT NULL,
    problems TEXT NOT NULL, language TEXT, documents INTEGER NOT NULL, passages INTEGER NOT NULL
);
CREATE TABLE sentences (
    file INTEGER NOT NULL, number INTEGER NOT NULL, text TEXT NOT NULL, heading TEXT NOT NULL,
    line INTEGER, page INTEGER, block INTEGER NOT NULL, list INTEGER, depth INTEGER NOT NULL,
    marker TEXT NOT NULL, lead INTEGER, links TEXT NOT NULL, vector BLOB,
    PRIMARY KEY (file, number)
);
CREATE TABLE passages (
    key INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER NOT NULL, id TEXT NOT NULL,
    document TEXT NOT NULL, keywords TEXT NOT NULL, lead TEXT NOT NULL,
    first INTEGER NOT NULL, last INTEGER NOT NULL, digest TEXT NOT NULL
);
CREATE INDEX passages_by_file ON passages (file);
CREATE INDEX passages_by_digest ON passages (digest);
CREATE TABLE vectors (key INTEGER PRIMARY KEY, vector BLOB NOT NULL);
CREATE VIRTUAL TABLE stems USING fts5 (text, content = '', tokenize = 'porter unicode61 remove_diacritics 2');
CREATE TABLE words (word TEXT PRIMARY KEY, passages INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE codes (block INTEGER PRIMARY KEY, codes BLOB NOT NULL);
";

const TO_FORMAT_2: &str = "
ALTER TABLE files ADD COLUMN omitted TEXT NOT NULL DEFAULT '{}';
ALTER TABLE files ADD COLUMN retry TEXT NOT NULL DEFAULT 'null';
ALTER TABLE sentences ADD COLUMN page_label TEXT;
CREATE TABLE spare_vectors (digest TEXT PRIMARY KEY, vector BLOB NOT NULL);
PRAGMA user_version = 2;
";

/// Looks at the header without SQLite, which would write to some files that aren't ours.
pub fn check_header(path: &Path) -> anyhow::Result<()> {
    let mut header = Vec::new();
    std::fs::File::open(path)?.take(100).read_to_end(&mut header)?;
    let field = |at: usize| header.get(at..)?.first_chunk().map(|bytes| u32::from_be_bytes(*bytes));
    match (field(68), field(60)) {
        _ if header.is_empty() => Ok(()),
        (Some(APPLICATION_ID), Some(version)) if version > FORMAT_VERSION => {
            Err(Unusable::Newer(path.display().to_string(), version).into())
        }
        (Some(APPLICATION_ID), _) => Ok(()),
        _ => Err(Unusable::Foreign(path.display().to_string()).into()),
    }
}

pub fn exists(connection: &Connection) -> rusqlite::Result<bool> {
    connection.query_row("SELECT count(*) > 0 FROM sqlite_schema", [], |row| row.get(0))
}

pub fn create(connection: &Connection) -> rusqlite::Result<()> {
    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    connection.execute_batch(FORMAT_1)?;
    connection.execute_batch(TO_FORMAT_2)
}

/// Zero for an empty file.
pub fn format(connection: &Connection) -> rusqlite::Result<u32> {
    connection.prepare_cached("PRAGMA user_version")?.query_row([], |row| row.get(0))
}

pub fn migrate(connection: &Connection) -> rusqlite::Result<()> {
    if format(connection)? == 1 { connection.execute_batch(TO_FORMAT_2) } else { Ok(()) }
}
