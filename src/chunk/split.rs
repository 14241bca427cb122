//! Finds the sentences of a text.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

/// Abbreviations that stand before a name or number, where Unicode's rules would end a sentence.
const ABBREVIATIONS: [&str; 36] = [
    "dr", "mr", "mrs", "ms", "prof", "st", "mt", "vs", "cf", "fig", "sec", "art", "vol", "pp",
    "ext", "approx", "incl", "dept", "gen", "sen", "rep", "rev", "jan", "feb", "aug", "sept",
    "oct", "nov", "dec", "e.g", "i.e", "nr", "ca", "bzw", "vgl", "z.b",
];
/// After "U.S." or an initial, one of these shows that a new sentence has begun.
const OPENERS: [&str; 18] = [
    "The", "This", "These", "That", "It", "If", "You", "Your", "We", "Our", "They", "In", "For",
    "A", "An", "After", "When", "Please",
];
/// In German, a number and a full stop after one of these is an ordinal: "im 19. Jahrhundert".
const ORDINAL_ARTICLES: [&str; 11] =
    ["im", "am", "vom", "zum", "zur", "der", "die", "das", "des", "dem", "den"];

/// The byte range of each sentence. Only white space lies between them.
pub fn sentences(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for (start, piece) in text.split_sentence_bound_indices() {
        let range = trimmed(text, start..start + piece.len());
        match found.last_mut() {
            _ if range.is_empty() => {}
            Some(last)
                if continues(
                    &text[last.clone()],
                    &text[range.clone()],
                    last.end == range.start,
                ) =>
            {
                last.end = range.end;
            }
            _ => found.push(range),
        }
    }
    found
}

fn continues(sentence: &str, next: &str, touching: bool) -> bool {
    // No space after Latin punctuation means a URL or a code.
    if touching && sentence.ends_with(|c: char| c.is_ascii())
        || next.starts_with(char::is_lowercase)
        || !next.contains(char::is_alphanumeric)
    {
        return true;
    }
    let Some(sentence) = sentence.strip_suffix('.') else { return false };
    let mut words = sentence.rsplit(' ');
    let word = words.next().unwrap_or_default().trim_start_matches(['(', '"', '“']).to_lowercase();
    let before = words.next().map(str::to_lowercase);
    let is_initials = word
        .split('.')
        .all(|part| part.chars().count() == 1 && part.starts_with(char::is_alphabetic));
    let is_small_number = (1..=2).contains(&word.len()) && word.bytes().all(|b| b.is_ascii_digit());
    let opens = OPENERS.contains(&next.split([' ', ',', '\'', '’']).next().unwrap_or_default());
    matches!(word.as_str(), "e.g" | "i.e")
        || (ABBREVIATIONS.contains(&word.as_str()) || is_initials) && !opens
        || word == "no" && next.starts_with(char::is_numeric)
        || is_small_number
            && before.is_none_or(|before| ORDINAL_ARTICLES.contains(&before.as_str()))
}

/// Halves a text until every piece is within the budget, and gives each piece with its size.
pub fn to_fit(
    text: &str,
    range: Range<usize>,
    budget: usize,
    size: &impl Fn(&str) -> usize,
) -> Vec<(Range<usize>, usize)> {
    // A tokenizer can count a very long word as one unknown token, so bytes are limited too.
    const BYTES_A_TOKEN: usize = 12;
    let piece = &text[range.clone()];
    let tokens = if piece.len() > budget * BYTES_A_TOKEN { usize::MAX } else { size(piece) };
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
    let halves = [range.start..cut, cut..range.end].map(|half| trimmed(text, half));
    halves
        .into_iter()
        .filter(|half| !half.is_empty())
        .flat_map(|half| to_fit(text, half, budget, size))
        .collect()
}

fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let start = range.end - text[range.clone()].trim_start().len();
    start..start + text[start..range.end].trim_end().len()
}
