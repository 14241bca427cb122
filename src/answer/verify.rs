//! Holds a generated answer against its evidence. It uses nothing of the generator but its text.

use std::sync::LazyLock;

use regex::Regex;

use super::asked::{Asked, asking_sentence};
use super::qualifiers::{QUALIFIER, pattern};
use super::signals::coverage;
use crate::document::words;
use crate::retrieve::Term;
use crate::retrieve::language::Language;

/// Under this share of the question's words in the passage, a generated answer hardly ever passes.
const LEAST_COVERAGE: f32 = 0.6;

static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\bI (do not|don['’]?t|cannot|can['’]t) (know|have|answer|say|provide|find|determine)\b",
        r"|\bI(['’]m| am) (not sure|unable|not able)\b",
        r"|\b(context|information provided) does(n['’]t| not) ",
        r"|\bnot (\w+ )?in the (given |provided )?context\b",
        r"|\bich weiß (es )?nicht\b",
    ))
});
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d+(?:[.,:]\d+)*"));
static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d+(?:[.,:]\d+)*|[^\W\d]+|[\p{Sc}%]"));

pub fn is_refusal(text: &str) -> bool {
    REFUSAL.is_match(text)
}

/// A piece of a sentence that bears on what it says.
#[derive(PartialEq)]
enum Token {
    Qualifier(String),
    Number(String),
    /// A word's stem, or a unit's sign.
    Word(String),
}

pub struct Evidence<'a> {
    pub question: &'a str,
    pub terms: &'a [Term],
    pub asked: Asked,
    /// The sentence with its lead-in.
    pub statement: &'a str,
    /// The whole passage with its headings.
    pub passage: &'a str,
    /// The sentence's headings, and the sentence that it refers back to.
    pub frame: &'a str,
    /// The words that the reader takes for the answer.
    pub span: Option<&'a str>,
    pub language: &'a Language,
}

impl Evidence<'_> {
    /// Whether it is any use generating an answer.
    pub fn can_be_restated(&self) -> bool {
        let asking = self.language.stems(asking_sentence(self.question));
        let terms = self.terms.iter().filter(|term| asking.holds(&term.stem));
        self.asked != Asked::YesOrNo
            && coverage(terms, &self.language.stems(self.passage)) >= LEAST_COVERAGE
    }

    /// The question's words that the statement and its frame lack.
    pub fn unmet(&self) -> Vec<&Term> {
        let stems = self.language.stems(&format!("{} {}", self.frame, self.statement));
        self.terms.iter().filter(|term| !stems.holds(&term.stem)).collect()
    }

    /// Why the answer may not be shown, if there is a reason.
    ///
    /// An answer may only shorten its evidence. Even the question's words must be there, or
    /// "28 vacation days" would turn into "28 sick days".
    pub fn fault(&self, answer: &str) -> Option<&'static str> {
        let [said, stated, frame, question] =
            [answer, self.statement, self.frame, self.question].map(|text| self.tokens(text));
        let is_framing = |token: &Token| {
            matches!(token, Token::Word(_)) && frame.contains(token) && !stated.contains(token)
        };
        let own = Vec::from_iter(said.iter().filter(|token| !is_framing(token)));
        let is_qualifier = |token: &&Token| matches!(token, Token::Qualifier(_));
        let opens_with_verdict = words(answer)
            .next()
            .is_some_and(|word| ["yes", "no"].contains(&word.to_lowercase().as_str()));

        let faults = [
            (said.iter().all(|token| question.contains(token)), "it adds nothing to the question"),
            (answer.ends_with(':'), "it only introduces an answer"),
            (opens_with_verdict, "its yes or no cannot be verified"),
            (
                !self.asked.admits(answer) && self.asked.admits(self.statement),
                "it is not the kind of thing asked for",
            ),
            (
                !said.iter().filter(is_qualifier).eq(stated.iter().filter(is_qualifier)),
                "it adds or drops a negation or a condition",
            ),
            (
                own.iter().any(|token| !stated.contains(token)),
                "it has a word or a number that the evidence lacks",
            ),
            (
                !(0..stated.len()).any(|start| follows(&own, &stated[start..])),
                "it rearranges the evidence",
            ),
            (
                self.tokens(self.point()).iter().any(|token| !said.contains(token)),
                "it misses the point of the evidence",
            ),
        ];
        faults.into_iter().find_map(|(found, fault)| found.then_some(fault))
    }

    /// What an answer must keep: the reader's span, or without one everything. If the evidence may
    /// be about something else than was asked, also all before the span, which says what that is.
    fn point(&self) -> &str {
        match self.span.and_then(|span| Some((self.statement.rfind(span)?, span))) {
            Some((_, span)) if self.unmet().is_empty() => span,
            Some((start, span)) => &self.statement[..start + span.len()],
            None => self.statement,
        }
    }

    fn tokens(&self, text: &str) -> Vec<Token> {
        let token = |piece: regex::Match| match piece.as_str() {
            piece if piece.starts_with(char::is_numeric) => {
                Some(Token::Number(piece.replace(',', "")))
            }
            piece if piece != "or" && self.language.is_stop_word(piece) => None,
            piece => Some(Token::Word(self.language.stem(piece))),
        };
        let (mut tokens, mut qualifiers) = (Vec::new(), QUALIFIER.find_iter(text));
        for between in QUALIFIER.split(text) {
            tokens.extend(TOKEN.find_iter(between).filter_map(token));
            tokens.extend(
                qualifiers
                    .next()
                    .map(|found| Token::Qualifier(found.as_str().to_lowercase().replace('’', "'"))),
            );
        }
        tokens
    }
}

