//! Reads a collection, within one transaction.

use std::ops::RangeInclusive;

use anyhow::Result;
use tokio_postgres::Row;

use super::schema::{self, stems};
use super::session::{Session, Transaction};
use super::storable;
use crate::document::{Passage, Sentence};
use crate::store::keywords::rarest_terms_within;
use crate::store::{FileRecord, IndexConfig, Key, Snapshot, Unusable};

/// In a large collection, keyword search scores at most this many postings.
const MAX_SCORED_POSTINGS: usize = 20_000;
/// The size of HNSW's candidate list; pgvector's default of 40 is fewer than are fused.
const EF_SEARCH: usize = 200;

pub struct PostgresSnapshot<'a> {
    pub session: &'a Session,
    pub exact_up_to: usize,
    pub _transaction: Transaction<'a>,
}

impl PostgresSnapshot<'_> {
    fn size(&self) -> Result<usize> {
        Ok(self.session.value::<i64>("SELECT passages FROM askbook.collection", &[])? as usize)
    }
}

impl Snapshot for PostgresSnapshot<'_> {
    fn format(&self) -> Result<u32> {
        schema::format(self.session)
    }

    fn index_config(&self) -> Result<IndexConfig> {
        let index_config: String =
            self.session.value("SELECT recipe FROM askbook.collection", &[])?;
        serde_json::from_str(&index_config)
            .map_err(|_| Unusable::Damaged(self.session.url.to_string()).into())
    }

    fn generation(&self) -> Result<String> {
        self.session.value("SELECT generation::text FROM askbook.collection", &[])
    }

    fn files(&self) -> Result<Vec<FileRecord>> {
        let added =
            if self.format()? == 1 { "'{}' AS omitted, 'null' AS retry" } else { "omitted, retry" };
        let select = format!(
            "SELECT path, stamp, digest, problems, language, documents, passages, {added}
             FROM askbook.files ORDER BY path"
        );
        self.session.rows(&select, &[], |row| {
            Ok(FileRecord {
                path: row.try_get("path")?,
                stamp: row.try_get("stamp")?,
                digest: row.try_get("digest")?,
                problems: row.try_get("problems")?,
                omitted: serde_json::from_str(row.try_get("omitted")?)?,
                retry: serde_json::from_str(row.try_get("retry")?)?,
                language: row.try_get("language")?,
                documents: row.try_get::<_, i64>("documents")?.try_into()?,
                passages: row.try_get::<_, i64>("passages")?.try_into()?,
            })
        })
    }

    fn headings(&self, limit: usize) -> Result<Vec<(String, String)>> {
        let select =
            "SELECT sentence, path FROM askbook.sentences WHERE number = 0 ORDER BY path LIMIT $1";
        self.session
            .rows(select, &[&(limit as i64)], |row| Ok((row.try_get(1)?, sentence(row)?.heading)))
    }

    fn passage(&self, key: Key) -> Result<Passage> {
        let found = passages(self.session, &[key])?.pop();
        found.ok_or_else(|| Unusable::Damaged(self.session.url.to_string()).into())
    }

    fn passages_of(&self, path: &str) -> Result<Vec<Key>> {
        passages_of(self.session, path)
    }

    fn passages_around(&self, path: &str, id: &str) -> Result<Vec<Key>> {
        let select = "SELECT near.key FROM askbook.passages own JOIN askbook.passages near
                      ON near.key BETWEEN own.key - 2 AND own.key + 2 AND near.document = own.document
                      WHERE own.path = $1 AND own.id = $2 ORDER BY near.key";
        self.session.column(select, &[&storable(path), &storable(id)])
    }

    fn sentences(&self, path: &str, numbers: RangeInclusive<u32>) -> Result<Vec<Sentence>> {
        let select = "SELECT sentence FROM askbook.sentences
                      WHERE path = $1 AND number BETWEEN $2 AND $3 ORDER BY number";
        let (first, last) = (i64::from(*numbers.start()), i64::from(*numbers.end()));
        self.session.rows(select, &[&path, &first, &last], sentence)
    }

    fn vector_of_text(&self, digest: &str) -> Result<Option<Vec<f32>>> {
        let select =
            "SELECT embedding::real[] FROM askbook.passages JOIN askbook.vectors USING (key)
                      WHERE digest = $1 LIMIT 1";
        let in_use = self.session.column(select, &[&digest])?.pop();
        if in_use.is_some() || self.format()? == 1 {
            return Ok(in_use);
        }
        let select = "SELECT embedding FROM askbook.spare_vectors WHERE digest = $1";
        Ok(self.session.column(select, &[&digest])?.pop())
    }

    fn sentence_vectors(&self, path: &str) -> Result<Vec<Option<Vec<f32>>>> {
        let select = "SELECT vector FROM askbook.sentences WHERE path = $1 ORDER BY number";
        self.session.column(select, &[&path])
    }

    fn nearest(&self, vector: &[f32], limit: usize) -> Result<Vec<(Key, f32)>> {
        let select = if self.size()? <= self.exact_up_to {
            "SELECT key, -(embedding <#> $1::real[]::vector)::real FROM askbook.vectors
             ORDER BY 2 DESC, key LIMIT $2"
                .to_owned()
        } else {
            // From pgvector 0.8 a scan can go on past deleted rows. The cast loads its settings.
            self.session.run(&format!(
                "SELECT '[0]'::vector; SET LOCAL hnsw.ef_search = {EF_SEARCH};
                 SELECT set_config(name, 'strict_order', true) FROM pg_settings WHERE name = 'hnsw.iterative_scan'"
            ))?;
            let dimensions = vector.len();
            let distance = format!("(embedding::vector({dimensions}) <#> $1::real[]::vector)");
            format!(
                "SELECT key, -{distance}::real FROM askbook.vectors
                 WHERE vector_dims(embedding) = {dimensions} ORDER BY {distance} LIMIT $2"
            )
        };
        self.session.rows(&select, &[&vector, &(limit as i64)], scored)
    }

    /// `ts_rank` saturates with term frequency and falls with length, but has no IDF. Multiplied by
    /// each term's IDF it is close to BM25.
    fn keyword_search(&self, terms: &[String], limit: usize) -> Result<Vec<(Key, f32)>> {
        let select = "SELECT key, sum(weight * rank)::real
                      FROM unnest($1::text[], $2::text[], $3::real[]) AS term (phrase, word, weight), LATERAL (
                          SELECT key, ts_rank(stems, word::tsquery, 1) AS rank FROM askbook.passages
                          WHERE stems @@ phrase::tsquery LIMIT $4
                      ) AS held
                      GROUP BY key ORDER BY 2 DESC, key LIMIT $5";
        let passages = self.size()?;
        let budget =
            if passages <= self.exact_up_to { i64::MAX as usize } else { MAX_SCORED_POSTINGS };
        let (mut phrases, mut words, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        for term in rarest_terms_within(self, terms, passages, budget)? {
            let stems = stems(term.term);
            phrases.push(phrase(&stems));
            words.push(phrase(&stems[..1]));
            weights.push(term.idf);
        }
        let (budget, limit) = (budget as i64, limit as i64);
        self.session.rows(select, &[&phrases, &words, &weights, &budget, &limit], scored)
    }

    fn frequency(&self, term: &str) -> Result<u32> {
        let counted: Option<i64> = match &stems(term)[..] {
            [] => None,
            [stem] => self
                .session
                .column("SELECT passages FROM askbook.stems WHERE word = $1", &[stem])?
                .pop(),
            several => {
                let select =
                    "SELECT count(*) FROM askbook.passages WHERE stems @@ $1::text::tsquery";
                self.session.value(select, &[&phrase(several)])?
            }
        };
        Ok(counted.unwrap_or(0) as u32)
    }

    fn words_from(&self, letter: char) -> Result<Vec<(String, u32)>> {
        let select =
            "SELECT word, passages FROM askbook.words WHERE word >= $1 AND word < $2 ORDER BY word";
        self.session.rows(
            select,
            &[&letter.to_string(), &format!("{letter}{}", char::MAX)],
            |row| Ok((row.try_get(0)?, row.try_get::<_, i64>(1)?.try_into()?)),
        )
    }
}

