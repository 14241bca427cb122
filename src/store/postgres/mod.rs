//! An index in PostgreSQL with pgvector, which several machines can share.

mod connection;
mod connector;
mod parameters;
mod passfile;
mod read;
mod records;
mod schema;
mod session;
mod tls;
mod url;
mod verifier;
mod write;

use anyhow::Result;
pub use records::PostgresRecords;
use session::Session;
pub use url::Url;

use super::{Change, IndexConfig, SentenceVector, Snapshot, Store};

/// Names the advisory lock that a collection's writers take.
const LOCK: &str = "hashtextextended('askbook.', 0)";

pub struct Postgres {
    session: Session,
    writable: bool,
    exact_up_to: usize,
}

impl Postgres {
    pub fn open_to_read(url: &Url, exact_up_to: usize) -> Result<Option<Self>> {
        let session = Session::open(url)?;
        Ok(schema::exists(&session)?.then_some(Self { session, writable: false, exact_up_to }))
    }

    pub fn open_to_write(
        url: &Url,
        index_config: &IndexConfig,
        exact_up_to: usize,
    ) -> Result<Self> {
        let store = Self { session: Session::open(url)?, writable: true, exact_up_to };
        if !schema::exists(&store.session)? {
            store.in_write_transaction(|session| {
                if schema::exists(session)? {
                    return session.configure();
                }
                schema::create(session)?;
                write::reset(session, index_config)
            })?;
        }
        Ok(store)
    }

    fn write(&self, work: impl FnOnce(&Session) -> Result<()>) -> Result<()> {
        self.in_write_transaction(|session| schema::migrate(session).and_then(|()| work(session)))
    }

    fn in_write_transaction(&self, work: impl FnOnce(&Session) -> Result<()>) -> Result<()> {
        let transaction = self.session.begin("ISOLATION LEVEL READ COMMITTED")?;
        self.session.run(&format!("SELECT pg_advisory_xact_lock({LOCK})"))?;
        work(&self.session)?;
        transaction.commit()
    }
}

impl Store for Postgres {
    fn snapshot(&self) -> Result<Box<dyn Snapshot + '_>> {
        let _transaction = self.session.begin("ISOLATION LEVEL REPEATABLE READ READ ONLY")?;
        Ok(Box::new(read::PostgresSnapshot {
            session: &self.session,
            exact_up_to: self.exact_up_to,
            _transaction,
        }))
    }

    fn is_writable(&self) -> bool {
        self.writable
    }

    fn is_replaced(&self) -> bool {
        false
    }

    /// The server looks after its own pages.
    fn verify(&self) -> Result<()> {
        Ok(())
    }

    fn apply(&self, changes: &[Change]) -> Result<()> {
        self.write(|session| write::apply(session, changes))
    }

    fn reset(&self, index_config: &IndexConfig) -> Result<()> {
        self.write(|session| write::reset(session, index_config))
    }

    /// A question is waiting, so nothing is kept while an indexer has the lock.
    fn put_sentence_vectors(&self, vectors: &[SentenceVector]) -> Result<()> {
        let transaction = self.session.begin("ISOLATION LEVEL READ COMMITTED")?;
        if self.session.value(&format!("SELECT pg_try_advisory_xact_lock({LOCK})"), &[])? {
            write::sentence_vectors(&self.session, vectors)?;
        }
        transaction.commit()
    }

    /// The lock ends with the connection, so an indexer that dies holds nobody up.
    fn with_write_lock(
        &self,
        waiting: &dyn Fn(),
        update: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let session = &self.session;
        session.start("SELECT")?;
        if !session.value::<bool>(&format!("SELECT pg_try_advisory_lock({LOCK})"), &[])? {
            waiting();
            session.run(&format!("SELECT pg_advisory_lock({LOCK})"))?;
        }
        session.holds_lock.set(true);
        let result = update();
        session.holds_lock.set(false);
        result.and(session.run(&format!("SELECT pg_advisory_unlock({LOCK})")))
    }
}

/// PostgreSQL's text cannot hold a zero byte.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{FFFD}")
}
