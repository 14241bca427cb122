//! Runs the generator on a question and its evidence.

use std::ops::ControlFlow;

use anyhow::{Result, ensure};

use super::{Answer, Cancelled, Listener, Settings};
use crate::chunk::sentences;
use crate::model::{Ending, Models};

pub struct Generated {
    pub text: String,
    /// It ran into the token limit.
    pub cut: bool,
    /// How many lines of the evidence fitted in the model's window.
    pub evidence_used: usize,
}

/// Unchecked text streams to the listener. Text that is yet to be checked is held back, and
/// ends with its first sentence.
pub fn generate(
    models: &Models,
    settings: &Settings,
    (question, evidence): (&str, &[String]),
    answer: &mut Answer,
    listener: Listener,
) -> Result<Generated> {
    let mut generator = models.generator()?;
    let window = generator.window();
    let room = window - settings.decoding.max_tokens.min(window / 4);
    let mut used = evidence.len();
    let prompt = loop {
        let prompt = generator.prompt(&settings.template.messages(
            question,
            &evidence[..used],
            settings.rule,
        )?)?;
        if prompt.ids.len() <= room {
            break prompt;
        }
        ensure!(
            used > 1,
            "the question and its evidence come to {} tokens, and {} has room for {room}. Ask a shorter question",
            prompt.ids.len(),
            generator.name
        );
        used -= 1;
    };

    let (mut so_far, mut cancelled) = (String::new(), false);
    let completion = generator.generate(&prompt, settings.decoding, |added| {
        so_far += added;
        cancelled = listener(if settings.verify { "" } else { added }).is_break();
        let has_a_sentence = settings.verify && sentences(&so_far).len() > 1;
        if cancelled || has_a_sentence { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    ensure!(!cancelled, Cancelled);
    answer.model = Some(generator.name.clone());
    answer.trace.prompt = Some(prompt.text);
    answer.trace.generation = Some((completion.tokens.saturating_sub(1), completion.seconds));
    let mut text = completion.text;
    if completion.ending == Ending::Stopped {
        text.truncate(sentences(&text).first().map_or(0, |first| first.end));
    }
    Ok(Generated { text, cut: completion.ending == Ending::Cut, evidence_used: used })
}
