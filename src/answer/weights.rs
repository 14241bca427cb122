//! The fitted weights that turn a candidate's signals into its logit.
//!
//! No signal comes from the generator, so the weights hold whichever one runs.
//! `eval/fit_weights.py` fits them.

use std::sync::LazyLock;

use serde::Deserialize;

use super::signals::Signals;

#[derive(Deserialize)]
pub struct Weights {
    /// If the gate weighs the span reader and synonyms, which are slow, these pick its candidates.
    pub prefilter: Option<Signals>,
    /// Weighs every signal but the judge's.
    pub gate: LinearModel,
    /// Weighs the gate's logit together with a judge's.
    any_judge: LinearModel,
    default_judge: Option<LinearModel>,
}

#[derive(Deserialize)]
pub struct LinearModel {
    pub signals: Signals,
    /// A linear probe of the judge's last hidden state, or nothing.
    #[serde(default)]
    pub state: Vec<f32>,
    /// The least confidence at which a question is answered. It is chosen, not fitted: about the
    /// highest at which the share of right answers has not yet begun to fall.
    pub threshold: f32,
}

#[derive(Deserialize)]
struct Fitted {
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

    pub fn judged(&self, is_default_judge: bool) -> &LinearModel {
        match &self.default_judge {
            Some(model) if is_default_judge => model,
            _ => &self.any_judge,
        }
    }

    /// For any language and models.
    pub fn plain() -> &'static Self {
        &FITTED.plain
    }
}
