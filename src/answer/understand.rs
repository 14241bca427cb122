//! From typed text and the conversation so far to questions that stand alone, or to small talk.

use anyhow::Result;
use askbook_models::Embed;

use super::follow_up::{Interpretation, interpretations};
use crate::language::english::conversation::{
    asks_for_overview, opens_question, reply_to_small_talk, split_double_question, without_courtesy,
};
use crate::language::{Language, sentences};
use crate::retrieve::question_sentence;

/// More questions than this in one message are one question, put several ways.
const MAX_QUESTIONS: usize = 3;

#[derive(Debug, PartialEq, Eq)]
pub enum Understood {
    /// With its reply.
    SmallTalk(&'static str),
    /// A summary, or what a page says.
    Overview(String),
    /// Each question's interpretations, likeliest first.
    Questions(Vec<Vec<Interpretation>>),
}

/// `history` holds the earlier messages, oldest first.
pub fn understand(
    typed: &str,
    history: &[String],
    language: &Language,
    embedder: &dyn Embed,
) -> Result<Understood> {
    if !language.is_english() {
        return Ok(Understood::Questions(vec![vec![Interpretation::as_typed(typed)]]));
    }
    let has_words = |text: &String| text.contains(char::is_alphanumeric);
    let text = without_courtesy(typed);
    if !has_words(&text) && text != typed {
        return Ok(Understood::SmallTalk(reply_to_small_talk(typed)));
    }
    if asks_for_overview(question_sentence(&text)) {
        return Ok(Understood::Overview(text));
    }
    let mut history: Vec<String> =
        history.iter().map(|earlier| without_courtesy(earlier)).filter(has_words).collect();
    let mut questions = Vec::new();
    for question in separate_questions(&text, language) {
        questions.push(interpretations(&question, &history, language, embedder)?);
        history.push(question);
    }
    Ok(Understood::Questions(questions))
}

/// Each question of the text. Any circumstances before the first go with all of them.
fn separate_questions(text: &str, language: &Language) -> Vec<String> {
    let all: Vec<&str> = sentences(text).into_iter().map(|range| &text[range]).collect();
    let is_question =
        |at: usize| opens_question(all[at]) && (all[at].ends_with('?') || at + 1 == all.len());
    let first = (0..all.len()).rev().take_while(|&at| is_question(at)).last().unwrap_or(all.len());
    let split = |sentence: &&str| {
        split_double_question(sentence).map_or(vec![(*sentence).to_owned()], Vec::from)
    };
    let questions: Vec<String> = all[first..].iter().flat_map(split).collect();
    // "Can I claim it? If so, how?" and "How and when do I claim?" are each one question.
    let each_has_a_subject =
        questions.iter().all(|question| !language.content_words(question).is_empty());
    if !(2..=MAX_QUESTIONS).contains(&questions.len()) || !each_has_a_subject {
        return vec![text.to_owned()];
    }
    questions.iter().map(|question| [&all[..first], &[question]].concat().join(" ")).collect()
}
