//! Reads the index file, within one transaction.

use std::ops::RangeInclusive;

use anyhow::Result;
use rusqlite::{Connection, Params, Row, Transaction, params};

use super::{Sqlite, from_bytes, meta, schema};
use crate::document::{Passage, Sentence};
use crate::store::{FileRecord, IndexConfig, Key, Snapshot, Unusable};

pub struct SqliteSnapshot<'a> {
    pub store: &'a Sqlite,
    pub transaction: Transaction<'a>,
}

impl Snapshot for SqliteSnapshot<'_> {
    fn format(&self) -> Result<u32> {
        self.store.explain(schema::format(&self.transaction))
    }

    fn index_config(&self) -> Result<IndexConfig> {
        let index_config: String =
            self.store.explain(meta(&self.transaction, "recipe"))?.unwrap_or_default();
        serde_json::from_str(&index_config)
            .map_err(|_| Unusable::Damaged(self.store.name.clone()).into())
    }

    fn generation(&self) -> Result<String> {
        Ok(self.store.explain(meta(&self.transaction, "generation"))?.unwrap_or_default())
    }

    fn files(&self) -> Result<Vec<FileRecord>> {
        let added = if self.format()? == 1 { "'{}', 'null'" } else { "omitted, retry" };
        let query = format!(
            "SELECT path, stamp, digest, problems, language, documents, passages, {added}
             FROM files ORDER BY path"
        );
        self.rows(&query, [], |row| {
            Ok(FileRecord {
                path: row.get(0)?,
                stamp: row.get(1)?,
                digest: row.get(2)?,
                problems: from_json(row, 3)?,
                language: row.get(4)?,
                documents: row.get::<_, u32>(5)? as usize,
                passages: row.get::<_, u32>(6)? as usize,
                omitted: from_json(row, 7)?,
                retry: from_json(row, 8)?,
            })
        })
    }

    fn passage(&self, key: Key) -> Result<Passage> {
        self.store.explain(passage(&self.transaction, key))
    }

    fn passages_of(&self, path: &str) -> Result<Vec<Key>> {
        let query =
            "SELECT key FROM passages JOIN files ON files.id = file WHERE path = ? ORDER BY key";
        self.rows(query, [path], |row| row.get(0))
    }

    fn passages_around(&self, path: &str, id: &str) -> Result<Vec<Key>> {
        let query = "SELECT near.key FROM files JOIN passages own ON own.file = files.id
                     JOIN passages near ON near.key BETWEEN own.key - 2 AND own.key + 2 AND near.document = own.document
                     WHERE path = ? AND own.id = ? ORDER BY near.key";
        self.rows(query, [path, id], |row| row.get(0))
    }

    fn headings(&self, limit: usize) -> Result<Vec<(String, String)>> {
        let query = "SELECT path, heading FROM files JOIN sentences ON file = files.id AND number = 0 ORDER BY path LIMIT ?";
        self.rows(query, [limit as i64], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    fn sentences(&self, path: &str, numbers: RangeInclusive<u32>) -> Result<Vec<Sentence>> {
        self.store.explain(sentences(&self.transaction, path, numbers))
    }

    fn vector_of_text(&self, digest: &str) -> Result<Option<Vec<f32>>> {
        let query = if self.format()? == 1 {
            "SELECT vector FROM passages JOIN vectors USING (key) WHERE digest = ? LIMIT 1"
        } else {
            "SELECT vector FROM passages JOIN vectors USING (key) WHERE digest = ?1
             UNION ALL SELECT vector FROM spare_vectors WHERE digest = ?1 LIMIT 1"
        };
        Ok(self.rows(query, [digest], |row| Ok(from_bytes(row.get_ref(0)?.as_blob()?)))?.pop())
    }

    fn sentence_vectors(&self, path: &str) -> Result<Vec<Option<Vec<f32>>>> {
        let query = "SELECT vector FROM sentences JOIN files ON files.id = file WHERE path = ? ORDER BY number";
        self.rows(query, [path], |row| Ok(row.get_ref(0)?.as_blob_or_null()?.map(from_bytes)))
    }

    fn nearest(&self, vector: &[f32], limit: usize) -> Result<Vec<(Key, f32)>> {
        self.dense_search(vector, limit)
    }

    fn keyword_search(&self, terms: &[String], limit: usize) -> Result<Vec<(Key, f32)>> {
        self.by_keyword(terms, limit)
    }

    fn frequency(&self, term: &str) -> Result<u32> {
        self.occurrences(term)
    }

    fn words_from(&self, letter: char) -> Result<Vec<(String, u32)>> {
        let query = "SELECT word, passages FROM words WHERE word >= ? AND word < ?";
        let bounds = [letter.to_string(), format!("{letter}{}", char::MAX)];
        self.rows(query, bounds, |row| Ok((row.get(0)?, row.get(1)?)))
    }
}

impl SqliteSnapshot<'_> {
    pub fn rows<T>(
        &self,
        query: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let statement = self.transaction.prepare_cached(query);
        self.store.explain(
            statement.and_then(|mut statement| statement.query_map(values, read)?.collect()),
        )
    }
}

pub fn passage(connection: &Connection, key: Key) -> rusqlite::Result<Passage> {
    let query = "SELECT passages.id, document, path, keywords, lead, first, last
                 FROM passages JOIN files ON files.id = file WHERE key = ?";
    let passage = connection.prepare_cached(query)?.query_row([key], |row| {
        let path: String = row.get(2)?;
        Ok(Passage {
            id: row.get(0)?,
            document: row.get(1)?,
            keywords: row.get(3)?,
            lead: row.get(4)?,
            sentences: sentences(connection, &path, row.get(5)?..=row.get(6)?)?,
            path,
        })
    })?;
    if passage.sentences.is_empty() {
        Err(rusqlite::Error::QueryReturnedNoRows)
    } else {
        Ok(passage)
    }
}

fn sentences(
    connection: &Connection,
    path: &str,
    numbers: RangeInclusive<u32>,
) -> rusqlite::Result<Vec<Sentence>> {
    let page_label = if schema::format(connection)? == 1 { "NULL" } else { "page_label" };
    let mut select = connection.prepare_cached(&format!(
        "SELECT number, text, heading, line, page, block, list, depth, marker, lead, links, {page_label}
         FROM sentences
         WHERE file = (SELECT id FROM files WHERE path = ?) AND number BETWEEN ? AND ? ORDER BY number"
    ))?;
    let rows = select.query_map(params![path, numbers.start(), numbers.end()], |row| {
        Ok(Sentence {
            number: row.get(0)?,
            text: row.get(1)?,
            heading: row.get(2)?,
            line: row.get(3)?,
            page: row.get(4)?,
            page_label: row.get(11)?,
            block: row.get(5)?,
            list: row.get(6)?,
            depth: row.get(7)?,
            marker: row.get(8)?,
            lead: row.get(9)?,
            links: from_json(row, 10)?,
        })
    })?;
    rows.collect()
}

fn from_json<T: serde::de::DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?)
        .map_err(|error| rusqlite::types::FromSqlError::Other(error.into()).into())
}
