//! Reads question sets: JSON Lines, or CSV as a spreadsheet saves it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use askbook_extract::{decode, delimited};
use serde_json::{Map, Value};

use crate::collection::tidy;
use crate::keeper::{
    Log, as_question, is_no_question, is_unreviewed, phrases, scalar, without_text_mark,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    pub id: String,
    pub question: String,
    /// Any one is right, and none means that the documents don't say. Unknown if absent.
    pub answers: Option<Vec<String>>,
    pub all_of: Vec<String>,
    pub must_not: Vec<String>,
    /// "yes" or "no": a reply that opens with the other is wrong.
    pub polarity: Option<String>,
    pub source: Option<String>,
    /// Words that hold the answer, from one place or several.
    pub evidence: Vec<String>,
    /// Some kinds of question may have a longer answer.
    pub kind: Option<String>,
}

impl Question {
    /// Whether the documents are known to answer it.
    pub fn is_answerable(&self) -> bool {
        self.answers.as_ref().is_some_and(|answers| !answers.is_empty())
    }
}

/// For each query, how relevant each judged document is.
pub type Judgements = HashMap<String, HashMap<String, f64>>;

/// A line number, and the fields of the question there.
type Row = (usize, Map<String, Value>);

pub fn sample() -> Result<Vec<Question>> {
    parse(include_str!("../../eval/questions.jsonl"))
}

pub fn sample_for_comparing() -> Result<Vec<Question>> {
    parse(include_str!("../../eval/compare.jsonl"))
}

pub struct QuestionSet {
    pub questions: Vec<Question>,
    /// How many entries of a log were left out, as not reviewed or dismissed.
    pub left_out: usize,
}

pub fn read(path: &Path) -> Result<QuestionSet> {
    let read = || reviewed(rows(&read_text(path)?)?);
    read().with_context(|| format!("cannot use the question set {}", path.display()))
}

pub fn of_log(log: &Log) -> Result<QuestionSet> {
    let rows = log
        .entries()?
        .iter()
        .map(as_question)
        .zip(1..)
        .map(|(fields, line)| (line, fields))
        .collect();
    reviewed(rows).with_context(|| format!("cannot use the log {}", log.file.display()))
}

fn reviewed(mut rows: Vec<Row>) -> Result<QuestionSet> {
    let left_out = rows.extract_if(.., |(_, fields)| is_unreviewed(fields)).count();
    ensure!(
        left_out == 0 || !rows.is_empty(),
        "none of its questions has been reviewed. Review some first"
    );
    Ok(QuestionSet { questions: questions(&rows)?, left_out })
}

fn read_text(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).map_err(|error| anyhow!("{error}. Check the path"))?;
    ensure!(!bytes.starts_with(b"PK\x03\x04"), "it is a workbook. Save the sheet as CSV");
    decode(&bytes, None)
}

fn parse(text: &str) -> Result<Vec<Question>> {
    questions(&rows(text)?)
}

fn rows(text: &str) -> Result<Vec<Row>> {
    // A fence becomes a blank line, so that the others keep their numbers.
    let lines = text
        .lines()
        .map(|line| if line.starts_with("```") && !line.contains(['"', ',']) { "" } else { line });
    let text = Vec::from_iter(lines).join("\n");
    let mut rows =
        if text.trim_start().starts_with(['{', '[']) { json_rows(&text) } else { csv_rows(&text) }?;
    rows.retain(|(_, fields)| {
        !fields.get("question").and_then(Value::as_str).is_some_and(is_no_question)
    });
    Ok(rows)
}

fn questions(rows: &[Row]) -> Result<Vec<Question>> {
    ensure!(!rows.is_empty(), "it holds no questions. Add one a line");
    let mut ids = HashSet::new();
    let mut read = |at: usize, fields: &Map<String, Value>| {
        let question = question(fields, at + 1)?;
        ensure!(
            ids.insert(question.id.clone()),
            "the id {} is used twice. Give each question its own",
            question.id
        );
        Ok(question)
    };
    rows.iter()
        .enumerate()
        .map(|(at, (line, fields))| read(at, fields).with_context(|| format!("line {line}")))
        .collect()
}

