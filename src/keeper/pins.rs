//! Pinned answers: the keeper's own words, from her file and from the review.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use serde::Serialize;
use serde_json::{Map, Value};

use super::entry::{Pinned, Source, id_of};
use super::log::Log;
use super::sheet::{Row, Sheet};
use crate::store::Address;

/// Of a file. Each pin's question is embedded, and compared with every question that is asked.
const MOST_PINS: usize = 2000;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Pin {
    pub question: String,
    /// None if staff are to get a refusal.
    pub answer: Option<String>,
    /// Set if the answer was taken from the handbook.
    #[serde(skip)]
    pub source: Option<Source>,
    /// The name of the keeper's file, or of the log.
    pub file: String,
    /// None if it was made in review.
    pub line: Option<usize>,
    #[serde(skip)]
    pub own: Map<String, Value>,
}

impl Pin {
    pub(super) fn pinned(&self) -> Pinned {
        let source = self.source.clone();
        self.answer.clone().map_or(Pinned::Silence, |answer| Pinned::Answer { answer, source })
    }
}

/// What cannot be read just now stays as it was last read.
#[derive(Default)]
pub struct Pins {
    /// Those in force. What was decided in review outranks a row for the same question.
    pub all: Vec<Pin>,
    /// What the keeper should know of them.
    pub problems: Vec<String>,
    pub is_stale: bool,
    /// Once it exists.
    pub log: Option<Log>,
    log_place: Option<(PathBuf, Address)>,
    file: Option<PathBuf>,
    of_file: Vec<Pin>,
    of_review: Vec<(String, Pinned)>,
}

impl Pins {
    /// A file that is missing is only a problem, but one that holds something else is an error.
    pub fn open(file: Option<&Path>, log: Option<&Path>, index: &Address) -> Result<Self> {
        if let Some(file) = file.filter(|file| file.exists()) {
            read(file)?;
        }
        let log_place = log.map(|log| (log.to_owned(), index.clone()));
        Ok(Self { file: file.map(Path::to_owned), log_place, ..Self::default() })
    }

    /// Reads them anew, and returns the problems that are new.
    pub fn refresh(&mut self) -> Vec<String> {
        let earlier = std::mem::take(&mut self.problems);
        self.is_stale = false;
        match self.file.as_deref().map(read) {
            Some(Ok((pins, problems))) => (self.of_file, self.problems) = (pins, problems),
            Some(Err(error)) => self.keep_earlier(&error, !self.of_file.is_empty()),
            None => {}
        }
        if let Err(error) = self.read_review() {
            self.keep_earlier(&error, true);
        }
        self.combine();
        self.problems.iter().filter(|problem| !earlier.contains(problem)).cloned().collect()
    }

    fn keep_earlier(&mut self, error: &anyhow::Error, has_earlier: bool) {
        let meanwhile = if has_earlier { " The earlier pins are used meanwhile." } else { "" };
        self.problems.push(format!("Pins: {error:#}.{meanwhile}"));
        self.is_stale |= has_earlier;
    }

    fn read_review(&mut self) -> Result<()> {
        if let (None, Some((file, index))) = (&self.log, &self.log_place) {
            self.log = Log::open(file, index)?;
        }
        self.of_review = self.log.as_ref().map(Log::pins).transpose()?.unwrap_or_default();
        Ok(())
    }

    fn combine(&mut self) {
        let reviewed: HashMap<String, &Pinned> =
            self.of_review.iter().map(|(question, pinned)| (id_of(question), pinned)).collect();
        // Of several rows for one question, the last counts.
        let last: HashMap<String, Option<usize>> =
            self.of_file.iter().map(|pin| (id_of(&pin.question), pin.line)).collect();
        self.all.clear();
        for pin in &self.of_file {
            let id = id_of(&pin.question);
            match reviewed.get(&id) {
                None if last[&id] == pin.line => self.all.push(pin.clone()),
                Some(&pinned) if *pinned != pin.pinned() => self.problems.push(format!(
                    "Line {} of {} is not used, as the review decided otherwise for “{}”.",
                    pin.line.unwrap_or_default(),
                    pin.file,
                    pin.question
                )),
                _ => {}
            }
        }
        let file = self.log.as_ref().map(Log::name).unwrap_or_default();
        for (question, pinned) in self.of_review.iter().cloned() {
            let (answer, source) = match pinned {
                Pinned::Answer { answer, source } => (Some(answer), source),
                Pinned::Silence => (None, None),
                Pinned::Removed => continue,
            };
            self.all.push(Pin { question, answer, source, file: file.clone(), ..Pin::default() });
        }
    }
}

/// The pins of a file, and what is wrong with its other rows.
fn read(path: &Path) -> Result<(Vec<Pin>, Vec<String>)> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ensure!(
        path.exists(),
        "there is no {}. Check the path, or make the file with the columns question and answer",
        path.display()
    );
    let sheet = Sheet::read(path).and_then(|sheet| {
        ensure!(sheet.rows.len() <= MOST_PINS, "it holds over {MOST_PINS} pins");
        let has_answers = sheet.rows.iter().any(|row| row.fields.contains_key("answer"));
        ensure!(sheet.rows.is_empty() || has_answers, "it has no \"answer\" column");
        Ok(sheet)
    });
    let Sheet { rows, mut bad_lines } = sheet.map_err(|error| {
        anyhow!(
            "cannot use the pinned answers in {}: {error:#}. Give a .csv with the columns question \
             and answer, or a .jsonl with one such object a line",
            path.display()
        )
    })?;
    let mut pins = Vec::new();
    for row in &rows {
        match pin(row, &name) {
            Some(pin) => pins.push(pin),
            None => bad_lines.push((row.line, "it needs a question and an answer")),
        }
    }
    let problem = |(line, cause)| format!("Line {line} of {name} is not used: {cause}.");
    Ok((pins, bad_lines.into_iter().map(problem).collect()))
}

fn pin(row: &Row, file: &str) -> Option<Pin> {
    let source = row.text("source").zip(row.text("sentence"));
    let is_ours = |name: &str| ["question", "answer", "source", "sentence"].contains(&name);
    Some(Pin {
        question: row.text("question")?,
        answer: Some(row.text("answer")?),
        source: source.map(|(path, sentence)| Source { path, sentence }),
        file: file.to_owned(),
        line: Some(row.line),
        own: row.other_fields(is_ours),
    })
}
