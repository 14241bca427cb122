//! `askbook index`: brings the index up to date and says what changed.

use anyhow::Result;

use super::args::{CollectionArgs, SAMPLE_NOTE};
use super::outcome::Outcome;
use super::problems::list_unread;
use super::terminal::{self, counted};

#[derive(clap::Args)]
pub struct Index {
    /// Exit with 1 if anything could not be read
    #[arg(long)]
    strict: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    collection: CollectionArgs,
}

impl Index {
    pub fn run(&self) -> Result<Outcome> {
        let mut collection = self.collection.open()?;
        if collection.is_sample {
            terminal::note(SAMPLE_NOTE);
        }
        let report = collection.update_thoroughly()?;
        if report.problems.is_empty() && report.removed == 0 {
            collection.ensure_not_empty()?;
        }
        if self.json {
            terminal::json(&report)?;
        } else {
            terminal::line(&format!(
                "{} in {}. Files: {} added, {} changed, {} removed.",
                counted(report.passages, "passage"),
                counted(report.documents, "document"),
                report.added,
                report.changed,
                report.removed
            ))?;
            if report.skipped > 0 {
                terminal::line(&format!(
                    "Passed over {}, such as images and scripts.",
                    counted(report.skipped, "other file")
                ))?;
            }
            list_unread(&report)?;
        }
        if self.strict && !report.problems.is_empty() {
            return Ok(Outcome::CheckFailed(format!(
                "{} in reading the documents",
                counted(report.problems.len(), "problem")
            )));
        }
        Ok(Outcome::Done)
    }
}
