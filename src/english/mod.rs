//! The hand-written rules for English questions and sentences. Callers use them on English only.
//!
//! Each rule is a debt. A wrong answer adds a row to a question set, not a rule here, and a rule
//! stays only while the sets or the tests of a kind of fault miss it.

pub mod asked;
pub mod conversation;
pub mod dates;
pub mod numerals;
pub mod qualifiers;
pub mod ranges;
pub mod roles;
pub mod weekdays;

use regex::Regex;

/// A pattern that ignores case. Its `\b`, `\w` and `\d` are ASCII's, which compile far sooner
/// than Unicode's.
fn pattern(pattern: &str) -> Regex {
    let ascii =
        pattern.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[a-z0-9]").replace(r"\d", "[0-9]");
    Regex::new(&format!("(?i){ascii}")).expect("a valid pattern")
}
