//! Shortens a text around the part that matters.

use std::ops::Range;

use crate::text::offset_in;

pub fn word_count(text: &str) -> usize {
    text.split_whitespace().count()
}

/// At most `budget` words of the text around the `focus` bytes, with ellipses where it is cut.
pub fn shortened(text: &str, focus: Range<usize>, budget: usize) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    if words.len() <= budget {
        return text.to_owned();
    }
    let start_of = |word: &str| offset_in(text, word);
    let word_at = |byte: usize| words.partition_point(|word| start_of(word) + word.len() < byte);
    let middle = word_at(focus.start).midpoint(word_at(focus.end));
    // The start of a sentence holds its subject and conditions, so it is kept if it can be.
    let start = if word_at(focus.end) + 5 < budget {
        0
    } else {
        middle.saturating_sub(budget / 2).min(words.len() - budget)
    };
    let end = words.get(start + budget).map_or(text.len(), |word| start_of(word));
    let kept = text[words.get(start).map_or(end, |word| start_of(word))..end].trim_end();
    let mark = |cut: bool| if cut { "…" } else { "" };
    format!("{}{kept}{}", mark(start > 0), mark(end < text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shortened_text_keeps_its_focus_and_its_line_breaks_within_the_budget() {
        let text = "a b c d\n  e f g h";
        assert_eq!(shortened(text, 10..11, 4), "…c d\n  e f…");
        assert_eq!(shortened(text, 16..17, 2), "…g h");
        assert_eq!(shortened(text, 0..1, 8), text);
    }
}
