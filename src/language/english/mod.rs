//! The hand-written rules for English questions and sentences. Callers apply them to English
//! only, but for those that just look for an English phrase.
//!
//! Rules are costly to keep. A wrong answer adds a row to a question set, not a rule here. A rule
//! stays only if removing it fails a question set, or the test for a whole kind of fault.

pub mod aggregates;
pub mod answer_type;
pub mod conversation;
pub mod dates;
pub mod numerals;
pub mod qualifiers;
pub mod ranges;
pub mod references;

use regex::Regex;

/// Words that are common in questions and rare in documents, so their IDF would make them look
/// like the subject. The standard stop list, made for documents, lacks them.
pub const QUESTION_STOP_WORDS: [&str; 24] = [
    "many", "much", "long", "often", "could", "would", "must", "may", "might", "shall", "get",
    "need", "want", "please", "tell", "us", "whats", "im", "cannot", "got", "supposed", "called",
    "kind", "whose",
];

/// A pattern that ignores case. Its `\b`, `\w` and `\d` are ASCII's, which compile far faster
/// than Unicode's.
fn pattern(pattern: &str) -> Regex {
    let ascii =
        pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[a-z0-9]").replace(r"\d", "[0-9]");
    Regex::new(&format!("(?i){ascii}")).expect("a valid pattern")
}
