//! The server's way to the keeper's files: one writer at a time, off the async thread.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, anyhow};
use askbook_models::Progress;

use crate::collection::Decision;
use crate::keeper::{Complaint, Log};

#[derive(Clone)]
pub struct Unanswered {
    pub path: PathBuf,
    pins: Option<PathBuf>,
    writing: Arc<Mutex<()>>,
    progress: Progress,
}

impl Unanswered {
    pub fn open(path: &Path, pins: Option<PathBuf>, progress: Progress) -> Result<Self> {
        let name = path.display();
        let open = || {
            let log = Log::read(path)?;
            if !path.exists() {
                log.save()?;
            }
            Ok(log)
        };
        let log = open().map_err(|error: anyhow::Error| {
            anyhow!(
                "cannot keep questions in {name}: {error}. Give --log-unanswered a .jsonl or .csv \
                 file of its own, in a folder that can be written"
            )
        })?;
        if let Some(first) = log.bad_lines().first() {
            progress.note(format!(
                "Line {first} of {name} is not a whole question ({} in all). Mend or remove it before the file is used as a question set.",
                log.bad_lines().len()
            ));
        }
        Ok(Self { path: path.to_owned(), pins, writing: Arc::default(), progress })
    }

    /// Succeeds only if the file now holds the complaint. A failure is also sent as a note.
    pub async fn add(&self, complaint: Complaint) -> Result<()> {
        let today = jiff::ZonedDateTime::now().date().to_string();
        let added = self.change(move |log| log.add(complaint, &today).and_then(|()| log.save()));
        added.await.inspect_err(|error| {
            let name = self.path.display();
            self.progress.note(format!("A question could not be added to {name}: {error}."));
        })
    }

    pub async fn resolve(&self, decision: Decision) -> Result<()> {
        let pins = self.pins.clone();
        self.change(move |log| decision.carry_out(log, pins.as_deref())).await
    }

    async fn change(
        &self,
        work: impl FnOnce(&mut Log) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let Self { path, writing, .. } = self.clone();
        let changed = tokio::task::spawn_blocking(move || {
            let _only_writer = writing.lock().unwrap_or_else(PoisonError::into_inner);
            work(&mut Log::read(&path)?)
        });
        changed.await?
    }
}
