//! Cuts a sentence that is too long for a passage.

use std::ops::Range;

use crate::text::trim_range;

/// Halves a text until every piece is within the budget, and gives each piece with its size.
pub fn split_to_fit(
    text: &str,
    range: Range<usize>,
    budget: usize,
    count_tokens: &impl Fn(&str) -> usize,
) -> Vec<(Range<usize>, usize)> {
    // A tokenizer can count a very long word as one unknown token, so bytes are limited too.
    const MAX_BYTES_PER_TOKEN: usize = 12;
    let piece = &text[range.clone()];
    let tokens =
        if piece.len() > budget * MAX_BYTES_PER_TOKEN { usize::MAX } else { count_tokens(piece) };
    let middle = piece.floor_char_boundary(piece.len() / 2);
    if tokens <= budget || middle == 0 {
        return vec![(range, tokens.min(budget))];
    }
    let near = piece.floor_char_boundary(middle / 2)..piece.ceil_char_boundary(middle + middle / 2);
    let cut = ["\n", " | ", "; ", ", ", " "].into_iter().find_map(|gap| {
        let cuts =
            piece[near.clone()].match_indices(gap).map(|(at, _)| near.start + at + gap.len());
        cuts.filter(|&cut| cut < piece.len()).min_by_key(|cut| cut.abs_diff(middle))
    });
    let cut = range.start + cut.unwrap_or(middle);
    let halves = [range.start..cut, cut..range.end].map(|half| trim_range(text, half));
    halves
        .into_iter()
        .filter(|half| !half.is_empty())
        .flat_map(|half| split_to_fit(text, half, budget, count_tokens))
        .collect()
}