/// Whether the tokens come in this order, with only words left out between them. To skip a number
/// would give its subject another's.
fn follows(said: &[&Token], stated: &[Token]) -> bool {
    let mut stated = stated.iter();
    said.iter().all(|&token| {
        stated.find(|&next| next == token || !matches!(next, Token::Word(_))) == Some(token)
    })
}

pub fn numbers(text: &str) -> impl Iterator<Item = String> {
    NUMBER.find_iter(text).map(|number| number.as_str().replace(',', ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes((statement, span): (&str, &str), question: &str, answer: &str) -> bool {
        let language = &Language::new("eng");
        let term = |word: &str| Term {
            word: word.into(),
            stem: language.stem(word),
            idf: 1.0,
            in_collection: true,
        };
        let terms =
            Vec::from_iter(words(question).filter(|word| !language.is_stop_word(word)).map(term));
        let evidence = Evidence {
            question,
            terms: &terms,
            asked: Asked::of(question),
            statement,
            passage: statement,
            frame: "Acme",
            span: Some(span),
            language,
        };
        evidence.fault(answer).is_none()
    }

    #[test]
    fn an_answer_may_shorten_its_evidence() {
        let leave = ("Staff get 26 paid days of leave a year, plus their birthday.", "26");
        for answer in ["26 days.", "Acme staff get 26 days of leave.", "You get 26 days a year."] {
            assert!(passes(leave, "How many days of leave do I get?", answer), "{answer}");
        }
        let pay = ("Nobody is paid under $1,200 a week.", "$1,200");
        assert!(passes(pay, "What is the least pay?", "Nobody is paid under $1200."));
    }

    #[test]
    fn an_answer_that_says_something_else_fails() {
        let port = ("The production database listens on port 5432.", "5432");
        let staging = "What port does the staging database listen on?";
        let tiers = ("Staff get 26 days and interns get 10 days.", "10");
        let limit = ("Purchases above 250 euros need a lead's approval.", "a lead");
        let who = "Who approves purchases?";
        for (evidence, question, answer) in [
            (port, staging, "The staging database listens on port 5432."),
            (port, staging, "Port 5432."),
            (tiers, "How many days do staff get?", "Staff get 10 days."),
            (tiers, "How many days do staff get?", "Staff get 10 days and interns get 26 days."),
            (limit, who, "Purchases below 250 euros need a lead's approval."),
            (limit, who, "Purchases need a lead's approval."),
            (limit, who, "Purchases above 520 euros need a lead's approval."),
            (
                ("Until 2023 the rate was 30 cents.", "30 cents"),
                "What is the rate?",
                "The rate is 30 cents.",
            ),
            (("The fee is €40.", "40"), "What is the fee?", "The fee is $40."),
            (
                ("Sick leave is unlimited.", "unlimited"),
                "What is sick leave?",
                "Sick leave is limited.",
            ),
            (
                ("Wine is not paid, but meals are.", "meals"),
                "What is paid?",
                "Wine is paid, but meals are not.",
            ),
            (("[ ] Backups are kept in Bonn.", "Bonn"), "Where are backups kept?", "In Bonn."),
        ] {
            assert!(!passes(evidence, question, answer), "{answer}");
        }
    }
}
