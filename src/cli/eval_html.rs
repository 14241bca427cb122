//! The results of a question set as one self-contained web page.

use std::path::Path;

use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{Value, context};

use super::conclusion::{of_pins, of_setup, suggestion};
use super::plot::Plot;
use super::report;
use crate::eval::calibrate::{MIN_QUESTIONS, Run, Threshold};
use crate::eval::{Graded, Question, Report, Stage, Verdict};

/// `file` is the question set, unless that is the sample's.
pub fn page(report: &Report, run: Run, file: Option<&Path>) -> Result<String> {
    let with = |verdicts: &[Verdict]| {
        let all = run.questions.iter().zip(run.results);
        let chosen = all.filter(|(_, result)| verdicts.contains(&result.verdict));
        Value::from_iter(chosen.map(|(question, result)| item(question, result)))
    };
    let values = context! {
        // The name alone, since the report is passed on.
        file => file.and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned()),
        model => report.model.clone(),
        sample => report.sample,
        setup => of_setup(&report.setup),
        pins => of_pins(&report.summary.answers.pins, report.results.len()),
        without_documents => run.settings.retrieval().is_none(),
        checked => run.settings.is_checked(),
        summary => Serde(&report.summary.answers),
        enough => MIN_QUESTIONS,
        changes => Serde(&report.changes),
        right => with(&[Verdict::Correct, Verdict::Declined]),
        wrong => with(&[Verdict::Wrong]),
        missed => with(&[Verdict::Missed]),
        trade_off => trade_off(report, run),
    };
    report::page(include_str!("eval.html"), values)
}

fn item(question: &Question, result: &Graded) -> Value {
    context! {
        id => question.id.clone(),
        question => question.question.clone(),
        answers => Serde(&question.answers),
        all_of => Serde(&question.all_of),
        must_not => Serde(&question.must_not),
        polarity => question.polarity.clone(),
        verdict => result.verdict.name(),
        said => result.answer.answer.clone(),
        source => if result.answer.pinned { Some("the keeper's pin".to_owned()) } else { result.answer.citations.first().map(|hit| hit.place()) },
        confidence => result.answer.confidence,
        stage => result.stage.map(stage),
    }
}

fn stage(stage: Stage) -> Value {
    let cause = match stage {
        Stage::NotInIndex => "No passage of the documents holds the expected answer.",
        Stage::NotRetrieved => "The search did not find the passage that holds the answer.",
        Stage::NotSelected => "The right passage was found, but another sentence was preferred.",
        Stage::WronglyDeclined => "The right sentence was found, but askbook was not sure of it.",
        Stage::Misread => "The right sentence was found, but the reply does not match.",
        Stage::WronglyAnswered => "The documents don't say, but askbook answered.",
    };
    context! { cause, remedy => stage.remedy().replace('`', "") }
}

fn trade_off(report: &Report, run: Run) -> Option<Value> {
    let curve = run.curve()?;
    let calibration = report.calibration.as_ref();
    let thresholds = calibration.map_or(&curve.thresholds, |whole| &whole.thresholds);
    // The run's own results hold across the band, whose ends lie between the steps.
    let summary = &report.summary.answers;
    let own = |min_score| Threshold { min_score, right: summary.right, wrong: summary.wrong };
    let mut points = [&curve.unchanged.map(own), thresholds.as_slice()].concat();
    points.sort_by(|a, b| a.min_score.total_cmp(&b.min_score));
    let suggested =
        calibration.filter(|whole| !whole.too_few_questions).map(|whole| whole.suggested_min_score);
    Some(context! {
        plot => Serde(Plot::new(&points, curve.unchanged, suggested)),
        thresholds => Serde(thresholds),
        unchanged => Serde(curve.unchanged),
        in_use => run.settings.min_score,
        suggestion => calibration.map(suggestion),
    })
}
