//! `askbook compare`: four pipelines side by side, as a table, Markdown, HTML or JSON.

use std::path::PathBuf;

use anyhow::{Result, bail};
use askbook_models::Needs;
use comfy_table::{ColumnConstraint, ContentLineStyle, LineStyle, Table, TableStyle, Width};

use super::args::{AnswerArgs, CollectionArgs, PipelineArg};
use super::outcome::Outcome;
use super::terminal::{self, safe, wrapping};
use super::{compare_html, conclusion, meter, report};
use crate::answer::Origin;
use crate::collection::tidy;
use crate::eval::compare::{COLUMNS, Cell, Comparison, Row, Totals, compare};
use crate::eval::{Question, QuestionSet, questions};
use crate::text::markdown_text;

#[derive(clap::Args)]
#[command(mut_arg("pipeline", |arg| arg.hide(true)))]
pub struct Compare {
    /// The questions [default: a few on the sample handbook]
    question: Vec<String>,
    /// Take questions, and any known answers, from a JSON Lines or CSV file
    #[arg(long, value_name = "FILE")]
    questions: Option<PathBuf>,
    /// [default: table, or what the name of --output suggests]
    #[arg(long, value_enum, conflicts_with = "json")]
    format: Option<Format>,
    /// Write to this file instead of the terminal
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    collection: CollectionArgs,
    #[command(flatten)]
    answering: AnswerArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Markdown,
    Html,
}

impl Compare {
    pub fn run(&self) -> Result<Outcome> {
        let questions = self.questions()?;
        if let Some(path) = &self.output {
            report::check_place(path, "--output")?;
        }
        if self.answering.search.pipeline == PipelineArg::Basic {
            terminal::note("compare always shows both pipelines; --pipeline is not used.");
        }
        let (basic, checked) = (
            self.answering.with_template(PipelineArg::Basic)?,
            self.answering.with_template(PipelineArg::Checked)?,
        );
        let comparison = compare(
            &mut self
                .collection
                .open_to_search(Needs { generator: true, ..self.collection.needs(&checked) })?,
            &questions,
            &basic,
            &checked,
            meter::questions,
        )?;
        let by_name = || match askbook_extract::extension(self.output.as_deref()?).as_str() {
            "html" | "htm" => Some(Format::Html),
            "md" => Some(Format::Markdown),
            _ => None,
        };
        let text = match self.format.or_else(by_name).unwrap_or(Format::Table) {
            _ if self.json => serde_json::to_string(&comparison)? + "\n",
            Format::Table => table(&comparison, terminal::width().unwrap_or(120).min(160)),
            Format::Markdown => markdown(&comparison),
            Format::Html => compare_html::page(&comparison)?,
        };
        match &self.output {
            Some(path) => report::write(path, &text, "--output")?,
            None => terminal::write(&text)?,
        }
        Ok(Outcome::Done)
    }

    fn questions(&self) -> Result<QuestionSet> {
        let typed = self
            .question
            .iter()
            .map(|text| Ok(Question { question: tidy(text)?, ..Question::default() }));
        let mut all = typed.collect::<Result<Vec<_>>>()?;
        let mut left_out = 0;
        match &self.questions {
            Some(file) => {
                let set = self.collection.question_set(file)?;
                all.extend(set.questions);
                left_out = set.left_out;
            }
            None if !all.is_empty() => {}
            None if self.collection.options().is_sample() => {
                all = questions::sample_for_comparing()?
            }
            None => bail!(
                "your own documents need their own questions. Type them after `compare`, or add --questions FILE"
            ),
        }
        Ok(QuestionSet { questions: all, left_out })
    }
}

fn caption(comparison: &Comparison) -> String {
    let documents = if comparison.sample { "the sample handbook" } else { "your documents" };
    format!(
        "Answers by {} on {documents}. RAG gives the model the sentences nearest to the question, and the rule tells it to say \"I don't know\". Checked is askbook's own way, with {}: it answers only from a passage that it is confident of. A cosine says how near in meaning a sentence is to the question, at most 1. {}",
        comparison.model.as_deref().unwrap_or("no model"),
        comparison.judge.as_ref().map_or("no judge".to_owned(), |name| format!("the judge {name}")),
        conclusion::of_setup(&comparison.setup)
    )
}

fn cell_text(cell: &Cell) -> String {
    let verdict = cell.verdict.map(|verdict| format!("[{}] ", verdict.name())).unwrap_or_default();
    let quoted = match cell.answer.origin {
        _ if cell.answer.pinned => "Pinned: ",
        Some(Origin::Quoted) => "Quoted: ",
        _ => "",
    };
    format!("{verdict}{quoted}{}", cell.answer.answer)
}

