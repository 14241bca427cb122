//! OpenAI's chat routes, so that any chat client can ask.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{Ask, Body};
use super::markdown::markdown;
use super::{Failure, Site};

const MODEL: &str = "askbook";

/// Sampling settings and system messages are accepted and have no effect.
#[derive(Deserialize)]
pub struct Chat {
    messages: Vec<Message>,
    stream: Option<bool>,
}

#[derive(Deserialize)]
struct Message {
    role: String,
    #[serde(default)]
    content: Value,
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

pub async fn models() -> Json<Value> {
    Json(
        json!({ "object": "list", "data": [{ "id": MODEL, "object": "model", "created": 0, "owned_by": "askbook" }] }),
    )
}

pub async fn complete(
    State(site): State<Arc<Site>>,
    body: Body<Chat>,
) -> Result<Response, Failure> {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let chat = body?.0;
    let mut history: Vec<String> =
        chat.messages.iter().filter(|message| message.role == "user").map(Message::text).collect();
    let question = history.pop().ok_or_else(|| {
        Failure::bad_request("there is no message with the role \"user\". Add the question as one")
    })?;
    let answer = site.answer(Ask { question, history, no_rag: false }).await?;

    let created = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let id = format!("chatcmpl-{created}-{}", COUNT.fetch_add(1, Ordering::Relaxed));
    let reply = |object: &str, key: &str, message: Value, finish: Option<&str>| {
        json!({ "id": id, "object": object, "created": created, "model": MODEL,
                "choices": [{ "index": 0, key: message, "finish_reason": finish }] })
    };
    let message = json!({ "role": "assistant", "content": markdown(&answer) });
    let streams = chat.stream == Some(true);
    let mut last = match streams {
        true => reply("chat.completion.chunk", "delta", json!({}), Some("stop")),
        false => reply("chat.completion", "message", message.clone(), Some("stop")),
    };
    last["askbook"] = json!(answer);
    if !streams {
        return Ok(Json(last).into_response());
    }
    // An answer is shown only once it has passed its check, so it streams as one piece.
    let first = reply("chat.completion.chunk", "delta", message, None);
    Ok((
        [(CONTENT_TYPE, "text/event-stream")],
        format!("data: {first}\n\ndata: {last}\n\ndata: [DONE]\n\n"),
    )
        .into_response())
}
