//! What the keeper's records need of a database.

use anyhow::Result;

pub const CREATE_TABLE: &str = "CREATE TABLE IF NOT EXISTS askbook.records (
    log text NOT NULL, kind text NOT NULL, id text NOT NULL, body text NOT NULL,
    PRIMARY KEY (log, kind, id)
)";

/// Statements are written as PostgreSQL takes them.
pub trait Sql: Send {
    /// The first column of the statement's rows.
    fn column(&self, statement: &str, values: &[&str]) -> Result<Vec<String>>;

    /// Does all of the work or none, while nobody else writes.
    fn transaction(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()>;
}
