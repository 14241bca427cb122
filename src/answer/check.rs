//! Holds a generated answer against its evidence. It uses nothing of the generator but its text.

use std::sync::LazyLock;

use regex::Regex;

use super::asked::{Asked, asking_sentence};
use super::signals::coverage;
use crate::document::words;
use crate::retrieve::Term;
use crate::retrieve::language::Language;

/// An answer may repeat the question's words only if the evidence has this share of them.
/// Otherwise "28 vacation days" would turn into "28 sick days".
const LEAST_COVERAGE: f32 = 0.6;

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\bI (do not|don['’]?t|cannot|can['’]t) (know|have|answer|say|provide|find|determine)\b",
        r"|\bI(['’]m| am) (not sure|unable|not able)\b",
        r"|\b(context|information provided) does(n['’]t| not) ",
        r"|\bnot (\w+ )?in the (given |provided )?context\b",
        r"|\bich weiß (es )?nicht\b",
    ))
});
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d+(?:[.,:]\d+)*"));
/// Words that turn a sentence round or narrow it, and that an answer must neither add nor drop.
static QUALIFIER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(not|no|never|cannot|neither|nor|unless|except|nicht|kein\w*)\b|n['’]t\b")
});

pub fn is_refusal(text: &str) -> bool {
    REFUSAL.is_match(text)
}

pub fn negations(text: &str) -> usize {
    QUALIFIER.find_iter(text).count()
}

pub struct Grounds<'a> {
    pub question: &'a str,
    pub terms: &'a [Term],
    pub asked: Asked,
    /// The sentence with its lead-in.
    pub statement: &'a str,
    /// The whole passage with its headings.
    pub passage: &'a str,
    pub heading: &'a str,
    /// The words that the reader takes for the answer.
    pub span: Option<&'a str>,
    pub language: &'a Language,
}

impl Grounds<'_> {
    /// Whether an answer that restates the question could pass. If not, it is no use generating one.
    pub fn bear_restating(&self) -> bool {
        let asking = self.language.stems(asking_sentence(self.question));
        let terms = self.terms.iter().filter(|term| asking.holds(&term.stem));
        self.asked != Asked::YesOrNo
            && coverage(terms, &self.language.stems(self.passage)) >= LEAST_COVERAGE
    }

    /// Why the answer may not be shown, if there is a reason.
    pub fn fault(&self, answer: &str) -> Option<&'static str> {
        let language = self.language;
        let (said, question) = (language.stems(answer), language.stems(self.question));
        let evidence = language.stems(&format!("{} {}", self.heading, self.statement));
        let telling = |text| {
            words(text).filter(|word| !language.is_stop_word(word)).map(|word| language.stem(word))
        };
        let added: Vec<String> = telling(answer).filter(|stem| !question.holds(stem)).collect();
        let stated: Vec<String> = numbers(self.statement).chain(numbers(self.heading)).collect();
        let borrowed = self.terms.iter().filter(|term| said.holds(&term.stem));
        let opens_with_verdict = words(answer)
            .next()
            .is_some_and(|word| ["yes", "no"].contains(&word.to_lowercase().as_str()));

        let faults = [
            (added.is_empty(), "it adds nothing to the question"),
            (answer.ends_with(':'), "it only introduces an answer"),
            (opens_with_verdict, "its yes or no cannot be verified"),
            (
                !self.asked.admits(answer) && self.asked.admits(self.statement),
                "it is not the kind of thing asked for",
            ),
            (
                numbers(answer).any(|number| !stated.contains(&number)),
                "it has a number that the evidence lacks",
            ),
            (
                added.iter().any(|stem| !evidence.holds(stem)),
                "it has words that the evidence lacks",
            ),
            (negations(answer) != negations(self.statement), "it adds or drops a negation"),
            (
                coverage(borrowed, &language.stems(self.passage)) < LEAST_COVERAGE,
                "it is about something that the evidence doesn't name",
            ),
            (!self.holds_the_point(answer, &question), "it misses the point of the evidence"),
        ];
        faults.into_iter().find_map(|(found, fault)| found.then_some(fault))
    }

    /// The answer has the reader's span. Without a reader nothing says which words matter, so it
    /// must have all that the evidence adds to the question.
    fn holds_the_point(&self, answer: &str, question: &crate::retrieve::language::Stems) -> bool {
        let said = self.language.stems(answer);
        let point = words(self.span.unwrap_or(self.statement))
            .filter(|word| !self.language.is_stop_word(word));
        point
            .map(|word| self.language.stem(word))
            .all(|stem| said.holds(&stem) || self.span.is_none() && question.holds(&stem))
    }
}

pub fn numbers(text: &str) -> impl Iterator<Item = String> {
    NUMBER.find_iter(text).map(|number| number.as_str().replace(',', ""))
}
