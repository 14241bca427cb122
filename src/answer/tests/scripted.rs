//! Models that say what a test tells them to.

use std::ops::ControlFlow;

use anyhow::Result;
use askbook_models::{
    Completion, Decoding, Embed, Ending, Generate, GoOn, Judge, Message, PromptSize, Purpose,
};

/// Writes its reply a word at a time. To a question of yes or no it gives the log-odds of the first
/// of its words that the last message has, and otherwise a firm no.
#[derive(Default)]
pub struct Scripted {
    pub log_odds: Vec<(&'static str, f32)>,
    pub reply: &'static str,
    /// The reply runs into the token limit.
    pub is_cut: bool,
    /// The last message of each prompt.
    pub read: Vec<String>,
    /// As far as it was allowed to write.
    pub written: String,
}

impl Judge for Scripted {
    fn yes_log_odds(&mut self, messages: &[Message], go_on: GoOn) -> Result<f32> {
        anyhow::ensure!(go_on().is_continue(), askbook_models::Cancelled);
        let last = &messages.last().unwrap().content;
        self.read.push(last.clone());
        let scripted = self.log_odds.iter().find(|(words, _)| last.contains(words));
        Ok(scripted.map_or(-15.0, |(_, log_odds)| *log_odds))
    }
}

impl Generate for Scripted {
    fn name(&self) -> &str {
        "scripted"
    }

    fn prompt_size(&self, _: &[Message]) -> Result<Option<PromptSize>> {
        Ok(None)
    }

    fn complete(
        &mut self,
        messages: &[Message],
        _: Decoding,
        on_text: &mut dyn FnMut(&str) -> ControlFlow<()>,
    ) -> Result<Completion> {
        let prompt = messages.last().unwrap().content.clone();
        let mut ending = if self.is_cut { Ending::Cut } else { Ending::Finished };
        for word in self.reply.split_inclusive(' ') {
            self.written += word;
            if on_text(word).is_break() {
                ending = Ending::Stopped;
                break;
            }
        }
        Ok(Completion { prompt, text: self.written.clone(), ending, tokens: 1, seconds: 0.0 })
    }
}

/// Finds these words alike, and any other two unrelated.
pub struct Synonyms(pub &'static [&'static str]);

impl Embed for Synonyms {
    fn vectors(&self, texts: &[&str], _: Purpose) -> Result<Vec<Vec<f32>>> {
        let vector = |(at, text): (usize, &&str)| {
            let axis = if self.0.contains(text) { texts.len() } else { at };
            (0..=texts.len()).map(|other| f32::from(other == axis)).collect()
        };
        Ok(texts.iter().enumerate().map(vector).collect())
    }

    fn unrelated_cosine(&self) -> Result<f32> {
        Ok(0.0)
    }
}
