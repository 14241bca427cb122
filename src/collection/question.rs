//! Turns what was typed into a question.

use anyhow::{Result, ensure};
use unicode_normalization::UnicodeNormalization;

/// Far more than anyone types, and few enough to leave the models room for the evidence.
const LONGEST_QUESTION: usize = 2000;

#[derive(Debug, thiserror::Error)]
pub enum BadQuestion {
    #[error(
        "the question has {0} characters, and the limit is {LONGEST_QUESTION}. Ask a shorter one"
    )]
    TooLong(usize),
    #[error("the question is blank. Type one, such as \"How much leave do I get?\"")]
    Blank,
}

/// The earlier questions that a follow-up may lean on.
pub fn usable_history(history: &[String]) -> Vec<String> {
    const REMEMBERED: usize = 8;
    let recent = &history[history.len().saturating_sub(REMEMBERED)..];
    recent.iter().filter_map(|earlier| tidy(earlier).ok()).collect()
}

/// The question on one line, or a [`BadQuestion`].
pub fn tidy(question: &str) -> Result<String> {
    let length = question.chars().count();
    ensure!(length <= LONGEST_QUESTION, BadQuestion::TooLong(length));
    let words = question.split(|c: char| c.is_whitespace() || c.is_control() || c == '\u{FEFF}');
    let tidied: String =
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").nfc().collect();
    ensure!(!tidied.is_empty(), BadQuestion::Blank);
    Ok(tidied)
}
