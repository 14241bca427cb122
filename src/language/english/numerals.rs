//! Numbers that are written as words.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::pattern;

/// From one upwards.
pub const NUMBER_WORDS: [&str; 12] = [
    "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve",
];

static NUMBER_WORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"\b({})\b", NUMBER_WORDS.join("|"))));

pub fn value_of(word: &str) -> Option<usize> {
    NUMBER_WORDS.iter().position(|listed| listed.eq_ignore_ascii_case(word)).map(|at| at + 1)
}

/// "Four hours" becomes "4 hours".
pub fn in_digits(text: &str) -> String {
    let digits = |found: &Captures| {
        value_of(&found[0]).map_or_else(|| found[0].to_owned(), |value| value.to_string())
    };
    NUMBER_WORD.replace_all(text, digits).into_owned()
}
