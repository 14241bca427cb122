//! OpenAI's chat routes, so that any chat client can ask.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Ask, Body};
use super::connections::Connection;
use super::markdown::{literal, markdown};
use super::streaming::{self, Format, Reply};
use super::{Failure, Site};
use crate::answer::{Answer, Update};
use crate::printable;

const MODEL: &str = "askbook";
const EVENTS: &str = "text/event-stream";

/// Open WebUI asks the chat's model for titles, tags and follow-ups, in messages that open so.
const TASK_OPENING: &str = "### Task:";
/// It reads the reply as JSON. Without a title it uses the first message, and the rest default to none.
const TASK_REPLY: &str = r#"{"title": "", "note": "askbook answers questions from its own documents. It runs no tasks and reads no attachments."}"#;

/// Sampling settings and system messages are accepted and have no effect.
#[derive(Deserialize)]
pub struct Chat {
    messages: Vec<Message>,
    stream: Option<bool>,
    stream_options: Option<StreamOptions>,
}

#[derive(Deserialize)]
struct StreamOptions {
    include_usage: Option<bool>,
}

#[derive(Deserialize)]
struct Message {
    role: String,
    #[serde(default)]
    content: Value,
}

struct Completion {
    id: String,
    created: u64,
    prompt_tokens: usize,
    include_usage: bool,
    /// The text that has been streamed. None before the first chunk.
    sent: Mutex<Option<String>>,
}

impl Message {
    fn text(&self) -> String {
        match &self.content {
            Value::Array(parts) => {
                parts.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join(" ")
            }
            other => other.as_str().unwrap_or_default().to_owned(),
        }
    }
}

fn model_object() -> Value {
    json!({ "id": MODEL, "object": "model", "created": 0, "owned_by": "askbook" })
}

pub async fn models() -> Json<Value> {
    Json(json!({ "object": "list", "data": [model_object()] }))
}

pub async fn model(name: Result<Path<String>, PathRejection>) -> Result<Json<Value>, Failure> {
    if name.is_ok_and(|name| name.0 == MODEL) {
        return Ok(Json(model_object()));
    }
    Err(Failure::not_found(format!("there is no such model. Ask for {MODEL}")))
}

pub async fn complete(
    State(site): State<Arc<Site>>,
    Extension(connection): Extension<Connection>,
    body: Body<Chat>,
) -> Result<Response, Failure> {
    let Chat { messages, stream, stream_options } = body?.0;
    let prompt_tokens = messages.iter().map(|message| estimate_tokens(&message.text())).sum();
    let from_user = messages.into_iter().filter(|message| message.role == "user");
    let mut history = Vec::from_iter(from_user.map(|message| message.text()));
    let question = history.pop().ok_or_else(|| {
        Failure::bad_request("there is no message with the role \"user\". Add the question as one")
    })?;
    history.retain(|earlier| !is_task(earlier));
    let include_usage = stream_options.is_some_and(|options| options.include_usage == Some(true));
    let (completion, streams) =
        (Arc::new(Completion::new(prompt_tokens, include_usage)), stream == Some(true));
    let (so_far, at_end) = (completion.clone(), completion.clone());
    let format = Format {
        content_type: EVENTS,
        piece: move |update: Update| streams.then(|| so_far.progress(&update)).flatten(),
        last: move |answer: Result<Answer, Failure>| {
            answer.map_or_else(
                |failure| event(&failure.body()),
                |answer| at_end.last_events(Some(&answer)),
            )
        },
    };
    let (is_task, ask) = (is_task(&question), Ask { question, history, ..Ask::default() });
    let answering = |on_update| async move { site.answer(ask, on_update).await };
    let answer = match is_task {
        true => None,
        false => match streaming::answer(connection, answering, format).await? {
            Reply::Whole(answer) => Some(answer),
            Reply::Stream(response) => return Ok(response),
        },
    };
    let (kind, body) = match streams {
        true => (EVENTS, completion.last_events(answer.as_deref())),
        false => {
            ("application/json", printable::json(&completion.whole(answer.as_deref()).to_string()))
        }
    };
    Ok(([(CONTENT_TYPE, kind)], body).into_response())
}

