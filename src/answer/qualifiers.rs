//! The small words that turn a sentence round, narrow it or date it. Stop lists hold most of them.

use std::sync::LazyLock;

use regex::Regex;

const NEGATIONS: &str =
    r"\b(not|no|never|cannot|neither|nor|unless|except|nicht|kein\w*)\b|n['’]t\b";
const OTHERS: &str = concat!(
    r"\b(if|only|without|until|before|after|above|below|over|under|within|more|less|fewer|up to",
    r"|at least|at most|must|may|might|should|usually|normally|generally|typically|likely",
    r"|was|were|used to|formerly|previously)\b|\[ \]",
);

pub fn pattern(pattern: &str) -> Regex {
    Regex::new(&format!("(?i){pattern}")).expect("a valid pattern")
}

static NEGATION: LazyLock<Regex> = LazyLock::new(|| pattern(NEGATIONS));
pub static QUALIFIER: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("{NEGATIONS}|{OTHERS}")));
static FORBIDDING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(banned|forbidden|prohibited|excluded|exclusions|ineligible|unsupported|avoid)\b")
});
static REVISING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(however|but|except)\b|^(today|now)\b.*\d",
        r"|^(it|this|that|they|these)\b.*\b(now|no longer|discontinued|withdrawn|abolished|replaced)\b",
    ))
});

pub fn negates(text: &str) -> bool {
    NEGATION.is_match(text)
}

/// Whether a heading or a lead-in makes what stands under it mean the opposite.
pub fn forbids(text: &str) -> bool {
    negates(text) || FORBIDDING.is_match(text)
}

/// Whether a sentence takes back some of the one before it.
pub fn revises(sentence: &str) -> bool {
    REVISING.is_match(sentence)
}
