//! `askbook eval`: runs a question set and reports on it.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use askbook_models::Needs;

use super::args::{AnswerArgs, CollectionArgs};
use super::conclusion::{of_pins, of_setup, percent, suggestion};
use super::outcome::Outcome;
use super::terminal::{self, Style, counted, paint, safe, wrapped};
use super::{eval_html, meter, report};
use crate::answer::Note;
use crate::collection::{Collection, Options};
use crate::eval::against::{Change, Saved};
use crate::eval::calibrate::{Calibration, Run};
use crate::eval::retrieval::run_retrieval;
use crate::eval::{self, Question, QuestionSet, Report, RetrievalMetrics, Verdict, questions};

#[derive(clap::Args)]
pub struct Eval {
    /// Questions with known answers: JSON Lines, CSV or a log [default: --log-unanswered, or the sample's]
    file: Option<PathBuf>,
    /// Answer from the model's memory, without the documents
    #[arg(long, conflicts_with_all = ["retrieval_only", "qrels", "calibrate", "quote", "rebuild"])]
    no_rag: bool,
    /// Only measure whether the right passages are found
    #[arg(long, conflicts_with_all = ["min_right", "against", "calibrate"])]
    retrieval_only: bool,
    /// Relevance judgements, as in BEIR; implies --retrieval-only
    #[arg(long, value_name = "FILE", conflicts_with_all = ["min_right", "against", "calibrate"])]
    qrels: Option<PathBuf>,
    /// Exit with 1 if less than this share is right
    #[arg(long, value_name = "FRACTION", value_parser = fraction)]
    min_right: Option<f64>,
    /// List what changed since a run saved with --json, and exit with 1 if anything got worse
    #[arg(long, value_name = "EARLIER.json")]
    against: Option<PathBuf>,
    /// Show the right and wrong shares at each threshold, and suggest a --min-score
    #[arg(long)]
    calibrate: bool,
    /// Also write a report as one web page, with a plot of right and wrong by threshold
    #[arg(long, value_name = "FILE", conflicts_with_all = ["retrieval_only", "qrels"])]
    html: Option<PathBuf>,
    /// Write each question's signals and scores, for refitting the weights
    #[arg(long, value_name = "FILE", hide = true)]
    signals: Option<PathBuf>,
    /// Keep the judge's replies in this file, and use those that it has
    #[arg(long, value_name = "FILE", hide = true)]
    replies: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    collection: CollectionArgs,
    #[command(flatten)]
    answering: AnswerArgs,
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|value| (0.0..=1.0).contains(value))
        .ok_or("give a fraction from 0 to 1, such as 0.8")
}

