//! Finds a hit's sentences in its document, which may have been edited since.

use std::ops::RangeInclusive;

use anyhow::Result;

use crate::document::Sentence;
use crate::store::Snapshot;

/// A citation may reach beyond its passage, by up to about this many sentences.
const REACH: u32 = 200;
/// A whole file is searched this many sentences at a time.
const BATCH: u32 = 10_000;

/// The numbers of the sentences that make up `text`: those nearest to the passage `id`, or else the
/// first in the file. Failing that, the passage's own.
pub fn locate(
    snapshot: &dyn Snapshot,
    path: &str,
    id: Option<&str>,
    text: Option<&str>,
) -> Result<Option<RangeInclusive<u32>>> {
    let passage = id.map(|id| passage_numbers(snapshot, path, id)).transpose()?.flatten();
    let Some(text) = text else { return Ok(passage) };
    if let Some(passage) = &passage {
        let (start, end) = (*passage.start(), *passage.end());
        let near = snapshot.sentences(path, start.saturating_sub(REACH)..=end + REACH)?;
        let distance = |run: &RangeInclusive<u32>| {
            start.saturating_sub(*run.end()) + run.start().saturating_sub(end)
        };
        if let Some(nearest) = runs(&near, text).min_by_key(distance) {
            return Ok(Some(nearest));
        }
    }
    for start in (0..).step_by(BATCH as usize) {
        let batch = snapshot.sentences(path, start..=start + BATCH + REACH)?;
        if let Some(first) = runs(&batch, text).next() {
            return Ok(Some(first));
        }
        if batch.len() <= BATCH as usize {
            break;
        }
    }
    Ok(passage)
}

fn passage_numbers(
    snapshot: &dyn Snapshot,
    path: &str,
    id: &str,
) -> Result<Option<RangeInclusive<u32>>> {
    // A single sentence's id is its passage's and then its place.
    for id in [id].into_iter().chain(id.rsplit_once(':').map(|(passage, _)| passage)) {
        for key in snapshot.passages_around(path, id)? {
            let passage = snapshot.passage(key)?;
            if passage.id == id {
                return Ok(Some(passage.numbers()));
            }
        }
    }
    Ok(None)
}

/// Each run of sentences that reads as `text`.
fn runs(sentences: &[Sentence], text: &str) -> impl Iterator<Item = RangeInclusive<u32>> {
    (0..sentences.len()).filter_map(move |start| {
        let mut rest = text.trim();
        for sentence in &sentences[start..] {
            let own = sentence.text.trim();
            let after_bullet =
                || rest.strip_prefix(sentence.bullet())?.trim_start().strip_prefix(own);
            rest = rest.strip_prefix(own).or_else(after_bullet)?.trim_start();
            if rest.is_empty() {
                return Some(sentences[start].number..=sentence.number);
            }
        }
        None
    })
}
