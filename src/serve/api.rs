//! askbook's own JSON routes.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::unanswered::Why;
use super::{Failure, Site};
use crate::answer::Answer;
use crate::collection::tidy;

pub type Body<T> = Result<Json<T>, JsonRejection>;

#[derive(Deserialize)]
pub struct Ask {
    pub question: String,
    /// The conversation's earlier questions. The server keeps no conversations.
    #[serde(default)]
    pub history: Vec<String>,
    #[serde(default)]
    pub no_rag: bool,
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

pub async fn ask(State(site): State<Arc<Site>>, body: Body<Ask>) -> Result<Json<Answer>, Failure> {
    Ok(Json(site.answer(body?.0).await?))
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
        site.engine.run(move |collection, _, _| collection.passages_around(&path, &id)).await?;
    if passages.is_empty() {
        return Err(Failure::not_found(
            "that passage is not in the index; its document may have changed. Ask again",
        ));
    }
    Ok(Json(json!({ "hits": Vec::from_iter(passages.iter().map(|passage| passage.hit(0.0))) })))
}

pub async fn wrong(State(site): State<Arc<Site>>, body: Body<Ask>) -> Result<Json<Value>, Failure> {
    let log = site
        .unanswered
        .as_ref()
        .ok_or_else(|| Failure::not_found("questions are kept only with --log-unanswered"))?;
    let question = tidy(&body?.question).map_err(Failure::bad_request)?;
    log.add(question, Why::MarkedWrong).await.map_err(|error| {
        let message = format!("the question could not be kept: {error}. Tell whoever runs askbook");
        Failure::new(StatusCode::INSUFFICIENT_STORAGE, message)
    })?;
    Ok(Json(json!({ "kept": true })))
}

impl Site {
    pub(super) async fn answer(&self, ask: Ask) -> Result<Answer, Failure> {
        let mut answer = self.engine.ask(ask.question, ask.history, !ask.no_rag).await?;
        if answer.is_refusal() && !ask.no_rag {
            answer.notes.extend(
                self.contact
                    .as_ref()
                    .map(|contact| format!("Please ask {}.", contact.trim_end_matches('.'))),
            );
            if let Some(log) = &self.unanswered {
                let question = tidy(answer.understood_as.as_ref().unwrap_or(&answer.question));
                let question = question.unwrap_or_else(|_| answer.question.clone());
                if log.add(question, Why::Declined).await.is_err() {
                    let note = "This question could not be kept for the handbook's keeper.";
                    answer.notes.push(note.to_owned());
                }
            }
        }
        Ok(answer)
    }
}
