//! Compares the files with what the index knows of them.

use std::collections::{HashMap, HashSet};

use super::scan::{EmptyFolder, Entry, Listing, folders_of};
use super::stamp::stored_device;
use crate::document::Problem;
use crate::store::FileRecord;

/// When a file is read again after its parser was killed or timed out.
#[derive(Clone, Copy, PartialEq)]
pub enum Retries {
    WhenDue,
    Now,
}

pub struct Plan {
    /// Files that are new, or whose metadata doesn't prove them unchanged.
    pub to_check: Vec<FileToCheck>,
    pub gone: Vec<String>,
    /// Files and folders that are inaccessible just now, which is not the same as deleted.
    pub inaccessible: Vec<Problem>,
    pub skipped: usize,
}

pub struct FileToCheck {
    pub entry: Entry,
    pub old: Option<FileRecord>,
    /// It is to be read even if its bytes are the same.
    pub is_retry: bool,
}

impl Plan {
    pub fn new(listing: Listing, files: &[FileRecord], retries: Retries) -> Self {
        let Listing { entries, mut inaccessible, empty_folders, skipped } = listing;
        let mut unlisted: HashMap<&str, &FileRecord> =
            files.iter().map(|file| (file.path.as_str(), file)).collect();
        let mut to_check = Vec::new();
        for entry in entries {
            let old = unlisted.remove(entry.path.as_str());
            let retry = old.and_then(|old| old.retry);
            let is_retry = retry.is_some_and(|retry| retries == Retries::Now || retry.is_due());
            if is_retry || old.is_none_or(|old| !entry.stamp.proves_unchanged(&old.stamp)) {
                to_check.push(FileToCheck { entry, old: old.cloned(), is_retry });
            }
        }
        inaccessible.extend(unmounted(empty_folders, unlisted.values().copied()));
        let inaccessible_paths: HashSet<&str> =
            inaccessible.iter().map(|problem| problem.path.as_str()).collect();
        let is_gone = |path: &&str| !folders_of(path).any(|part| inaccessible_paths.contains(part));
        let gone = unlisted.into_keys().filter(is_gone).map(str::to_owned).collect();
        Self { to_check, gone, inaccessible, skipped }
    }

    /// How many files an update would add, change or remove.
    pub fn stale(&self) -> usize {
        let differs = |FileToCheck { entry, old, .. }: &&FileToCheck| {
            old.as_ref().is_none_or(|old| {
                entry.read().is_ok_and(|bytes| entry.digest(&bytes) != old.digest)
            })
        };
        self.to_check.iter().filter(differs).count() + self.gone.len()
    }
}

/// The empty folders that look like mount points with nothing mounted: their files were on another
/// device, or a whole documents folder of several files has become empty at once.
fn unmounted<'a>(
    empty_folders: Vec<EmptyFolder>,
    missing: impl Iterator<Item = &'a FileRecord>,
) -> Vec<Problem> {
    let mut held: HashMap<&str, Vec<&FileRecord>> = HashMap::new();
    for file in missing {
        folders_of(&file.path).for_each(|folder| held.entry(folder).or_default().push(file));
    }
    let is_unmounted = |folder: &EmptyFolder| {
        let files = held.get(folder.path.as_str()).map_or(&[][..], Vec::as_slice);
        let was_elsewhere =
            |file: &&FileRecord| stored_device(&file.stamp).is_some_and(|old| old != folder.device);
        let emptied_at_once = folder.is_root && files.len() > 1;
        files.iter().any(was_elsewhere) || emptied_at_once
    };
    let problem = |folder: EmptyFolder| Problem {
        path: folder.path,
        reason: "the folder is empty, as when a drive is not mounted, so what was indexed of it \
                 is kept. Mount it, or if the files were deleted, run `askbook index --rebuild`"
            .to_owned(),
    };
    empty_folders.into_iter().filter(is_unmounted).map(problem).collect()
}
