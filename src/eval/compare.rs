//! The same questions through four pipelines, side by side.

use anyhow::Result;
use serde::Serialize;

use super::{PinCounts, QuestionSet, Setup, Verdict};
use crate::answer::{Answer, Settings};
use crate::collection::Collection;
use crate::document::Hit;

pub const COLUMNS: [&str; 4] = ["Without RAG", "RAG, no rule", "RAG with the rule", "Checked"];

#[derive(Serialize)]
pub struct Comparison {
    pub model: Option<String>,
    pub judge: Option<String>,
    pub sample: bool,
    #[serde(flatten)]
    pub setup: Setup,
    /// Of the checked column.
    #[serde(flatten)]
    pub pins: PinCounts,
    pub rows: Vec<Row>,
    /// For each column, over the questions whose answers are known.
    pub totals: Vec<Totals>,
}

#[derive(Serialize)]
pub struct Row {
    pub question: String,
    /// The first known answer, "I don't know." if the documents don't say, or null if unknown.
    pub truth: Option<String>,
    pub without_rag: Cell,
    pub with_rag: Cell,
    pub with_rule: Cell,
    pub checked: Cell,
    /// What the two basic pipelines were given.
    pub retrieved: Vec<Hit>,
}

#[derive(Serialize)]
pub struct Cell {
    #[serde(flatten)]
    pub answer: Answer,
    pub verdict: Option<Verdict>,
}

#[derive(Serialize)]
pub struct Totals {
    pub column: &'static str,
    pub right: usize,
    pub wrong: usize,
    pub missed: usize,
}

impl Row {
    pub fn cells(&self) -> [&Cell; 4] {
        [&self.without_rag, &self.with_rag, &self.with_rule, &self.checked]
    }
}

pub fn compare(
    collection: &mut Collection,
    set: &QuestionSet,
    basic: &Settings,
    checked: &Settings,
    on_progress: impl Fn(usize, usize),
) -> Result<Comparison> {
    let (questions, mut rows) = (&set.questions, Vec::new());
    for question in questions {
        on_progress(rows.len(), questions.len());
        let mut cell = |settings: &Settings| -> Result<Cell> {
            let answer = collection.ask_with(&question.question, settings)?;
            Ok(Cell { verdict: Verdict::of(question, answer.reply()), answer })
        };
        let with_rag = cell(&Settings { rule: false, ..basic.clone() })?;
        rows.push(Row {
            question: question.question.clone(),
            truth: question
                .answers
                .as_ref()
                .map(|answers| answers.first().map_or(Answer::REFUSAL, String::as_str).to_owned()),
            retrieved: with_rag.answer.trace.selected.clone(),
            without_rag: cell(&basic.clone().without_rag())?,
            with_rag,
            with_rule: cell(&Settings { rule: true, ..basic.clone() })?,
            checked: cell(checked)?,
        });
    }
    let totals = COLUMNS.into_iter().enumerate().map(|(at, column)| {
        let verdicts = || rows.iter().filter_map(|row| row.cells()[at].verdict);
        let count = |wanted: Verdict| verdicts().filter(|&verdict| verdict == wanted).count();
        let right = verdicts().filter(|verdict| verdict.is_right()).count();
        Totals { column, right, wrong: count(Verdict::Wrong), missed: count(Verdict::Missed) }
    });
    let totals = totals.filter(|totals| totals.right + totals.wrong + totals.missed > 0).collect();
    Ok(Comparison {
        model: collection.models.generator_in_use(),
        judge: collection.models.judge_in_use(),
        sample: collection.is_sample,
        setup: Setup::new(collection, checked, set.left_out),
        pins: PinCounts::new(
            rows.iter().filter_map(|row| Some((row.checked.answer.pinned, row.checked.verdict?))),
        ),
        rows,
        totals,
    })
}
