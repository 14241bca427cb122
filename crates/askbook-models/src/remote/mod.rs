//! A generator or a judge on an OpenAI-compatible server, such as Ollama, llama-server or LM Studio.

mod client;
mod endpoint;
mod failure;
mod reasoning;
mod request;
#[cfg(test)]
mod tests;
mod verdict;
mod wait;

use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use client::Client;
pub use endpoint::Endpoint;
use failure::Failure;
use futures_util::TryStreamExt;
use reasoning::ReasoningFilter;
use regex::{Captures, Regex};
use request::{Dialect, Request};
use wait::Waiter;

use super::{
    Cancelled, Completion, Decoding, Ending, Generate, GoOn, Judge, Message, PromptSize,
    Unavailable,
};

/// For a whole reply. It allows for a server that first loads its model from disk.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a server that timed out is left alone, so that not every question waits for it.
const PAUSE: Duration = Duration::from_secs(30);

type OnText<'a> = &'a mut dyn FnMut(&str) -> ControlFlow<()>;

/// How to reach a model server.
pub struct Server {
    pub endpoint: Endpoint,
    /// None takes the server's only model.
    pub model: Option<String>,
    pub key: Option<String>,
    /// The variable that the key is read from, for messages.
    pub key_variable: &'static str,
    pub timeout: Option<Duration>,
}

impl Server {
    /// Whether what is sent there stays on this machine.
    pub fn is_local(&self) -> bool {
        self.endpoint.is_local() && !self.model.as_deref().is_some_and(is_cloud_model)
    }
}

pub struct RemoteGenerator {
    client: Client,
    /// The model's, or until that is known, the server's URL.
    name: String,
    is_named: bool,
    timeout: Duration,
    key_variable: &'static str,
    dialect: Dialect,
    last_timeout: Option<(Instant, Failure)>,
}

impl RemoteGenerator {
    /// Sends nothing yet.
    pub fn new(server: Server) -> Result<Self> {
        Ok(Self {
            is_named: server.model.is_some(),
            name: server.model.unwrap_or_else(|| server.endpoint.to_string()),
            client: Client::new(server.endpoint, server.key, server.key_variable)?,
            timeout: server.timeout.unwrap_or(DEFAULT_TIMEOUT),
            key_variable: server.key_variable,
            dialect: Dialect::default(),
            last_timeout: None,
        })
    }

    fn reply(&mut self, request: Request, on_text: OnText) -> Result<Reply> {
        if let Some((when, failure)) = &self.last_timeout
            && when.elapsed() < PAUSE
        {
            return Err(self.unavailable(failure));
        }
        let messages = Vec::from_iter(request.messages.iter().map(escape_control_tokens));
        let lines = messages.iter().map(|Message { role, content }| format!("{role}: {content}\n"));
        let completion = Completion {
            prompt: lines.collect(),
            text: String::new(),
            ending: Ending::Stopped,
            tokens: 0,
            seconds: 0.0,
        };
        let mut reply = Reply { completion, likeliest: Vec::new() };
        let request = Request { messages: &messages, ..request };
        match self.ask(&Waiter::new(self.timeout)?, request, &mut reply, on_text) {
            Ok(ending) => reply.completion.ending = ending,
            Err(Failure::Cancelled) => {}
            Err(failure) => {
                self.last_timeout = failure.is_slow().then(|| (Instant::now(), failure.clone()));
                return Err(self.unavailable(&failure));
            }
        }
        reply.completion.text.truncate(reply.completion.text.trim_end().len());
        Ok(reply)
    }

    /// Adds to `reply`, which so keeps what came before a cancellation.
    fn ask(
        &mut self,
        waiter: &Waiter,
        request: Request,
        reply: &mut Reply,
        on_text: OnText,
    ) -> Result<Ending, Failure> {
        // It is asked each time, because a server may be restarted with another model.
        if !self.is_named {
            self.name = only_model(waiter.wait(self.client.models(), on_text)?)?;
        }
        loop {
            let body = self.dialect.body(&self.name, request);
            match self.stream(waiter, request, &body, reply, on_text) {
                Ok(Some(ending)) => return Ok(ending),
                Ok(None) => self.dialect.reasons = true,
                Err(failure) if self.dialect.learns_from(&failure, &body) => {}
                Err(failure) => return Err(failure),
            }
        }
    }

    /// None if the model turns out to reason, and was given no tokens for that.
    fn stream(
        &self,
        waiter: &Waiter,
        request: Request,
        body: &serde_json::Value,
        reply: &mut Reply,
        on_text: OnText,
    ) -> Result<Option<Ending>, Failure> {
        let Reply { completion, likeliest } = reply;
        let mut deltas = waiter.wait(self.client.chat(body), on_text)?;
        let (mut filter, mut first_token) = (ReasoningFilter::default(), None);
        loop {
            let delta = waiter.wait(deltas.try_next(), on_text)?;
            let delta = delta.ok_or_else(|| Failure::BrokenOff("it has no end".to_owned()))?;
            let added = filter.push(&delta.content);
            let has_reasoning = delta.has_reasoning || filter.has_reasoning;
            if has_reasoning && !self.dialect.reasons && completion.text.is_empty() {
                return Ok(None);
            }
            if !added.is_empty() {
                // An event holds at least one token, and usually no more.
                if completion.tokens == request.max_tokens {
                    return Ok(Some(Ending::Cut));
                }
                if completion.text.is_empty() {
                    *likeliest = delta.likeliest;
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
                Some("length") if self.dialect.reasons && completion.text.is_empty() => {
                    return Err(Failure::OnlyReasoning(self.dialect.allowed_tokens(request)));
                }
                Some("length" | "content_filter") => return Ok(Some(Ending::Cut)),
                Some(_) => return Ok(Some(Ending::Finished)),
            }
        }
    }

    fn unavailable(&self, failure: &Failure) -> anyhow::Error {
        let (endpoint, remedy) = (&self.client.endpoint, failure.remedy(self.key_variable));
        Unavailable(format!("the model server at {endpoint} {failure}. {remedy}")).into()
    }
}

struct Reply {
    completion: Completion,
    /// The log-probabilities of the likeliest first tokens, if they were wanted and given.
    likeliest: Vec<(String, f32)>,
}

impl Judge for RemoteGenerator {
    fn yes_log_odds(&mut self, messages: &[Message], go_on: GoOn) -> Result<f32> {
        // The word may come after a mark for bold type.
        let request = Request { messages, max_tokens: 2, wants_log_probabilities: true };
        let Reply { completion, likeliest } = self.reply(request, &mut |_| go_on())?;
        ensure!(completion.ending != Ending::Stopped, Cancelled);
        Ok(verdict::yes_log_odds(&completion.text, &likeliest))
    }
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
        let request =
            Request { messages, max_tokens: decoding.max_tokens, wants_log_probabilities: false };
        Ok(self.reply(request, on_text)?.completion)
    }
}

/// Ollama passes a request for such a model on to its own servers.
fn is_cloud_model(name: &str) -> bool {
    name.ends_with("-cloud") || name.ends_with(":cloud")
}

fn only_model(mut models: Vec<String>) -> Result<String, Failure> {
    const LISTED: usize = 10;
    match models.len() {
        0 => Err(Failure::NoModel),
        1 if is_cloud_model(&models[0]) => Err(Failure::OnlyCloudModel(models.remove(0))),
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
