//! Keeps declined and wrongly answered questions as a question set, for the handbook's keeper.
//!
//! The keeper edits the file while the server runs, and editors save by replacing it. So it is
//! opened and read anew for each question, and is only ever appended to.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::progress::Progress;

/// Past this many questions nobody reads the file, and it must not fill the disk.
const MOST: usize = 20_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Why {
    Declined,
    MarkedWrong,
}

#[derive(Clone)]
pub struct Unanswered {
    path: PathBuf,
    appending: Arc<Mutex<()>>,
    progress: Progress,
}

#[derive(Deserialize)]
struct Entry {
    question: String,
    #[serde(default)]
    why: Value,
}

/// The file as it is now.
struct Log {
    file: File,
    entries: Vec<Entry>,
    /// The numbers of the lines that hold no entry, such as one torn by a full disk.
    bad_lines: Vec<usize>,
    ends_mid_line: bool,
}

impl Why {
    fn label(self) -> &'static str {
        match self {
            Self::Declined => "declined",
            Self::MarkedWrong => "marked wrong",
        }
    }
}

impl Unanswered {
    pub fn open(path: &Path, progress: Progress) -> Result<Self> {
        let name = path.display();
        let log = Log::open(path).map_err(|error| {
            anyhow!("cannot keep questions in {name}: {error}. Give --log-unanswered a .jsonl file of its own")
        })?;
        if let Some(first) = log.bad_lines.first() {
            progress.note(format!(
                "Line {first} of {name} is not a whole question ({} in all). Mend or remove it before the file is used as a question set.",
                log.bad_lines.len()
            ));
        }
        Ok(Self { path: path.to_owned(), appending: Arc::default(), progress })
    }

    /// Succeeds only if the file now holds the question. A failure is also sent as a note.
    pub async fn add(&self, question: String, why: Why) -> Result<()> {
        let Self { path, appending, .. } = self.clone();
        let added = tokio::task::spawn_blocking(move || {
            let _only_writer = appending.lock().unwrap_or_else(PoisonError::into_inner);
            Log::open(&path)?.add(&question, why)
        });
        added.await?.inspect_err(|error| {
            let name = self.path.display();
            self.progress.note(format!("A question could not be added to {name}: {error}."));
        })
    }
}

impl Log {
    fn open(path: &Path) -> Result<Self> {
        ensure!(crate::extract::extension(path) != "csv", "it would be JSON Lines, not CSV");
        let mut file = File::options().create(true).read(true).append(true).open(path)?;
        ensure!(file.metadata()?.is_file(), "it is not a regular file");
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        // A line may be torn in the middle of a character.
        let text = String::from_utf8_lossy(&bytes);
        let lines = text.trim_start_matches('\u{FEFF}').lines().map(str::trim).zip(1..);

        let (mut entries, mut bad_lines, mut has_other_text) = (Vec::new(), Vec::new(), false);
        for (line, number) in lines.filter(|(line, _)| !line.is_empty()) {
            match serde_json::from_str(line) {
                Ok(entry) if line.starts_with('{') => entries.push(entry),
                _ => {
                    bad_lines.push(number);
                    has_other_text |= !is_torn_entry(line);
                }
            }
        }
        ensure!(!entries.is_empty() || !has_other_text, "it holds something other than questions");
        let ends_mid_line = bytes.last().is_some_and(|&byte| byte != b'\n');
        Ok(Self { file, entries, bad_lines, ends_mid_line })
    }

    /// A question is kept once, and once more if it is marked wrong later.
    fn add(mut self, question: &str, why: Why) -> Result<()> {
        let lowercase = question.to_lowercase();
        let mut same = self.entries.iter().filter(|old| old.question.to_lowercase() == lowercase);
        if same.any(|old| why == Why::Declined || old.why == why.label()) {
            return Ok(());
        }
        ensure!(self.entries.len() < MOST, "the file is full, at {MOST} questions");
        let entry = json!({ "question": question, "answers": [], "why": why.label() });
        let entry = crate::printable::json(&entry.to_string());
        let line = format!("{}{entry}\n", if self.ends_mid_line { "\n" } else { "" });
        let length = self.file.metadata()?.len();
        let written = self.file.write_all(line.as_bytes()).and_then(|()| self.file.sync_data());
        if written.is_err() {
            // A full disk may have taken a part of the line.
            self.file.set_len(length).ok();
        }
        Ok(written?)
    }
}

fn is_torn_entry(line: &str) -> bool {
    const OPENING: &str = r#"{"question":""#;
    line.starts_with(OPENING) || OPENING.starts_with(line)
}
