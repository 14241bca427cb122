//! Rewrites an English follow-up into a question that stands alone.
//!
//! Nothing else carries over between turns, so each is judged afresh.

use anyhow::Result;

use crate::document::words;
use crate::english::conversation::{LIMIT, ellipsis, may_be_impersonal, pronoun};
use crate::model::{Embed, Purpose};
use crate::retrieve::asking_sentence;
use crate::retrieve::language::Language;
use crate::store::dot;

/// Words this similar are taken for alternatives, as "rail" and "bike" are. Between unrelated
/// words MiniLM's cosine is about 0.3.
const ALTERNATIVES: f32 = 0.38;
/// With more content words than this, a question's "it" refers to something within it.
const MOST_OWN_WORDS: usize = 2;

/// One thing that a question may mean.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reading {
    pub question: String,
    pub is_rewritten: bool,
    /// What it adds to the earlier question. Evidence without any of it answers that one again.
    pub new_stems: Vec<String>,
}

impl Reading {
    pub fn as_typed(question: &str) -> Self {
        Self { question: question.to_owned(), is_rewritten: false, new_stems: Vec::new() }
    }

    fn rewritten(question: String, new_stems: Vec<String>) -> Self {
        Self { question, is_rewritten: true, new_stems }
    }
}

/// What the question may mean after the earlier ones, likeliest first.
pub fn readings(
    question: &str,
    history: &[String],
    language: &Language,
    embedder: &dyn Embed,
) -> Result<Vec<Reading>> {
    let Some((first, later)) = history.split_first() else {
        return Ok(vec![Reading::as_typed(question)]);
    };
    let mut topic = Topic::of(first, language);
    for earlier in later {
        let meant = topic.readings(earlier, embedder)?.swap_remove(0);
        let keeps_subject = meant.is_rewritten && meant.new_stems.is_empty();
        topic = if keeps_subject {
            Topic { question: meant.question, ..topic }
        } else {
            Topic::of(&meant.question, language)
        };
    }
    topic.readings(question, embedder)
}

/// What the last question was about.
struct Topic<'a> {
    question: String,
    subject: String,
    language: &'a Language,
}

impl<'a> Topic<'a> {
    /// The subject is the first of the asking sentence's longest runs of content words.
    fn of(question: &str, language: &'a Language) -> Self {
        let all: Vec<&str> = words(asking_sentence(question)).collect();
        let longest = all.rsplit(|word| language.is_stop_word(word)).max_by_key(|run| run.len());
        Self {
            question: question.to_owned(),
            subject: longest.unwrap_or_default().join(" "),
            language,
        }
    }

    fn readings(&self, question: &str, embedder: &dyn Embed) -> Result<Vec<Reading>> {
        if let Some(phrase) = ellipsis(question) {
            let readings = self.completed(phrase, embedder)?;
            if !readings.is_empty() {
                return Ok(readings);
            }
        }
        let (as_typed, subject) = (Reading::as_typed(question), &self.subject);
        let own_words = self.language.content_words(question).len();
        let has_circumstances = asking_sentence(question) != question;
        if subject.is_empty() || own_words > MOST_OWN_WORDS || has_circumstances {
            return Ok(vec![as_typed]);
        }
        let Some(found) = pronoun(question) else {
            let completed = format!("{} {subject}?", question.trim_end_matches('?'));
            return Ok(vec![if own_words == 0 {
                Reading::rewritten(completed, Vec::new())
            } else {
                as_typed
            }]);
        };
        let (before, after) = (&question[..found.start], &question[found.end..]);
        let may_stand_alone = may_be_impersonal(&question[found]) && own_words == MOST_OWN_WORDS;
        let rewritten = Reading::rewritten(format!("{before}the {subject}{after}"), Vec::new());
        Ok(if may_stand_alone { vec![as_typed, rewritten] } else { vec![rewritten] })
    }

    /// The earlier question with the phrase's new words in place of their like, and with the
    /// phrase added at its end. None if the phrase has no new words, or enough for a question.
    fn completed(&self, phrase: &str, embedder: &dyn Embed) -> Result<Vec<Reading>> {
        let language = self.language;
        // "And below 100?" replaces the "above" of "above 250" too.
        let limit = LIMIT.find(&phrase[..phrase.find(char::is_numeric).unwrap_or(0)]);
        let mut new = language.content_words(&phrase[limit.map_or(0, |limit| limit.end())..]);
        let earlier = language.stems(&self.question);
        new.retain(|word| !earlier.holds(&language.stem(word)));
        let (Some(first), Some(last), true) =
            (new.first(), new.last(), new.len() <= MOST_OWN_WORDS + 1)
        else {
            return Ok(Vec::new());
        };
        // As typed, so that "1,500" and "HR-204" stay whole.
        let typed = &phrase[offset(first, phrase)..offset(last, phrase) + last.len()];
        let replaced = self.alternative_to(typed, phrase, embedder)?.map(|word| {
            let (before, after) = self.question.split_at(offset(word, &self.question));
            let before = limit.map_or(before.to_owned(), |limit| {
                format!("{}{}", LIMIT.replace(before, ""), limit.as_str())
            });
            format!("{before}{typed}{}", &after[word.len()..])
        });
        let opens_with_noun = offset(first, phrase) == 0;
        let added = format!(
            "{} {}{phrase}?",
            self.question.trim_end_matches('?'),
            if opens_with_noun { "for " } else { "" }
        );
        let new_stems: Vec<String> = new.iter().map(|word| language.stem(word)).collect();
        Ok(replaced
            .into_iter()
            .chain([added])
            .map(|text| Reading::rewritten(text, new_stems.clone()))
            .collect())
    }

    /// The earlier question's word that the new words are most like, if any is.
    fn alternative_to(
        &self,
        new: &str,
        phrase: &str,
        embedder: &dyn Embed,
    ) -> Result<Option<&str>> {
        let kept = self.language.stems(phrase);
        let mut earlier = self.language.content_words(&self.question);
        earlier.retain(|word| !kept.holds(&self.language.stem(word)));
        let vectors = embedder.vectors(&[&[new], &earlier[..]].concat(), Purpose::Query)?;
        let similarities = vectors[1..].iter().map(|vector| dot(vector, &vectors[0]));
        let alike =
            earlier.into_iter().zip(similarities).filter(|(_, cosine)| *cosine >= ALTERNATIVES);
        Ok(alike.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(word, _)| word))
    }
}

/// Where a slice of the text begins in it.
fn offset(part: &str, text: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}
