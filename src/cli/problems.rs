//! Reports the files that could not be read, and what was left out of the others.

use anyhow::Result;

use super::terminal::{self, counted};
use crate::document::Problem;
use crate::ingest::Report;
use crate::printable;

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
