//! Keeps the index in step with the files.
//!
//! `scan` lists the files, `plan` compares them with the index, and `indexer` carries out the
//! plan, with one `job` for each file that has to be read.

mod indexer;
mod job;
mod output;
mod plan;
mod report;
mod sample;
mod scan;
mod stamp;
#[cfg(test)]
mod tests;

use anyhow::Result;
use askbook_models::{Embedder, Purpose, fingerprint};
pub use indexer::Indexer;
pub use output::Output;
pub use plan::{Plan, Retries};
pub use report::{Omission, Report};
pub use scan::Docs;

use crate::store::{Snapshot, dot};

/// Whether the embedder still gives the index's first passage its stored vector.
pub fn embedder_matches_index(snapshot: &dyn Snapshot, embedder: &Embedder) -> Result<bool> {
    /// int8 and f32 agree far more closely than this.
    const MIN_COSINE: f32 = 0.98;
    let Some(file) = snapshot.files()?.into_iter().find(|file| file.passages > 0) else {
        return Ok(true);
    };
    let Some(&key) = snapshot.passages_of(&file.path)?.first() else { return Ok(true) };
    let text = snapshot.passage(key)?.in_context();
    let vector = embedder.embed(&[&text], Purpose::Document)?.concat();
    let stored = snapshot.vector_of_text(&fingerprint(&[text.as_bytes()]))?;
    Ok(stored
        .is_none_or(|stored| stored.len() == vector.len() && dot(&stored, &vector) >= MIN_COSINE))
}
