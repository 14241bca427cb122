//! The routes of the keeper's review screen. The guard lets only the review token through.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::Body;
use super::{Failure, Site};
use crate::collection::{Agenda, Decision, tidy};
use crate::keeper::Log;

#[derive(Deserialize)]
pub struct Sentences {
    query: String,
}

pub async fn agenda(State(site): State<Arc<Site>>) -> Result<Json<Agenda>, Failure> {
    let path = site.log()?.path.clone();
    Ok(Json(site.engine.run(move |collection, _| collection.agenda(&Log::read(&path)?)).await?))
}

pub async fn sentences(
    State(site): State<Arc<Site>>,
    body: Body<Sentences>,
) -> Result<Json<Value>, Failure> {
    let query = tidy(&body?.query).map_err(Failure::bad_request)?;
    let hits = site.engine.run(move |collection, _| collection.likely_sentences(&query)).await?;
    Ok(Json(json!({ "hits": hits })))
}

pub async fn resolve(
    State(site): State<Arc<Site>>,
    body: Body<Decision>,
) -> Result<Json<Value>, Failure> {
    let decision = body?.0;
    decision.check().map_err(Failure::bad_request)?;
    let resolved = site.log()?.resolve(decision).await;
    resolved.map_err(|error| Failure::new(StatusCode::INSUFFICIENT_STORAGE, error))?;
    Ok(Json(json!({})))
}
