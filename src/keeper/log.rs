//! The questions that were declined or marked wrong. Reviewed, they are a question set.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::{Map, Value};

use super::sheet::{Row, Sheet};
use super::{Source, normalized};

/// Past this many questions nobody reads the file, and it must not fill the disk.
const MOST_QUESTIONS: usize = 20_000;
/// Of one question, the latest comments are kept.
const MOST_COMMENTS: usize = 20;
/// Of an answer that was given, in bytes.
const LONGEST_GIVEN: usize = 2000;

const DECLINED: &str = "declined";
const MARKED_WRONG: &str = "marked wrong";
/// The values of the field `review`.
const OPEN: &str = "open";
const ANSWERED: &str = "answered";
const SILENT: &str = "silent";
const DISMISSED: &str = "dismissed";

#[derive(Clone, Copy, PartialEq)]
pub enum Why {
    Declined,
    MarkedWrong,
}

/// One time that a question went badly.
pub struct Complaint {
    /// As typed.
    pub question: String,
    pub understood_as: Option<String>,
    pub why: Why,
    pub given: Option<String>,
    pub comment: Option<String>,
}

/// A question that waits for the keeper.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry {
    pub question: String,
    pub understood_as: Option<String>,
    pub declined: u64,
    pub marked_wrong: u64,
    /// Dates, which an entry from before they were kept lacks.
    pub first: Option<String>,
    pub last: Option<String>,
    pub given: Option<String>,
    pub comments: Vec<String>,
}

pub enum Review {
    Answered(KnownAnswer),
    /// The handbook doesn't say, so declining is right.
    Silent,
    Dismissed,
}

/// The fields of a question set that say what a right answer holds, and where it stands.
pub struct KnownAnswer {
    pub phrase: String,
    /// The answer is longer than the grader allows anything but a list to be.
    pub is_long: bool,
    pub source: Option<Source>,
}

pub struct Log {
    pub path: PathBuf,
    sheet: Sheet,
}

impl Entry {
    /// The question as it stands alone, without the conversation before it.
    pub fn meaning(&self) -> &str {
        self.understood_as.as_ref().unwrap_or(&self.question)
    }

    fn of(row: &Row) -> Option<Self> {
        let why = row.text("why");
        // An entry without counts stands for one time.
        let count = |field: &str, label: &str| {
            let stated = row.text(field).and_then(|count| count.parse::<f64>().ok());
            // Held to 32 bits, so that no sum of counts overflows.
            u64::from(stated.map_or(u32::from(why.as_deref() == Some(label)), |count| count as u32))
        };
        Some(Self {
            question: row.text("question")?,
            understood_as: row.text("understood_as"),
            declined: count("declined", DECLINED),
            marked_wrong: count("marked_wrong", MARKED_WRONG),
            first: row.text("first"),
            last: row.text("last"),
            given: row.text("given"),
            comments: row.text("comments").unwrap_or_default().lines().map(str::to_owned).collect(),
        })
    }
}

