//! One connection to the server, made again when it was lost.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::error::Error as _;
use std::time::Duration;

use anyhow::{Result, anyhow};
use postgres::types::{FromSqlOwned, ToSql};
use postgres::{Client, Row, Statement};

use super::Url;
use crate::store::Unusable;

/// Statements name their tables as `askbook.table`, and this becomes the collection's schema.
/// A search path could fall through to somebody else's table of the same name.
const SCHEMA: &str = "askbook.";
const PATIENCE: Duration = Duration::from_secs(10);

pub type Values<'a> = &'a [&'a (dyn ToSql + Sync)];

pub struct Session {
    pub url: Url,
    client: RefCell<Client>,
    statements: RefCell<HashMap<String, Statement>>,
    /// The connection holds a lock, so a new one would not be as good.
    pub pinned: Cell<bool>,
}

/// Rolls back unless it was committed.
pub struct Transaction<'a>(Option<&'a Session>);

impl Session {
    pub fn open(url: &Url) -> Result<Self> {
        let client = RefCell::new(connect(url)?);
        let session = Self {
            url: url.clone(),
            client,
            statements: RefCell::default(),
            pinned: Cell::new(false),
        };
        session.configure()?;
        Ok(session)
    }

    /// Makes pgvector's type and operators visible, wherever they were installed.
    pub fn configure(&self) -> Result<()> {
        self.run(
            "SELECT set_config('search_path', extnamespace::regnamespace::text, false)
             FROM pg_extension WHERE extname = 'vector';
             SET jit = off; SET plan_cache_mode = force_custom_plan",
        )
    }

    /// Runs the first statement of a piece of work, on a new connection if need be.
    pub fn start(&self, statement: &str) -> Result<()> {
        match self.run(statement) {
            Err(error) if error.is::<Unusable>() && !self.pinned.get() => {
                self.client.replace(connect(&self.url)?);
                self.statements.take();
                self.configure()?;
                self.run(statement)
            }
            result => result,
        }
    }

    pub fn begin(&self, kind: &str) -> Result<Transaction<'_>> {
        self.start(&format!("BEGIN {kind}"))?;
        Ok(Transaction(Some(self)))
    }

    pub fn run(&self, statements: &str) -> Result<()> {
        let result = self.client.borrow_mut().batch_execute(&self.qualified(statements));
        result.map_err(|error| explain(&self.url, &error))
    }

    pub fn rows<T>(
        &self,
        statement: &str,
        values: Values,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (mut client, mut prepared) = (self.client.borrow_mut(), self.statements.borrow_mut());
        let failed = |error| explain(&self.url, &error);
        if !prepared.contains_key(statement) {
            let new = client.prepare(&self.qualified(statement)).map_err(failed)?;
            prepared.insert(statement.to_owned(), new);
        }
        let rows = client.query(&prepared[statement], values).map_err(failed)?;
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

    fn qualified(&self, statement: &str) -> String {
        statement.replace(SCHEMA, &format!("{}.", self.url.schema))
    }
}

impl Transaction<'_> {
    pub fn commit(mut self) -> Result<()> {
        self.0.take().map_or(Ok(()), |session| session.run("COMMIT"))
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        self.0.take().map(|session| session.run("ROLLBACK"));
    }
}

/// The client's own time limit covers only the socket, and not a server that accepts and is silent.
fn connect(url: &Url) -> Result<Client> {
    let (config, connector) = (url.config.clone(), url.trust.connector()?);
    let patience = config.get_connect_timeout().copied().unwrap_or(PATIENCE);
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(config.connect(connector)).ok());
    let silent = |_| Unusable::Unreachable(url.to_string(), "it does not answer".to_owned());
    receiver.recv_timeout(patience).map_err(silent)?.map_err(|error| explain(url, &error))
}

/// Gives the server's failures their cause and remedy.
fn explain(url: &Url, error: &postgres::Error) -> anyhow::Error {
    const LOGIN: &str = "Check the user, and the password in the URL or in PGPASSWORD";
    let cause = match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(source)) => format!("{error} ({source})"),
        (None, None) => error.to_string(),
    };
    let remedy = match error.code().map(|code| code.code()) {
        None if cause.contains("TLS handshake") => "Check sslmode and sslrootcert",
        Some("28000") if cause.contains("encryption") => "Check the user and sslmode",
        None if cause.contains("password") => LOGIN,
        Some(code) if code.starts_with("28") => LOGIN,
        Some("3D000") => "Create the database, or name another",
        Some("42501" | "25006") => {
            "Grant the role what it lacks, or with a read-only role leave out --docs"
        }
        Some(code) if !code.starts_with("08") && !code.starts_with("57P") => {
            "What it held is intact. See the server's log"
        }
        _ => return Unusable::Unreachable(url.to_string(), cause).into(),
    };
    anyhow!("cannot use the database {url}: {cause}. {remedy}")
}
