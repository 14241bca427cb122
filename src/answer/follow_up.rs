//! Rewrites an English follow-up into a question that stands alone.
//!
//! Nothing else carries over between turns, so each is gated afresh.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::document::words;
use crate::model::{Embed, Models, Purpose};
use crate::retrieve::language::Language;
use crate::store::dot;

/// Words this alike are taken for alternatives, as "rail" and "bike" are. Between unrelated words
/// MiniLM's cosine is about 0.3.
const ALIKE: f32 = 0.38;
/// With more content words than this, a question's "it" refers to something within it.
const MOST_OWN_WORDS: usize = 2;

static ELLIPSIS: LazyLock<Regex> = LazyLock::new(|| {
    let opening =
        r"(?:(?:and|but|so|ok),? )?(?:what|how) about |(?:and|but),? |same (?:question )?";
    Regex::new(&format!(
        r"(?i)^(?:{opening})(?P<rest>.+?)\W*$|^(?P<bare>(?:for|in|at|with) .+?)\W*$"
    ))
    .expect("a valid pattern")
});
static ASKING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(wh(at|en|ere|ich|o|y)|how)\b|(^|, )(is|are|do|does|can|will|should)\b")
        .expect("a valid pattern")
});
static PRONOUN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b(it|its|they|them|their)\b|\b(that|this|those|these|one)(\s*\?|$| (cost|take|apply|need|mean|include)\b)").expect("a valid pattern")
});
static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(above|below|over|under|before|after|up to|at least|at most|(more|less|fewer) than) $")
        .expect("a valid pattern")
});
/// In "is it possible to" and "how long does it take to", "it" stands for nothing.
static EMPTY_IT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\bit \w+ (to|for|if|that) \w").expect("a valid pattern"));

pub struct FollowUp {
    pub question: String,
    /// What it adds to the earlier question. Evidence without any of it answers that one again.
    pub new_stems: Vec<String>,
    same_subject: bool,
}

/// What the question means after the earlier ones, if it leans on them.
pub fn resolve(
    question: &str,
    history: &[String],
    language: &Language,
    models: &Models,
) -> Result<Option<FollowUp>> {
    let Some((first, later)) = history.split_first() else { return Ok(None) };
    let (mut topic, embedder) = (Topic::of(first, language), models.embedder()?);
    for earlier in later {
        topic = match topic.follow_up(earlier, language, embedder)? {
            Some(meant) if meant.same_subject => Topic { question: meant.question, ..topic },
            Some(meant) => Topic::of(&meant.question, language),
            None => Topic::of(earlier, language),
        };
    }
    topic.follow_up(question, language, embedder)
}

/// What the last question was about.
struct Topic {
    question: String,
    subject: String,
}

impl Topic {
    /// The subject is the first of the question's longest runs of content words.
    fn of(question: &str, language: &Language) -> Self {
        let all: Vec<&str> = words(question).collect();
        let longest = all.rsplit(|word| language.is_stop_word(word)).max_by_key(|run| run.len());
        Self { question: question.to_owned(), subject: longest.unwrap_or_default().join(" ") }
    }

