//! Keeps declined and wrongly answered questions as a question set, for the handbook's keeper.

use std::collections::HashSet;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::progress::Progress;

/// Past this many questions nobody reads the file, and it must not fill the disk.
const MOST: usize = 20_000;

pub struct Unanswered {
    kept: Mutex<(File, HashSet<String>)>,
    progress: Progress,
}

impl Unanswered {
    pub fn open(path: &Path, progress: Progress) -> Result<Self> {
        let open = || {
            ensure!(crate::extract::extension(path) != "csv", "it would be JSON Lines, not CSV");
            let mut file = File::options().create(true).read(true).append(true).open(path)?;
            let mut text = String::new();
            file.read_to_string(&mut text)?;
            let question = |line| {
                Some(serde_json::from_str::<Value>(line).ok()?["question"].as_str()?.to_lowercase())
            };
            let lines =
                text.trim_start_matches('\u{FEFF}').lines().filter(|line| !line.trim().is_empty());
            let seen = lines
                .map(question)
                .collect::<Option<_>>()
                .context("it holds something other than questions")?;
            if !text.is_empty() && !text.ends_with('\n') {
                writeln!(file)?;
            }
            Ok(Mutex::new((file, seen)))
        };
        let kept = open().map_err(|error: anyhow::Error| {
            anyhow::anyhow!("cannot keep questions in {}: {error}. Give --log-unanswered a .jsonl file of its own", path.display())
        })?;
        Ok(Self { kept, progress })
    }

    /// Each question is kept once.
    pub fn add(&self, question: &str, why: &str) {
        let (file, seen) = &mut *self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if seen.len() < MOST && seen.insert(question.to_lowercase()) {
            let line = format!("{}\n", json!({ "question": question, "answers": [], "why": why }));
            if let Err(error) = file.write_all(line.as_bytes()) {
                self.progress
                    .note(format!("A question could not be added to --log-unanswered: {error}."));
            }
        }
    }
}
