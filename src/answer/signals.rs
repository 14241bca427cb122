//! The features of a candidate, which the gate weighs.
//!
//! The names are the keys of `weights.json`. A set of fitted weights has the same shape.
//!
//! After changing a signal, refit the weights with `eval/fit_weights.py`.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// A coverage is the share of the question's terms that a text has, weighted by IDF. A gap is how
/// far a signal lies below the best candidate's. A yes-or-no signal is 1 or 0. "Framed"
/// means with the unit's headings, lead-in and antecedent.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
#[serde(default, deny_unknown_fields)]
pub struct Signals {
    /// Always 1.
    pub bias: f32,

    // Shared words
    pub sentence_coverage: f32,
    pub framed_coverage: f32,
    pub passage_coverage: f32,
    pub heading_coverage: f32,
    /// For a list, of its headings and lead-in.
    pub list_title_coverage: f32,
    /// The framed coverage is complete.
    pub all_in_frame: f32,
    /// The share of the question's terms that no document has.
    pub unknown_words: f32,
    /// The question has a name that the passage lacks.
    pub name_missing: f32,
    /// The question has a pair such as "staging database". The unit has the second word, and its
    /// passage lacks the first.
    pub other_modifier: f32,

    // Place and shape
    /// The logarithm of the passage's rank in the results.
    pub rank: f32,
    /// The same in the dense search.
    pub dense_rank: f32,
    /// The logarithm of the number of the question's terms.
    pub question_length: f32,
    /// The question asks for a figure.
    pub quantity: f32,
    /// The unit lacks the kind of thing asked for, such as a sum of money.
    pub wrong_kind: f32,
    /// The unit ends in a colon or a question mark.
    pub only_introduces: f32,
    /// The unit is a whole list, table or procedure.
    pub list: f32,
    /// The unit is a list, and the question asks for several things.
    pub list_as_asked: f32,
    /// The unit is a list, and the question asks for a figure or a yes or no.
    pub list_for_one_fact: f32,
    /// The unit is an item with a term that the rest of its list lacks.
    pub item_named: f32,
    /// The asker's own figure is inside a range that the unit states.
    pub in_range: f32,
    pub out_of_range: f32,

    // The embedder
    /// The cosine similarity of the question and the framed unit.
    pub cosine: f32,
    pub cosine_gap: f32,
    /// The same with the unit alone.
    pub bare_cosine: f32,
    /// The framed coverage, where a synonym counts by its cosine.
    pub soft_coverage: f32,
    pub soft_gap: f32,
    /// Each term has a cosine with the unit's most similar word. This is the lowest of those.
    pub weakest_word: f32,

    // The span reader
    /// The logit of the best span in the unit.
    pub span: f32,
    pub span_gap: f32,
    /// The span only repeats the question.
    pub span_echoes: f32,
    pub span_wrong_kind: f32,
}

impl Signals {
    pub fn weighted_by(&self, weights: &Self) -> f32 {
        self.values().iter().zip(weights.values()).map(|(value, weight)| value * weight).sum()
    }

    fn values(&self) -> &[f32] {
        bytemuck::cast_slice(std::slice::from_ref(self))
    }
}
