//! Pinned answers: the keeper's own words, which outrank the handbook.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::normalized;
use super::sheet::{Row, Sheet};

/// Each pin's question is embedded, and compared with every question that is asked.
const MOST_PINS: usize = 2000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pin {
    pub question: String,
    pub answer: String,
    /// Set if the answer was taken from the handbook.
    pub source: Option<Source>,
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub path: String,
    /// As it stood when it was picked.
    pub sentence: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PinFile {
    pub path: PathBuf,
    pub pins: Vec<Pin>,
    /// Says which lines hold no usable pin.
    pub problems: Vec<String>,
}

impl PinFile {
    /// A missing file has no pins.
    pub fn read(path: &Path) -> Result<Self> {
        let sheet = read_sheet(path)?;
        let mut file = Self { path: path.to_owned(), ..Self::default() };
        let mut unusable: Vec<usize> = sheet.bad_lines.iter().map(|(line, _)| *line).collect();
        for row in &sheet.rows {
            match pin(row) {
                Some(pin) => file.pins.push(pin),
                None => unusable.push(row.line),
            }
        }
        let name = path.display();
        let problem =
            |line| format!("Line {line} of {name} is not used: it needs a question and an answer.");
        file.problems = unusable.into_iter().map(problem).collect();
        Ok(file)
    }

    /// The file's own name, which is all that staff are shown of its path.
    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Gives each question this answer, in place of any pin that it had.
    pub fn pin(
        path: &Path,
        questions: &[String],
        answer: &str,
        source: Option<&Source>,
    ) -> Result<()> {
        let mut sheet = read_sheet(path)?;
        for question in questions {
            let at =
                sheet.rows.iter().rposition(|row| is_for(row, question)).unwrap_or_else(|| {
                    sheet.rows.push(Row::default());
                    sheet.rows.len() - 1
                });
            let row = &mut sheet.rows[at];
            row.set("question", question.as_str());
            row.set("answer", answer);
            row.set("source", source.map(|source| source.path.as_str()));
            row.set("sentence", source.map(|source| source.sentence.as_str()));
        }
        ensure!(sheet.rows.len() <= MOST_PINS, "there are {MOST_PINS} pins already. Remove some");
        save(&sheet, path)
    }

    pub fn unpin(path: &Path, questions: &[String]) -> Result<()> {
        let mut sheet = read_sheet(path)?;
        let before = sheet.rows.len();
        sheet.rows.retain(|row| !questions.iter().any(|question| is_for(row, question)));
        if sheet.rows.len() == before { Ok(()) } else { save(&sheet, path) }
    }

    /// Makes the file, with its header.
    pub fn create(path: &Path) -> Result<()> {
        save(&read_sheet(path)?, path)
    }
}

fn read_sheet(path: &Path) -> Result<Sheet> {
    let read = || {
        let sheet = Sheet::read(path, &["question", "answer"])?;
        ensure!(sheet.rows.len() <= MOST_PINS, "it holds over {MOST_PINS} pins");
        let has_answers = sheet.rows.iter().any(|row| row.fields.contains_key("answer"));
        ensure!(sheet.rows.is_empty() || has_answers, "it has no \"answer\" column");
        Ok(sheet)
    };
    read().map_err(|error: anyhow::Error| {
        anyhow!(
            "cannot use the pinned answers in {}: {error:#}. Give a .csv with the columns question \
             and answer, or a .jsonl with one such object a line",
            path.display()
        )
    })
}

fn save(sheet: &Sheet, path: &Path) -> Result<()> {
    sheet.save().with_context(|| format!("cannot write the pinned answers to {}", path.display()))
}

fn pin(row: &Row) -> Option<Pin> {
    let source = row.text("source").zip(row.text("sentence"));
    Some(Pin {
        question: row.text("question")?,
        answer: row.text("answer")?,
        source: source.map(|(path, sentence)| Source { path, sentence }),
        line: row.line,
    })
}

fn is_for(row: &Row, question: &str) -> bool {
    row.text("question").is_some_and(|own| normalized(&own) == normalized(question))
}
