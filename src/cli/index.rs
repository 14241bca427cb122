//! `askbook index`: brings the index up to date and says what changed.

use anyhow::Result;

use super::Outcome;
use super::args::{CollectionArgs, SAMPLE_NOTE};
use super::terminal::{self, counted};
use crate::document::Problem;
use crate::ingest::Report;
use crate::printable;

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

/// Prints what could not be read, and what was left out of the rest.
pub fn list_unread(report: &Report) -> Result<()> {
    let left_out = report.omitted.chunk_by(|a, b| a.path == b.path).map(|of_file| {
        let kinds = of_file.iter().map(|omission| counted(omission.count, &omission.kind));
        format!(
            "Left out of {}: {}.",
            printable::line(&of_file[0].path),
            Vec::from_iter(kinds).join(", ")
        )
    });
    for line in report.problems.iter().map(describe).chain(left_out) {
        terminal::line(&terminal::wrapped(&terminal::safe(&line), ""))?;
    }
    Ok(())
}

fn describe(problem: &Problem) -> String {
    format!("Not read: {}: {}.", printable::line(&problem.path), problem.reason)
}

pub fn note_problems(problems: &[Problem]) {
    const SHOWN: usize = 5;
    problems.iter().take(SHOWN).for_each(|problem| terminal::note(&describe(problem)));
    if problems.len() > SHOWN {
        terminal::note(&format!("`askbook status` lists {} more.", problems.len() - SHOWN));
    }
}
