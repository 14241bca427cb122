//! askbook's own JSON routes.

use std::sync::Arc;

use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};

use super::connections::Connection;
use super::streaming::{self, Format, Reply};
use super::{Failure, Site, Unanswered};
use crate::answer::{Answer, Update};
use crate::collection::tidy;
use crate::keeper::{Complaint, Trouble};

const LONGEST_COMMENT: usize = 1000;
const MOST_SOURCES: usize = 5;

pub type Body<T> = Result<Json<T>, JsonRejection>;

#[derive(Default, Deserialize)]
pub struct Ask {
    pub question: String,
    /// The conversation's earlier questions. The server keeps no conversations.
    #[serde(default)]
    pub history: Vec<String>,
    #[serde(default)]
    pub no_rag: bool,
    /// Keep the question out of the keeper's log.
    #[serde(default)]
    pub no_log: bool,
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
    /// The question of the pin that gave the answer.
    pin: Option<String>,
    /// The places of the passages that did.
    #[serde(default)]
    sources: Vec<String>,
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
    status["offers_originals"] = json!(site.offers_originals);
    Json(status)
}

pub async fn ask(
    State(site): State<Arc<Site>>,
    Extension(connection): Extension<Connection>,
    body: Body<Ask>,
) -> Result<Response, Failure> {
    let ask = body?.0;
    let (progress, mut wants_evidence) = (ask.progress, ask.stream);
    let piece = move |update: Update| {
        let line = match update {
            Update::Queued(ahead) if progress => json!({ "queued": ahead }),
            Update::Reading(hits) if progress => json!({ "reading": hits }),
            Update::Sentence(sentence) if progress => json!({ "sentence": sentence }),
            // Without `progress` there is one such line, even for a message with two questions.
            Update::Evidence(hit) if progress || std::mem::take(&mut wants_evidence) => {
                json!({ "evidence": hit })
            }
            _ => return None,
        };
        Some(format!("{line}\n"))
    };
    let last = |answer: Result<Answer, Failure>| {
        format!("{}\n", answer.map_or_else(|failure| failure.body(), |answer| json!(answer)))
    };
    let format = Format { content_type: "application/x-ndjson", piece, last };
    let answer = |on_update| async move { site.answer(ask, on_update).await };
    Ok(match streaming::answer(connection, answer, format).await? {
        Reply::Whole(answer) => Json(answer).into_response(),
        Reply::Stream(response) => response,
    })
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
    site.log()?;
    let Wrong { question, understood_as, answer, comment, pin, sources } = body?.0;
    if comment.as_ref().is_some_and(|comment| comment.chars().count() > LONGEST_COMMENT) {
        let message = format!("the comment has over {LONGEST_COMMENT} characters. Shorten it");
        return Err(Failure::bad_request(message));
    }
    let question = tidy(&question).map_err(Failure::bad_request)?;
    let complaint = Complaint {
        given: answer,
        comment: comment.and_then(|comment| tidy(&comment).ok()),
        pin: pin.and_then(|pin| tidy(&pin).ok()),
        sources: sources.iter().take(MOST_SOURCES).filter_map(|place| tidy(place).ok()).collect(),
        date: None,
    };
    site.keep(question, understood_as, Trouble::MarkedWrong(complaint)).await?;
    Ok(Json(json!({ "kept": true })))
}

impl Site {
    pub(super) fn log(&self) -> Result<&Unanswered, Failure> {
        self.unanswered.as_ref().ok_or_else(Failure::not_logging)
    }

    /// Succeeds only if the log now holds it.
    async fn keep(
        &self,
        typed: String,
        understood_as: Option<String>,
        trouble: Trouble,
    ) -> Result<(), Failure> {
        let kept =
            self.log()?.with(move |log| match understood_as.and_then(|whole| tidy(&whole).ok()) {
                Some(whole) => log.add(&whole, Some(&typed), trouble),
                None => log.add(&typed, None, trouble),
            });
        kept.await.map_err(|error| {
            self.progress.note(format!("A question could not be added to the log: {error:#}."));
            let message = "the question could not be kept. Tell whoever runs askbook";
            Failure::new(StatusCode::INSUFFICIENT_STORAGE, message)
        })
    }

    /// Staff are told that a model failed, and only the operator where and why.
    pub(super) async fn answer(
        &self,
        ask: Ask,
        on_update: impl FnMut(Update) + Send + 'static,
    ) -> Result<Answer, Failure> {
        let answered = self.engine.ask(ask.question, ask.history, !ask.no_rag, on_update).await;
        let mut answer = answered.map_err(|failure| match failure.is_of_a_model {
            true => {
                self.progress.note(format!("A question was not answered: {}.", failure.message));
                Failure::new(
                    failure.status,
                    "the model could not be had. Tell whoever runs askbook",
                )
            }
            false => failure,
        })?;
        answer.withhold_causes().into_iter().for_each(|note| self.progress.note(note));
        if self.unanswered.is_none() || ask.no_rag || ask.no_log {
            return Ok(answer);
        }
        let whole =
            answer.is_refusal().then(|| (answer.question.clone(), answer.understood_as.clone()));
        let parts = answer.unanswered.clone().into_iter().map(|part| (part, None));
        for (question, understood_as) in whole.into_iter().chain(parts) {
            let trouble = Trouble::Declined { given: answer.answer.clone() };
            if self.keep(tidy(&question)?, understood_as, trouble).await.is_err() {
                let note = "This question could not be kept for the handbook's keeper.";
                answer.notes.push(note.to_owned());
            }
        }
        Ok(answer)
    }
}
