//! Turns the signals about each sentence into the probability that it holds the answer.
//!
//! The model is a softmax over the sentences and one more choice, "none of them", whose score is
//! zero. No signal comes from the generator, so the weights hold whichever one runs.
//! `eval/fit_gate.py` fits them.

use std::sync::LazyLock;

use serde::Deserialize;

use super::signals::Signals;

#[derive(Deserialize)]
pub struct Gate {
    /// The least confidence at which a question is answered.
    pub threshold: f32,
    weights: Signals,
}

#[derive(Deserialize)]
struct Gates {
    full: Gate,
    plain: Gate,
}

static GATES: LazyLock<Gates> =
    LazyLock::new(|| serde_json::from_str(include_str!("gate.json")).expect("gate.json is valid"));

impl Gate {
    /// For English documents, with the default reranker and the reader.
    pub fn full() -> &'static Self {
        &GATES.full
    }

    /// For any language and models.
    pub fn plain() -> &'static Self {
        &GATES.plain
    }

    pub fn probabilities(&self, sentences: &[Signals]) -> Vec<f32> {
        let odds: Vec<f64> = sentences
            .iter()
            .map(|signals| f64::from(signals.weighted_by(&self.weights)).exp())
            .collect();
        let total = 1.0 + odds.iter().sum::<f64>();
        odds.iter().map(|odds| (odds / total) as f32).collect()
    }
}
