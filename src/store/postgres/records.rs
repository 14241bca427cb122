//! The keeper's records in PostgreSQL, in a schema beside the index's.

use std::cell::Cell;

use anyhow::{Context, Result};
use tokio_postgres::types::ToSql;

use super::Url;
use super::session::Session;
use crate::store::sql::{CREATE_TABLE, Sql};

pub struct PostgresRecords {
    session: Session,
    is_in_transaction: Cell<bool>,
}

impl PostgresRecords {
    pub fn open(index: &Url, create: bool) -> Result<Option<Self>> {
        let mut url = index.clone();
        url.schema = url.schema.replacen("askbook_", "askbooklog_", 1);
        let records = Self { session: Session::open(&url)?, is_in_transaction: Cell::new(false) };
        let has = |select: &str| anyhow::Ok(!records.column(select, &[&url.schema])?.is_empty());
        if has(
            "SELECT tablename::text FROM pg_tables WHERE schemaname = $1 AND tablename = 'records'",
        )? {
            return Ok(Some(records));
        }
        if !create {
            return Ok(None);
        }
        // An administrator may have made the empty schema, for a role that cannot.
        let made = records.transaction(&mut || {
            if !has("SELECT nspname::text FROM pg_namespace WHERE nspname = $1")? {
                records.session.run(&format!("CREATE SCHEMA {}", url.schema))?;
            }
            records.session.run(CREATE_TABLE)
        });
        made.with_context(|| {
            format!("the role must be able to make the schema {}, or own it", url.schema)
        })?;
        Ok(Some(records))
    }
}

impl Sql for PostgresRecords {
    fn column(&self, statement: &str, values: &[&str]) -> Result<Vec<String>> {
        if !self.is_in_transaction.get() {
            self.session.start("SELECT")?;
        }
        let values = Vec::from_iter(values.iter().map(|value| value as &(dyn ToSql + Sync)));
        self.session.column(statement, &values)
    }

    fn transaction(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let transaction = self.session.begin("ISOLATION LEVEL READ COMMITTED")?;
        self.session.run(&format!("SELECT pg_advisory_xact_lock({})", super::LOCK))?;
        self.is_in_transaction.set(true);
        let done = work();
        self.is_in_transaction.set(false);
        done.and_then(|()| transaction.commit())
    }
}