/// What each pipeline went by, with its scores.
fn evidence(row: &Row) -> Vec<String> {
    let given = row.retrieved.iter().map(|hit| ("RAG was given", "cosine", hit));
    let cited = row.checked.answer.citations.iter().map(|hit| ("Checked cites", "confidence", hit));
    given
        .chain(cited)
        .map(|(who, score, hit)| {
            format!(
                "{who} {} ({score} {:.2}): {}",
                crate::printable::line(&hit.place()),
                hit.score,
                hit.text
            )
        })
        .collect()
}

fn totals_text(totals: &Totals) -> String {
    format!("{} right, {} wrong, {} missed", totals.right, totals.wrong, totals.missed)
}

/// One text under each of [`COLUMNS`], in columns of equal width.
fn side_by_side(texts: impl IntoIterator<Item = String>, width: usize) -> String {
    const RULE: LineStyle = LineStyle::none().fill('─');
    const CELLS: ContentLineStyle = ContentLineStyle::none().junction('│');
    const STYLE: TableStyle = TableStyle::new()
        .top_border(RULE.junction('┬'))
        .header_lines(CELLS)
        .header_separator(RULE.junction('┼'))
        .content_lines(CELLS)
        .bottom_border(RULE.junction('┴'));
    let dividers = COLUMNS.len() - 1;
    let column = Width::Fixed(((width - dividers) / COLUMNS.len()) as u16);
    let mut table = Table::new();
    table.load_style(STYLE).set_header(COLUMNS);
    table.add_row(texts.into_iter().map(|text| safe(&text)));
    table.set_constraints(COLUMNS.map(|_| ColumnConstraint::Absolute(column)));
    table.trim_fmt() + "\n"
}

fn table(comparison: &Comparison, width: usize) -> String {
    let fill = |text: &str, indent| {
        textwrap::fill(&safe(text), wrapping(width).subsequent_indent(indent)) + "\n"
    };
    let mut text = fill(&caption(comparison), "");
    for row in &comparison.rows {
        text += &format!("\n{}", fill(&row.question, ""));
        text.extend(row.truth.iter().map(|truth| fill(&format!("Truth: {truth}"), "")));
        text += &side_by_side(row.cells().map(cell_text), width);
        text.extend(evidence(row).iter().map(|line| fill(line, "    ")));
    }
    if !comparison.totals.is_empty() {
        text += "\nTotals\n";
        text += &side_by_side(comparison.totals.iter().map(totals_text), width);
        text += &fill(&conclusion::of_comparison(comparison).join(" "), "");
    }
    text
}

fn markdown(comparison: &Comparison) -> String {
    let row_of = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let mut text = escaped(&caption(comparison)) + "\n\n";
    text += &row_of(
        [&["Question", "Truth"], &COLUMNS[..], &["Evidence"]]
            .concat()
            .into_iter()
            .map(String::from)
            .collect(),
    );
    text += &row_of(vec!["---".to_owned(); 7]);
    for row in &comparison.rows {
        let mut cells = vec![row.question.clone(), row.truth.clone().unwrap_or_default()];
        cells.extend(row.cells().map(cell_text));
        cells.push(evidence(row).join("\n"));
        text += &row_of(cells.iter().map(|cell| escaped(cell)).collect());
    }
    if !comparison.totals.is_empty() {
        let totals = comparison.totals.iter().map(totals_text);
        text += &row_of(
            ["**Totals**".to_owned(), String::new()]
                .into_iter()
                .chain(totals)
                .chain([String::new()])
                .collect(),
        );
        text += &format!("\n{}\n", escaped(&conclusion::of_comparison(comparison).join(" ")));
    }
    text
}

/// Text that Markdown shows as it is, within one table cell.
fn escaped(text: &str) -> String {
    markdown_text(&safe(text)).replace('\n', "<br>")
}

#[cfg(test)]
mod tests {
    use textwrap::core::display_width;

    use super::*;

    #[test]
    fn the_table_keeps_within_its_width_and_loses_no_text() {
        let texts = ["7 ".repeat(40), "語".repeat(40), String::new(), "one\ntwo".to_owned()];
        for width in [30, 80, 160] {
            let table = side_by_side(texts.clone(), width);
            assert!(table.lines().all(|line| display_width(line) <= width), "{table}");
            assert_eq!((table.matches('7').count(), table.matches('語').count()), (40, 40));
        }
    }
}
