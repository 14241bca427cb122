//! The two searches: exact in a small collection, and bounded in time in a large one.

use anyhow::Result;
use rusqlite::params;

use super::codes::Codes;
use super::read::View;
use super::{count, from_bytes, meta};
use crate::store::keywords::affordable;
use crate::store::vectors::best;
use crate::store::{Key, Snapshot, Vectors, dot};

/// This many more passages than were asked for are scored exactly. Among a million, that finds
/// over 98% of the nearest ten.
const RESCORED: usize = 600;
/// In a large collection, BM25 proper scores at most this many occurrences of the terms, at about
/// a microsecond each.
const SCORED: usize = 10_000;
/// Past that, at most this many are read, at a twentieth of the cost.
const READ: usize = 300_000;
/// A term's frequency is estimated from this many of its occurrences.
const COUNTED: u32 = 2_000;

pub enum Loaded {
    Exact(Vec<Key>, Vectors),
    Compact(Codes),
}

impl View<'_> {
    pub(super) fn by_vector(&self, query: &[f32], limit: usize) -> Result<Vec<(Key, f32)>> {
        let (generation, mut kept) = (self.generation()?, self.store.loaded.borrow_mut());
        let loaded = match kept.take().filter(|kept| kept.0 == generation) {
            Some(same) => same,
            None => (generation, self.load()?),
        };
        match &kept.insert(loaded).1 {
            Loaded::Exact(keys, vectors) => {
                let nearest = vectors.nearest(query, limit).into_iter();
                Ok(nearest.map(|(row, cosine)| (keys[row], cosine)).collect())
            }
            Loaded::Compact(codes) => {
                let keys = serde_json::to_string(&codes.likeliest(query, RESCORED + limit))?;
                let select =
                    "SELECT key, vector FROM vectors WHERE key IN (SELECT value FROM json_each(?))";
                let scored = self.rows(select, [keys], |row| {
                    Ok((row.get(0)?, dot(&from_bytes(row.get_ref(1)?.as_blob()?), query)))
                })?;
                Ok(best(scored, limit))
            }
        }
    }

    fn load(&self) -> Result<Loaded> {
        let centre = self.store.explain(meta::<Vec<u8>>(&self.transaction, "centre"))?;
        if let (Some(centre), Some(_)) = (centre, self.size_if_large()?) {
            let blocks = self.rows("SELECT codes FROM codes", [], |row| row.get(0))?;
            return Ok(Loaded::Compact(Codes { centre: from_bytes(&centre), blocks }));
        }
        let mut vectors = Vectors::default();
        let keys = self.rows("SELECT key, vector FROM vectors ORDER BY key", [], |row| {
            vectors.push(&from_bytes(row.get_ref(1)?.as_blob()?));
            row.get(0)
        })?;
        Ok(Loaded::Exact(keys, vectors))
    }

    pub(super) fn by_keyword(&self, terms: &[String], limit: usize) -> Result<Vec<(Key, f32)>> {
        let Some(passages) = self.size_if_large()? else {
            return self.bm25(terms.iter().map(String::as_str), limit);
        };
        let terms = affordable(self, terms, (passages, READ))?;
        if terms.iter().map(|term| term.frequency).sum::<usize>() <= SCORED {
            return self.bm25(terms.iter().map(|term| term.term), limit);
        }
        // Passages are short and alike in length, so the sum of the weights of the terms that
        // one holds is close to its BM25, and needs only the lists of keys.
        let mut held: Vec<(Key, f32)> = Vec::new();
        for term in terms {
            let select = "SELECT rowid FROM stems WHERE stems MATCH ? LIMIT ?";
            let values = params![phrase(term.term), READ as i64];
            held.extend(self.rows(select, values, |row| Ok((row.get::<_, Key>(0)?, term.weight)))?);
        }
        held.sort_by_key(|held| held.0);
        let sum = |same: &[(Key, f32)]| (same[0].0, same.iter().map(|held| held.1).sum());
        Ok(best(held.chunk_by(|a, b| a.0 == b.0).map(sum).collect(), limit))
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
        let large = self.size_if_large()?;
        let most = if large.is_some() { COUNTED } else { u32::MAX };
        let read = |row: &rusqlite::Row| Ok((row.get::<_, u32>(0)?, row.get::<_, f64>(1)?));
        Ok(match (self.rows(select, params![phrase(term), most], read)?.pop(), large) {
            // The term is taken to be as common in the rest as in the part that was read.
            (Some((COUNTED, stretch)), Some(passages)) => {
                (f64::from(COUNTED) * stretch).min(passages as f64) as u32
            }
            (counted, _) => counted.map_or(0, |counted| counted.0),
        })
    }

    fn size_if_large(&self) -> Result<Option<usize>> {
        let passages = self.store.explain(count(&self.transaction, "passages"))?;
        Ok((passages > self.store.exact_up_to).then_some(passages))
    }
}

/// In quotes, nothing in a term is query syntax.
fn phrase(term: &str) -> String {
    format!("\"{}\"", term.replace(['"', '\0'], " "))
}
