//! The body of a chat request, less the parameters that this server has rejected.

use serde_json::{Value, json};

use super::failure::Failure;
use crate::Message;

/// OpenAI allows no more.
const LISTED_TOKENS: usize = 20;
/// Added to the answer's tokens for a model that reasons first, since servers count both.
pub const REASONING_TOKENS: usize = 2048;
/// A server may reject any of these. OpenAI's newer models do so with the first two.
const DISPENSABLE: [&str; 4] = ["max_tokens", "temperature", "logprobs", "reasoning_effort"];

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub messages: &'a [Message],
    /// Of the answer, without any reasoning.
    pub max_tokens: usize,
    pub wants_log_probabilities: bool,
}

/// What has been learnt of a server and its model.
#[derive(Default)]
pub struct Dialect {
    /// The model has been seen to reason.
    pub reasons: bool,
    rejected: Vec<&'static str>,
}

impl Dialect {
    pub fn allowed_tokens(&self, request: Request) -> usize {
        request.max_tokens + if self.reasons { REASONING_TOKENS } else { 0 }
    }

    pub fn body(&self, model: &str, request: Request) -> Value {
        let takes = |parameter: &str| !self.rejected.contains(&parameter);
        let mut body = json!({ "model": model, "messages": request.messages, "stream": true });
        let limit = if takes("max_tokens") { "max_tokens" } else { "max_completion_tokens" };
        body[limit] = json!(self.allowed_tokens(request));
        if takes("temperature") {
            body["temperature"] = json!(0);
        }
        if request.wants_log_probabilities && takes("logprobs") {
            body["logprobs"] = json!(true);
            body["top_logprobs"] = json!(LISTED_TOKENS);
        }
        // Ollama thinks unless it is sent this, and some servers reject it for other models.
        if self.reasons && takes("reasoning_effort") {
            body["reasoning_effort"] = json!("none");
        }
        body
    }

    /// Whether the failure names a parameter that the next request can do without.
    pub fn learns_from(&mut self, failure: &Failure, sent: &Value) -> bool {
        let Failure::Status { status, message } = failure else { return false };
        let is_named = |name: &&str| match *name {
            // A prompt that is too long draws an error that names this one too.
            "max_tokens" => message.contains("max_completion_tokens"),
            name => message.contains(name),
        };
        let mut named =
            DISPENSABLE.into_iter().filter(|name| sent.get(name).is_some()).filter(is_named);
        let rejected = named.next().filter(|_| status.is_client_error());
        self.rejected.extend(rejected);
        rejected.is_some()
    }
}
