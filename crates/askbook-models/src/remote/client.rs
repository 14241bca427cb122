//! The two routes of OpenAI's API that are used: the list of models, and chat completions.

use std::time::Duration;

use anyhow::{Context, Result};
use bytes::Bytes;
use futures_util::stream::{self, LocalBoxStream};
use futures_util::{Stream, StreamExt, TryStreamExt};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::redirect::Policy;
use reqwest::{RequestBuilder, Response, StatusCode};
use serde_json::Value;
use sse_stream::SseByteStream;

use super::endpoint::Endpoint;
use super::failure::Failure;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// An event of one token has about 300 bytes, so this is more than the longest answer allowed.
const LONGEST_BODY: usize = 64 << 20;
/// Characters of a server's own error message that are passed on.
const LONGEST_MESSAGE: usize = 300;

pub struct Client {
    pub endpoint: Endpoint,
    http: reqwest::Client,
    key: Option<String>,
}

/// One event of a reply.
#[derive(Default)]
pub struct Delta {
    pub content: String,
    /// The likeliest tokens in the place of its first, with their log-probabilities.
    pub likeliest: Vec<(String, f32)>,
    /// It held reasoning, in a field of its own.
    pub has_reasoning: bool,
    /// OpenAI's `finish_reason`, on the last event.
    pub finish_reason: Option<String>,
}

/// A reply that ends before an event with a `finish_reason` was broken off.
pub type Deltas<'a> = LocalBoxStream<'a, Result<Delta, Failure>>;

impl Client {
    pub fn new(endpoint: Endpoint, key: Option<String>, key_variable: &str) -> Result<Self> {
        let key = key.map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
        let mut headers = HeaderMap::new();
        if let Some(key) = &key {
            let mut value =
                HeaderValue::from_str(&format!("Bearer {key}")).ok().with_context(|| {
                    format!("{key_variable} holds a control character. Set it to the key alone")
                })?;
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("askbook/", env!("CARGO_PKG_VERSION")))
            .default_headers(headers)
            .connect_timeout(CONNECT_TIMEOUT)
            // A connection ends with the runtime of its request.
            .pool_max_idle_per_host(0)
            // Evidence goes only where the user said: not to where a redirect points, and not
            // through a proxy on its way to this same machine.
            .redirect(Policy::none());
        if endpoint.is_local() {
            builder = builder.no_proxy();
        }
        if endpoint.is_local() && !endpoint.is_encrypted() {
            // A machine with no network may well have no root certificates.
            builder = builder.tls_certs_only([]);
        }
        let http = builder
            .build()
            .context("cannot set up HTTPS; check that the system has root certificates")?;
        Ok(Self { endpoint, http, key })
    }

    pub async fn models(&self) -> Result<Vec<String>, Failure> {
        let response = self.send(self.http.get(self.endpoint.route("models"))).await?;
        let list = parse(&read(response).await?)?;
        // Ollama's list of no models is null.
        let entries = list.get("data").ok_or(Failure::WrongContent)?.as_array();
        let ids = entries.into_iter().flatten().filter_map(|entry| entry["id"].as_str());
        Ok(ids.map(str::to_owned).collect())
    }

    pub async fn chat(&self, request: &Value) -> Result<Deltas<'_>, Failure> {
        let url = self.endpoint.route("chat/completions");
        let response = self.send(self.http.post(url).json(request)).await?;
        let content_type = response.headers().get(CONTENT_TYPE);
        if content_type.is_some_and(|value| value.as_bytes().starts_with(b"text/event-stream")) {
            return Ok(self.events(response));
        }
        // Some servers never stream.
        let mut whole = self.delta(&parse(&read(response).await?)?, "message")?;
        whole.finish_reason.get_or_insert_with(|| "stop".to_owned());
        Ok(stream::iter([Ok(whole)]).boxed_local())
    }

    fn events(&self, response: Response) -> Deltas<'_> {
        let events = SseByteStream::new(body(response)).map_err(|error| match error {
            sse_stream::Error::Body(cause) => {
                cause.downcast().map_or(Failure::WrongContent, |failure| *failure)
            }
            _ => Failure::WrongContent,
        });
        let deltas = events.try_filter_map(async |event| {
            Ok(match event.data.as_deref().unwrap_or_default().trim() {
                "" => None,
                "[DONE]" => {
                    Some(Delta { finish_reason: Some("stop".to_owned()), ..Delta::default() })
                }
                data => Some(self.delta(&parse(data.as_bytes())?, "delta")?),
            })
        });
        deltas.boxed_local()
    }

    /// `field` is where the first choice has its text.
    fn delta(&self, chunk: &Value, field: &str) -> Result<Delta, Failure> {
        if !chunk["error"].is_null() {
            return Err(Failure::BrokenOff(self.error_message(chunk)));
        }
        let choice = &chunk.get("choices").ok_or(Failure::WrongContent)?[0];
        let text = |key: &str| choice[field][key].as_str().unwrap_or_default();
        let finish_reason = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty());
        let listed = choice["logprobs"]["content"][0]["top_logprobs"].as_array();
        let token = |one: &Value| {
            Some((one["token"].as_str()?.to_owned(), one["logprob"].as_f64()? as f32))
        };
        Ok(Delta {
            content: text("content").to_owned(),
            likeliest: listed.into_iter().flatten().filter_map(token).collect(),
            has_reasoning: ["reasoning_content", "reasoning"]
                .iter()
                .any(|key| !text(key).trim().is_empty()),
            finish_reason: finish_reason.map(str::to_owned),
        })
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, Failure> {
        let response = request.send().await.map_err(|error| Failure::of_transport(&error))?;
        let status = response.status();
        if status == StatusCode::OK {
            return Ok(response);
        }
        let body = read(response).await.and_then(|body| parse(&body)).unwrap_or_default();
        Err(Failure::Status { status, message: self.error_message(&body) })
    }

    /// The message may be shown to whoever asked, and some servers repeat a rejected key in it.
    fn error_message(&self, body: &Value) -> String {
        let places = [&body["error"]["message"], &body["error"], &body["message"], &body["detail"]];
        let mut message = places.into_iter().find_map(Value::as_str).unwrap_or_default().to_owned();
        if let Some(key) = &self.key {
            message = message.replace(key, "KEY");
        }
        let message = Vec::from_iter(message.split_whitespace()).join(" ");
        message.chars().take(LONGEST_MESSAGE).collect()
    }
}

fn body(response: Response) -> impl Stream<Item = Result<Bytes, Failure>> {
    let mut length = 0;
    response.bytes_stream().map(move |bytes| {
        let bytes = bytes.map_err(|error| Failure::of_transport(&error))?;
        length += bytes.len();
        if length > LONGEST_BODY { Err(Failure::WrongContent) } else { Ok(bytes) }
    })
}

async fn read(response: Response) -> Result<Vec<u8>, Failure> {
    body(response).map_ok(Vec::from).try_concat().await
}

fn parse(json: &[u8]) -> Result<Value, Failure> {
    serde_json::from_slice(json).map_err(|_| Failure::WrongContent)
}
