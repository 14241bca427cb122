//! Rewrites an English follow-up into a question that stands alone, where no judge does.
//!
//! Nothing else carries over between turns, so each is judged afresh.

use anyhow::Result;
use askbook_models::{Embed, Purpose};

use crate::language::Language;
use crate::language::english::conversation::{COMPARISON, ellipsis, may_be_impersonal, pronoun};
use crate::retrieve::question_sentence;
use crate::store::dot;
use crate::text::{offset_in, words};

/// Words this similar are taken for alternatives, as "rail" and "bike" are. Between unrelated
/// words MiniLM's cosine is about 0.3.
const MIN_ALTERNATIVE_COSINE: f32 = 0.38;
/// With more content words than this, a question's "it" refers to something within it.
const MAX_FOLLOW_UP_WORDS: usize = 2;

/// One thing that a question may mean.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interpretation {
    pub question: String,
    pub is_rewritten: bool,
    /// The stems that it adds to the earlier question. Evidence must have one of them, or it would
    /// only answer the earlier question again.
    pub new_stems: Vec<String>,
}

impl Interpretation {
    pub fn as_typed(question: &str) -> Self {
        Self { question: question.to_owned(), is_rewritten: false, new_stems: Vec::new() }
    }

    pub fn rewritten(question: String, new_stems: Vec<String>) -> Self {
        Self { question, is_rewritten: true, new_stems }
    }
}

/// What the question may mean after the earlier ones, likeliest first.
pub fn interpretations(
    question: &str,
    history: &[String],
    language: &Language,
    embedder: &dyn Embed,
) -> Result<Vec<Interpretation>> {
    let Some((first, later)) = history.split_first() else {
        return Ok(vec![Interpretation::as_typed(question)]);
    };
    let mut topic = Topic::of(first, language);
    for earlier in later {
        let meant = topic.interpretations(earlier, embedder)?.swap_remove(0);
        let keeps_subject = meant.is_rewritten && meant.new_stems.is_empty();
        topic = if keeps_subject {
            Topic { question: meant.question, ..topic }
        } else {
            Topic::of(&meant.question, language)
        };
    }
    topic.interpretations(question, embedder)
}

/// What the last question was about.
struct Topic<'a> {
    question: String,
    subject: String,
    language: &'a Language,
}

impl<'a> Topic<'a> {
    /// The subject is the longest run of content words in the question sentence. Ties go to the
    /// first.
    fn of(question: &str, language: &'a Language) -> Self {
        let all: Vec<&str> = words(question_sentence(question)).collect();
        let longest = all.rsplit(|word| language.is_stop_word(word)).max_by_key(|run| run.len());
        Self {
            question: question.to_owned(),
            subject: longest.unwrap_or_default().join(" "),
            language,
        }
    }

    fn interpretations(&self, question: &str, embedder: &dyn Embed) -> Result<Vec<Interpretation>> {
        if let Some(phrase) = ellipsis(question) {
            let interpretations = self.resolve_ellipsis(phrase, embedder)?;
            if !interpretations.is_empty() {
                return Ok(interpretations);
            }
        }
        let (as_typed, subject) = (Interpretation::as_typed(question), &self.subject);
        let own_words = self.language.content_words(question).len();
        let has_circumstances = question_sentence(question) != question;
        if subject.is_empty() || own_words > MAX_FOLLOW_UP_WORDS || has_circumstances {
            return Ok(vec![as_typed]);
        }
        let Some(found) = pronoun(question) else {
            if own_words > 0 {
                return Ok(vec![as_typed]);
            }
            let completed = format!("{} {subject}?", question.trim_end_matches('?'));
            return Ok(vec![Interpretation::rewritten(completed, Vec::new())]);
        };
        let (before, after) = (&question[..found.start], &question[found.end..]);
        let may_stand_alone =
            may_be_impersonal(&question[found]) && own_words == MAX_FOLLOW_UP_WORDS;
        let rewritten =
            Interpretation::rewritten(format!("{before}the {subject}{after}"), Vec::new());
        Ok(if may_stand_alone { vec![as_typed, rewritten] } else { vec![rewritten] })
    }

    /// Two ways to resolve an ellipsis: the phrase's new words replace the most similar word of
    /// the earlier question, or the phrase is appended to it. There are none if the phrase has no
    /// new words, or enough to be a question by itself.
    fn resolve_ellipsis(&self, phrase: &str, embedder: &dyn Embed) -> Result<Vec<Interpretation>> {
        let language = self.language;
        // "And below 100?" replaces the "above" of "above 250" too.
        let comparison = COMPARISON.find(&phrase[..phrase.find(char::is_numeric).unwrap_or(0)]);
        let mut new =
            language.content_words(&phrase[comparison.map_or(0, |comparison| comparison.end())..]);
        let earlier = language.stems(&self.question);
        new.retain(|word| !earlier.matches(&language.stem(word)));
        if new.is_empty() || new.len() > MAX_FOLLOW_UP_WORDS + 1 {
            return Ok(Vec::new());
        }
        let (first, last) = (new[0], new[new.len() - 1]);
        // As typed, so that "1,500" and "HR-204" stay whole.
        let typed = &phrase[offset_in(phrase, first)..offset_in(phrase, last) + last.len()];
        let mut questions = Vec::new();
        if let Some(word) = self.alternative_to(typed, phrase, embedder)? {
            let (before, after) = self.question.split_at(offset_in(&self.question, word));
            let before = match comparison {
                Some(comparison) => {
                    format!("{}{}", COMPARISON.replace(before, ""), comparison.as_str())
                }
                None => before.to_owned(),
            };
            questions.push(format!("{before}{typed}{}", &after[word.len()..]));
        }
        let opens_with_noun = offset_in(phrase, first) == 0;
        let preposition = if opens_with_noun { "for " } else { "" };
        questions.push(format!("{} {preposition}{phrase}?", self.question.trim_end_matches('?')));
        let new_stems: Vec<String> = new.iter().map(|word| language.stem(word)).collect();
        let rewritten = |question| Interpretation::rewritten(question, new_stems.clone());
        Ok(questions.into_iter().map(rewritten).collect())
    }

    /// The earlier question's word with the highest cosine similarity to the new words, if that is
    /// high enough.
    fn alternative_to(
        &self,
        new: &str,
        phrase: &str,
        embedder: &dyn Embed,
    ) -> Result<Option<&str>> {
        let kept = self.language.stems(phrase);
        let mut earlier = self.language.content_words(&self.question);
        earlier.retain(|word| !kept.matches(&self.language.stem(word)));
        let vectors = embedder.vectors(&[&[new], &earlier[..]].concat(), Purpose::Query)?;
        let similarities = vectors[1..].iter().map(|vector| dot(vector, &vectors[0]));
        let similar = earlier
            .into_iter()
            .zip(similarities)
            .filter(|(_, cosine)| *cosine >= MIN_ALTERNATIVE_COSINE);
        Ok(similar.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(word, _)| word))
    }
}
