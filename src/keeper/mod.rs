//! The files of the handbook's keeper: pinned answers, and the log of questions to review.
//!
//! The keeper edits both while the server runs, and editors save by replacing a file. So each is
//! read anew whenever it is used, and written whole and atomically.

mod log;
mod pins;
mod sheet;
#[cfg(test)]
mod tests;

pub use log::{Complaint, Entry, KnownAnswer, Log, Review, Why, is_unreviewed};
pub use pins::{Pin, PinFile, Source};
pub use sheet::without_text_mark;

use crate::text::words;

/// The question without its case and punctuation, which make no other question of it.
pub fn normalized(question: &str) -> String {
    Vec::from_iter(words(&question.to_lowercase())).join(" ")
}
