//! Every change to the index file, each within the caller's transaction.

use std::collections::BTreeSet;

use rusqlite::{Connection, Result, ToSql, params};

use super::{codes, count, from_bytes, meta, read, to_bytes};
use crate::document::Passage;
use crate::store::keywords::{FrequencyDeltas, indexed_text, vocabulary_words};
use crate::store::{Change, Embedded, FileRecord, IndexConfig, Key, SentenceVector};

/// The codes of this many keys are one row, which is written anew when any of them changes.
const KEYS_PER_BLOCK: Key = 1024;

/// What the changes of one transaction add up to.
struct Batch<'a> {
    connection: &'a Connection,
    passages: i64,
    words: FrequencyDeltas,
    blocks: BTreeSet<Key>,
}

pub fn apply(connection: &Connection, changes: &[Change], exact_up_to: usize) -> Result<()> {
    let passages = count(connection, "passages")? as i64;
    let mut batch =
        Batch { connection, passages, words: FrequencyDeltas::default(), blocks: BTreeSet::new() };
    for change in changes {
        match change {
            Change::Put(file, passages) => {
                batch.remove(&file.path)?;
                batch.insert(file, passages)?;
            }
            Change::Restamp { path, stamp } => {
                connection.execute("UPDATE files SET stamp = ? WHERE path = ?", [stamp, path])?;
            }
            Change::Remove(path) => batch.remove(path)?,
            Change::KeepVector { digest, vector } => {
                let insert = "INSERT OR IGNORE INTO spare_vectors VALUES (?, ?)";
                batch.run(insert, params![digest, to_bytes(vector)])?;
            }
            Change::KeepVectorsOf(path) => {
                batch.run(
                    "INSERT OR IGNORE INTO spare_vectors SELECT passages.digest, vector
                     FROM files JOIN passages ON file = files.id JOIN vectors USING (key) WHERE path = ?",
                    params![path],
                )?;
            }
            Change::Configure(index_config) => set_meta(connection, "recipe", json(index_config)?)?,
            Change::DropSpareVectors => connection.execute_batch("DELETE FROM spare_vectors")?,
        }
    }
    if changes.iter().any(Change::alters_passages) { batch.finish(exact_up_to) } else { Ok(()) }
}

pub fn reset(connection: &Connection, index_config: &IndexConfig) -> Result<()> {
    for table in
        ["meta", "files", "sentences", "passages", "vectors", "spare_vectors", "words", "codes"]
    {
        connection.execute(&format!("DELETE FROM {table}"), [])?;
    }
    connection.execute("INSERT INTO stems (stems) VALUES ('delete-all')", [])?;
    set_meta(connection, "recipe", json(index_config)?)?;
    new_generation(connection)
}

pub fn sentence_vectors(connection: &Connection, vectors: &[SentenceVector]) -> Result<()> {
    let mut update = connection.prepare(
        "UPDATE sentences SET vector = ?
         WHERE file = (SELECT id FROM files WHERE path = ?) AND number = ? AND text = ?",
    )?;
    for SentenceVector { path, sentence, vector } in vectors {
        update.execute(params![to_bytes(vector), path, sentence.number, sentence.text])?;
    }
    Ok(())
}

