//! What an update did, and what the index holds.

use std::collections::HashSet;

use serde::Serialize;

use super::scan::folders_of;
use crate::document::Problem;
use crate::store::FileRecord;

/// The state of an index, and what the last update did to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Documents in the index: files, or records of JSON Lines files.
    pub documents: usize,
    /// Passages in the index.
    pub passages: usize,
    /// Files that are new.
    pub added: usize,
    /// Files whose content changed.
    pub changed: usize,
    /// Files that are gone.
    pub removed: usize,
    /// Passages whose text was new, and so had to be embedded.
    pub embedded: usize,
    /// Images, scripts and other files that are not documents.
    pub skipped: usize,
    /// What could not be read.
    pub problems: Vec<Problem>,
    /// What was left out of files that were otherwise read.
    pub omitted: Vec<Omission>,
    /// Files and folders that are inaccessible just now, and whose old text is in the index.
    #[serde(skip)]
    pub(crate) inaccessible: Vec<String>,
    /// Files that an update in progress has still to read.
    #[serde(skip)]
    pub(crate) pending: Vec<String>,
}

/// Content of one kind that was left out of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Omission {
    /// The file.
    pub path: String,
    /// Such as "chart" or "hidden column".
    pub kind: String,
    /// How many there were.
    pub count: usize,
}

impl Report {
    /// Adds what is inaccessible just now, and the totals and problems that the index records.
    pub(crate) fn including(mut self, inaccessible: Vec<Problem>, files: &[FileRecord]) -> Self {
        if !inaccessible.is_empty() {
            let indexed: HashSet<&str> =
                files.iter().flat_map(|file| folders_of(&file.path)).collect();
            self.inaccessible = inaccessible.iter().map(|problem| problem.path.clone()).collect();
            self.inaccessible.retain(|path| indexed.contains(path.as_str()));
        }
        self.problems = inaccessible;
        for file in files {
            self.documents += file.documents;
            self.passages += file.passages;
            let path = || file.path.clone();
            for reason in &file.problems {
                self.problems.push(Problem { path: path(), reason: reason.clone() });
            }
            for (kind, &count) in &file.omitted {
                self.omitted.push(Omission { path: path(), kind: kind.clone(), count });
            }
        }
        self.problems.sort_by(|a, b| a.path.cmp(&b.path));
        self
    }

    pub(crate) fn is_inaccessible(&self, path: &str) -> bool {
        folders_of(path)
            .any(|part| self.inaccessible.iter().any(|inaccessible| inaccessible == part))
    }
}
