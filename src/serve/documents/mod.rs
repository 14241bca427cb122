//! The routes that list the documents and show one as it was read.
//!
//! A path only names rows of the index, or for an original a listed document. The routes take a body, so that what
//! someone reads or searches for stays out of a proxy's log.

mod layout;
mod links;
mod locate;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use layout::DocumentPart;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::api::Body;
use super::{Failure, Site};
use crate::document::Sentence;
use crate::store::Snapshot;

const NO_DOCUMENT: &str =
    "there is no such document; it may have been renamed or removed. Look for it under Documents";
const LISTED_AT_A_TIME: usize = 100;
/// In sentences: about fifteen printed pages, which a phone lays out at once.
const SEGMENT: u32 = 400;
/// The contents list the headings of this many sentences, or about 750 printed pages.
const SENTENCES_IN_CONTENTS: u32 = 20_000;
const MOST_CHECKED: usize = 50;

#[derive(Deserialize)]
pub struct List {
    /// Words that the path or the title must hold.
    #[serde(default)]
    query: String,
    #[serde(default)]
    skip: usize,
}

/// A hit is one, as it stands.
#[derive(Deserialize)]
pub struct Open {
    path: String,
    id: Option<String>,
    text: Option<String>,
    /// Counted from 1. By default it is the one with the hit, or else the first.
    segment: Option<u32>,
    /// Instead, the segment with the sentence of this number.
    at: Option<u32>,
}

#[derive(Serialize)]
pub struct Segment {
    path: String,
    title: String,
    parts: Vec<DocumentPart>,
    segment: u32,
    segments: u32,
    /// The hit is in the document, though perhaps in another segment.
    found: bool,
    contents: Vec<Entry>,
    /// The document that each link to another page leads to, by its target.
    linked: BTreeMap<String, String>,
}

/// A heading in the contents.
#[derive(Serialize)]
struct Entry {
    text: String,
    level: usize,
    /// That of its first sentence.
    number: u32,
}

#[derive(Deserialize)]
pub struct Cited {
    hits: Vec<Open>,
}

pub async fn list(State(site): State<Arc<Site>>, body: Body<List>) -> Result<Json<Value>, Failure> {
    let List { query, skip } = body?.0;
    let query = query.to_lowercase();
    let matching = site.engine.run(move |collection, _| {
        let mut files = collection.snapshot()?.headings(i32::MAX as usize)?;
        files.retain(|(path, heading)| {
            let name = format!("{path} {}", title(heading)).to_lowercase();
            query.split_whitespace().all(|word| name.contains(word))
        });
        Ok(files)
    });
    let matching = matching.await?;
    let listed = matching.iter().skip(skip).take(LISTED_AT_A_TIME);
    let listed = listed.map(|(path, heading)| json!({ "path": path, "title": title(heading) }));
    Ok(Json(json!({ "documents": Vec::from_iter(listed), "total": matching.len() })))
}

pub async fn open(
    State(site): State<Arc<Site>>,
    body: Body<Open>,
) -> Result<Json<Segment>, Failure> {
    let open = body?.0;
    let problem =
        site.engine.state().problems.into_iter().find(|problem| problem.path == open.path);
    let segment = site.engine.run(move |collection, _| read(&*collection.snapshot()?, open));
    segment.await?.map(Json).ok_or_else(|| match problem {
        Some(problem) => {
            Failure::not_found(format!("this file could not be read: {}", problem.reason))
        }
        None => Failure::not_found(NO_DOCUMENT),
    })
}

/// Whether the words of each hit are still in its document.
pub async fn unchanged(
    State(site): State<Arc<Site>>,
    body: Body<Cited>,
) -> Result<Json<Value>, Failure> {
    let Cited { hits } = body?.0;
    if hits.len() > MOST_CHECKED {
        return Err(Failure::bad_request(format!("send at most {MOST_CHECKED} hits at a time")));
    }
    let found = site.engine.run(move |collection, _| {
        let snapshot = collection.snapshot()?;
        let is_there = |hit: &Open| {
            Ok(!hit.path.contains('\0')
                && locate::locate(&*snapshot, &hit.path, None, hit.text.as_deref())?.is_some())
        };
        hits.iter().map(is_there).collect::<Result<Vec<bool>>>()
    });
    Ok(Json(json!({ "unchanged": found.await? })))
}

pub async fn original(
    State(site): State<Arc<Site>>,
    body: Body<Open>,
) -> Result<impl IntoResponse, Failure> {
    let path = body?.0.path;
    if !site.offers_originals || !path.to_lowercase().ends_with(".pdf") {
        return Err(Failure::not_found(
            "only PDF files are offered, and only with --allow-originals",
        ));
    }
    let bytes = site.engine.run(move |collection, _| collection.original(&path)).await?;
    Ok(([(CONTENT_TYPE, "application/pdf")], bytes.ok_or_else(|| Failure::not_found(NO_DOCUMENT))?))
}

/// The outermost of a file's first headings.
fn title(heading: &str) -> &str {
    heading.split(" > ").next().unwrap_or_default()
}

fn read(snapshot: &dyn Snapshot, open: Open) -> Result<Option<Segment>> {
    let path = open.path;
    // No file has such a name, and PostgreSQL refuses to be asked for one.
    if path.contains('\0') {
        return Ok(None);
    }
    let Some(&last) = snapshot.passages_of(&path)?.last() else { return Ok(None) };
    let last = *snapshot.passage(last)?.numbers().end();
    let segments = last / SEGMENT + 1;
    let marked = locate::locate(snapshot, &path, open.id.as_deref(), open.text.as_deref())?;

    let start_of = |segment| segment_start(snapshot, &path, segment, last);
    let segment = match (open.segment, open.at.or(marked.as_ref().map(|marked| *marked.start()))) {
        (Some(segment), _) => segment.clamp(1, segments),
        (None, Some(number)) => {
            let segment = number.min(last) / SEGMENT + 1;
            segment + u32::from(start_of(segment + 1)? <= number.min(last))
        }
        (None, None) => 1,
    };
    let sentences = snapshot.sentences(&path, start_of(segment)?..=start_of(segment + 1)? - 1)?;
    let opening = snapshot.sentences(&path, 0..=SENTENCES_IN_CONTENTS)?;
    let title = title(opening.first().map_or("", |first| &first.heading)).to_owned();
    let parts = layout::lay_out(&sentences, &title, marked.as_ref());
    let entry = |(level, text, first): (usize, &str, &Sentence)| Entry {
        text: text.to_owned(),
        level,
        number: first.number,
    };
    let contents = layout::headings(&opening, &title).into_iter().map(entry).collect();
    let linked = links::resolve(&path, &sentences, snapshot)?;
    Ok(Some(Segment {
        path,
        title,
        parts,
        segment,
        segments,
        found: marked.is_some(),
        contents,
        linked,
    }))
}

/// The number of a segment's first sentence. It is moved back so as not to cut a list, a table or
/// a paragraph, unless that is very long.
fn segment_start(snapshot: &dyn Snapshot, path: &str, segment: u32, last: u32) -> Result<u32> {
    let even = (segment - 1).saturating_mul(SEGMENT);
    let Some(sentence) = snapshot.sentences(path, even..=even)?.pop() else { return Ok(last + 1) };
    let mut starts = sentence.list.into_iter().chain([sentence.block]);
    Ok(starts.find(|start| even.abs_diff(*start) < SEGMENT / 4).unwrap_or(even))
}
