//! The keeper's database: JSON records by kind and id, changed in transactions.
//!
//! It is apart from the index, which can be made again and so is emptied and removed freely.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Address;
use super::sql::Sql;
use super::sqlite::SqliteRecords;

pub struct Records {
    sql: Box<dyn Sql>,
    /// Several logs may share one schema in PostgreSQL.
    log: String,
}

/// The SQLite file beside a log.
pub fn database_of(log: &Path) -> PathBuf {
    log.with_added_extension("db")
}

impl Records {
    /// In PostgreSQL if the index is, and otherwise beside the log. None if it is not there and
    /// is not to be made.
    pub fn open(log: &Path, index: &Address, create: bool) -> Result<Option<Self>> {
        Ok(match index {
            Address::File(_) => SqliteRecords::open(&database_of(log), log, create)?
                .map(|sql| Self { sql: Box::new(sql), log: String::new() }),
            #[cfg(feature = "postgres")]
            Address::Database(url) => {
                let log = log.file_name().unwrap_or_default().to_string_lossy().into_owned();
                super::postgres::PostgresRecords::open(url, create)?
                    .map(|sql| Self { sql: Box::new(sql), log })
            }
        })
    }

    pub fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (mut work, mut outcome) = (Some(work), None);
        self.sql.transaction(&mut || {
            outcome = work.take().map(|work| work()).transpose()?;
            Ok(())
        })?;
        outcome.context("the transaction did not run")
    }

    pub fn get<T: DeserializeOwned>(&self, kind: &str, id: &str) -> Result<Option<T>> {
        let select = "SELECT body FROM askbook.records WHERE log = $1 AND kind = $2 AND id = $3";
        Ok(parsed(&self.sql.column(select, &[&self.log, kind, id])?)?.pop())
    }

    /// In the order of their ids.
    pub fn all<T: DeserializeOwned>(&self, kind: &str) -> Result<Vec<T>> {
        let select = "SELECT body FROM askbook.records WHERE log = $1 AND kind = $2 ORDER BY id";
        parsed(&self.sql.column(select, &[&self.log, kind])?)
    }

    pub fn count(&self, kind: &str) -> Result<usize> {
        let select =
            "SELECT CAST(count(*) AS text) FROM askbook.records WHERE log = $1 AND kind = $2";
        Ok(parsed(&self.sql.column(select, &[&self.log, kind])?)?.pop().unwrap_or(0))
    }

    /// None removes the record.
    pub fn set(&self, kind: &str, id: &str, record: Option<&impl Serialize>) -> Result<()> {
        let put = "INSERT INTO askbook.records VALUES ($1, $2, $3, $4)
                   ON CONFLICT (log, kind, id) DO UPDATE SET body = excluded.body";
        let remove = "DELETE FROM askbook.records WHERE log = $1 AND kind = $2 AND id = $3";
        match record.map(serde_json::to_string).transpose()? {
            Some(body) => self.sql.column(put, &[&self.log, kind, id, &body]).map(drop),
            None => self.sql.column(remove, &[&self.log, kind, id]).map(drop),
        }
    }
}

fn parsed<T: DeserializeOwned>(bodies: &[String]) -> Result<Vec<T>> {
    let parse = |body: &String| serde_json::from_str(body);
    bodies.iter().map(parse).collect::<Result<_, _>>().context("a record is damaged")
}
