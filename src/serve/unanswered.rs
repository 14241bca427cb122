//! The server's way to the keeper's log, off the async thread.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use crate::keeper::Log;

pub struct Unanswered(Arc<Mutex<Log>>);

impl Unanswered {
    pub fn new(log: Log) -> Self {
        Self(Arc::new(Mutex::new(log)))
    }

    pub async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Log) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let log = self.0.clone();
        tokio::task::spawn_blocking(move || {
            work(&log.lock().unwrap_or_else(PoisonError::into_inner))
        })
        .await?
    }
}
