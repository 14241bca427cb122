//! Every change to a collection, each within the caller's transaction.

use anyhow::Result;

use super::schema::{index_vectors, stems};
use super::session::Session;
use super::{read, storable};
use crate::document::Passage;
use crate::store::keywords::{FrequencyDeltas, indexed_text, vocabulary_words};
use crate::store::{Change, Embedded, FileRecord, IndexConfig, SentenceVector};

/// What the changes of one transaction add up to.
struct Batch<'a> {
    session: &'a Session,
    passages: i64,
    words: FrequencyDeltas,
    stems: FrequencyDeltas,
}

pub fn apply(session: &Session, changes: &[Change]) -> Result<()> {
    let mut batch = Batch {
        session,
        passages: 0,
        words: FrequencyDeltas::default(),
        stems: FrequencyDeltas::default(),
    };
    for change in changes {
        match change {
            Change::Put(file, passages) => {
                batch.remove(&file.path)?;
                batch.insert(file, passages)?;
            }
            Change::Restamp { path, stamp } => {
                session.execute(
                    "UPDATE askbook.files SET stamp = $1 WHERE path = $2",
                    &[stamp, path],
                )?;
            }
            Change::Remove(path) => batch.remove(path)?,
            Change::KeepVector { digest, vector } => session.execute(
                "INSERT INTO askbook.spare_vectors VALUES ($1, $2) ON CONFLICT DO NOTHING",
                &[digest, vector],
            )?,
            Change::KeepVectorsOf(path) => session.execute(
                "INSERT INTO askbook.spare_vectors SELECT digest, embedding::real[]
                 FROM askbook.passages JOIN askbook.vectors USING (key) WHERE path = $1 ON CONFLICT DO NOTHING",
                &[path],
            )?,
            Change::Configure(index_config) => session.execute("UPDATE askbook.collection SET recipe = $1", &[&serde_json::to_string(index_config)?])?,
            Change::DropSpareVectors => session.run("DELETE FROM askbook.spare_vectors")?,
        }
    }
    if changes.iter().any(Change::alters_passages) { batch.finish() } else { Ok(()) }
}

/// TRUNCATE would empty the tables under a reader's snapshot too.
pub fn reset(session: &Session, index_config: &IndexConfig) -> Result<()> {
    for table in ["files", "spare_vectors", "words", "stems"] {
        session.run(&format!("DELETE FROM askbook.{table}"))?;
    }
    session.execute(
        "UPDATE askbook.collection SET recipe = $1, generation = gen_random_uuid(), passages = 0",
        &[&serde_json::to_string(index_config)?],
    )
}

pub fn sentence_vectors(session: &Session, vectors: &[SentenceVector]) -> Result<()> {
    for SentenceVector { path, sentence, vector } in vectors {
        session.execute(
            "UPDATE askbook.sentences SET vector = $1 WHERE path = $2 AND number = $3 AND sentence = $4",
            &[vector, path, &i64::from(sentence.number), &serde_json::to_string(sentence)?],
        )?;
    }
    Ok(())
}

impl Batch<'_> {
    fn insert(&mut self, file: &FileRecord, passages: &[Embedded]) -> Result<()> {
        let FileRecord { path, stamp, digest, language, .. } = file;
        let problems: Vec<String> = file.problems.iter().map(|problem| storable(problem)).collect();
        let (documents, size) = (file.documents as i64, file.passages as i64);
        let omitted = serde_json::to_string(&file.omitted)?;
        let retry = serde_json::to_string(&file.retry)?;
        self.session.execute(
            "INSERT INTO askbook.files VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
            &[path, stamp, digest, &problems, language, &documents, &size, &omitted, &retry],
        )?;
        if let Some(first) = passages.first() {
            index_vectors(self.session, first.vector.len())?;
        }
        for Embedded { passage, digest, vector } in passages {
            let sentences = passage.sentences.iter().map(serde_json::to_string);
            let sentences = sentences.collect::<Result<Vec<_>, _>>()?;
            let (first, last) = passage.numbers().into_inner();
            let (first, last) = (i64::from(first), i64::from(last));
            let [id, document, keywords, lead] =
                [&passage.id, &passage.document, &passage.keywords, &passage.lead]
                    .map(|text| storable(text));
            let placed = self.index_keywords(passage, 1).into_iter().zip(1..);
            let stems: String = placed.map(|(stem, place)| format!("'{stem}':{place} ")).collect();
            self.session.execute(
                "WITH sentences AS (
                     INSERT INTO askbook.sentences SELECT $1, $6 + place - 1, sentence
                     FROM unnest($10::text[]) WITH ORDINALITY AS given (sentence, place) ON CONFLICT DO NOTHING
                 ), passage AS (
                     INSERT INTO askbook.passages VALUES (DEFAULT, $1, $2, $3, $4, $5, $6, $7, $8, $9::text::tsvector)
                     RETURNING key
                 ) INSERT INTO askbook.vectors SELECT key, $11::real[]::vector FROM passage",
                &[path, &id, &document, &keywords, &lead, &first, &last, digest, &stems, &sentences, vector],
            )?;
        }
        Ok(())
    }

    fn remove(&mut self, path: &str) -> Result<()> {
        for passage in read::passages(self.session, &read::passages_of(self.session, path)?)? {
            self.index_keywords(&passage, -1);
        }
        self.session.execute("DELETE FROM askbook.files WHERE path = $1", &[&path])
    }

    /// Adds a passage to the totals, or with a `delta` of -1 removes it, and returns its stems.
    fn index_keywords(&mut self, passage: &Passage, delta: i64) -> Vec<String> {
        let text = indexed_text(passage);
        let stems = stems(&text);
        self.words.count(vocabulary_words(&text), delta);
        self.stems.count(stems.iter().cloned(), delta);
        self.passages += delta;
        stems
    }

    fn finish(self) -> Result<()> {
        for (table, tally) in [("askbook.words", self.words), ("askbook.stems", self.stems)] {
            let (words, delta): (Vec<String>, Vec<i64>) = tally.changes().unzip();
            let add = format!(
                "INSERT INTO {table} AS old SELECT * FROM unnest($1::text[], $2::bigint[])
                 ON CONFLICT (word) DO UPDATE SET passages = old.passages + excluded.passages"
            );
            self.session.execute(&add, &[&words, &delta])?;
            let prune = format!("DELETE FROM {table} WHERE word = ANY ($1) AND passages <= 0");
            self.session.execute(&prune, &[&words])?;
        }
        self.session.execute(
            "UPDATE askbook.collection SET generation = gen_random_uuid(), passages = passages + $1",
            &[&self.passages],
        )
    }
}
