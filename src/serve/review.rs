//! The routes of the keeper's review screen. The guard lets only the review token through.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::Body;
use super::{Failure, Site};
use crate::collection::{Agenda, tidy};
use crate::keeper::{CannotUndo, Decision, Made};

#[derive(Deserialize)]
pub struct Query {
    query: String,
}

#[derive(Deserialize)]
pub struct Undo {
    id: u64,
}

pub async fn agenda(site: State<Arc<Site>>) -> Result<Json<Agenda>, Failure> {
    search(site, Ok(Json(Query { query: String::new() }))).await
}

pub async fn search(
    State(site): State<Arc<Site>>,
    body: Body<Query>,
) -> Result<Json<Agenda>, Failure> {
    let Query { query } = body?.0;
    Ok(Json(site.engine.run(move |collection, _| collection.agenda(&query)).await?))
}

pub async fn sentences(
    State(site): State<Arc<Site>>,
    body: Body<Query>,
) -> Result<Json<Value>, Failure> {
    let query = tidy(&body?.query).map_err(Failure::bad_request)?;
    let [hits, passages] =
        site.engine.run(move |collection, _| collection.likely_answers(&query)).await?;
    Ok(Json(json!({ "hits": hits, "passages": passages })))
}

pub async fn resolve(
    State(site): State<Arc<Site>>,
    body: Body<Decision>,
) -> Result<Json<Made>, Failure> {
    let mut decision = body?.0;
    decision.check().map_err(Failure::bad_request)?;
    for question in &mut decision.questions {
        *question = tidy(question).map_err(Failure::bad_request)?;
    }
    Ok(Json(site.log()?.with(move |log| log.decide(&decision)).await.map_err(not_saved)?))
}

pub async fn undo(State(site): State<Arc<Site>>, body: Body<Undo>) -> Result<Json<Value>, Failure> {
    let Undo { id } = body?.0;
    site.log()?.with(move |log| log.undo(id)).await.map_err(not_saved)?;
    Ok(Json(json!({})))
}

fn not_saved(error: anyhow::Error) -> Failure {
    let status = if error.is::<CannotUndo>() {
        StatusCode::CONFLICT
    } else {
        StatusCode::INSUFFICIENT_STORAGE
    };
    Failure::new(status, error)
}
