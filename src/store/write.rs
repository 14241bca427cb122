//! Every change to the index.

use anyhow::Result;
use rusqlite::{Connection, Transaction, TransactionBehavior, params};

use super::{Embedded, FileRecord, Key, Recipe, Store, read, to_bytes};
use crate::document::{Passage, Sentence};

pub enum Change {
    Put(FileRecord, Vec<Embedded>),
    /// The file's metadata changed, and its bytes did not.
    Restamp {
        path: String,
        stamp: String,
    },
    Remove(String),
}

impl Store {
    /// Makes all of the changes or none.
    pub fn apply(&self, changes: &[Change]) -> Result<()> {
        self.write(|connection| {
            for change in changes {
                match change {
                    Change::Put(file, passages) => {
                        remove(connection, &file.path)?;
                        insert(connection, file, passages)?;
                    }
                    Change::Restamp { path, stamp } => {
                        connection
                            .execute("UPDATE files SET stamp = ? WHERE path = ?", [stamp, path])?;
                    }
                    Change::Remove(path) => remove(connection, path)?,
                }
            }
            if changes.iter().all(|change| matches!(change, Change::Restamp { .. })) {
                return Ok(());
            }
            new_generation(connection)
        })
    }

    /// Empties the index and gives it a new recipe.
    pub fn reset(&self, recipe: &Recipe) -> Result<()> {
        self.write(|connection| {
            connection.execute_batch(
                "DELETE FROM files; DELETE FROM sentences; DELETE FROM passages; DELETE FROM vectors;
                 INSERT INTO stems (stems) VALUES ('delete-all');
                 INSERT INTO spellings (spellings) VALUES ('delete-all');",
            )?;
            set_recipe(connection, recipe)
        })
    }

    /// Keeps the vectors of bare sentences, given as (path, sentence, vector).
    pub fn put_sentence_vectors(&self, vectors: &[(&str, &Sentence, &[f32])]) -> Result<()> {
        self.write(|connection| {
            let mut update = connection.prepare(
                "UPDATE sentences SET vector = ?
                 WHERE file = (SELECT id FROM files WHERE path = ?) AND number = ? AND text = ?",
            )?;
            for (path, sentence, vector) in vectors {
                update.execute(params![to_bytes(vector), path, sentence.number, sentence.text])?;
            }
            Ok(())
        })
    }

    pub(super) fn write(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<()>,
    ) -> Result<()> {
        let transaction =
            Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate);
        self.explain(transaction.and_then(|transaction| {
            work(&transaction)?;
            transaction.commit()
        }))
    }
}

pub fn set_recipe(connection: &Connection, recipe: &Recipe) -> rusqlite::Result<()> {
    connection.execute("REPLACE INTO meta VALUES ('recipe', ?)", [json(recipe)?])?;
    new_generation(connection)
}

fn new_generation(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch("REPLACE INTO meta VALUES ('generation', hex(randomblob(8)))")
}

fn insert(
    connection: &Connection,
    file: &FileRecord,
    passages: &[Embedded],
) -> rusqlite::Result<()> {
    connection.prepare_cached("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)")?.execute(
        params![
            file.path,
            file.stamp,
            file.digest,
            json(&file.problems)?,
            file.language,
            file.documents as i64,
            file.passages as i64
        ],
    )?;
    let id = connection.last_insert_rowid();
    let mut put_sentence = connection.prepare_cached(
        "INSERT OR IGNORE INTO sentences VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
    )?;
    let mut put_passage =
        connection.prepare_cached("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)")?;
    let mut put_vector = connection.prepare_cached("INSERT INTO vectors VALUES (?, ?)")?;
    for Embedded { passage, digest, vector } in passages {
        for s in &passage.sentences {
            let links = json(&s.links)?;
            put_sentence.execute(params![
                id, s.number, s.text, s.heading, s.line, s.page, s.block, s.list, s.depth,
                s.marker, s.lead, links
            ])?;
        }
        let first = passage.sentences[0].number;
        let last = first + passage.sentences.len() as u32 - 1;
        put_passage.execute(params![
            id,
            passage.id,
            passage.document,
            passage.keywords,
            passage.lead,
            first,
            last,
            digest
        ])?;
        let key = connection.last_insert_rowid();
        put_vector.execute(params![key, to_bytes(vector)])?;
        keyword_command(connection, None, key, passage)?;
    }
    Ok(())
}

fn remove(connection: &Connection, path: &str) -> rusqlite::Result<()> {
    const FILE: &str = "(SELECT id FROM files WHERE path = ?1)";
    let mut select =
        connection.prepare_cached(&format!("SELECT key FROM passages WHERE file = {FILE}"))?;
    for key in select.query_map([path], |row| row.get(0))?.collect::<Result<Vec<Key>, _>>()? {
        keyword_command(connection, Some("delete"), key, &read::passage(connection, key)?)?;
        connection.prepare_cached("DELETE FROM vectors WHERE key = ?")?.execute([key])?;
    }
    for table in ["passages WHERE file", "sentences WHERE file", "files WHERE id"] {
        connection.prepare_cached(&format!("DELETE FROM {table} = {FILE}"))?.execute([path])?;
    }
    Ok(())
}

/// Adds a passage to the keyword indexes, or with "delete" takes it out. They keep no text, so
/// deleting needs the very words that were added: a change to those is a change of format.
fn keyword_command(
    connection: &Connection,
    command: Option<&str>,
    key: Key,
    passage: &Passage,
) -> rusqlite::Result<()> {
    let mut words = vec![passage.heading(), &passage.keywords, &passage.lead];
    words.extend(passage.sentences.iter().map(|sentence| sentence.text.as_str()));
    let text = words.join("\n");
    for table in ["stems", "spellings"] {
        let statement = format!("INSERT INTO {table} ({table}, rowid, text) VALUES (?, ?, ?)");
        connection.prepare_cached(&statement)?.execute(params![command, key, text])?;
    }
    Ok(())
}

fn json(value: &impl serde::Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value)
        .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}
