//! The sentences of the best passages, weighed as evidence for a question.

use std::ops::Range;

use anyhow::Result;

use super::asked::Asked;
use super::check::{Grounds, numbers};
use super::gate::Gate;
use super::signals::Signals;
use crate::document::{Passage, Sentence, context, words};
use crate::hub;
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
    pub signals: Vec<(&'static str, f32)>,
    /// The estimated chance that this sentence holds the answer.
    pub chance: f32,
}

pub struct Evidence<'a> {
    /// Best first.
    pub candidates: Vec<Candidate<'a>>,
    pub gate: &'static Gate,
}

impl Evidence<'_> {
    /// Whether another sentence says something else than the best one, and would have been the
    /// answer beyond much doubt if it had stood alone.
    pub fn disputes_best(&self, other: &Candidate, grounds: &Grounds) -> bool {
        const SURE: f32 = 0.8;
        let best = &self.candidates[0];
        let none = 1.0 - self.candidates.iter().map(|candidate| candidate.chance).sum::<f32>();
        let differs = grounds.asked.is_quantity() && best.has_other_figure_than(other)
            || best.is_parallel_to(other, grounds);
        // Two entries of a glossary under one term are rivals, however little the gate likes one.
        let label =
            |entry: &Candidate| Some(entry.sentence.text.split_once(": ")?.0.to_lowercase());
        let is_twin = label(best).is_some()
            && label(best) == label(other)
            && best.is_parallel_to(other, grounds);
        is_twin || differs && other.chance >= SURE * (other.chance + none)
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
    fn is_parallel_to(&self, other: &Self, Grounds { terms, language, .. }: &Grounds) -> bool {
        let [own, others] = [self, other].map(|candidate| {
            Vec::from_iter(words(&candidate.sentence.text).map(|word| language.stem(word)))
        });
        let shared = own.iter().zip(&others).take_while(|(a, b)| a == b).count();
        let is_asked = |stem: &String| terms.iter().any(|term| term.stem == *stem);
        shared < own.len().min(others.len())
            && own[..shared].iter().any(is_asked)
            && !own[shared..].iter().chain(&others[shared..]).any(is_asked)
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

pub fn weigh<'a>(
    results: &'a Results,
    asked: Asked,
    language: &Language,
    models: &Models,
) -> Result<Evidence<'a>> {
    let mut candidates = candidates(results);
    let mut signals =
        Signals { candidates: &mut candidates, query: &results.query, asked, language, models };
    signals.add_words();
    signals.add_cosines()?;
    // The fitted weights hold only for the scores of the models that they were fitted to.
    let gate = if results.english && results.reranked && models.choice.reranker() == hub::RERANKER {
        signals.add_synonyms()?;
        signals.add_reranker()?;
        signals.add_reader()?;
        Gate::full()
    } else {
        Gate::plain()
    };
    let chances =
        gate.chances(&Vec::from_iter(candidates.iter().map(|candidate| &candidate.signals[..])));
    candidates.iter_mut().zip(chances).for_each(|(candidate, chance)| candidate.chance = chance);
    candidates.sort_by(|a, b| b.chance.total_cmp(&a.chance));
    Ok(Evidence { candidates, gate })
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
                    signals: Vec::new(),
                    chance: 0.0,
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
