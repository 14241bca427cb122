//! askbook's own JSON routes.

use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};

use super::connections::Connection;
use super::{Failure, Site, Unanswered};
use crate::answer::{Answer, Update};
use crate::collection::tidy;
use crate::keeper::{Complaint, Why};

const LONGEST_COMMENT: usize = 1000;

pub type Body<T> = Result<Json<T>, JsonRejection>;

#[derive(Deserialize)]
pub struct Ask {
    pub question: String,
    /// The conversation's earlier questions. The server keeps no conversations.
    #[serde(default)]
    pub history: Vec<String>,
    #[serde(default)]
    pub no_rag: bool,
    /// Send the evidence as a line of its own, if it is decided before the writing.
    #[serde(default)]
    pub stream: bool,
    /// Also send a line for the place in the queue, the sections being read, and for each checked sentence.
    #[serde(default)]
    pub progress: bool,
}

#[derive(Deserialize)]
pub struct Wrong {
    question: String,
    understood_as: Option<String>,
    answer: Option<String>,
    comment: Option<String>,
}

#[derive(Deserialize)]
pub struct Search {
    pub query: String,
    pub top_k: Option<usize>,
}

#[derive(Deserialize)]
pub struct Surroundings {
    path: String,
    id: String,
}

pub async fn health(State(site): State<Arc<Site>>) -> Json<Value> {
    let state = site.engine.state();
    Json(json!({ "status": "ok", "ready": state.ready, "stale": state.stale.is_some() }))
}

pub async fn status(State(site): State<Arc<Site>>) -> Json<Value> {
    let mut status = json!(site.engine.state());
    status["contact"] = json!(site.contact);
    status["logs_unanswered"] = json!(site.unanswered.is_some());
    Json(status)
}

pub async fn ask(
    State(site): State<Arc<Site>>,
    Extension(connection): Extension<Connection>,
    body: Body<Ask>,
) -> Result<Response, Failure> {
    let ask = body?.0;
    let (sender, mut updates) = tokio::sync::mpsc::unbounded_channel();
    let (progress, mut wants_evidence) = (ask.progress, ask.stream);
    let on_update = move |update: Update| {
        let line = match update {
            Update::Queued(ahead) if progress => json!({ "queued": ahead }),
            Update::Reading(hits) if progress => json!({ "reading": hits }),
            Update::Sentence(sentence) if progress => json!({ "sentence": sentence }),
            // Without `progress` there is one such line, even for a message with two questions.
            Update::Evidence(hit) if progress || std::mem::take(&mut wants_evidence) => {
                json!({ "evidence": hit })
            }
            _ => return,
        };
        sender.send(line).ok();
    };
    let mut answering = Box::pin(async move { site.answer(ask, on_update).await });
    let first = tokio::select! {
        biased;
        Some(line) = updates.recv() => line,
        answer = &mut answering => return Ok(Json(answer?).into_response()),
    };
    let answer = Box::pin(async move {
        let answer = connection.answering(answering).await.flatten();
        answer.map_or_else(|failure| failure.body(), |answer| json!(answer))
    });
    let rest = stream::unfold(Some((updates, answer)), async |state| {
        let (mut updates, mut answer) = state?;
        tokio::select! {
            biased;
            Some(line) = updates.recv() => Some((line, Some((updates, answer)))),
            last = &mut answer => Some((last, None)),
        }
    });
    let values = stream::iter([first]).chain(rest);
    let lines = values.map(|value| Ok::<_, Infallible>(format!("{value}\n")));
    // The second header keeps nginx from holding the first line back.
    let headers = [("content-type", "application/x-ndjson"), ("x-accel-buffering", "no")];
    Ok((headers, axum::body::Body::from_stream(lines)).into_response())
}

pub async fn search(
    State(site): State<Arc<Site>>,
    body: Body<Search>,
) -> Result<Json<Value>, Failure> {
    let Search { query, top_k } = body?.0;
    let hits = site.engine.search(query.clone(), top_k).await?;
    Ok(Json(json!({ "query": query, "hits": hits, "sample": site.engine.is_sample() })))
}

/// The passages around a cited one. The path only names rows of the index; no file is opened.
pub async fn surroundings(
    State(site): State<Arc<Site>>,
    body: Body<Surroundings>,
) -> Result<Json<Value>, Failure> {
    let Surroundings { path, id } = body?.0;
    let passages =
        site.engine.run(move |collection, _| collection.passages_around(&path, &id)).await?;
    if passages.is_empty() {
        return Err(Failure::not_found(
            "that passage is not in the index; its document may have changed. Ask again",
        ));
    }
    Ok(Json(json!({ "hits": Vec::from_iter(passages.iter().map(|passage| passage.hit(0.0))) })))
}

pub async fn wrong(
    State(site): State<Arc<Site>>,
    body: Body<Wrong>,
) -> Result<Json<Value>, Failure> {
    let log = site.log()?;
    let Wrong { question, understood_as, answer, comment } = body?.0;
    if comment.as_ref().is_some_and(|comment| comment.chars().count() > LONGEST_COMMENT) {
        let message = format!("the comment has over {LONGEST_COMMENT} characters. Shorten it");
        return Err(Failure::bad_request(message));
    }
    let complaint = Complaint {
        question: tidy(&question).map_err(Failure::bad_request)?,
        understood_as: understood_as.and_then(|question| tidy(&question).ok()),
        why: Why::MarkedWrong,
        given: answer,
        comment: comment.and_then(|comment| tidy(&comment).ok()),
    };
    log.add(complaint).await.map_err(|error| {
        let message = format!("the question could not be kept: {error}. Tell whoever runs askbook");
        Failure::new(StatusCode::INSUFFICIENT_STORAGE, message)
    })?;
    Ok(Json(json!({ "kept": true })))
}

impl Site {
    pub(super) fn log(&self) -> Result<&Unanswered, Failure> {
        self.unanswered.as_ref().ok_or_else(Failure::not_logging)
    }

    pub(super) async fn answer(
        &self,
        ask: Ask,
        on_update: impl FnMut(Update) + Send + 'static,
    ) -> Result<Answer, Failure> {
        let mut answer = self.engine.ask(ask.question, ask.history, !ask.no_rag, on_update).await?;
        let Some(log) = self.unanswered.as_ref().filter(|_| !ask.no_rag) else { return Ok(answer) };
        let whole =
            answer.is_refusal().then(|| (answer.question.clone(), answer.understood_as.clone()));
        let parts = answer.unanswered.clone().into_iter().map(|part| (part, None));
        for (question, understood_as) in whole.into_iter().chain(parts) {
            let complaint = Complaint {
                question: tidy(&question)?,
                understood_as: understood_as.and_then(|text| tidy(&text).ok()),
                why: Why::Declined,
                given: Some(answer.answer.clone()),
                comment: None,
            };
            if log.add(complaint).await.is_err() {
                let note = "This question could not be kept for the handbook's keeper.";
                answer.notes.push(note.to_owned());
            }
        }
        Ok(answer)
    }
}
