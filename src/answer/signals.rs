//! What is measured about each candidate. A set of fitted weights has the same shape.
//!
//! After changing a signal, refit the weights with `eval/fit_weights.py`.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// A name that ends in `_gap` is how far the signal lies below the best candidate's.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
#[serde(default, deny_unknown_fields)]
pub struct Signals {
    pub all_in_frame: f32,
    pub asking_cosine: f32,
    pub asking_coverage: f32,
    pub bare_cosine: f32,
    pub bias: f32,
    pub cosine: f32,
    pub cosine_gap: f32,
    pub dense_rank: f32,
    pub framed_coverage: f32,
    pub heading_coverage: f32,
    pub in_range: f32,
    pub item: f32,
    pub item_named: f32,
    pub list_title_coverage: f32,
    pub gate: f32,
    pub judge: f32,
    pub item_for_list: f32,
    pub length: f32,
    pub list: f32,
    pub list_as_asked: f32,
    pub list_for_one_fact: f32,
    pub name_missing: f32,
    pub no_span: f32,
    pub only_introduces: f32,
    pub other_modifier: f32,
    pub out_of_range: f32,
    pub passage_cosine: f32,
    pub passage_coverage: f32,
    pub passage_score: f32,
    pub quantity: f32,
    pub question_length: f32,
    pub rank: f32,
    pub sentence_coverage: f32,
    pub sentence_gap: f32,
    pub sentence_score: f32,
    pub soft_coverage: f32,
    pub soft_gap: f32,
    pub span: f32,
    pub span_echoes: f32,
    pub span_gap: f32,
    pub span_wrong_kind: f32,
    pub unknown_words: f32,
    pub weakest_word: f32,
    pub wrong_kind: f32,
    pub yes_or_no: f32,
}

impl Signals {
    pub fn weighted_by(&self, weights: &Self) -> f32 {
        self.values().iter().zip(weights.values()).map(|(value, weight)| value * weight).sum()
    }

    fn values(&self) -> &[f32] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }
}
