//! A collection's tables, which are a schema of their own, and the words of its full-text index.

use anyhow::{Result, anyhow};
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::session::Session;
use crate::store::{FORMAT_VERSION, Unusable};
use crate::text::words;

/// A sentence is kept as the JSON of `Sentence`. Paths and words sort by their bytes.
const FORMAT_1: &str = r#"
CREATE TABLE askbook.collection (
    format integer NOT NULL, recipe text NOT NULL, generation uuid NOT NULL, passages bigint NOT NULL
);
CREATE TABLE askbook.files (
    path text COLLATE "C" PRIMARY KEY, stamp text NOT NULL, digest text NOT NULL,
    problems text[] NOT NULL, language text, documents bigint NOT NULL, passages bigint NOT NULL
);
CREATE TABLE askbook.sentences (
    path text COLLATE "C" REFERENCES askbook.files ON DELETE CASCADE, number bigint,
    sentence text NOT NULL, vector real[], PRIMARY KEY (path, number)
);
CREATE TABLE askbook.passages (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    path text COLLATE "C" NOT NULL REFERENCES askbook.files ON DELETE CASCADE,
    id text NOT NULL, document text NOT NULL, keywords text NOT NULL, lead text NOT NULL,
    first bigint NOT NULL, last bigint NOT NULL, digest text NOT NULL, stems tsvector NOT NULL
);
CREATE INDEX ON askbook.passages (path);
CREATE INDEX ON askbook.passages (digest);
CREATE INDEX ON askbook.passages USING gin (stems);
CREATE TABLE askbook.vectors (
    key bigint PRIMARY KEY REFERENCES askbook.passages ON DELETE CASCADE, embedding vector NOT NULL
);
CREATE TABLE askbook.words (word text COLLATE "C" PRIMARY KEY, passages bigint NOT NULL);
CREATE TABLE askbook.stems (word text COLLATE "C" PRIMARY KEY, passages bigint NOT NULL);
"#;

/// `omitted` and `retry` are JSON.
const TO_FORMAT_2: &str = r#"
ALTER TABLE askbook.files
    ADD COLUMN omitted text NOT NULL DEFAULT '{}', ADD COLUMN retry text NOT NULL DEFAULT 'null';
CREATE TABLE askbook.spare_vectors (digest text COLLATE "C" PRIMARY KEY, embedding real[] NOT NULL);
UPDATE askbook.collection SET format = 2;
"#;

/// Whether the collection is there. Somebody else's schema or a newer format is an error.
pub fn exists(session: &Session) -> Result<bool> {
    let select = "SELECT attname::text FROM pg_namespace n JOIN pg_class c ON relnamespace = n.oid
                  LEFT JOIN pg_attribute ON attrelid = c.oid AND relname = 'collection' WHERE nspname = $1";
    let columns: Vec<Option<String>> = session.column(select, &[&session.url.schema])?;
    if columns.is_empty() {
        return Ok(false);
    }
    if !columns.iter().flatten().any(|column| column == "format") {
        return Err(Unusable::Foreign(session.url.to_string()).into());
    }
    match format(session)? {
        ..=FORMAT_VERSION => Ok(true),
        newer => Err(Unusable::Newer(session.url.to_string(), newer).into()),
    }
}

/// An administrator may have made the extension and the empty schema, for a role that cannot.
pub fn create(session: &Session) -> Result<()> {
    // Two collections that are made at once would both try to make the extension.
    session.run("SELECT pg_advisory_xact_lock(hashtext('askbook'), 0)")?;
    session.run("CREATE EXTENSION IF NOT EXISTS vector").map_err(|_| {
        anyhow!(
            "the database {} lacks the pgvector extension. Install pgvector on the server, and \
             have an administrator run CREATE EXTENSION vector in this database",
            session.url
        )
    })?;
    session.configure()?;
    let schema = &session.url.schema;
    if session.value("SELECT to_regnamespace($1) IS NULL", &[schema])? {
        session.run(&format!("CREATE SCHEMA {schema}"))?;
    }
    session.run(FORMAT_1)?;
    session.run("INSERT INTO askbook.collection VALUES (1, '', gen_random_uuid(), 0)")?;
    migrate(session)
}

pub fn format(session: &Session) -> Result<u32> {
    Ok(session.value::<i32>("SELECT format FROM askbook.collection", &[])?.cast_unsigned())
}

pub fn migrate(session: &Session) -> Result<()> {
    if format(session)? == 1 { session.run(TO_FORMAT_2) } else { Ok(()) }
}

/// Makes the HNSW index for vectors of this width, which is known only once there is one.
pub fn index_vectors(session: &Session, dimensions: usize) -> Result<()> {
    /// pgvector indexes none wider; those are searched exactly.
    const MAX_HNSW_DIMENSIONS: usize = 2000;
    let missing = format!("SELECT to_regclass('askbook.nearest_{dimensions}') IS NULL");
    if dimensions <= MAX_HNSW_DIMENSIONS && session.value(&missing, &[])? {
        session.run(&format!(
            "CREATE INDEX nearest_{dimensions} ON askbook.vectors
             USING hnsw ((embedding::vector({dimensions})) vector_ip_ops) WHERE vector_dims(embedding) = {dimensions}"
        ))?;
    }
    Ok(())
}

/// The text's words as the full-text index has them. PostgreSQL's own parser would drop "IT" and
/// keep paths whole, and differs between servers. A change here is a change of format.
pub fn stems(text: &str) -> Vec<String> {
    const LONGEST: usize = 100;
    let stemmer = Stemmer::create(Algorithm::English);
    let plain: String = text.to_lowercase().nfd().filter(|&c| !is_combining_mark(c)).collect();
    words(&plain).map(|word| stemmer.stem(word).chars().take(LONGEST).collect()).collect()
}
