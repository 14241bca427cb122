//! What the handbook's keeper has: pinned answers, and a log of the questions to review.
//!
//! The log, and what is decided of it, are in a database. A file that a person edits is only read.

mod decision;
mod entry;
mod exchange;
mod log;
mod pins;
mod row;
mod sheet;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

pub use decision::{CannotUndo, Decision, Made};
pub use entry::{Complaint, Entry, Trouble};
pub use log::{Log, MOST_WAITING};
pub use pins::{Pin, Pins};
use regex::Regex;
pub use row::{as_question, is_unreviewed};
pub use sheet::{is_no_question, phrases, scalar, without_text_mark};
use unicode_normalization::UnicodeNormalization;

/// The question without its case and punctuation, which make no other question of it. Signs stay,
/// since C++ is not C#, $50 is not €50, and -10 is not 10.
pub fn normalized(question: &str) -> String {
    static WORD_OR_SIGN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\B-\p{N}+|[\p{L}\p{M}\p{N}]+|[\p{Sc}\p{Sm}#%]").expect("a valid pattern")
    });
    let question = String::from_iter(question.nfkc()).to_lowercase().replace('−', "-");
    Vec::from_iter(WORD_OR_SIGN.find_iter(&question).map(|found| found.as_str())).join(" ")
}

pub fn today() -> String {
    jiff::ZonedDateTime::now().date().to_string()
}
