//! The two searches: exact in a small collection, and bounded in time in a large one.

use anyhow::Result;
use rusqlite::params;

use super::codes::Codes;
use super::read::SqliteSnapshot;
use super::{count, from_bytes, meta};
use crate::store::keywords::rarest_terms_within;
use crate::store::vectors::top_k;
use crate::store::{Key, Snapshot, Vectors, dot};

/// This many more passages than were asked for are scored exactly. Among a million, that finds
/// over 98% of the nearest ten.
const EXTRA_RESCORED: usize = 600;
/// In a large collection, full BM25 scores at most this many postings, at about
/// a microsecond each.
const MAX_SCORED_POSTINGS: usize = 10_000;
/// Past that, at most this many are read, at a twentieth of the cost.
const MAX_READ_POSTINGS: usize = 300_000;
/// A term's frequency is estimated from this many of its postings.
const FREQUENCY_SAMPLE: u32 = 2_000;

pub enum VectorCache {
    Exact(Vec<Key>, Vectors),
    Compact(Codes),
}

impl SqliteSnapshot<'_> {
    pub(super) fn dense_search(&self, query: &[f32], limit: usize) -> Result<Vec<(Key, f32)>> {
        let (generation, mut slot) = (self.generation()?, self.store.vector_cache.borrow_mut());
        let cache = match slot.take().filter(|(cached_for, _)| *cached_for == generation) {
            Some((_, cache)) => cache,
            None => self.load()?,
        };
        let (_, cache) = &*slot.insert((generation, cache));
        match cache {
            VectorCache::Exact(keys, vectors) => {
                let nearest = vectors.nearest(query, limit).into_iter();
                Ok(nearest.map(|(row, cosine)| (keys[row], cosine)).collect())
            }
            VectorCache::Compact(codes) => {
                let keys =
                    serde_json::to_string(&codes.top_candidates(query, EXTRA_RESCORED + limit))?;
                let select =
                    "SELECT key, vector FROM vectors WHERE key IN (SELECT value FROM json_each(?))";
                let scored = self.rows(select, [keys], |row| {
                    Ok((row.get(0)?, dot(&from_bytes(row.get_ref(1)?.as_blob()?), query)))
                })?;
                Ok(top_k(scored, limit))
            }
        }
    }

    fn load(&self) -> Result<VectorCache> {
        let centre = self.store.explain(meta::<Vec<u8>>(&self.transaction, "centre"))?;
        if let (Some(centre), Some(_)) = (centre, self.passage_count_if_large()?) {
            let blocks = self.rows("SELECT codes FROM codes", [], |row| row.get(0))?;
            return Ok(VectorCache::Compact(Codes { centre: from_bytes(&centre), blocks }));
        }
        let mut vectors = Vectors::default();
        let keys = self.rows("SELECT key, vector FROM vectors ORDER BY key", [], |row| {
            vectors.push(&from_bytes(row.get_ref(1)?.as_blob()?));
            row.get(0)
        })?;
        Ok(VectorCache::Exact(keys, vectors))
    }

    pub(super) fn by_keyword(&self, terms: &[String], limit: usize) -> Result<Vec<(Key, f32)>> {
        let Some(passages) = self.passage_count_if_large()? else {
            return self.bm25(terms.iter().map(String::as_str), limit);
        };
        let terms = rarest_terms_within(self, terms, passages, MAX_READ_POSTINGS)?;
        if terms.iter().map(|term| term.frequency).sum::<usize>() <= MAX_SCORED_POSTINGS {
            return self.bm25(terms.iter().map(|term| term.term), limit);
        }
        // Passages are short and alike in length, so the sum of the IDFs of a passage's
        // terms is close to its BM25, and needs only the posting lists.
        let mut postings: Vec<(Key, f32)> = Vec::new();
        for term in terms {
            let select = "SELECT rowid FROM stems WHERE stems MATCH ? LIMIT ?";
            let values = params![phrase(term.term), MAX_READ_POSTINGS as i64];
            postings
                .extend(self.rows(select, values, |row| Ok((row.get::<_, Key>(0)?, term.idf)))?);
        }
        postings.sort_by_key(|&(key, _)| key);
        let sum = |same: &[(Key, f32)]| (same[0].0, same.iter().map(|(_, idf)| idf).sum());
        Ok(top_k(postings.chunk_by(|a, b| a.0 == b.0).map(sum).collect(), limit))
    }

    fn bm25<'a>(
        &self,
        terms: impl Iterator<Item = &'a str>,
        limit: usize,
    ) -> Result<Vec<(Key, f32)>> {
        let any = terms.map(phrase).collect::<Vec<_>>().join(" OR ");
        if any.is_empty() {
            return Ok(Vec::new());
        }
        let select = "SELECT rowid, -rank FROM stems WHERE stems MATCH ? ORDER BY rank LIMIT ?";
        self.rows(select, params![any, limit as i64], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub(super) fn occurrences(&self, term: &str) -> Result<u32> {
        let select = "SELECT count(*),
                          coalesce(1.0 * ((SELECT max(key) FROM passages) - first) / (max(key) - first), 1)
                      FROM (SELECT rowid AS key FROM stems WHERE stems MATCH ? LIMIT ?),
                           (SELECT min(key) - 1 AS first FROM passages)";
        let large = self.passage_count_if_large()?;
        let max_counted = if large.is_some() { FREQUENCY_SAMPLE } else { u32::MAX };
        let read = |row: &rusqlite::Row| Ok((row.get::<_, u32>(0)?, row.get::<_, f64>(1)?));
        Ok(match (self.rows(select, params![phrase(term), max_counted], read)?.pop(), large) {
            // The term is taken to be as common in the rest as in the part that was read.
            (Some((FREQUENCY_SAMPLE, scale)), Some(passages)) => {
                (f64::from(FREQUENCY_SAMPLE) * scale).min(passages as f64) as u32
            }
            (counted, _) => counted.map_or(0, |(count, _)| count),
        })
    }

    fn passage_count_if_large(&self) -> Result<Option<usize>> {
        let passages = self.store.explain(count(&self.transaction, "passages"))?;
        Ok((passages > self.store.exact_up_to).then_some(passages))
    }
}

/// In quotes, nothing in a term is query syntax.
fn phrase(term: &str) -> String {
    format!("\"{}\"", term.replace(['"', '\0'], " "))
}