fn json_rows(text: &str) -> Result<Vec<Row>> {
    const REMEDY: &str = r#"Each line must be like {"question": "...", "answers": ["..."]}"#;
    let mut rows = Vec::new();
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let (mut line, mut done) = (1, 0);
    loop {
        let start = text.len() - text[values.byte_offset()..].trim_start().len();
        line += text[done..start].matches('\n').count();
        done = start;
        let Some(value) = values.next() else { return Ok(rows) };
        let items = match value
            .map_err(|error| anyhow!("line {line} is not valid JSON ({error}). {REMEDY}"))?
        {
            Value::Array(items) => items,
            item => vec![item],
        };
        for item in items {
            let Value::Object(fields) = item else {
                bail!("line {line} is not an object. {REMEDY}")
            };
            rows.push((
                line,
                fields.into_iter().map(|(name, value)| (field_name(&name), value)).collect(),
            ));
        }
    }
}

fn csv_rows(text: &str) -> Result<Vec<Row>> {
    let is_blank = |cells: &[String]| cells.iter().all(|cell| cell.trim().is_empty());
    let mut rows = delimited::rows(text)?.into_iter().filter(|(_, cells)| !is_blank(cells));
    let names = rows
        .by_ref()
        .map(|(_, cells)| Vec::from_iter(cells.iter().map(|cell| field_name(cell))))
        .find(|names| names.iter().any(|name| name == "question"));
    let names = names.context("no row names a \"question\" column. Give JSON Lines, or CSV with the columns question and answers")?;
    let mut seen = HashSet::new();
    if let Some(twice) = names.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
        bail!("two columns are called {twice}. Keep one, and separate several answers with |");
    }
    let is_header =
        |cells: &[String]| cells.iter().map(|cell| field_name(cell)).eq(names.iter().cloned());
    rows.filter(|(_, cells)| !is_header(cells))
        .map(|(line, cells)| {
            ensure!(
                is_blank(cells.get(names.len()..).unwrap_or_default()),
                "line {line} has more cells than the header. Put quotes around a cell that holds the separator"
            );
            let cells = cells.iter().map(|cell| without_text_mark(cell));
            let cells = cells.chain(std::iter::repeat("")).map(Value::from);
            Ok((line as usize, names.iter().cloned().zip(cells).collect()))
        })
        .collect()
}

fn field_name(name: &str) -> String {
    match name.trim().to_lowercase().replace([' ', '-'], "_").as_str() {
        "_id" => "id".into(),
        "answer" => "answers".into(),
        "questions" | "query" => "question".into(),
        other => other.into(),
    }
}

fn question(fields: &Map<String, Value>, number: usize) -> Result<Question> {
    let text = |name: &str| {
        fields
            .get(name)
            .map_or(Ok(None), scalar)
            .with_context(|| format!("\"{name}\" must be text"))
    };
    let list = |name: &str| {
        fields
            .get(name)
            .map(phrases)
            .transpose()
            .with_context(|| format!("\"{name}\" must be a list of phrases"))
    };
    // A logged follow-up stands alone only as it was understood. BEIR calls the question "text".
    let question = text("understood_as")?
        .or(text("question")?)
        .or(text("text")?)
        .context("it has no \"question\". Add one, or remove the line")?;
    let (answers, all_of) = (list("answers")?, list("all_of")?.unwrap_or_default());
    ensure!(
        all_of.is_empty() || answers.as_ref().is_some_and(|answers| !answers.is_empty()),
        "it has \"all_of\" and no \"answers\", which would mean that the documents don't say. Put one of the phrases in \"answers\" too"
    );
    let polarity = text("polarity")?.map(|polarity| polarity.to_lowercase());
    ensure!(
        matches!(polarity.as_deref(), None | Some("yes" | "no")),
        "its \"polarity\" is neither yes nor no. Give one of them, or leave it empty"
    );
    Ok(Question {
        id: text("id")?.unwrap_or_else(|| number.to_string()),
        question: tidy(&question)?,
        answers,
        all_of,
        must_not: list("must_not")?.unwrap_or_default(),
        polarity,
        source: text("source")?,
        evidence: match fields.get("evidence") {
            Some(Value::Array(_)) => list("evidence")?.unwrap_or_default(),
            None => list("evidence_snippets")?.unwrap_or_default(),
            Some(_) => {
                let cell = text("evidence")?;
                cell.as_ref()
                    .and_then(|json| serde_json::from_str(json).ok())
                    .unwrap_or(Vec::from_iter(cell))
            }
        },
        kind: text("kind").ok().flatten().map(|kind| kind.to_lowercase()),
    })
}

