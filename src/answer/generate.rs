//! Runs a model on a question and its evidence.

use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use askbook_models::{Cancelled, Decoding, Ending, Generate, PromptSize};

use super::prompt::{Request, Template};
use super::settings::Settings;
use crate::document::Hit;

/// Is told of an answer's progress. Breaking cancels the answer.
pub type Listener<'a> = &'a mut dyn FnMut(Update) -> ControlFlow<()>;

#[derive(Clone, Copy)]
pub enum Update<'a> {
    /// On a server, this many questions will be answered first.
    Queued(usize),
    /// The judge is about to read these.
    Reading(&'a [Hit]),
    /// The evidence is decided, and the answer is about to be written from it.
    Evidence(&'a Hit),
    /// The next sentence of a checked answer. It will not be taken back.
    Sentence(&'a str),
    /// The next piece of an unchecked answer.
    Text(&'a str),
    /// Nothing is new. It comes many times a second, so that the answer can be cancelled.
    Working,
}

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

/// `on_text` gets each piece of the reply, and says whether that is enough. Breaking cancels.
pub fn generate(
    generator: &mut dyn Generate,
    settings: &Settings,
    request: Request,
    on_text: &mut dyn FnMut(&str) -> ControlFlow<(), bool>,
) -> Result<Generated> {
    let (template, mut used) = (settings.template(), request.evidence.len());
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

    let mut cancelled = false;
    let completion = generator.complete(&messages, settings.decoding, &mut |added| {
        let flow = on_text(added);
        cancelled = flow.is_break();
        if flow == ControlFlow::Continue(false) {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    })?;
    ensure!(!cancelled, Cancelled);
    Ok(Generated {
        text: completion.text,
        cut: completion.ending == Ending::Cut,
        evidence_used: used,
        model: generator.name().to_owned(),
        prompt: completion.prompt,
        tokens: completion.tokens,
        seconds: completion.seconds,
    })
}

/// The judge's short reply to one of the built-in templates, which code then checks. It is empty if
/// it ran on too long.
pub fn propose(
    judge: &mut dyn Generate,
    template: &Template,
    request: Request,
    listener: Listener,
) -> Result<String> {
    let decoding =
        Decoding { max_tokens: 60, penalise_repeats: false, draft: true, has_fixed_start: true };
    let messages = template.messages(request, true)?;
    if judge
        .prompt_size(&messages)?
        .is_some_and(|size| size.tokens + decoding.max_tokens > size.context_length)
    {
        return Ok(String::new());
    }
    let (mut text, mut declines) = (String::new(), false);
    let completion = judge.complete(&messages, decoding, &mut |added| {
        text += added;
        declines = ["None\n", "Same\n"].iter().any(|word| text.starts_with(word));
        if declines { ControlFlow::Break(()) } else { listener(Update::Working) }
    })?;
    ensure!(declines || completion.ending != Ending::Stopped, Cancelled);
    Ok(if completion.ending == Ending::Finished { completion.text } else { String::new() })
}