impl Eval {
    pub fn run(&self) -> Result<Outcome> {
        let set = match self.file.as_ref().or(self.collection.log_unanswered.as_ref()) {
            Some(file) => self.collection.question_set(file)?,
            None if self.collection.options().is_sample() => {
                QuestionSet { questions: questions::sample()?, left_out: 0 }
            }
            None => bail!(
                "your own documents need their own questions: `askbook eval --docs PATH questions.csv`"
            ),
        };
        let questions = set.questions.clone();
        if self.retrieval_only || self.qrels.is_some() {
            return self.run_retrieval(&questions);
        }
        for question in &questions {
            ensure!(question.answers.is_some(), eval::no_answers(question));
        }
        if let Some(path) = &self.html {
            report::check_place(path, "--html")?;
        }
        let saved = self.against.as_deref().map(Saved::read).transpose()?;
        let mut settings = self.answering.chosen()?;
        settings.keep_signals = self.signals.is_some();
        let mut collection = if self.no_rag {
            settings = settings.without_rag();
            self.collection.open_without_rag()?
        } else {
            self.open_for(&questions, self.collection.needs(&settings))?
        };
        let mut report = eval::run(&mut collection, &set, &settings, meter::questions)?;
        note_missing_models(&report);
        report.changes = saved.map(|saved| saved.changes(&report.results)).transpose()?;
        if self.calibrate {
            let run = Run { questions: &questions, results: &report.results, settings: &settings };
            report.calibration = Some(run.calibrate(&mut collection, meter::questions)?);
        }
        if let Some(path) = &self.signals {
            let lines = questions
                .iter()
                .zip(&report.results)
                .map(|(question, result)| format!("{}\n", eval::signals(question, result)));
            std::fs::write(path, lines.collect::<String>())
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        // If printing fails the report is still written, and if writing fails it has been printed.
        let printed = self.print(&questions, &report);
        if let Some(path) = &self.html {
            let run = Run { questions: &questions, results: &report.results, settings: &settings };
            let page = eval_html::page(&report, run, self.file.as_deref())?;
            report::write(path, &page, "--html")?;
        }
        printed?;
        Ok(self.outcome(&report))
    }

    fn print(&self, questions: &[Question], report: &Report) -> Result<()> {
        if !self.json {
            return terminal::line(&describe(questions, report).join("\n"));
        }
        if let Some(calibration) = report.calibration.as_ref().filter(|it| it.too_few_questions) {
            terminal::note(&suggestion(calibration));
        }
        terminal::json(report)
    }

    /// The collection, with a note if the questions name sources that it lacks.
    fn open_for(&self, questions: &[Question], needs: Needs) -> Result<Collection> {
        let mut options = Options { needs, ..self.collection.options() };
        options.models.replies.clone_from(&self.replies);
        options.private.extend(self.file.clone());
        // Whoever tests a log with the file's pins means those of its review too.
        options.log = options.log.or(self.file.clone().filter(|_| options.pinned.is_some()));
        let collection = self.collection.open_updated(options)?;
        let unknown = eval::unknown_sources(questions, &*collection.snapshot()?)?;
        if let Some(first) = unknown.first() {
            terminal::note(&format!(
                "No indexed file matches {} of the questions, such as {first}. Give paths from within the --docs folder, or their answers count as not found.",
                terminal::counted(unknown.len(), "source")
            ));
        }
        Ok(collection)
    }

    fn run_retrieval(&self, questions: &[Question]) -> Result<Outcome> {
        let judgements = self.qrels.as_deref().map(questions::read_judgements).transpose()?;
        let search = &self.answering.search;
        let report = run_retrieval(
            &mut self.open_for(questions, Needs::default())?,
            questions,
            search.retrieval(search.pipeline),
            judgements.as_ref(),
            meter::questions,
        )?;
        if self.json {
            terminal::json(&report)?;
            return Ok(Outcome::Done);
        }
        for result in &report.results {
            let rank = result.rank.map_or("not found".to_owned(), |rank| format!("rank {rank}"));
            terminal::line(&format!("{rank:<9} {}  {}", safe(&result.id), safe(&result.question)))?;
        }
        terminal::line(&format!("\n{}", retrieval_line(&report.summary).unwrap_or_default()))?;
        Ok(Outcome::Done)
    }

    fn outcome(&self, report: &Report) -> Outcome {
        let right = report.summary.answers.right;
        let regressions =
            report.changes.iter().flatten().filter(|change| change.regression).count();
        match self.min_right {
            Some(least) if right < least => {
                Outcome::CheckFailed(format!("{right:.3} right is under --min-right {least}"))
            }
            _ if regressions > 0 => {
                Outcome::CheckFailed(format!("{} got worse", counted(regressions, "question")))
            }
            _ => Outcome::Done,
        }
    }
}

/// The figures would otherwise pass for those of a model that never ran.
fn note_missing_models(report: &Report) {
    let notes = report.results.iter().flat_map(|result| &result.answer.shortfalls);
    let missing = Vec::from_iter(notes.filter_map(|note| match note {
        Note::NoJudge(cause) => Some(("judge", cause)),
        Note::NoGenerator(cause) => Some(("generator", cause)),
        _ => None,
    }));
    if let Some((model, cause)) = missing.first() {
        let answers = counted(missing.len(), "answer");
        terminal::note(&format!("The {model} could not be had for {answers}: {cause}."));
    }
}

pub fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Correct | Verdict::Declined => Style::Green,
        Verdict::Missed => Style::Yellow,
        Verdict::Wrong => Style::Red,
    }
}