/// BEIR's `query-id corpus-id score`, or TREC's four columns.
pub fn read_judgements(path: &Path) -> Result<Judgements> {
    read_text(path)
        .and_then(|text| parse_judgements(&text))
        .with_context(|| format!("cannot use the judgements {}", path.display()))
}

fn parse_judgements(text: &str) -> Result<Judgements> {
    const MAX_HEADER_LINES: usize = 5;
    let mut judgements = Judgements::new();
    for (at, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
        if let Some((query, document, score)) = parse_judgement(line) {
            judgements.entry(query.into()).or_default().insert(document.into(), score);
        } else {
            let is_header = judgements.is_empty() && at < MAX_HEADER_LINES;
            ensure!(is_header, "line {} is not a query id, a document id and a score", at + 1);
        }
    }
    ensure!(
        !judgements.is_empty(),
        "it holds no judgements. Each line is a query id, a document id and a score"
    );
    Ok(judgements)
}

/// The query's id, the document's id and the score.
fn parse_judgement(line: &str) -> Option<(&str, &str, f64)> {
    let separators: &[char] = if line.contains('\t') { &['\t'] } else { &[' ', ',', ';'] };
    let cells = line.split(separators).map(|cell| cell.trim_matches([' ', '"']));
    let cells: Vec<&str> = cells.filter(|cell| !cell.is_empty()).collect();
    match cells[..] {
        [query, document, score] | [query, _, document, score] => {
            Some((query, document, score.parse().ok()?))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spreadsheets_csv_reads_like_clean_json_lines() {
        let clean = parse(concat!(
            r#"{"id": "a", "question": "Leave; how much?", "answers": ["28", "twenty-eight"]}"#,
            "\n\n",
            r#"{"id": "b", "question": "Who is the CEO?", "answers": []}"#
        ));
        let saved = "Our questions;;\n;;\nID;Question; Answer\na;\"Leave; how much?\";28 | twenty-eight\n;;\nb;Who is the CEO?;\n";
        assert_eq!(parse(saved).unwrap(), clean.unwrap());
    }

    #[test]
    fn a_fence_and_a_row_of_totals_are_no_questions() {
        let clean = parse("question,answers\nWhy?,So").unwrap();
        assert_eq!(parse("```csv\nquestion,answers\nWhy?,So\nTotal,1\n```").unwrap(), clean);
        assert_eq!(
            parse("```json\n{\"question\": \"Why?\", \"answers\": [\"So\"]}\n```").unwrap(),
            clean
        );
    }

    #[test]
    fn evidence_is_one_text_or_a_list() {
        let evidence = |value: &str| {
            let line = format!(r#"{{"question": "Why?", "answers": ["a"], "evidence": {value}}}"#);
            parse(&line).unwrap().remove(0).evidence
        };
        assert_eq!(evidence(r#""Pack; then go.""#), ["Pack; then go."]);
        assert_eq!(evidence(r#"["Pack.", "Go."]"#), ["Pack.", "Go."]);
    }

    #[test]
    fn a_malformed_set_names_the_line_and_the_cause() {
        let good = r#"{"id": 1, "question": "Why?", "answers": []}"#;
        for (text, expected) in [
            (format!("{good}\n\n{{\"question\": \n{good}"), "line 3 is not valid JSON"),
            (format!("{good}\n{{\"answers\": []}}"), "line 2: it has no \"question\""),
            (format!("{good}\n{good}"), "line 2: the id 1 is used twice"),
            (
                r#"{"question": "Why?", "answers": {"a": 1}}"#.into(),
                "line 1: \"answers\" must be a list",
            ),
            ("question,answers\nWhy, though?,28".into(), "line 2 has more cells"),
            (
                "question,answers,all_of\nWhat?,,pad|badge".into(),
                "line 2: it has \"all_of\" and no",
            ),
            ("a,b\n1,2".into(), "no row names a \"question\" column"),
        ] {
            let error = format!("{:#}", parse(&text).unwrap_err());
            assert!(error.contains(expected), "{error}");
        }
    }
}
