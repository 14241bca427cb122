//! Runs known-answer question sets, and says what was lost and where.

pub mod against;
pub mod calibrate;
pub mod compare;
mod diagnose;
mod grade;
pub mod questions;
pub mod retrieval;
mod setup;
mod summary;

use anyhow::{Context, Result};
pub use diagnose::{Stage, unknown_sources};
use grade::NormalisedText;
pub use grade::Verdict;
pub use questions::{Question, QuestionSet};
use serde::Serialize;
pub use setup::Setup;
pub use summary::{PinCounts, RetrievalMetrics, Summary};

use crate::answer::{Answer, Settings};
use crate::collection::Collection;
use crate::document::Hit;

/// Of saved results.
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    format: u32,
    pub summary: Totals,
    /// The generator if one ran, and otherwise the judge.
    pub model: Option<String>,
    pub judge: Option<String>,
    pub sample: bool,
    #[serde(flatten)]
    pub setup: Setup,
    pub results: Vec<Graded>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<Vec<against::Change>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration: Option<calibrate::Calibration>,
}

#[derive(Serialize)]
pub struct Totals {
    #[serde(flatten)]
    pub answers: Summary,
    #[serde(flatten)]
    pub retrieval: RetrievalMetrics,
}

#[derive(Serialize)]
pub struct Graded {
    pub id: String,
    #[serde(flatten)]
    pub answer: Answer,
    pub verdict: Verdict,
    /// Where the right answer was lost.
    pub stage: Option<Stage>,
    pub retrieved: Vec<Hit>,
}

pub fn run(
    collection: &mut Collection,
    set: &QuestionSet,
    settings: &Settings,
    on_progress: impl Fn(usize, usize),
) -> Result<Report> {
    let questions = &set.questions;
    let (mut results, mut ranks) = (Vec::new(), Vec::new());
    for question in questions {
        on_progress(results.len(), questions.len());
        let answer = collection.ask_with(&question.question, settings);
        let answer = answer.with_context(|| format!("question {}", question.id))?;
        let verdict =
            Verdict::of(question, answer.reply()).with_context(|| no_answers(question))?;
        let retrieved = answer.trace.retrieved.clone();
        let mut stage = None;
        if settings.retrieval().is_some() {
            stage = diagnose::stage(question, &answer, verdict, &*collection.snapshot()?)?;
            if question.is_answerable() && !answer.pinned {
                ranks.push(first_rank(question, &retrieved));
            }
        }
        results.push(Graded { id: question.id.clone(), answer, verdict, stage, retrieved });
    }
    Ok(Report {
        format: FORMAT_VERSION,
        summary: Totals {
            answers: Summary::new(
                &results,
                questions.iter().filter(|one| one.is_answerable()).count(),
            ),
            retrieval: RetrievalMetrics::new(&ranks),
        },
        model: collection.models.generator_in_use().or(collection.models.judge_in_use()),
        judge: collection.models.judge_in_use(),
        sample: collection.is_sample,
        setup: Setup::new(collection, settings, set.left_out),
        results,
        changes: None,
        calibration: None,
    })
}

pub fn no_answers(question: &Question) -> String {
    format!(
        "question {} has no \"answers\". List them, leave the list empty if the documents don't say, or add --qrels",
        question.id
    )
}

fn first_rank(question: &Question, hits: &[Hit]) -> Option<usize> {
    hits.iter().position(|hit| diagnose::is_relevant(question, hit)).map(|at| at + 1)
}

/// One question's candidates, each with whether it would be a correct answer, and the merit of
/// its best excerpt, as `eval/fit_weights.py` reads them.
pub fn signals(question: &Question, result: &Graded) -> serde_json::Value {
    let candidates = result.answer.trace.candidate_records.iter().map(|record| {
        let verdict = Verdict::of(question, Some(&record.quotation));
        let mut candidate = serde_json::json!(record);
        candidate["correct"] = (verdict == Some(Verdict::Correct)).into();
        candidate
    });
    let answerable = question.is_answerable();
    serde_json::json!({
        "id": question.id, "answerable": answerable, "wants_list": !question.all_of.is_empty(),
        "candidates": Vec::from_iter(candidates),
        "merit": result.answer.trace.merit, "correct": result.verdict == Verdict::Correct,
    })
}
