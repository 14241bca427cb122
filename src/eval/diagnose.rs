//! Finds the stage at which an answer was lost.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use askbook_extract::Format;
use serde::Serialize;

use super::{NormalisedText, Question, Verdict};
use crate::answer::Answer;
use crate::document::Hit;
use crate::store::{FileRecord, Snapshot};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    NotInIndex,
    NotRetrieved,
    NotSelected,
    WronglyDeclined,
    Misread,
    WronglyAnswered,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::NotInIndex => "not in the index",
            Self::NotRetrieved => "passage not found",
            Self::NotSelected => "other passage chosen",
            Self::WronglyDeclined => "wrongly declined",
            Self::Misread => "misread",
            Self::WronglyAnswered => "wrongly answered",
        }
    }

    /// What a user can do about it.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::NotInIndex => "check `askbook status`, and the expected answer's wording",
            Self::NotRetrieved => "use the askers' words in that section or its heading",
            Self::NotSelected => "state the fact in one sentence that names its subject",
            Self::WronglyDeclined => "reword the sentence, or see `eval --calibrate`",
            Self::Misread => "shorten the sentence, or list more forms of the answer",
            Self::WronglyAnswered => "add the missing fact, or see `eval --calibrate`",
        }
    }
}

/// Whether the hit has a known answer or the labelled evidence, and is from the labelled source.
pub fn is_relevant(question: &Question, hit: &Hit) -> bool {
    let is_source =
        |source: &String| hit.document == *source || Path::new(&hit.path).ends_with(source);
    let words = NormalisedText::new(&format!("{} {}", hit.heading, hit.text));
    let answers = question.answers.as_deref().unwrap_or_default();
    let has_answer = words.contains_any(answers) || words.contains_any(&question.evidence);
    has_answer && question.source.as_ref().is_none_or(is_source)
}

/// The questions' sources that name no indexed file. Any might be the id of a JSON Lines record.
pub fn unknown_sources<'a>(
    questions: &'a [Question],
    snapshot: &dyn Snapshot,
) -> Result<BTreeSet<&'a String>> {
    let files = snapshot.files()?;
    let may_contain = |file: &FileRecord, source| {
        Path::new(&file.path).ends_with(source)
            || matches!(Format::of(Path::new(&file.path), 0), Ok(Format::Records))
    };
    let sources = questions.iter().filter_map(|question| question.source.as_ref());
    Ok(sources.filter(|&source| !files.iter().any(|file| may_contain(file, source))).collect())
}

pub fn stage(
    question: &Question,
    answer: &Answer,
    verdict: Verdict,
    snapshot: &dyn Snapshot,
) -> Result<Option<Stage>> {
    let answers = question.answers.as_deref().unwrap_or_default();
    let any = |hits: &[Hit]| hits.iter().any(|hit| is_relevant(question, hit));
    Ok(Some(match verdict {
        Verdict::Correct | Verdict::Declined => return Ok(None),
        _ if answers.is_empty() => Stage::WronglyAnswered,
        Verdict::Missed if any(&answer.trace.selected) => Stage::WronglyDeclined,
        _ if any(&answer.trace.selected) => Stage::Misread,
        _ if any(&answer.trace.retrieved) => Stage::NotSelected,
        _ if is_indexed(question, snapshot)? => Stage::NotRetrieved,
        _ => Stage::NotInIndex,
    }))
}

fn is_indexed(question: &Question, snapshot: &dyn Snapshot) -> Result<bool> {
    const SEARCH_DEPTH: usize = 500;
    let phrases: Vec<String> =
        question.answers.iter().flatten().chain(&question.evidence).cloned().collect();
    for (key, _) in snapshot.keyword_search(&phrases, SEARCH_DEPTH)? {
        if is_relevant(question, &snapshot.passage(key)?.hit(0.0)) {
            return Ok(true);
        }
    }
    Ok(false)
}
