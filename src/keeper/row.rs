//! An entry as a row of a spreadsheet, which is also a row of a question set.

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use super::entry::{Complaint, Entry, KnownAnswer, Pinned, Review, Source};
use super::sheet::{Row, field_name, phrases};

/// Those of a log from before it was in a database.
pub const LOG_COLUMNS: [&str; 14] = [
    "question",
    "review",
    "answers",
    "all_of",
    "source",
    "evidence",
    "why",
    "declined",
    "marked_wrong",
    "first",
    "last",
    "given",
    "comments",
    "understood_as",
];
/// Those that an export has besides.
pub const EXPORT_COLUMNS: [&str; 8] = [
    "pinned",
    "pinned_source",
    "pinned_sentence",
    "pin",
    "typed",
    "complaints",
    "entry",
    "revision",
];

/// The values of `why`.
const DECLINED: &str = "declined";
const MARKED_WRONG: &str = "marked wrong";
/// The values of `review`.
const OPEN: &str = "open";
const ANSWERED: &str = "answered";
const SILENT: &str = "silent";
/// Silent, and waiting again.
const REOPENED: &str = "reopened";
const DISMISSED: &str = "dismissed";

/// `pin` is the one in force, which may be from the keeper's file.
pub fn of_entry(entry: &Entry, pin: Option<&Pinned>, revision: u64) -> Map<String, Value> {
    let Entry { review: Review { known, is_waiting, .. }, declined, marked_wrong, .. } = entry;
    let review = match (is_waiting, known) {
        (true, _) if entry.is_known_to_be_silent() => REOPENED,
        (true, _) => OPEN,
        (false, None) => DISMISSED,
        (false, _) if entry.is_known_to_be_silent() => SILENT,
        (false, _) => ANSWERED,
    };
    let (answer, source, kind) = match pin {
        Some(Pinned::Answer { answer, source }) => (Some(answer), source.as_ref(), None),
        Some(Pinned::Silence) => (None, None, Some("silence")),
        Some(Pinned::Removed) => (None, None, Some("removed")),
        None => (None, None, None),
    };
    let known = known.clone().unwrap_or_default();
    let why =
        (entry.count() > 0).then_some(if *marked_wrong > 0 { MARKED_WRONG } else { DECLINED });
    let Value::Object(mut row) = json!({
        "question": entry.question, "review": review, "pinned": answer,
        "answers": known.answers, "all_of": known.all_of, "source": known.source, "evidence": known.evidence,
        "why": why, "declined": declined, "marked_wrong": marked_wrong, "first": entry.first, "last": entry.last,
        "given": entry.given, "comments": entry.comments().join("\n"), "typed": entry.typed,
        "pinned_source": source.map(|source| &source.path), "pinned_sentence": source.map(|source| &source.sentence),
        "pin": kind, "complaints": entry.complaints, "entry": entry.id, "revision": revision,
    }) else {
        return Map::new();
    };
    for (name, value) in &entry.own {
        let is_taken = EXPORT_COLUMNS.contains(&field_name(name).as_str());
        row.insert(if is_taken { format!("own {name}") } else { name.clone() }, value.clone());
    }
    row
}

/// The entry as a question set has it, with the names of its fields as a reader gives them.
pub fn as_question(entry: &Entry) -> Map<String, Value> {
    let row = of_entry(entry, None, 0).into_iter();
    let mut row = Map::from_iter(row.map(|(name, value)| (field_name(&name), value)));
    row.entry("id").or_insert(entry.number.into());
    row
}

/// Without `is_export`, the columns that only an export has are the keeper's own.
pub fn to_entry(row: &Row, is_export: bool) -> Result<Entry> {
    let exported = |name: &str| row.text(name).filter(|_| is_export);
    let (typed, whole) =
        (row.text("question").context("it has no question")?, row.text("understood_as"));
    // A row without counts stands for one time.
    let count = |field: &str, label: &str| {
        let stated = row
            .text(field)
            .map(|text| count(&text).with_context(|| format!("{field} is not a count")));
        stated.unwrap_or(Ok(u64::from(row.text("why").as_deref() == Some(label))))
    };
    let marked_wrong = count("marked_wrong", MARKED_WRONG)?;
    let is_ours =
        |name: &str| LOG_COLUMNS.contains(&name) || is_export && EXPORT_COLUMNS.contains(&name);
    let pin = match (exported("pinned"), exported("pin").as_deref()) {
        (Some(answer), _) => {
            let source = exported("pinned_source").zip(exported("pinned_sentence"));
            Some(Pinned::Answer {
                answer,
                source: source.map(|(path, sentence)| Source { path, sentence }),
            })
        }
        (None, Some("silence")) => Some(Pinned::Silence),
        (None, Some("removed")) => Some(Pinned::Removed),
        _ => None,
    };
    let listed = exported("complaints").and_then(|json| serde_json::from_str(&json).ok());
    let is_pin_alone = pin.is_some() && review(&row.fields).is_empty() && !has_answers(&row.fields);
    Ok(Entry {
        typed: exported("typed").or(whole.as_ref().map(|_| typed.clone())),
        question: whole.unwrap_or(typed),
        declined: count("declined", DECLINED)?,
        marked_wrong,
        first: row.text("first"),
        last: row.text("last"),
        given: row.text("given"),
        complaints: with_comments(listed.unwrap_or_default(), row, marked_wrong > 0),
        review: Review {
            is_waiting: is_waiting(&row.fields),
            known: (!is_unreviewed(&row.fields) && !is_pin_alone)
                .then(|| known_answer(row))
                .transpose()?,
            pin,
            ..Review::default()
        },
        own: row.other_fields(is_ours),
        ..Entry::default()
    })
}

fn known_answer(row: &Row) -> Result<KnownAnswer> {
    let list = |name: &str| {
        let listed = row.fields.get(name).map(phrases).transpose();
        anyhow::Ok(
            listed.with_context(|| format!("{name} is not a list of phrases"))?.unwrap_or_default(),
        )
    };
    let evidence = row.text("evidence");
    let listed_evidence = evidence.as_ref().and_then(|json| serde_json::from_str(json).ok());
    Ok(KnownAnswer {
        answers: list("answers")?,
        all_of: list("all_of")?,
        source: row.text("source"),
        evidence: listed_evidence.unwrap_or(Vec::from_iter(evidence)),
    })
}

/// Adds the lines of `comments` that no complaint has.
fn with_comments(
    mut complaints: Vec<Complaint>,
    row: &Row,
    is_marked_wrong: bool,
) -> Vec<Complaint> {
    let (listed, given) = (complaints.len(), row.text("given").filter(|_| is_marked_wrong));
    for comment in
        row.text("comments").unwrap_or_default().lines().map(|line| Some(line.to_owned()))
    {
        if !complaints[..listed].iter().any(|complaint| complaint.comment == comment) {
            complaints.push(Complaint { comment, given: given.clone(), ..Complaint::default() });
        }
    }
    if complaints.is_empty() && given.is_some() {
        complaints.push(Complaint { given, ..Complaint::default() });
    }
    complaints
}

/// As a spreadsheet may show it: 1200, 1,200, 1.200, 1 200 or 1200.0. It is held to 32 bits, so
/// that no sum overflows.
fn count(text: &str) -> Option<u64> {
    let mut groups = text.split(|c: char| c.is_whitespace() || ",.'’".contains(c));
    let mut digits = groups.next()?.to_owned();
    digits.extend(groups.take_while(|group| group.len() == 3));
    digits.parse::<u64>().ok().map(|count| count.min(u32::MAX.into()))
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
        OPEN | REOPENED => true,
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
