//! Compares a run with a saved one.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use askbook_extract::decode;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{FORMAT_VERSION, Graded, Verdict};

#[derive(Deserialize)]
pub struct Saved {
    results: Vec<SavedResult>,
}

#[derive(Deserialize)]
struct SavedResult {
    question: String,
    verdict: Verdict,
    answer: Option<String>,
}

#[derive(Serialize)]
pub struct Change {
    pub id: String,
    pub question: String,
    pub before: Verdict,
    pub now: Verdict,
    pub answer_before: Option<String>,
    pub answer_now: String,
    /// It was right and no longer is, or it is newly wrong.
    pub regression: bool,
}

impl Saved {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || -> Result<Value> {
            Ok(serde_json::from_str(&decode(&std::fs::read(path)?, None)?)?)
        };
        let path = path.display();
        let unread = |error: &dyn Display| {
            anyhow!(
                "cannot read {path}: {error}. Give --against the output of `askbook eval --json`"
            )
        };
        let saved = read().map_err(|error| unread(&error))?;
        // Before anything else is looked at, since a newer format may differ in all of it.
        ensure!(
            saved["format"].as_u64().unwrap_or(0) <= u64::from(FORMAT_VERSION),
            "{path} is from a newer askbook. Upgrade to read it"
        );
        serde_json::from_value(saved).map_err(|error| unread(&error))
    }

    /// Questions are matched by their text, since ids that aren't given shift with every insertion.
    pub fn changes(&self, results: &[Graded]) -> Result<Vec<Change>> {
        let earlier: HashMap<&str, &SavedResult> =
            self.results.iter().map(|result| (result.question.as_str(), result)).collect();
        let both = results
            .iter()
            .filter_map(|result| Some((result, *earlier.get(result.answer.question.as_str())?)));
        ensure!(
            both.clone().next().is_some(),
            "the saved run shares no question with this one. Give --against a run of the same set"
        );
        let mut changes = Vec::new();
        for (result, before) in both.filter(|(result, before)| result.verdict != before.verdict) {
            let is_no_longer_right = before.verdict.is_right() && !result.verdict.is_right();
            changes.push(Change {
                id: result.id.clone(),
                question: result.answer.question.clone(),
                before: before.verdict,
                now: result.verdict,
                answer_before: before.answer.clone(),
                answer_now: result.answer.answer.clone(),
                regression: is_no_longer_right || result.verdict == Verdict::Wrong,
            });
        }
        Ok(changes)
    }
}