    fn follow_up(
        &self,
        question: &str,
        language: &Language,
        embedder: &dyn Embed,
    ) -> Result<Option<FollowUp>> {
        let content_words = |text| -> Vec<&str> {
            words(text).filter(|word| !language.is_stop_word(word)).collect()
        };
        let ellipsis =
            ELLIPSIS.captures(question).and_then(|found| found.name("rest").or(found.name("bare")));
        if let Some(rest) = ellipsis.map(|rest| rest.as_str()).filter(|rest| !ASKING.is_match(rest))
        {
            let earlier = language.stems(&self.question);
            // "And below 100?" replaces the "above" of "above 250" too.
            let figure = rest.find(char::is_numeric).unwrap_or(0);
            let limit = LIMIT.find(&rest[..figure]);
            let mut new = content_words(&rest[limit.map_or(0, |limit| limit.end())..]);
            new.retain(|word| !earlier.holds(&language.stem(word)));
            if (1..=MOST_OWN_WORDS + 1).contains(&new.len()) {
                let new_stems = new.iter().map(|word| language.stem(word)).collect();
                // As typed, so that "1,500" and "HR-204" stay whole.
                let last = new[new.len() - 1];
                let typed = &rest[offset(new[0], rest)..offset(last, rest) + last.len()];
                let question = self.with_words(
                    rest,
                    (limit.map(|limit| limit.as_str()), typed),
                    language,
                    embedder,
                )?;
                return Ok(Some(FollowUp { question, new_stems, same_subject: false }));
            }
        }
        let own = content_words(question).len();
        // In "do staff get their birthday off", the pronoun stands for the staff.
        let has_owner = |pronoun: regex::Match| {
            let before = &question[..pronoun.start()];
            ["its", "their"].contains(&pronoun.as_str())
                && !content_words(before).is_empty()
                && !words(before).any(|word| ["i", "we", "you"].contains(&&*word.to_lowercase()))
        };
        let rewritten = match PRONOUN
            .captures(question)
            .and_then(|found| found.get(1).or(found.get(2)))
        {
            _ if self.subject.is_empty() => return Ok(None),
            Some(pronoun)
                if own <= MOST_OWN_WORDS && !EMPTY_IT.is_match(question) && !has_owner(pronoun) =>
            {
                format!(
                    "{}the {}{}",
                    &question[..pronoun.start()],
                    self.subject,
                    &question[pronoun.end()..]
                )
            }
            None if own == 0 => format!("{} {}?", question.trim_end_matches('?'), self.subject),
            _ => return Ok(None),
        };
        Ok(Some(FollowUp { question: rewritten, new_stems: Vec::new(), same_subject: true }))
    }

    /// The earlier question with the new words in place of their like, or else added at its end.
    fn with_words(
        &self,
        phrase: &str,
        (limit, new): (Option<&str>, &str),
        language: &Language,
        embedder: &dyn Embed,
    ) -> Result<String> {
        let kept = language.stems(phrase);
        let mut texts: Vec<&str> = words(&self.question)
            .filter(|word| !language.is_stop_word(word) && !kept.holds(&language.stem(word)))
            .collect();
        texts.insert(0, new);
        let vectors = embedder.vectors(&texts, Purpose::Query)?;
        let similarity = texts
            .iter()
            .zip(&vectors)
            .skip(1)
            .map(|(word, vector)| (*word, dot(vector, &vectors[0])));
        Ok(match similarity.filter(|alike| alike.1 >= ALIKE).max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((word, _)) => {
                let (before, after) = self.question.split_at(offset(word, &self.question));
                let before = limit.map_or(before.to_owned(), |limit| {
                    format!("{}{limit}", LIMIT.replace(before, ""))
                });
                format!("{before}{new}{}", &after[word.len()..])
            }
            None => format!("{} {phrase}?", self.question.trim_end_matches('?')),
        })
    }
}

/// Where a slice of the text begins in it.
fn offset(part: &str, text: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Choice;
    use crate::progress::Progress;
    use crate::testing::cache;

    #[test]
    fn a_follow_up_keeps_its_own_limits_and_a_whole_question_is_left_alone() {
        let models = Models::new(Choice::default(), cache().join("weights"), Progress::silent());
        let meant = |question| {
            let history = ["Who approves orders above 250 euros?".to_owned()];
            resolve(question, &history, &Language::new("eng"), &models)
                .unwrap()
                .map(|meant| meant.question)
        };
        assert_eq!(meant("and below 100 euros?").unwrap(), "Who approves orders below 100 euros?");
        assert!(meant("and above 1,500 euros?").unwrap().contains("above 1,500 euros"));
        assert_eq!(
            meant("and less than 100 euros?").unwrap(),
            "Who approves orders less than 100 euros?"
        );
        assert!(meant("How do I see its status?").is_some());
        assert_eq!(meant("Do employees get their birthday off?"), None);
        assert_eq!(meant("In Porto, is parking free?"), None);
    }
}
