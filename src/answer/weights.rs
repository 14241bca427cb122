//! The fitted weights of the gate, and of an answer's confidence.
//!
//! `eval/fit_weights.py` fits them.

use std::sync::LazyLock;

use serde::Deserialize;

use super::signals::Signals;

#[derive(Deserialize)]
pub struct Weights {
    /// If the gate weighs the span reader and synonyms, which are slow, these pick its candidates.
    pub prefilter: Option<Signals>,
    pub gate: LinearModel,
}

#[derive(Deserialize)]
pub struct LinearModel {
    pub signals: Signals,
    /// The least confidence at which a question is answered. It is chosen, not fitted: about the
    /// highest at which the share of right answers has not yet begun to fall.
    pub threshold: f32,
}

/// A logistic model of whether an answer from an excerpt is right.
#[derive(Deserialize)]
pub struct JudgeWeights {
    bias: f32,
    merit: f32,
    /// As a [`LinearModel`]'s.
    pub threshold: f32,
}

impl JudgeWeights {
    pub fn fitted() -> &'static Self {
        &FITTED.judged
    }

    pub fn confidence(&self, merit: f32) -> f32 {
        1.0 / (1.0 + (-self.bias - self.merit * merit).exp())
    }
}

#[derive(Deserialize)]
struct Fitted {
    judged: JudgeWeights,
    full: Weights,
    plain: Weights,
}

static FITTED: LazyLock<Fitted> = LazyLock::new(|| {
    serde_json::from_str(include_str!("weights.json")).expect("weights.json is valid")
});

impl Weights {
    /// For English documents, with the default embedder and reranker.
    pub fn full() -> &'static Self {
        &FITTED.full
    }

    /// For any language and models.
    pub fn plain() -> &'static Self {
        &FITTED.plain
    }
}
