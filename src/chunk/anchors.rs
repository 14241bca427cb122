//! Content-defined boundaries in a long section, so that an insertion moves only its neighbours.
//!
//! Passages are filled from the top, so in a table of even rows one more row would shift every
//! boundary below it, and all would be embedded again. An anchor is a boundary that depends on the
//! nearby text alone, and filling starts afresh at each.

use askbook_models::fingerprint;

use super::outline::{CountedSentence, is_good_boundary};

/// A section of at most this many passages has no anchors. It is cheap to embed whole, and its
/// passages come out fuller without them.
const MAX_PASSAGES_WITHOUT_ANCHORS: usize = 12;
/// Anchors are at most about this many passages apart.
const PASSAGES_BETWEEN_ANCHORS: usize = 2;

/// The sentences that must begin a passage, in order, and then the section's end.
pub fn anchors(section: &[CountedSentence], budget: usize) -> Vec<usize> {
    let count_tokens = |at: usize| section[at].tokens.max(1);
    if (0..section.len()).map(count_tokens).sum::<usize>() <= MAX_PASSAGES_WITHOUT_ANCHORS * budget
    {
        return vec![section.len()];
    }
    // Sentences are ranked by a hash of their text. The lowest rank wins, and the start of a
    // paragraph ranks below any sentence inside one.
    let ranks: Vec<(bool, String)> = (section.iter())
        .map(|CountedSentence { sentence, .. }| {
            (!is_good_boundary(sentence), fingerprint(&[sentence.text.as_bytes()]))
        })
        .collect();
    // A sentence is an anchor if it is the minimum of a run of sentences longer than the spacing.
    let is_anchor = |&at: &usize| {
        let before =
            (0..at).rev().take_while(|&other| other + 1 == at || ranks[other + 1] > ranks[at]);
        let after =
            (at..section.len()).take_while(|&other| other == at || ranks[other] > ranks[at]);
        let mut tokens = 0;
        before.chain(after).any(|other| {
            tokens += count_tokens(other);
            tokens > PASSAGES_BETWEEN_ANCHORS * budget
        })
    };
    (1..section.len()).filter(is_anchor).chain([section.len()]).collect()
}
