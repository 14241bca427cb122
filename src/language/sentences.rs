//! Sentence splitting: Unicode's rules, corrected for English and German abbreviations.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use crate::text::trim_range;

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
    let mut sentences: Vec<Range<usize>> = Vec::new();
    for (start, piece) in text.split_sentence_bound_indices() {
        let range = trim_range(text, start..start + piece.len());
        if range.is_empty() {
            continue;
        }
        match sentences.last_mut() {
            Some(last) if is_false_boundary(text, last, &range) => last.end = range.end,
            _ => sentences.push(range),
        }
    }
    sentences
}

fn is_false_boundary(text: &str, before: &Range<usize>, after: &Range<usize>) -> bool {
    let (sentence, next) = (&text[before.clone()], &text[after.clone()]);
    // No space after Latin punctuation means a URL or an identifier.
    let is_inside_token = before.end == after.start && sentence.ends_with(|c: char| c.is_ascii());
    let cannot_open_sentence =
        next.starts_with(char::is_lowercase) || !next.contains(char::is_alphanumeric);
    is_inside_token || cannot_open_sentence || ends_in_abbreviation(sentence, next)
}

/// Whether the final full stop belongs to an abbreviation, an initial or an ordinal.
fn ends_in_abbreviation(sentence: &str, next: &str) -> bool {
    let Some(sentence) = sentence.strip_suffix('.') else { return false };
    let mut words = sentence.rsplit(' ');
    let word = words.next().unwrap_or_default().trim_start_matches(['(', '"', '“']).to_lowercase();
    let before = words.next().map(str::to_lowercase);
    let is_initials = word
        .split('.')
        .all(|part| part.chars().count() == 1 && part.starts_with(char::is_alphabetic));
    let is_small_number = (1..=2).contains(&word.len()) && word.bytes().all(|b| b.is_ascii_digit());
    let next_is_opener =
        OPENERS.contains(&next.split([' ', ',', '\'', '’']).next().unwrap_or_default());

    let never_ends_sentence = matches!(word.as_str(), "e.g" | "i.e");
    let is_abbreviation = ABBREVIATIONS.contains(&word.as_str()) || is_initials;
    let is_number_sign = word == "no" && next.starts_with(char::is_numeric);
    let is_ordinal =
        is_small_number && before.is_none_or(|before| ORDINAL_ARTICLES.contains(&before.as_str()));
    never_ends_sentence || (is_abbreviation && !next_is_opener) || is_number_sign || is_ordinal
}
