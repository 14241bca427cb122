//! Runs the generator on a question and its evidence.

use std::ops::ControlFlow;

use anyhow::{Result, ensure};

use super::prompt::Request;
use super::settings::Settings;
use crate::document::Hit;
use crate::language::sentences;
use crate::model::{Ending, Generate, PromptSize};

/// Is told of an answer's progress. Breaking cancels the answer.
pub type Listener<'a> = &'a mut dyn FnMut(Update) -> ControlFlow<()>;

#[derive(Clone, Copy)]
pub enum Update<'a> {
    /// The evidence is decided, and the generator is about to word it.
    Evidence(&'a Hit),
    /// A token was generated, and this much text may be shown, which can be none.
    Text(&'a str),
}

#[derive(Debug, thiserror::Error)]
#[error("the answer was cancelled")]
pub struct Cancelled;

pub struct Generated {
    pub text: String,
    /// It ran into the token limit.
    pub cut: bool,
    /// How many lines of the evidence fitted in the model's context.
    pub evidence_used: usize,
    pub model: String,
    pub prompt: String,
    pub tokens: usize,
    /// From the first token to the last.
    pub seconds: f64,
}

/// Unchecked text streams to the listener. Text that is yet to be verified is held back, and
/// ends with its first sentence.
pub fn generate(
    generator: &mut dyn Generate,
    settings: &Settings,
    request: Request,
    listener: Listener,
) -> Result<Generated> {
    let (template, mut used) = (settings.template()?, request.evidence.len());
    let messages = loop {
        let evidence = &request.evidence[..used];
        let messages = template.messages(Request { evidence, ..request }, settings.rule)?;
        let Some(PromptSize { tokens, context_length }) = generator.prompt_size(&messages)? else {
            break messages;
        };
        let room = context_length - settings.decoding.max_tokens.min(context_length / 4);
        if tokens <= room {
            break messages;
        }
        ensure!(
            used > 1,
            "the question and its evidence come to {tokens} tokens, and {} has room for {room}. Ask a shorter question",
            generator.name()
        );
        used -= 1;
    };

    let (mut so_far, mut cancelled) = (String::new(), false);
    let completion = generator.complete(&messages, settings.decoding, &mut |added| {
        so_far += added;
        cancelled = listener(Update::Text(if settings.verify { "" } else { added })).is_break();
        let has_a_sentence = settings.verify && sentences(&so_far).len() > 1;
        if cancelled || has_a_sentence { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    ensure!(!cancelled, Cancelled);
    let mut text = completion.text;
    if completion.ending == Ending::Stopped {
        text.truncate(sentences(&text).first().map_or(0, |first| first.end));
    }
    Ok(Generated {
        text,
        cut: completion.ending == Ending::Cut,
        evidence_used: used,
        model: generator.name().to_owned(),
        prompt: completion.prompt,
        tokens: completion.tokens,
        seconds: completion.seconds,
    })
}
