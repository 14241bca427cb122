//! What an answer says when the index is not the whole of today's documents.

use std::collections::BTreeSet;

use crate::answer::Answer;
use crate::ingest::Report;

pub fn notes(answer: &Answer, report: &Report) -> Vec<String> {
    let mut notes = Vec::new();
    let cited: BTreeSet<&String> = answer.citations.iter().map(|hit| &hit.path).collect();
    for path in cited {
        if report.is_inaccessible(path) {
            notes.push(format!(
                "{path} cannot be opened just now. This is from its text as it was last read."
            ));
        } else if report.pending.contains(path) {
            notes.push(format!(
                "{path} is being read again, and may have changed. This is from its earlier text."
            ));
        }
    }
    if !report.pending.is_empty() {
        notes.push("Some files are still being read, and may have more to say.".to_owned());
    }
    if answer.is_refusal() && !report.problems.is_empty() {
        notes.push("Some files could not be read, and the answer may be in them.".to_owned());
    }
    notes
}
