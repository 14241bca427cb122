//! Reads JSON Lines, where each record is a document that keeps its own id.

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;

use super::blocks::size_of_block;
use super::builder::Builder;
use super::limits::{LARGEST_EXTRACTION, LONGEST_LINK, LONGEST_RECORD, too_much};
use crate::document::{Document, Extraction};

/// Bad lines past this many are counted instead of named.
const NAMED: usize = 5;

pub fn read(text: &str) -> Result<Extraction> {
    let mut extraction = Extraction::default();
    let (mut bad, mut size) = (0, 0);
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        match record(line, number) {
            Ok(document) => {
                size += 2 * size_of::<Document>()
                    + document.blocks.iter().map(size_of_block).sum::<usize>();
                ensure!(size <= LARGEST_EXTRACTION, too_much());
                extraction.documents.push(document);
            }
            Err(_) if bad >= NAMED => bad += 1,
            Err(cause) => {
                bad += 1;
                extraction.problems.push(format!("line {number} {cause}"));
            }
        }
    }
    if bad > NAMED {
        extraction.problems.push(format!("{} more lines are not such records", bad - NAMED));
    }
    Ok(extraction)
}

fn record(line: &str, number: u32) -> Result<Document> {
    const FORM: &str = r#"Each line must be like {"id": "a1", "text": "..."}"#;
    ensure!(
        line.len() <= LONGEST_RECORD,
        "is larger than {} MB. Split it into several records",
        LONGEST_RECORD >> 20
    );
    let record: Value = serde_json::from_str(line).map_err(|_| anyhow!("is not JSON. {FORM}"))?;
    let text = record["text"].as_str().ok_or_else(|| anyhow!("has no \"text\". {FORM}"))?;
    let mut builder = Builder::default();
    let title = record["title"].as_str().map(str::trim).filter(|title| !title.is_empty());
    let text = if text.trim().is_empty() { title.unwrap_or_default() } else { text };
    for paragraph in text.split("\n\n") {
        builder.text(paragraph, Some(number));
        builder.end();
    }
    let id = ["id", "_id"].into_iter().find_map(|key| match &record[key] {
        Value::String(id) => Some(id.clone()),
        Value::Number(id) => Some(id.to_string()),
        _ => None,
    });
    ensure!(
        id.as_ref().is_none_or(|id| id.len() <= LONGEST_LINK),
        "has an id of over {LONGEST_LINK} bytes. Shorten it"
    );
    // An empty title stops the file's name from being used as one.
    Ok(Document {
        record: id,
        title: Some(title.unwrap_or_default().to_owned()),
        ..builder.finish()
    })
}
