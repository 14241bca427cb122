//! Models that say what a test tells them to.

use std::cell::RefCell;
use std::ops::ControlFlow;

use anyhow::Result;

use crate::model::{
    Completion, Decoding, Embed, Ending, Generate, Judge, Message, PromptSize, Purpose, Reply,
};

pub struct ScriptedJudge<F> {
    logit: F,
    pub prompts: RefCell<Vec<String>>,
}

pub fn judge_by<F: Fn(&str) -> f32>(logit: F) -> ScriptedJudge<F> {
    ScriptedJudge { logit, prompts: RefCell::default() }
}

impl<F: Fn(&str) -> f32> Judge for ScriptedJudge<F> {
    fn replies(&self, prompts: &[String]) -> Result<Vec<Reply>> {
        self.prompts.borrow_mut().extend_from_slice(prompts);
        let reply = |prompt: &String| Reply { yes_logit: (self.logit)(prompt), state: Vec::new() };
        Ok(prompts.iter().map(reply).collect())
    }
}

/// Gives these replies in turn, a word at a time, and repeats the last.
pub struct Says(pub Vec<&'static str>);

impl Generate for Says {
    fn name(&self) -> &str {
        "scripted"
    }

    fn prompt_size(&self, messages: &[Message]) -> Result<Option<PromptSize>> {
        let tokens = messages.iter().map(|message| message.content.split_whitespace().count());
        Ok(Some(PromptSize { tokens: tokens.sum(), context_length: 1000 }))
    }

    fn complete(
        &mut self,
        messages: &[Message],
        _: Decoding,
        on_text: &mut dyn FnMut(&str) -> ControlFlow<()>,
    ) -> Result<Completion> {
        let (mut text, mut ending) = (String::new(), Ending::Finished);
        let reply = if self.0.len() > 1 { self.0.remove(0) } else { self.0[0] };
        for word in reply.split_inclusive(' ') {
            text += word;
            if on_text(word).is_break() {
                ending = Ending::Stopped;
                break;
            }
        }
        let prompt = messages.iter().map(|message| message.content.as_str()).collect();
        Ok(Completion { prompt, text, ending, tokens: 1, seconds: 0.0 })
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
}
