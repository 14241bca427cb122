//! A generator on an OpenAI-compatible server, such as Ollama, llama-server or LM Studio.

mod client;
mod endpoint;
mod failure;
mod reasoning;
#[cfg(test)]
mod tests;
mod wait;

use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::Result;
use client::Client;
pub use endpoint::Endpoint;
use failure::Failure;
use futures_util::TryStreamExt;
use reasoning::ReasoningFilter;
use regex::{Captures, Regex};
use wait::Waiter;

use super::{Completion, Decoding, Ending, Generate, Message, PromptSize, Unavailable};

/// For a whole reply. It allows for a server that first loads its model from disk.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a server that timed out is left alone, so that not every question waits for it.
const PAUSE: Duration = Duration::from_secs(30);
/// Added to the answer's tokens for a model that reasons first, since servers count both.
const REASONING_TOKENS: usize = 2048;

type OnText<'a> = &'a mut dyn FnMut(&str) -> ControlFlow<()>;

/// How to reach a model server.
pub struct Server {
    pub endpoint: Endpoint,
    /// None takes the server's only model.
    pub model: Option<String>,
    pub key: Option<String>,
    pub timeout: Option<Duration>,
}

pub struct RemoteGenerator {
    client: Client,
    /// The model's, or until that is known, the server's URL.
    name: String,
    is_named: bool,
    timeout: Duration,
    /// The model has been seen to reason.
    reasons: bool,
    last_timeout: Option<(Instant, Failure)>,
}

impl RemoteGenerator {
    /// Sends nothing yet.
    pub fn new(server: Server) -> Result<Self> {
        Ok(Self {
            is_named: server.model.is_some(),
            name: server.model.unwrap_or_else(|| server.endpoint.to_string()),
            client: Client::new(server.endpoint, server.key)?,
            timeout: server.timeout.unwrap_or(DEFAULT_TIMEOUT),
            reasons: false,
            last_timeout: None,
        })
    }

    /// Adds the reply to `completion`, which so keeps what came before a cancellation.
    fn ask(
        &mut self,
        waiter: &Waiter,
        request: Request,
        completion: &mut Completion,
        on_text: OnText,
    ) -> Result<Ending, Failure> {
        // It is asked each time, because a server may be restarted with another model.
        if !self.is_named {
            self.name = only_model(waiter.wait(self.client.models(), on_text)?)?;
        }
        loop {
            match self.stream(waiter, request, completion, on_text)? {
                Some(ending) => return Ok(ending),
                None => self.reasons = true,
            }
        }
    }

    /// None if the model turns out to reason, and was given no tokens for that.
    fn stream(
        &self,
        waiter: &Waiter,
        request: Request,
        completion: &mut Completion,
        on_text: OnText,
    ) -> Result<Option<Ending>, Failure> {
        let allowed = request.max_tokens + if self.reasons { REASONING_TOKENS } else { 0 };
        let chat = self.client.chat(&self.name, request.messages, allowed);
        let mut deltas = waiter.wait(chat, on_text)?;
        let (mut filter, mut first_token) = (ReasoningFilter::default(), None);
        loop {
            let delta = waiter.wait(deltas.try_next(), on_text)?;
            let delta = delta.ok_or_else(|| Failure::BrokenOff("it has no end".to_owned()))?;
            let added = filter.push(&delta.content);
            let has_reasoning = delta.has_reasoning || filter.has_reasoning;
            if has_reasoning && !self.reasons && completion.text.is_empty() {
                return Ok(None);
            }
            if !added.is_empty() {
                // An event holds at least one token, and usually no more.
                if completion.tokens == request.max_tokens {
                    return Ok(Some(Ending::Cut));
                }
                completion.text += &added;
                completion.tokens += 1;
                let first_token = first_token.get_or_insert_with(Instant::now);
                completion.seconds = first_token.elapsed().as_secs_f64();
            }
            if on_text(&added).is_break() {
                return Err(Failure::Cancelled);
            }
            match delta.finish_reason.as_deref() {
                None => {}
                Some("length") if self.reasons && completion.text.is_empty() => {
                    return Err(Failure::OnlyReasoning(allowed));
                }
                Some("length" | "content_filter") => return Ok(Some(Ending::Cut)),
                Some(_) => return Ok(Some(Ending::Finished)),
            }
        }
    }

    fn unavailable(&self, failure: &Failure) -> anyhow::Error {
        let (endpoint, remedy) = (&self.client.endpoint, failure.remedy());
        Unavailable(format!("the model server at {endpoint} {failure}. {remedy}")).into()
    }
}

#[derive(Clone, Copy)]
struct Request<'a> {
    messages: &'a [Message],
    /// Of the answer, without any reasoning.
    max_tokens: usize,
}

impl Generate for RemoteGenerator {
    fn name(&self) -> &str {
        &self.name
    }

    /// The API tells neither. A server rejects or shortens a prompt that is too long.
    fn prompt_size(&self, _: &[Message]) -> Result<Option<PromptSize>> {
        Ok(None)
    }

    fn complete(
        &mut self,
        messages: &[Message],
        decoding: Decoding,
        on_text: OnText,
    ) -> Result<Completion> {
        if let Some((when, failure)) = &self.last_timeout
            && when.elapsed() < PAUSE
        {
            return Err(self.unavailable(failure));
        }
        let messages = Vec::from_iter(messages.iter().map(escape_control_tokens));
        let lines = messages.iter().map(|Message { role, content }| format!("{role}: {content}\n"));
        let mut completion = Completion {
            prompt: lines.collect(),
            text: String::new(),
            ending: Ending::Stopped,
            tokens: 0,
            seconds: 0.0,
        };
        let request = Request { messages: &messages, max_tokens: decoding.max_tokens };
        match self.ask(&Waiter::new(self.timeout)?, request, &mut completion, on_text) {
            Ok(ending) => completion.ending = ending,
            Err(Failure::Cancelled) => {}
            Err(failure) => {
                self.last_timeout = failure.is_slow().then(|| (Instant::now(), failure.clone()));
                return Err(self.unavailable(&failure));
            }
        }
        completion.text.truncate(completion.text.trim_end().len());
        Ok(completion)
    }
}

fn only_model(mut models: Vec<String>) -> Result<String, Failure> {
    const LISTED: usize = 10;
    match models.len() {
        0 => Err(Failure::NoModel),
        1 => Ok(models.remove(0)),
        count => Err(Failure::SeveralModels(models[..count.min(LISTED)].join(", "))),
    }
}

/// Servers read a control token in a message as that token, and the API does not say which there
/// are. So whatever has the shape of one, such as `<|im_end|>` or `[INST]`, gets a space in it.
fn escape_control_tokens(message: &Message) -> Message {
    static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<[^\s<>@:]{1,40}>|\[/?[A-Z_]{4,}\]").expect("a valid pattern")
    });
    let spaced = |found: &Captures| format!("{} {}", &found[0][..1], &found[0][1..]);
    let content = SHAPES.replace_all(&message.content, spaced).into_owned();
    Message { role: message.role.clone(), content }
}