fn is_task(message: &str) -> bool {
    message.trim_start().starts_with(TASK_OPENING)
}

/// No one model reads the messages or writes the reply, so there is no tokenizer to count with.
/// English has about four bytes to a token.
fn estimate_tokens(text: &str) -> usize {
    text.len().div_ceil(4)
}

/// There is no answer to a background task.
fn content(answer: Option<&Answer>) -> String {
    answer.map_or_else(|| TASK_REPLY.to_owned(), markdown)
}

fn event(chunk: &Value) -> String {
    format!("data: {}\n\n", printable::json(&chunk.to_string()))
}

/// What is left of the whole once its start has been sent, perhaps with other white space.
fn unsent(whole: &str, sent: &str) -> String {
    let rest =
        sent.split_whitespace().try_fold(whole, |rest, word| rest.trim_start().strip_prefix(word));
    rest.map_or_else(|| format!("\n\n{whole}"), str::to_owned)
}

impl Completion {
    fn new(prompt_tokens: usize, include_usage: bool) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let created = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let id = format!("chatcmpl-{created}-{}", COUNT.fetch_add(1, Ordering::Relaxed));
        Self { id, created, prompt_tokens, include_usage, sent: Mutex::default() }
    }

    fn whole(&self, answer: Option<&Answer>) -> Value {
        let content = content(answer);
        let choice = json!({ "index": 0, "message": { "role": "assistant", "content": content }, "finish_reason": "stop" });
        let mut reply = self.object("chat.completion", &[choice]);
        reply["usage"] = self.usage(&content);
        reply["askbook"] = json!(answer);
        reply
    }

    /// Each sentence is sent once it has passed its check. Empty pieces keep the connection alive.
    fn progress(&self, update: &Update) -> Option<String> {
        match update {
            Update::Queued(_) | Update::Reading(_) => Some(self.delta(|_| String::new())),
            Update::Sentence(sentence) => Some(self.delta(|sent| {
                format!("{}{}", if sent.is_empty() { "" } else { " " }, literal(sentence))
            })),
            _ => None,
        }
    }

    fn last_events(&self, answer: Option<&Answer>) -> String {
        let content = content(answer);
        let mut stop = self.chunk(&[json!({ "index": 0, "delta": {}, "finish_reason": "stop" })]);
        stop["askbook"] = json!(answer);
        let mut events = self.delta(|sent| unsent(&content, sent)) + &event(&stop);
        if self.include_usage {
            let mut last = self.chunk(&[]);
            last["usage"] = self.usage(&content);
            events += &event(&last);
        }
        events + "data: [DONE]\n\n"
    }

    /// `next` is given what has been sent.
    fn delta(&self, next: impl FnOnce(&str) -> String) -> String {
        let mut sent = self.sent.lock().unwrap_or_else(PoisonError::into_inner);
        let text = next(sent.as_deref().unwrap_or_default());
        let delta = if sent.is_none() {
            json!({ "role": "assistant", "content": text })
        } else {
            json!({ "content": text })
        };
        sent.get_or_insert_default().push_str(&text);
        event(&self.chunk(&[json!({ "index": 0, "delta": delta, "finish_reason": null })]))
    }

    fn chunk(&self, choices: &[Value]) -> Value {
        let mut chunk = self.object("chat.completion.chunk", choices);
        if self.include_usage {
            chunk["usage"] = Value::Null;
        }
        chunk
    }

    fn object(&self, kind: &str, choices: &[Value]) -> Value {
        json!({ "id": self.id, "object": kind, "created": self.created, "model": MODEL, "choices": choices })
    }

    fn usage(&self, content: &str) -> Value {
        let (prompt, completion) = (self.prompt_tokens, estimate_tokens(content));
        json!({ "prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion })
    }
}
