//! The sentences of the best passages, weighed as evidence for a question.

use std::ops::Range;

use anyhow::Result;

use super::asked::Asked;
use super::gate::Gate;
use super::signals::{Measurer, Signals};
use super::verify::{Evidence, numbers};
use crate::document::{Hit, Passage, Sentence, context, words};
use crate::hub::catalogue;
use crate::model::Models;
use crate::retrieve::language::Language;
use crate::retrieve::{Found, Results};

/// The sentences of this many of the best passages are weighed.
const PASSAGES: usize = 4;
/// The reranker goes by shared words, so these many of the nearest by meaning are weighed too.
const BY_MEANING: usize = 2;

/// A sentence with one of these among its first words leans on the sentence before it.
const BACK_REFERENCES: [&str; 9] =
    ["it", "its", "they", "them", "their", "this", "these", "that", "such"];

pub struct Candidate<'a> {
    pub found: &'a Found,
    pub passage: &'a Passage,
    /// The place of its passage among the results.
    pub rank: usize,
    pub sentence: &'a Sentence,
    /// The sentence that introduces its list, or nothing.
    pub lead: &'a str,
    /// The sentence that it refers back to, or nothing.
    pub antecedent: &'a str,
    /// The bytes of the sentence that the reader takes for the answer.
    pub span: Option<Range<usize>>,
    pub signals: Signals,
    /// The estimated probability that this sentence holds the answer.
    pub probability: f32,
}

pub struct Shortlist<'a> {
    /// Best first.
    pub candidates: Vec<Candidate<'a>>,
    pub gate: &'static Gate,
}

impl Shortlist<'_> {
    pub fn signals(&self) -> Vec<(String, Signals)> {
        self.candidates.iter().map(|c| (c.sentence.text.clone(), c.signals)).collect()
    }

    /// Whether another sentence says something else than the best one, and would have been the
    /// answer beyond much doubt if it had stood alone.
    pub fn disputes_best(&self, other: &Candidate, evidence: &Evidence) -> bool {
        const SURE: f32 = 0.8;
        let best = &self.candidates[0];
        let none = 1.0 - self.candidates.iter().map(|candidate| candidate.probability).sum::<f32>();
        let differs = evidence.asked.is_quantity() && best.has_other_figure_than(other)
            || best.is_parallel_to(other, evidence);
        // Two entries of a glossary under one term are rivals, however little the gate likes one.
        let label =
            |entry: &Candidate| Some(entry.sentence.text.split_once(": ")?.0.to_lowercase());
        let is_twin = label(best).is_some()
            && label(best) == label(other)
            && best.is_parallel_to(other, evidence);
        is_twin || differs && other.probability >= SURE * (other.probability + none)
    }
}

impl Candidate<'_> {
    /// Within one file, other figures are mostly those of other cases.
    fn has_other_figure_than(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|candidate| {
            Vec::from_iter(numbers(candidate.span_text().unwrap_or(&candidate.sentence.text)))
        });
        other.passage.path != self.passage.path
            && !own.is_empty()
            && !others.is_empty()
            && own.iter().all(|figure| !others.contains(figure))
    }

    /// Both open with the same words and end differently, and the question's words are all in
    /// the opening, so that it cannot tell them apart: "PTO means this", and "PTO means that".
    fn is_parallel_to(&self, other: &Self, Evidence { terms, language, .. }: &Evidence) -> bool {
        let [own, others] = [self, other].map(|candidate| {
            Vec::from_iter(words(&candidate.sentence.text).map(|word| language.stem(word)))
        });
        let shared = own.iter().zip(&others).take_while(|(a, b)| a == b).count();
        let is_asked = |stem: &String| terms.iter().any(|term| term.stem == *stem);
        shared < own.len().min(others.len())
            && own[..shared].iter().any(is_asked)
            && !own[shared..].iter().chain(&others[shared..]).any(is_asked)
    }

    pub fn hit(&self) -> Hit {
        let sentence = std::slice::from_ref(self.sentence);
        self.passage.hit_on(self.passage.id.clone(), sentence, self.probability)
    }

    pub fn span_text(&self) -> Option<&str> {
        self.span.clone().and_then(|span| self.sentence.text.get(span))
    }

    /// The sentence under its headings, after whatever it leans on.
    pub fn in_context(&self) -> String {
        let before = [self.lead, self.antecedent].join(" ");
        context(&self.sentence.heading, before.trim()) + &self.sentence.text
    }
}

/// Only sentences with one of the `required` stems are kept, if there are any.
pub fn shortlist<'a>(
    results: &'a Results,
    asked: Asked,
    required: &[String],
    language: &Language,
    models: &Models,
) -> Result<Shortlist<'a>> {
    let mut candidates = candidates(results);
    let mut measurer =
        Measurer { candidates: &mut candidates, query: &results.query, asked, language, models };
    measurer.add_words();
    measurer.add_cosines()?;
    // The fitted weights hold only for the scores of the models that they were fitted to.
    let is_fitted = results.english
        && results.reranked
        && models.is(models.choice.reranker(), &catalogue::RERANKER);
    let gate = if is_fitted {
        measurer.add_synonyms()?;
        measurer.add_reranker()?;
        measurer.add_reader()?;
        Gate::full()
    } else {
        Gate::plain()
    };
    let probabilities =
        gate.probabilities(&Vec::from_iter(candidates.iter().map(|candidate| candidate.signals)));
    candidates
        .iter_mut()
        .zip(probabilities)
        .for_each(|(candidate, probability)| candidate.probability = probability);
    candidates.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    candidates.retain(|candidate| {
        let text = candidate.in_context();
        let stems = language.stems(&text);
        let has_required = required.is_empty() || required.iter().any(|stem| stems.holds(stem));
        has_required && !results.query.has_another_code(&text)
    });
    Ok(Shortlist { candidates, gate })
}

fn candidates(results: &Results) -> Vec<Candidate<'_>> {
    let chosen = |&(rank, found): &(usize, &Found)| {
        rank < PASSAGES || found.dense_rank.is_some_and(|rank| rank < BY_MEANING)
    };
    let mut candidates: Vec<Candidate> = Vec::new();
    for (rank, found) in results.found.iter().enumerate().filter(chosen) {
        let passage = &found.passage;
        for (at, sentence) in passage.sentences.iter().enumerate() {
            let lead = match sentence.lead.map(|lead| lead.checked_sub(passage.sentences[0].number))
            {
                Some(Some(offset)) => &passage.sentences[offset as usize].text,
                Some(None) if sentence.lead == passage.sentences[0].lead => &passage.lead,
                _ => "",
            };
            let previous =
                passage.sentences[..at].last().filter(|previous| leans_on(sentence, previous));
            let antecedent = previous.map_or("", |previous| &previous.text);
            let is_same = |other: &Candidate| {
                other.sentence.number == sentence.number && other.passage.path == passage.path
            };
            if !candidates.iter().any(is_same) {
                candidates.push(Candidate {
                    found,
                    passage,
                    rank,
                    sentence,
                    lead,
                    antecedent,
                    span: None,
                    signals: Signals::default(),
                    probability: 0.0,
                });
            }
        }
    }
    candidates
}

fn leans_on(sentence: &Sentence, previous: &Sentence) -> bool {
    let refers_back = words(&sentence.text)
        .take(3)
        .any(|word| BACK_REFERENCES.contains(&word.to_lowercase().as_str()));
    previous.list == sentence.list && previous.text.ends_with('?')
        || previous.block == sentence.block && refers_back
}
