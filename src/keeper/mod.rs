//! The files of the handbook's keeper: pinned answers, and the log of questions to review.
//!
//! The keeper edits both while the server runs, and editors save by replacing a file. So each is
//! read anew whenever it is used, and written whole and atomically.

mod log;
mod pins;
mod sheet;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

pub use log::{Complaint, Entry, KnownAnswer, Log, Review, Why, is_unreviewed};
pub use pins::{Pin, PinFile, Source};
use regex::Regex;
pub use sheet::without_text_mark;
use unicode_normalization::UnicodeNormalization;

/// The question without its case and punctuation, which make no other question of it. Signs stay,
/// since C++ is not C#, and $50 is not €50.
pub fn normalized(question: &str) -> String {
    static WORD_OR_SIGN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[\p{L}\p{M}\p{N}]+|[\p{Sc}\p{Sm}#%]").expect("a valid pattern")
    });
    let question = String::from_iter(question.nfkc()).to_lowercase();
    Vec::from_iter(WORD_OR_SIGN.find_iter(&question).map(|found| found.as_str())).join(" ")
}
