//! Content-defined boundaries in a long section, so that an insertion moves only its neighbours.
//!
//! Passages are filled from the top, so in a table of even rows one more row would shift every
//! boundary below it, and all would be embedded again. An anchor is a boundary that depends on the
//! nearby text alone, and filling starts afresh at each.

use super::outline::{Sized, is_seam};
use crate::document::fingerprint;

/// A section of at most this many passages has no anchors. It is cheap to embed whole, and its
/// passages come out fuller without them.
const SHORT_SECTION: usize = 12;
/// Anchors are at most about this many passages apart.
const SPACING: usize = 2;

/// The sentences that must begin a passage, in order, and then the section's end.
pub fn anchors(section: &[Sized], budget: usize) -> Vec<usize> {
    let size = |at: usize| section[at].1.max(1);
    if (0..section.len()).map(size).sum::<usize>() <= SHORT_SECTION * budget {
        return vec![section.len()];
    }
    // The lowest rank wins, so a paragraph's start goes before any sentence inside one.
    let ranks: Vec<(bool, String)> = (section.iter())
        .map(|(sentence, _)| (!is_seam(sentence), fingerprint(&[sentence.text.as_bytes()])))
        .collect();
    // A sentence is an anchor if the stretch in which it ranks lowest is longer than the spacing.
    let is_anchor = |&at: &usize| {
        let before =
            (0..at).rev().take_while(|&other| other + 1 == at || ranks[other + 1] > ranks[at]);
        let after =
            (at..section.len()).take_while(|&other| other == at || ranks[other] > ranks[at]);
        let mut tokens = 0;
        before.chain(after).any(|other| {
            tokens += size(other);
            tokens > SPACING * budget
        })
    };
    (1..section.len()).filter(is_anchor).chain([section.len()]).collect()
}
