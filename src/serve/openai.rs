//! OpenAI's chat routes, so that any chat client can ask.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Ask, Body};
use super::markdown::markdown;
use super::{Failure, Site};
use crate::answer::Answer;
use crate::printable;

const MODEL: &str = "askbook";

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
    content: String,
    /// None for a background task.
    answer: Option<Answer>,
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
    let answer = if is_task(&question) {
        None
    } else {
        Some(site.answer(Ask { question, history, ..Ask::default() }, |_| ()).await?)
    };

    let completion = Completion::new(prompt_tokens, answer);
    let include_usage = stream_options.is_some_and(|options| options.include_usage == Some(true));
    let (kind, body) = if stream == Some(true) {
        ("text/event-stream", completion.events(include_usage))
    } else {
        ("application/json", printable::json(&completion.whole().to_string()))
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

impl Completion {
    fn new(prompt_tokens: usize, answer: Option<Answer>) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let created = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let id = format!("chatcmpl-{created}-{}", COUNT.fetch_add(1, Ordering::Relaxed));
        let content = answer.as_ref().map_or_else(|| TASK_REPLY.to_owned(), markdown);
        Self { id, created, prompt_tokens, content, answer }
    }

    fn whole(&self) -> Value {
        let choice = json!({ "index": 0, "message": self.message(), "finish_reason": "stop" });
        let mut reply = self.object("chat.completion", &[choice]);
        reply["usage"] = self.usage();
        reply["askbook"] = json!(self.answer);
        reply
    }

    /// An answer is shown only once it has passed its check, so it streams as one piece.
    fn events(&self, include_usage: bool) -> String {
        let chunk = |choices: &[Value]| self.object("chat.completion.chunk", choices);
        let mut chunks = vec![
            chunk(&[json!({ "index": 0, "delta": self.message(), "finish_reason": null })]),
            chunk(&[json!({ "index": 0, "delta": {}, "finish_reason": "stop" })]),
        ];
        chunks[1]["askbook"] = json!(self.answer);
        if include_usage {
            chunks.iter_mut().for_each(|chunk| chunk["usage"] = Value::Null);
            let mut last = chunk(&[]);
            last["usage"] = self.usage();
            chunks.push(last);
        }
        let event = |chunk: &Value| format!("data: {}\n\n", printable::json(&chunk.to_string()));
        String::from_iter(chunks.iter().map(event)) + "data: [DONE]\n\n"
    }

    fn object(&self, kind: &str, choices: &[Value]) -> Value {
        json!({ "id": self.id, "object": kind, "created": self.created, "model": MODEL, "choices": choices })
    }

    fn message(&self) -> Value {
        json!({ "role": "assistant", "content": self.content })
    }

    fn usage(&self) -> Value {
        let (prompt, completion) = (self.prompt_tokens, estimate_tokens(&self.content));
        json!({ "prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion })
    }
}