pub fn passages_of(session: &Session, path: &str) -> Result<Vec<Key>> {
    session.column("SELECT key FROM askbook.passages WHERE path = $1 ORDER BY key", &[&path])
}

pub fn passages(session: &Session, keys: &[Key]) -> Result<Vec<Passage>> {
    let select = "SELECT id, document, path, keywords, lead, ARRAY (
                      SELECT sentence FROM askbook.sentences s
                      WHERE s.path = p.path AND number BETWEEN first AND last ORDER BY number
                  ) FROM askbook.passages p WHERE key = ANY ($1)";
    session.rows(select, &[&keys], |row| {
        let sentences: Vec<&str> = row.try_get(5)?;
        anyhow::ensure!(!sentences.is_empty());
        Ok(Passage {
            id: row.try_get(0)?,
            document: row.try_get(1)?,
            path: row.try_get(2)?,
            keywords: row.try_get(3)?,
            lead: row.try_get(4)?,
            sentences: sentences.into_iter().map(serde_json::from_str).collect::<Result<_, _>>()?,
        })
    })
}

/// Stems are letters and digits only, so none is query syntax.
fn phrase(stems: &[String]) -> String {
    format!("'{}'", stems.join("' <-> '"))
}

fn sentence(row: &Row) -> Result<Sentence> {
    Ok(serde_json::from_str(row.try_get(0)?)?)
}

fn scored(row: &Row) -> Result<(Key, f32)> {
    Ok((row.try_get(0)?, row.try_get(1)?))
}
