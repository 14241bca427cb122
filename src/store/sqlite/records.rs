//! The keeper's records in a SQLite file.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use rusqlite::{Connection, Transaction, TransactionBehavior, params_from_iter};

use crate::store::sql::{CREATE_TABLE, Sql};

/// "askl", which tells this file from an index or from somebody else's database.
const APPLICATION_ID: i32 = 0x6173_6b6c;
const BUSY_TIMEOUT: Duration = Duration::from_secs(20);

pub struct SqliteRecords(Connection);

impl SqliteRecords {
    /// A new file is as private as `log` is.
    pub fn open(path: &Path, log: &Path, create: bool) -> Result<Option<Self>> {
        let is_new = !path.exists();
        if is_new && !create {
            return Ok(None);
        }
        let connection = Connection::open(path)?;
        if let Some(log) = log.metadata().ok().filter(|log| is_new && !log.permissions().readonly())
        {
            std::fs::set_permissions(path, log.permissions())?;
        }
        connection.busy_timeout(BUSY_TIMEOUT)?;
        let records = Self(connection);
        let id =
            || records.0.pragma_query_value(None, "application_id", |row| row.get::<_, i32>(0));
        if id()? != APPLICATION_ID {
            records.transaction(&mut || {
                let is_empty = records.column("SELECT name FROM sqlite_schema", &[])?.is_empty();
                ensure!(
                    is_empty || id()? == APPLICATION_ID,
                    "{} is another database",
                    path.display()
                );
                records.0.pragma_update(None, "application_id", APPLICATION_ID)?;
                records.column(CREATE_TABLE, &[]).map(drop)
            })?;
        }
        Ok(Some(records))
    }
}

impl Sql for SqliteRecords {
    fn column(&self, statement: &str, values: &[&str]) -> Result<Vec<String>> {
        let mut statement =
            self.0.prepare_cached(&statement.replace("askbook.", "").replace('$', "?"))?;
        let rows = statement.query_map(params_from_iter(values), |row| row.get(0))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    fn transaction(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let transaction = Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate)?;
        work()?;
        Ok(transaction.commit()?)
    }
}
