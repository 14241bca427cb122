//! Evaluates retrieval alone, against labelled evidence or relevance judgements.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::questions::Judgements;
use super::summary::{RetrievalMetrics, mean, ndcg};
use super::{FORMAT_VERSION, Question, first_rank};
use crate::collection::Collection;
use crate::document::Hit;
use crate::retrieve::{RERANK_DEPTH, Retrieval};

#[derive(Serialize)]
pub struct RetrievalReport {
    format: u32,
    pub summary: RetrievalMetrics,
    /// Always null: no generator runs.
    model: (),
    pub results: Vec<SearchResult>,
}

#[derive(Serialize)]
pub struct SearchResult {
    pub id: String,
    pub question: String,
    /// The rank of the first right hit, or with judgements of the first relevant document.
    pub rank: Option<usize>,
    pub retrieved: Vec<Hit>,
}

pub fn run_retrieval(
    collection: &mut Collection,
    questions: &[Question],
    retrieval: Retrieval,
    judgements: Option<&Judgements>,
    on_progress: impl Fn(usize, usize),
) -> Result<RetrievalReport> {
    let has_target = |question: &&Question| match judgements {
        Some(judgements) => judgements.contains_key(&question.id),
        None => question.is_answerable(),
    };
    let questions: Vec<&Question> = questions.iter().filter(has_target).collect();
    ensure!(
        !questions.is_empty(),
        "no question has anything to find. Give them answers, or --qrels with their ids"
    );
    let (mut results, mut gains) = (Vec::new(), Vec::new());
    for question in &questions {
        on_progress(results.len(), questions.len());
        let retrieved = collection.search_with(&question.question, retrieval, RERANK_DEPTH)?;
        let mut rank = first_rank(question, &retrieved);
        if let Some(judged) = judgements.and_then(|judgements| judgements.get(&question.id)) {
            // A document counts once, by its best passage.
            let mut seen = HashSet::new();
            let documents = retrieved.iter().filter(|hit| seen.insert(&hit.document));
            let found: Vec<f64> =
                documents.map(|hit| judged.get(&hit.document).copied().unwrap_or(0.0)).collect();
            rank = found.iter().position(|&gain| gain > 0.0).map(|at| at + 1);
            gains.push(ndcg(found.into_iter(), judged.values().copied().collect()));
        }
        results.push(SearchResult {
            id: question.id.clone(),
            question: question.question.clone(),
            rank,
            retrieved,
        });
    }
    let ranks: Vec<Option<usize>> = results.iter().map(|result| result.rank).collect();
    Ok(RetrievalReport {
        format: FORMAT_VERSION,
        summary: RetrievalMetrics {
            ndcg_at_10: mean(gains.into_iter()),
            ..RetrievalMetrics::new(&ranks)
        },
        model: (),
        results,
    })
}
