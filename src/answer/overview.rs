//! Finds the page that a request for a summary is about, as a place to read.

use anyhow::Result;

use crate::document::{Hit, Passage};
use crate::language::Language;
use crate::retrieve::Results;
use crate::store::Snapshot;

const MAX_SECTIONS: usize = 12;
/// Only this many passages of a long file are looked through for its sections.
const MAX_PASSAGES: usize = 400;

/// The opening passage of each section of the page whose name or headings best match the request.
pub fn sections(
    results: &Results,
    language: &Language,
    snapshot: &dyn Snapshot,
) -> Result<Vec<Hit>> {
    let matched_idf = |text: &str| -> f32 {
        let stems = language.stems(text);
        results
            .query
            .terms
            .iter()
            .filter(|term| stems.matches(&term.stem))
            .map(|term| term.idf)
            .sum()
    };
    // The title counts twice, so that a page beats a section of the same name.
    let score = |passage: &Passage| {
        matched_idf(&format!("{} {}", passage.path, passage.title()))
            + matched_idf(passage.heading())
    };
    let scored = results.found.iter().rev().map(|found| (score(&found.passage), &found.passage));
    let Some((_, best)) =
        scored.filter(|(score, _)| *score > 0.0).max_by(|a, b| a.0.total_cmp(&b.0))
    else {
        return Ok(Vec::new());
    };
    let keys = snapshot.passages_of(&best.path)?;
    let passages = keys.into_iter().take(MAX_PASSAGES).map(|key| snapshot.passage(key));
    let mut passages = passages.collect::<Result<Vec<_>>>()?;
    passages.retain(|passage| passage.document == best.document && score(passage) >= score(best));
    passages.dedup_by(|a, b| a.heading() == b.heading());
    if passages.is_empty() {
        passages.push(best.clone());
    }
    Ok(passages.iter().take(MAX_SECTIONS).map(|passage| passage.hit(0.0)).collect())
}
