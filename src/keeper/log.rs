//! The questions that were declined or marked wrong, in their database.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::entry::{Entry, Pinned, Revision, Trouble, id_of};
use super::today;
use crate::store::{Address, Records};

const FORMAT_VERSION: u32 = 1;
/// Past this many nobody reads them, and they must not fill the disk.
pub const MOST_WAITING: usize = 20_000;

/// The kinds of record. The last two repeat a part of some entries, so that it is quick to read.
pub(super) const ABOUT: &str = "about";
const ENTRY: &str = "entry";
const PIN: &str = "pin";
const WAITING: &str = "waiting";

pub struct Log {
    /// It names the log, and is never written.
    pub file: PathBuf,
    pub(super) records: Records,
}

impl Log {
    /// None if nothing has been logged there.
    pub fn open(file: &Path, index: &Address) -> Result<Option<Self>> {
        Self::connect(file, index, false)
    }

    pub fn create(file: &Path, index: &Address) -> Result<Self> {
        Self::connect(file, index, true)?.context("the log was not made")
    }

    fn connect(file: &Path, index: &Address, create: bool) -> Result<Option<Self>> {
        let connect = || {
            let Some(records) = Records::open(file, index, create)? else { return Ok(None) };
            match records.get::<u32>(ABOUT, "format")? {
                Some(format) => ensure!(
                    format <= FORMAT_VERSION,
                    "it is from a newer askbook. Upgrade this one"
                ),
                None if create => records.set(ABOUT, "format", Some(&FORMAT_VERSION))?,
                None => return Ok(None),
            }
            Ok(Some(Self { file: file.to_owned(), records }))
        };
        connect().with_context(|| format!("cannot open the database of the log {}", file.display()))
    }

    /// The file's own name, which is all that staff are shown of its path.
    pub fn name(&self) -> String {
        self.file.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn revision(&self) -> Result<Revision> {
        Ok(self.records.get(ABOUT, "revision")?.unwrap_or(0))
    }

    /// In the order in which they were first logged.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let mut entries: Vec<Entry> = self.records.all(ENTRY)?;
        entries.retain(|entry| !entry.review.is_removed);
        entries.sort_by_key(|entry| entry.number);
        Ok(entries)
    }

    /// Each with its question.
    pub fn pins(&self) -> Result<Vec<(String, Pinned)>> {
        self.records.all(PIN)
    }

    /// `typed` is the follow-up that was understood as `question`.
    pub fn add(&self, question: &str, typed: Option<&str>, trouble: Trouble) -> Result<()> {
        self.change(|now| {
            let mut entry = self.entry(question)?;
            if entry.count() == 0 {
                ensure!(
                    self.records.count(WAITING)? < MOST_WAITING,
                    "{MOST_WAITING} questions are waiting for review, which is the limit"
                );
                entry.typed = typed.map(str::to_owned);
            }
            entry.add(trouble, &today(), now)?;
            self.put(&entry)
        })
    }

    /// Runs one transaction, which is given its revision.
    pub(super) fn change<T>(&self, work: impl FnOnce(Revision) -> Result<T>) -> Result<T> {
        self.records.transaction(|| work(self.next("revision")?))
    }

    fn next(&self, counter: &str) -> Result<u64> {
        let next = self.records.get(ABOUT, counter)?.unwrap_or(0) + 1;
        self.records.set(ABOUT, counter, Some(&next)).map(|()| next)
    }

    /// The question's entry, or a new one.
    pub(super) fn entry(&self, question: &str) -> Result<Entry> {
        let id = id_of(question);
        match self.records.get(ENTRY, &id)? {
            Some(entry) => Ok(entry),
            None => {
                let (question, number) = (question.to_owned(), self.next("entries")?);
                Ok(Entry { id, question, number, ..Entry::default() })
            }
        }
    }

    pub(super) fn put(&self, entry: &Entry) -> Result<()> {
        let Entry { id, question, review, .. } = entry;
        self.records.set(ENTRY, id, Some(entry))?;
        self.records.set(PIN, id, review.pin.as_ref().map(|pin| (question, pin)).as_ref())?;
        self.records.set(WAITING, id, review.is_waiting.then_some(&true))
    }
}
