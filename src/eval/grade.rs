//! Decides whether a reply is right, by its words alone. No model judges.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::Question;
use crate::language::english::answer_type::AnswerType;
use crate::retrieve::question_sentence;

/// A longer reply might hold the answer only by holding the whole page.
const MAX_REPLY_WORDS: usize = 100;
const MAX_LIST_WORDS: usize = 250;
const LONG_KINDS: [&str; 5] = ["list", "howto", "compare", "two_pages", "summary"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Correct,
    /// Rightly: the documents don't say.
    Declined,
    /// Declined, though the documents answer it.
    Missed,
    Wrong,
}

impl Verdict {
    /// `reply` is none for a refusal. There is no verdict if the answers aren't known.
    pub fn of(question: &Question, reply: Option<&str>) -> Option<Self> {
        let answers = question.answers.as_ref()?;
        let Some(reply) = reply else {
            return Some(if answers.is_empty() { Self::Declined } else { Self::Missed });
        };
        let said = NormalisedText::new(reply);
        let is_long = match question.kind.as_deref() {
            Some(kind) => LONG_KINDS.contains(&kind),
            None => AnswerType::of(question_sentence(&question.question)).wants_several(),
        };
        let longest =
            if is_long || !question.all_of.is_empty() { MAX_LIST_WORDS } else { MAX_REPLY_WORDS };
        let polarities = question.polarity.as_deref().zip(opening_polarity(reply));
        let polarity_agrees = polarities.is_none_or(|(expected, given)| expected == given);
        let is_complete = question.all_of.iter().all(|phrase| said.contains(phrase));
        let is_short_enough = reply.split_whitespace().count() <= longest;
        let correct = said.contains_any(answers)
            && !said.contains_any(&question.must_not)
            && polarity_agrees
            && is_complete
            && is_short_enough;
        Some(if correct { Self::Correct } else { Self::Wrong })
    }

    pub fn is_right(self) -> bool {
        matches!(self, Self::Correct | Self::Declined)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Correct => "correct",
            Self::Declined => "declined",
            Self::Missed => "missed",
            Self::Wrong => "wrong",
        }
    }
}

/// The yes or no that a reply opens with, as in "No." or "Yes, …".
fn opening_polarity(reply: &str) -> Option<&'static str> {
    let (opening, _) = reply.split_once(['.', ',', ':', ';', '!'])?;
    ["yes", "no"].into_iter().find(|polarity| opening.eq_ignore_ascii_case(polarity))
}

/// A text as lower-case words without articles, in which 1,000.00 is 1000 and 3.5 is one word.
pub struct NormalisedText(Vec<String>);

impl NormalisedText {
    pub fn new(text: &str) -> Self {
        static NUMBER_FORMATTING: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(\d)((?:,\d{3})*)(?:\.00\b)?").expect("a valid pattern"));
        static WORD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\d+(?:\.\d+)+|\w+").expect("a valid pattern"));
        let text = text.to_lowercase();
        let text = NUMBER_FORMATTING.replace_all(&text, |found: &regex::Captures| {
            format!("{}{}", &found[1], found[2].replace(',', ""))
        });
        let words = WORD
            .find_iter(&text)
            .map(|word| word.as_str())
            .filter(|word| !matches!(*word, "a" | "an" | "the"));
        Self(words.map(str::to_owned).collect())
    }

    pub fn contains(&self, phrase: &str) -> bool {
        let phrase = Self::new(phrase).0;
        !phrase.is_empty() && self.0.windows(phrase.len()).any(|window| window == phrase)
    }

    pub fn contains_any(&self, phrases: &[String]) -> bool {
        phrases.iter().any(|phrase| self.contains(phrase))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phrases_match_as_whole_words_whatever_the_case_punctuation_and_articles() {
        let reply =
            NormalisedText::new("The limit is $1,250,000.00, or 3.5 days of the Kestrel's time.");
        for phrase in ["1250000", "3.5", "days of a kestrel", "LIMIT"] {
            assert!(reply.contains(phrase), "{phrase}");
        }
        for phrase in ["250", "3", "5 days", "day", "the", ""] {
            assert!(!reply.contains(phrase), "{phrase}");
        }
    }

    #[test]
    fn each_verdict_follows_its_rule() {
        let strings =
            |texts: &[&str]| texts.iter().map(|text| text.to_string()).collect::<Vec<_>>();
        let known = Question {
            answers: Some(strings(&["28"])),
            must_not: strings(&["yes"]),
            ..Question::default()
        };
        let list = Question { all_of: strings(&["pad", "badge"]), ..known.clone() };
        let unanswerable = Question { answers: Some(Vec::new()), ..Question::default() };
        let long = format!("28 badge{}", " pad".repeat(99));
        let procedure = Question { question: "How do I sign in?".into(), ..known.clone() };
        let summary = Question { kind: Some("summary".into()), ..known.clone() };
        for (question, reply, expected) in [
            (&known, Some("28 paid days"), Verdict::Correct),
            (&known, Some("Yes, 28."), Verdict::Wrong),
            (&known, Some(&long), Verdict::Wrong),
            (&procedure, Some(&long), Verdict::Correct),
            (&summary, Some(&long), Verdict::Correct),
            (&known, None, Verdict::Missed),
            (&list, Some(&long), Verdict::Correct),
            (&list, Some("28 and a badge"), Verdict::Wrong),
            (&unanswerable, None, Verdict::Declined),
            (&unanswerable, Some("28"), Verdict::Wrong),
        ] {
            assert_eq!(Verdict::of(question, reply), Some(expected), "{reply:?}");
        }
    }
}