fn describe(questions: &[Question], report: &Report) -> Vec<String> {
    const INDENT: &str = "         ";
    let mut lines = Vec::new();
    for (question, result) in questions.iter().zip(&report.results) {
        let verdict =
            paint(verdict_style(result.verdict), &format!("{:<9}", result.verdict.name()));
        let pinned = if result.answer.pinned { "  (pinned)" } else { "" };
        let asked =
            wrapped(&safe(&format!("{}  {}{pinned}", result.id, question.question)), INDENT);
        lines.push(format!("{verdict}{}", asked.trim_start()));
        if !result.verdict.is_right() {
            let expected =
                question.answers.iter().flatten().next().map_or("I don't know.", String::as_str);
            let stage =
                result.stage.map(|stage| format!("\nlost: {}", stage.name())).unwrap_or_default();
            lines.push(wrapped(
                &safe(&format!("said: {}\nexpected: {expected}{stage}", result.answer.answer)),
                INDENT,
            ));
        }
    }
    let summary = &report.summary.answers;
    let about = if report.sample { " on the sample handbook" } else { "" };
    let model = report.model.as_deref().unwrap_or("no answering model");
    lines.push(format!(
        "\n{}{about}, with {}",
        counted(summary.questions, "question"),
        safe(model)
    ));
    for (name, share, meaning) in [
        ("right", summary.right, "correct, or rightly declined"),
        ("useful", summary.useful, "correct, of the questions that have an answer"),
        ("wrong", summary.wrong, "answered, but not correctly"),
        ("missed", summary.missed, "declined, though the documents answer it"),
        ("declined", summary.declined, "rightly or not"),
        ("quoted", summary.quoted, "answered in the documents' own words"),
    ] {
        let [low, high] = summary.intervals[name].map(percent);
        lines.push(format!(
            "  {name:<9}{:>4}  {:<15} {meaning}",
            percent(share),
            format!("({low} to {high})")
        ));
    }
    lines.push("  The ranges are 95% confidence intervals.".to_owned());
    lines.extend(of_pins(&summary.pins, summary.questions).map(|text| wrapped(&text, "")));
    lines.push(wrapped(&safe(&of_setup(&report.setup)), ""));
    lines.extend(retrieval_line(&report.summary.retrieval));
    lines.push(format!(
        "Time: median {:.2} s, 95th percentile {:.2} s",
        summary.median_seconds, summary.p95_seconds
    ));
    if !summary.lost_at.is_empty() {
        lines.push("\nWhere answers were lost:".to_owned());
    }
    for (stage, count) in &summary.lost_at {
        let (name, remedy) = (stage.name(), stage.remedy());
        lines.push(format!("{count:>4} {name:<17} {remedy}"));
    }
    lines.extend(report.changes.iter().flat_map(|found| changes(found)));
    lines.extend(report.calibration.iter().flat_map(trade_off));
    lines
}

fn retrieval_line(ranking: &RetrievalMetrics) -> Option<String> {
    let ndcg = ranking
        .ndcg_at_10
        .map(|ndcg| format!(", and its order scores {ndcg:.3} of 1 (nDCG@10)"))
        .unwrap_or_default();
    let [first, three, twenty] =
        [ranking.recall_at_1?, ranking.recall_at_3?, ranking.recall_at_20?].map(percent);
    Some(format!(
        "Search: the right passage came first for {first}, in the first 3 for {three} and in the first 20 for {twenty}{ndcg}"
    ))
}

fn changes(changes: &[Change]) -> Vec<String> {
    let mut lines =
        vec![format!("\nSince the saved run, {} changed.", counted(changes.len(), "verdict"))];
    lines.extend(changes.iter().map(|change| {
        let mark = if change.regression {
            paint(Style::Red, "worse ")
        } else {
            paint(Style::Green, "better")
        };
        format!(
            "  {mark} {}: {} to {}  {}",
            safe(&change.id),
            change.before.name(),
            change.now.name(),
            safe(&change.question)
        )
    }));
    lines
}

fn trade_off(calibration: &Calibration) -> Vec<String> {
    let mut lines = vec!["\nmin-score  right  wrong".to_owned()];
    let rows = calibration.thresholds.iter();
    lines.extend(rows.map(|row| {
        format!("{:>9.2}  {:>5}  {:>5}", row.min_score, percent(row.right), percent(row.wrong))
    }));
    lines.push(wrapped(&suggestion(calibration), ""));
    lines
}
