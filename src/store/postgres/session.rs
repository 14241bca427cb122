//! One connection to the server, made again when it was lost.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use tokio_postgres::types::{FromSqlOwned, ToSql};
use tokio_postgres::{Row, Statement};

use super::Url;
use super::connection::Connection;
use crate::store::Unusable;

/// Statements name their tables as `askbook.table`, and this becomes the collection's schema.
/// A search path could fall through to somebody else's table of the same name.
const SCHEMA: &str = "askbook.";
/// Bounds the wait for a table or a row, unless the user or the administrator already has.
const LIMIT_LOCK_WAITS: &str =
    "SELECT set_config('lock_timeout', '10s', false) WHERE current_setting('lock_timeout') = '0'";
/// For the reply to a read. It is longer than a lock's, so that the server can name that cause.
const READ_TIMEOUT: Duration = Duration::from_secs(20);
/// The functions by which one writer waits for another, for as long as that takes.
const WAITS_FOR_A_WRITER: [&str; 2] = ["pg_advisory_lock(", "pg_advisory_xact_lock("];

pub type Values<'a> = &'a [&'a (dyn ToSql + Sync)];

pub struct Session {
    pub url: Url,
    connection: RefCell<Connection>,
    statements: RefCell<HashMap<String, Statement>>,
    /// A transaction that writes is open. Its statements may rightly take long.
    is_writing: Cell<bool>,
    /// The connection holds the write lock, so it must not be replaced by a new one.
    pub holds_lock: Cell<bool>,
}

/// Rolls back unless it was committed.
pub struct Transaction<'a>(Option<&'a Session>);

impl Session {
    pub fn open(url: &Url) -> Result<Self> {
        let session = Self {
            url: url.clone(),
            connection: RefCell::new(Connection::open(url)?),
            is_writing: Cell::new(false),
            statements: RefCell::default(),
            holds_lock: Cell::new(false),
        };
        session.configure()?;
        Ok(session)
    }

    /// Makes pgvector's type and operators visible, wherever they were installed.
    pub fn configure(&self) -> Result<()> {
        self.run(&format!(
            "SELECT set_config('search_path', extnamespace::regnamespace::text, false)
             FROM pg_extension WHERE extname = 'vector';
             SET jit = off; SET plan_cache_mode = force_custom_plan; {LIMIT_LOCK_WAITS}"
        ))
    }

    /// Runs the first statement of a piece of work, on a new connection if need be.
    pub fn start(&self, statement: &str) -> Result<()> {
        match self.run(statement) {
            Err(error) if is_lost(&error) && !self.holds_lock.get() => {
                self.connection.replace(Connection::open(&self.url)?);
                self.statements.take();
                self.configure()?;
                self.run(statement)
            }
            result => result,
        }
    }

    pub fn begin(&self, kind: &str) -> Result<Transaction<'_>> {
        self.start(&format!("BEGIN {kind}"))?;
        self.is_writing.set(!kind.contains("READ ONLY"));
        Ok(Transaction(Some(self)))
    }

    pub fn run(&self, statements: &str) -> Result<()> {
        let (mut statements, mut timeout) = (self.qualified(statements), self.timeout());
        if WAITS_FOR_A_WRITER.iter().any(|function| statements.contains(function)) {
            statements = format!(
                "SET lock_timeout = 0; {statements}; RESET lock_timeout; {LIMIT_LOCK_WAITS}"
            );
            timeout = None;
        }
        let mut connection = self.connection.borrow_mut();
        connection.call(timeout, async |client| client.batch_execute(&statements).await)
    }

    pub fn rows<T>(
        &self,
        statement: &str,
        values: Values,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut prepared = self.statements.borrow_mut();
        let rows = self.connection.borrow_mut().call(self.timeout(), async |client| {
            if !prepared.contains_key(statement) {
                let new = client.prepare(&self.qualified(statement)).await?;
                prepared.insert(statement.to_owned(), new);
            }
            client.query(&prepared[statement], values).await
        })?;
        let read: Result<_> = rows.iter().map(read).collect();
        read.map_err(|_| Unusable::Damaged(self.url.to_string()).into())
    }

    pub fn column<T: FromSqlOwned>(&self, statement: &str, values: Values) -> Result<Vec<T>> {
        self.rows(statement, values, |row| Ok(row.try_get(0)?))
    }

    /// The value of a statement that must give one.
    pub fn value<T: FromSqlOwned>(&self, statement: &str, values: Values) -> Result<T> {
        let value = self.column(statement, values)?.pop();
        value.ok_or_else(|| Unusable::Damaged(self.url.to_string()).into())
    }

    pub fn execute(&self, statement: &str, values: Values) -> Result<()> {
        self.rows(statement, values, |_| Ok(())).map(drop)
    }

    fn timeout(&self) -> Option<Duration> {
        (!self.is_writing.get()).then_some(READ_TIMEOUT)
    }

    fn end_transaction(&self, statement: &str) -> Result<()> {
        let ended = self.run(statement);
        self.is_writing.set(false);
        ended
    }

    fn qualified(&self, statement: &str) -> String {
        statement.replace(SCHEMA, &format!("{}.", self.url.schema))
    }
}

impl Transaction<'_> {
    pub fn commit(mut self) -> Result<()> {
        self.0.take().map_or(Ok(()), |session| session.end_transaction("COMMIT"))
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        self.0.take().map(|session| session.end_transaction("ROLLBACK"));
    }
}

fn is_lost(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Unusable::Unreachable(..)))
}