impl Batch<'_> {
    fn insert(&mut self, file: &FileRecord, passages: &[Embedded]) -> Result<()> {
        let FileRecord { path, stamp, digest, language, .. } = file;
        let (problems, documents, size) =
            (json(&file.problems)?, file.documents as i64, file.passages as i64);
        let (omitted, retry) = (json(&file.omitted)?, json(&file.retry)?);
        let id = self.run(
            "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![path, stamp, digest, problems, language, documents, size, omitted, retry],
        )?;
        for Embedded { passage, digest, vector } in passages {
            for sentence in &passage.sentences {
                let links = json(&sentence.links)?;
                self.run(
                    "INSERT OR IGNORE INTO sentences VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?)",
                    params![
                        id, sentence.number, sentence.text, sentence.heading, sentence.line, sentence.page, sentence.block, sentence.list, sentence.depth,
                        sentence.marker, sentence.lead, links, sentence.page_label
                    ],
                )?;
            }
            let (first, last) = passage.numbers().into_inner();
            let key = self.run(
                "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                params![
                    id,
                    passage.id,
                    passage.document,
                    passage.keywords,
                    passage.lead,
                    first,
                    last,
                    digest
                ],
            )?;
            // The spare goes first, so that its room in the file is used again.
            self.run("DELETE FROM spare_vectors WHERE digest = ?", params![digest])?;
            self.run("INSERT INTO vectors VALUES (?, ?)", params![key, to_bytes(vector)])?;
            self.index_keywords(key, passage, 1)?;
        }
        Ok(())
    }

    fn remove(&mut self, path: &str) -> Result<()> {
        const FILE: &str = "(SELECT id FROM files WHERE path = ?1)";
        let select = format!("SELECT key FROM passages WHERE file = {FILE}");
        let mut select = self.connection.prepare_cached(&select)?;
        for key in select.query_map([path], |row| row.get(0))?.collect::<Result<Vec<Key>>>()? {
            self.index_keywords(key, &read::passage(self.connection, key)?, -1)?;
            self.run("DELETE FROM vectors WHERE key = ?", params![key])?;
        }
        for table in ["passages WHERE file", "sentences WHERE file", "files WHERE id"] {
            self.run(&format!("DELETE FROM {table} = {FILE}"), params![path])?;
        }
        Ok(())
    }

    /// Adds a passage to the keyword index and the totals, or with a `delta` of -1 removes it.
    fn index_keywords(&mut self, key: Key, passage: &Passage, delta: i64) -> Result<()> {
        let (text, command) = (indexed_text(passage), (delta < 0).then_some("delete"));
        self.run(
            "INSERT INTO stems (stems, rowid, text) VALUES (?, ?, ?)",
            params![command, key, text],
        )?;
        self.words.count(vocabulary_words(&text), delta);
        self.blocks.insert(key / KEYS_PER_BLOCK);
        self.passages += delta;
        Ok(())
    }

    fn finish(mut self, exact_up_to: usize) -> Result<()> {
        for (word, delta) in std::mem::take(&mut self.words).changes() {
            self.run(
                "INSERT INTO words VALUES (?1, ?2) ON CONFLICT DO UPDATE SET passages = passages + ?2",
                params![word, delta],
            )?;
            if delta < 0 {
                self.run("DELETE FROM words WHERE word = ? AND passages <= 0", params![word])?;
            }
        }
        // Re-encoding everything at each fourfold growth keeps the centre accurate, at little cost.
        let centred_on = count(self.connection, "centred_on")?;
        if self.passages as usize > exact_up_to.max(4 * centred_on) {
            self.recentre()?;
        }
        if let Some(centre) = meta::<Vec<u8>>(self.connection, "centre")? {
            let centre = from_bytes(&centre);
            self.blocks.iter().try_for_each(|&block| self.encode(block, &centre))?;
        }
        set_meta(self.connection, "passages", self.passages)?;
        new_generation(self.connection)
    }

    fn recentre(&mut self) -> Result<()> {
        let mut select = self.connection.prepare("SELECT key, vector FROM vectors")?;
        let (mut rows, mut sums) = (select.query([])?, Vec::new());
        while let Some(row) = rows.next()? {
            let vector = from_bytes(row.get_ref(1)?.as_blob()?);
            sums.resize(vector.len(), 0.0);
            sums.iter_mut().zip(vector).for_each(|(sum, value)| *sum += f64::from(value));
            self.blocks.insert(row.get::<_, Key>(0)? / KEYS_PER_BLOCK);
        }
        let centre: Vec<f32> = sums.iter().map(|sum| (sum / self.passages as f64) as f32).collect();
        set_meta(self.connection, "centre", to_bytes(&centre))?;
        set_meta(self.connection, "centred_on", self.passages)
    }

    fn encode(&self, block: Key, centre: &[f32]) -> Result<()> {
        let select = "SELECT key, vector FROM vectors WHERE key >= ? AND key < ?";
        let mut select = self.connection.prepare_cached(select)?;
        let codes = select
            .query_map([block * KEYS_PER_BLOCK, (block + 1) * KEYS_PER_BLOCK], |row| {
                Ok(codes::encode(row.get(0)?, &from_bytes(row.get_ref(1)?.as_blob()?), centre))
            })?;
        match codes.collect::<Result<Vec<_>>>()?.concat() {
            codes if codes.is_empty() => {
                self.run("DELETE FROM codes WHERE block = ?", params![block])
            }
            codes => self.run("REPLACE INTO codes VALUES (?, ?)", params![block, codes]),
        }
        .map(drop)
    }

    /// Returns the id of the last row that was inserted.
    fn run(&self, statement: &str, values: &[&dyn ToSql]) -> Result<i64> {
        self.connection.prepare_cached(statement)?.execute(values)?;
        Ok(self.connection.last_insert_rowid())
    }
}

fn set_meta(connection: &Connection, key: &str, value: impl ToSql) -> Result<()> {
    connection.execute("REPLACE INTO meta VALUES (?, ?)", params![key, value]).map(drop)
}

fn new_generation(connection: &Connection) -> Result<()> {
    connection.execute_batch("REPLACE INTO meta VALUES ('generation', hex(randomblob(8)))")
}

fn json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value)
        .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}
