//! Numbers that are written as words.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::pattern;

/// From one upwards.
pub const NUMBER_WORDS: [&str; 12] = [
    "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve",
];

/// From thirteen, and from twenty, upwards.
const TEENS: [&str; 7] = ["thir", "four", "fif", "six", "seven", "eigh", "nine"];
const TENS: [&str; 8] = ["twen", "thir", "for", "fif", "six", "seven", "eigh", "nine"];

/// "One" by itself is more often a pronoun than a figure, so it needs a word after it, and not "of".
static NUMBER_WORD: LazyLock<Regex> = LazyLock::new(|| {
    let [ones, teens, tens] = [&NUMBER_WORDS[..], &TEENS, &TENS].map(|words| words.join("|"));
    pattern(&format!(
        r"\bone( of\b|[.,;!?]|$)|\b((?P<tens>{tens})ty([ -](?P<and>{ones}))?|(?P<teen>{teens})teen|(?P<ones>{ones}))\b"
    ))
});

pub fn value_of(word: &str) -> Option<usize> {
    NUMBER_WORDS.iter().position(|listed| listed.eq_ignore_ascii_case(word)).map(|at| at + 1)
}

/// "Four hours" becomes "4 hours".
pub fn in_digits(text: &str) -> String {
    let digits = |found: &Captures| {
        let place = |name: &str, words: &[&str]| {
            let word = found.name(name)?.as_str();
            words.iter().position(|listed| listed.eq_ignore_ascii_case(word))
        };
        let ones = |name: &str| value_of(found.name(name)?.as_str());
        let tens = place("tens", &TENS).map(|at| 20 + 10 * at + ones("and").unwrap_or(0));
        let value = tens.or(place("teen", &TEENS).map(|at| 13 + at)).or(ones("ones"));
        value.map_or_else(|| found[0].to_owned(), |value| value.to_string())
    };
    NUMBER_WORD.replace_all(text, digits).into_owned()
}