impl Log {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), sheet: Sheet::read(path, &["question", "answers"])? })
    }

    pub fn save(&self) -> Result<()> {
        self.sheet.save()
    }

    /// The numbers of the lines that hold no entry.
    pub fn bad_lines(&self) -> Vec<usize> {
        self.sheet.bad_lines.iter().map(|(line, _)| *line).collect()
    }

    pub fn waiting(&self) -> Vec<Entry> {
        self.sheet.rows.iter().filter(|row| is_waiting(&row.fields)).filter_map(Entry::of).collect()
    }

    /// How many questions have a known answer or were dismissed.
    pub fn reviewed(&self) -> usize {
        self.sheet.rows.iter().filter(|row| !is_waiting(&row.fields)).count()
    }

    /// Counts the complaint under its question. One that goes against a review opens that again.
    pub fn add(&mut self, complaint: Complaint, today: &str) -> Result<()> {
        let Complaint { question, understood_as, why, given, comment } = complaint;
        let meaning = normalized(understood_as.as_ref().unwrap_or(&question));
        let is_same = |entry: Entry| normalized(entry.meaning()) == meaning;
        let rows = &mut self.sheet.rows;
        let known = rows.iter().position(|row| Entry::of(row).is_some_and(is_same));
        if known.is_none() {
            ensure!(rows.len() < MOST_QUESTIONS, "the file is full, at {MOST_QUESTIONS} questions");
            let mut row = Row::default();
            row.set("question", question);
            row.set("answers", Vec::<Value>::new());
            row.set("understood_as", understood_as);
            row.set("first", today);
            rows.push(row);
        }
        let at = known.unwrap_or(rows.len() - 1);
        let row = &mut rows[at];
        let Some(mut entry) = Entry::of(row) else { return Ok(()) };
        match why {
            Why::Declined => entry.declined += 1,
            Why::MarkedWrong => entry.marked_wrong += 1,
        }
        entry.comments.extend(comment);
        let comments = &entry.comments[entry.comments.len().saturating_sub(MOST_COMMENTS)..];
        let is_settled = matches!(review(&row.fields).as_str(), SILENT | DISMISSED);
        if why == Why::MarkedWrong || !is_settled {
            row.set("review", OPEN);
        }
        row.set("why", if entry.marked_wrong > 0 { MARKED_WRONG } else { DECLINED });
        row.set("declined", entry.declined);
        row.set("marked_wrong", entry.marked_wrong);
        row.set("last", today);
        // A wrong answer tells the keeper more than a later refusal does.
        if let Some(given) = given.filter(|_| why == Why::MarkedWrong || entry.marked_wrong == 0) {
            row.set("given", &given[..given.floor_char_boundary(LONGEST_GIVEN)]);
        }
        row.set("comments", comments.join("\n"));
        Ok(())
    }

    /// What each of these questions means: its entry's reading of it, or else itself.
    pub fn meanings(&self, questions: &[String]) -> Vec<String> {
        let waiting = self.waiting();
        let meaning = |question: &String| {
            let entry = waiting.iter().find(|entry| entry.question == *question);
            entry.map_or(question.as_str(), Entry::meaning).to_owned()
        };
        questions.iter().map(meaning).collect()
    }

    /// Records the review of every entry that means one of these questions.
    pub fn record(&mut self, meanings: &[String], review: &Review) {
        let meanings: Vec<String> = meanings.iter().map(|meaning| normalized(meaning)).collect();
        let is_meant = |entry: Entry| meanings.contains(&normalized(entry.meaning()));
        let (state, known) = match review {
            Review::Answered(known) => (ANSWERED, Some(known)),
            Review::Silent => (SILENT, None),
            Review::Dismissed => (DISMISSED, None),
        };
        let phrases =
            |known: Option<&KnownAnswer>| Vec::from_iter(known.map(|it| it.phrase.clone()));
        let source = known.and_then(|known| known.source.as_ref());
        for row in self.sheet.rows.iter_mut().filter(|row| Entry::of(row).is_some_and(is_meant)) {
            row.set("review", state);
            row.set("answers", phrases(known));
            row.set("all_of", phrases(known.filter(|known| known.is_long)));
            row.set("source", source.map(|source| source.path.as_str()));
            row.set("evidence", source.map(|source| source.sentence.as_str()));
        }
    }
}

/// Whether a row of a question set is a log entry whose right answer nobody has given.
///
/// A declined entry from before there were reviews is graded as one that the documents don't
/// answer, as it was then.
pub fn is_unreviewed(fields: &Map<String, Value>) -> bool {
    !has_answers(fields)
        && match review(fields).as_str() {
            OPEN | DISMISSED => true,
            "" => fields.get("why").is_some_and(|why| why == MARKED_WRONG),
            _ => false,
        }
}

fn is_waiting(fields: &Map<String, Value>) -> bool {
    let is_logged = fields.get("why").is_some_and(|why| why == DECLINED || why == MARKED_WRONG);
    match review(fields).as_str() {
        OPEN => true,
        "" => is_logged && !has_answers(fields),
        _ => false,
    }
}

fn review(fields: &Map<String, Value>) -> String {
    fields.get("review").and_then(Value::as_str).unwrap_or_default().trim().to_lowercase()
}

fn has_answers(fields: &Map<String, Value>) -> bool {
    match fields.get("answers") {
        None | Some(Value::Null) => false,
        Some(Value::Array(answers)) => !answers.is_empty(),
        Some(Value::String(text)) => !matches!(text.trim(), "" | "[]"),
        Some(_) => true,
    }
}
