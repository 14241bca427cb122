//! What a message is, by its words alone.

use crate::language::english::conversation::{
    Revisit, opens_question, reply_to_small_talk, revisit, split_double_question, without_courtesy,
};
use crate::language::{Language, sentences};

/// More questions than this in one message are one question, put several ways.
const MAX_QUESTIONS: usize = 3;

#[derive(Debug, PartialEq, Eq)]
pub enum Message {
    /// With its reply.
    SmallTalk(&'static str),
    Revisit(Revisit),
    /// Without its greetings and thanks.
    Question(String),
}

impl Message {
    pub fn of(typed: &str, language: &Language) -> Self {
        if !language.is_english() {
            return Self::Question(typed.to_owned());
        }
        let text = without_courtesy(typed);
        if !text.contains(char::is_alphanumeric) && text != typed {
            return Self::SmallTalk(reply_to_small_talk(typed));
        }
        revisit(&text).map_or(Self::Question(text), Self::Revisit)
    }
}

/// The earlier messages that asked something.
pub fn earlier_questions(history: &[String], language: &Language) -> Vec<String> {
    let question = |typed: &String| match Message::of(typed, language) {
        Message::Question(text) if text.contains(char::is_alphanumeric) => Some(text),
        _ => None,
    };
    history.iter().filter_map(question).collect()
}

/// Each question of the text, where there is no judge to tell. Any circumstances before the first go with all of them.
pub fn separate_questions(text: &str, language: &Language) -> Vec<String> {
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
