//! From the weighed sentences to a selection, or a refusal. No other step refuses.

use super::shortlist::Candidate;
use crate::document::Hit;

/// A further sentence is evidence too if it has this share of the best one's probability.
const RIVAL: f32 = 0.25;
/// Under this confidence, not even the nearest sections are worth a look. Most off-topic
/// questions fall under it, and hardly any that the documents answer.
const UNRELATED: f32 = 0.025;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    NothingFound,
    NotSure,
    ByGenerator,
}

impl Refusal {
    pub fn reason(self) -> &'static str {
        match self {
            Self::NothingFound => "Nothing in the documents is about this.",
            Self::NotSure => "No sentence in the documents clearly answers this.",
            Self::ByGenerator => "The model found no answer in what it was given.",
        }
    }
}

pub struct Decision {
    /// How many of the candidates are evidence.
    pub chosen: usize,
    pub confidence: Option<f32>,
    pub refusal: Option<Refusal>,
}

/// `candidates` are best first.
pub fn decide(candidates: &[Candidate], threshold: f32) -> Decision {
    let Some(best) = candidates.first() else {
        return Decision { chosen: 0, confidence: None, refusal: Some(Refusal::NothingFound) };
    };
    let chosen = candidates.partition_point(|other| other.probability >= RIVAL * best.probability);
    let confidence: f32 = candidates[..chosen].iter().map(|chosen| chosen.probability).sum();
    let refusal = if confidence >= threshold {
        None
    } else if confidence < UNRELATED {
        Some(Refusal::NothingFound)
    } else {
        Some(Refusal::NotSure)
    };
    Decision { chosen, confidence: Some(confidence), refusal }
}

pub fn nearest_sections(candidates: &[Candidate]) -> Vec<Hit> {
    const SHOWN: usize = 3;
    let mut hits: Vec<Hit> = Vec::new();
    for Candidate { passage, probability, .. } in candidates {
        if hits.len() < SHOWN
            && hits.iter().all(|hit| hit.path != passage.path || hit.heading != passage.heading())
        {
            hits.push(passage.hit(*probability));
        }
    }
    hits
}
