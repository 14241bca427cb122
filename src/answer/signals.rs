//! What is measured about each sentence, for the gate to weigh.
//!
//! A name here is a key in `gate.json`. After changing one, refit the gate.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use super::asked::{Asked, asking_sentence};
use super::shortlist::Candidate;
use crate::document::{lay_out, words};
use crate::model::{Embedder, Models, Purpose};
use crate::retrieve::language::{Language, Stems};
use crate::retrieve::{Query, RERANKED, Term};
use crate::store::dot;

/// Of one sentence. The gate's weights have the same shape.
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
    pub name_missing: f32,
    pub no_span: f32,
    pub only_introduces: f32,
    pub other_modifier: f32,
    pub passage_coverage: f32,
    pub passage_score: f32,
    pub phrases: f32,
    pub quantity: f32,
    pub rank: f32,
    pub sentence_coverage: f32,
    pub sentence_gap: f32,
    pub sentence_score: f32,
    pub soft_coverage: f32,
    pub soft_gap: f32,
    pub span: f32,
    pub span_echoes: f32,
    pub span_gap: f32,
    pub span_length: f32,
    pub span_wrong_kind: f32,
    pub unknown_words: f32,
    pub weakest_word: f32,
    pub wrong_kind: f32,
    pub yes_or_no: f32,
}

impl Signals {
    pub fn weighted_by(&self, weights: &Self) -> f32 {
        let [values, weights]: [&[f32]; 2] =
            [self, weights].map(|all| bytemuck::cast_slice(std::slice::from_ref(all)));
        values.iter().zip(weights).map(|(value, weight)| value * weight).sum()
    }
}

pub struct Measurer<'a, 'b> {
    pub candidates: &'a mut [Candidate<'b>],
    pub query: &'a Query,
    pub asked: Asked,
    pub language: &'a Language,
    pub models: &'a Models,
}

/// The mean of a value over the terms, rare ones counting for more.
fn idf_weighted<'a>(terms: impl Iterator<Item = &'a Term>, value: impl Fn(&Term) -> f32) -> f32 {
    let (sum, all) =
        terms.fold((0.0, 0.0), |(sum, all), term| (sum + term.idf * value(term), all + term.idf));
    if all > 0.0 { sum / all } else { 1.0 }
}

/// The share of the terms that the stems hold.
pub fn coverage<'a>(terms: impl Iterator<Item = &'a Term>, stems: &Stems) -> f32 {
    idf_weighted(terms, |term| f32::from(stems.holds(&term.stem)))
}

/// The terms that the asking sentence writes as names.
pub fn names<'a>(question: &str, terms: &'a [Term], language: &Language) -> Vec<&'a Term> {
    let asking = asking_sentence(question);
    let stems = language.stems(asking);
    let is_name = |term: &&Term| {
        term.word.starts_with(char::is_uppercase)
            && stems.holds(&term.stem)
            && !asking.starts_with(&term.word)
            && question.contains(char::is_lowercase)
    };
    terms.iter().filter(is_name).collect()
}

/// The cosine, rescaled so that unrelated texts get zero with any embedder.
fn similarity(embedder: &Embedder) -> Result<impl Fn(&[f32], &[f32]) -> f32> {
    let unrelated = embedder.unrelated_cosine()?;
    Ok(move |a: &[f32], b: &[f32]| (dot(a, b) - unrelated) / (1.0 - unrelated))
}

impl<'a> Measurer<'a, '_> {
    /// Which of the question's words the sentence has, and whether it is the right kind of thing.
    pub fn add_words(&mut self) {
        let Self { query, asked, language, .. } = *self;
        let (terms, asking) = (&query.terms, self.asking_terms());
        let all: Vec<&str> = words(&query.text).collect();
        let pairs =
            all.windows(2).filter(|pair| !pair.iter().any(|word| language.is_stop_word(word)));
        let pairs: Vec<[String; 2]> =
            pairs.map(|pair| [language.stem(pair[0]), language.stem(pair[1])]).collect();
        let unknown = terms.iter().filter(|term| !term.in_collection).count() as f32
            / terms.len().max(1) as f32;
        let names = names(&query.text, terms, language);

        for candidate in self.candidates.iter_mut() {
            let (text, in_context) = (&candidate.sentence.text, candidate.in_context());
            let passage = language.stems(&format!(
                "{} {}",
                candidate.passage.in_context(),
                candidate.passage.keywords
            ));
            let framed = language.stems(&in_context);
            let sequence: Vec<String> =
                words(&in_context).map(|word| language.stem(word)).collect();
            let phrases = pairs
                .iter()
                .filter(|pair| sequence.windows(2).any(|window| window == *pair))
                .count();
            // The question says "sick leave", and the evidence has "leave" but nothing of "sick".
            let other_modifier =
                pairs.iter().any(|[first, second]| framed.holds(second) && !passage.holds(first));
            candidate.signals = Signals {
                bias: 1.0,
                rank: (1.0 + candidate.rank as f32).ln(),
                dense_rank: (1.0
                    + candidate.found.dense_rank.unwrap_or(candidate.rank).min(RERANKED) as f32)
                    .ln(),
                sentence_coverage: coverage(terms.iter(), &language.stems(text)),
                framed_coverage: coverage(terms.iter(), &framed),
                passage_coverage: coverage(terms.iter(), &passage),
                asking_coverage: coverage(asking.iter().copied(), &framed),
                all_in_frame: f32::from(terms.iter().all(|term| framed.holds(&term.stem))),
                unknown_words: unknown,
                name_missing: f32::from(names.iter().any(|term| !passage.holds(&term.stem))),
                other_modifier: f32::from(other_modifier),
                phrases: phrases.min(2) as f32,
                wrong_kind: f32::from(!asked.admits(text)),
                quantity: f32::from(asked.is_quantity()),
                yes_or_no: f32::from(asked == Asked::YesOrNo),
                only_introduces: f32::from(text.ends_with(['?', ':'])),
                ..candidate.signals
            };
        }
    }

    /// How near the sentence is to the question by the embedder, with its context and without.
    pub fn add_cosines(&mut self) -> Result<()> {
        let (embedder, question) = (self.models.embedder()?, self.query.text.as_str());
        let similarity = similarity(embedder)?;
        let question = embedder.embed(&[question, asking_sentence(question)], Purpose::Query)?;
        let texts: Vec<String> = self
            .candidates
            .iter()
            .flat_map(|c| [c.in_context(), c.sentence.text.clone()])
            .collect();
        for (candidate, vectors) in
            self.candidates.iter_mut().zip(embedder.embed(&texts, Purpose::Document)?.chunks(2))
        {
            candidate.signals = Signals {
                cosine: similarity(&question[0], &vectors[0]),
                asking_cosine: similarity(&question[1], &vectors[0]),
                bare_cosine: similarity(&question[0], &vectors[1]),
                ..candidate.signals
            };
        }
        self.add_gap(|signals| signals.cosine, |signals| &mut signals.cosine_gap);
        Ok(())
    }

    /// Whether each word of the question has at least its like in the sentence. This is what
    /// tells a paraphrase from a neighbouring subject.
    pub fn add_synonyms(&mut self) -> Result<()> {
        let Self { query, language, .. } = *self;
        let (embedder, asking) = (self.models.embedder()?, self.asking_terms());
        let similarity = similarity(embedder)?;
        let content_words = |text: &str| {
            Vec::from_iter(
                words(text).filter(|word| !language.is_stop_word(word)).map(str::to_lowercase),
            )
        };
        let own =
            self.candidates.iter().flat_map(|candidate| content_words(&candidate.in_context()));
        let vocabulary = Vec::from_iter(BTreeSet::from_iter(
            own.chain(query.terms.iter().map(|term| term.word.to_lowercase())),
        ));
        let vectors: BTreeMap<&String, Vec<f32>> =
            vocabulary.iter().zip(embedder.embed(&vocabulary, Purpose::Query)?).collect();
        for candidate in self.candidates.iter_mut() {
            let text = candidate.in_context();
            let (own, stems) = (content_words(&text), language.stems(&text));
            let nearest = |term: &Term| {
                let wanted = &vectors[&term.word.to_lowercase()];
                if stems.holds(&term.stem) {
                    1.0
                } else {
                    own.iter().map(|word| similarity(wanted, &vectors[word])).fold(0.0, f32::max)
                }
            };
            candidate.signals = Signals {
                soft_coverage: idf_weighted(query.terms.iter(), nearest),
                weakest_word: asking.iter().map(|term| nearest(term)).fold(1.0, f32::min),
                ..candidate.signals
            };
        }
        self.add_gap(|signals| signals.soft_coverage, |signals| &mut signals.soft_gap);
        Ok(())
    }

    pub fn add_reranker(&mut self) -> Result<()> {
        let texts: Vec<String> = self.candidates.iter().map(Candidate::in_context).collect();
        let scores = self.models.reranker()?.score(&self.query.text, &texts)?;
        for (candidate, score) in self.candidates.iter_mut().zip(scores) {
            candidate.signals = Signals {
                passage_score: candidate.found.score,
                sentence_score: score,
                ..candidate.signals
            };
        }
        self.add_gap(|signals| signals.sentence_score, |signals| &mut signals.sentence_gap);
        Ok(())
    }

    /// The reader's best span in each sentence. It reads whole passages, so it sees subjects
    /// that a sentence leaves out. Its own "no answer" score adds nothing on handbooks.
    pub fn add_reader(&mut self) -> Result<()> {
        let Self { query, asked, language, .. } = *self;
        let question = language.stems(&query.text);
        let passages: Vec<&mut [Candidate]> =
            self.candidates.chunk_by_mut(|a, b| a.rank == b.rank).collect();
        let texts: Vec<String> =
            passages.iter().map(|candidates| candidates[0].passage.in_context()).collect();
        let readings = self.models.reader()?.read(&as_written_question(&query.text), &texts)?;
        for ((candidates, text), reading) in passages.into_iter().zip(&texts).zip(readings) {
            let sentences = &candidates[0].passage.sentences;
            let (body, places) = lay_out(sentences);

            for candidate in candidates {
                let place = &places[(candidate.sentence.number - sentences[0].number) as usize];
                let start = text.len() - body.len() + place.start;
                let best = reading.best_span(&(start..start + place.len()));
                let logit = best.as_ref().map_or(-20.0, |best| best.1);
                candidate.span = best.map(|(span, _)| span.start - start..span.end - start);
                let span = candidate.span_text().unwrap_or_default();
                let echoes = words(span).all(|word| {
                    language.is_stop_word(word) || question.holds(&language.stem(word))
                });
                // A span is often the bare number, so its unit may be beside it.
                let beside = candidate.span.as_ref().map_or("", |span| {
                    let text = &candidate.sentence.text;
                    &text[text.floor_char_boundary(span.start.saturating_sub(3))
                        ..text.floor_char_boundary(span.end + 20)]
                });

                candidate.signals = Signals {
                    span: logit,
                    no_span: if asked.is_short() { (-logit).max(0.0) } else { 0.0 },
                    span_echoes: f32::from(echoes),
                    span_wrong_kind: f32::from(!asked.admits(beside)),
                    span_length: if asked.is_short() {
                        (1.0 + words(span).count() as f32).ln()
                    } else {
                        1.0
                    },
                    ..candidate.signals
                };
            }
        }
        self.add_gap(|signals| signals.span, |signals| &mut signals.span_gap);
        Ok(())
    }

    /// The terms of the sentence that asks, without those of the asker's situation.
    fn asking_terms(&self) -> Vec<&'a Term> {
        let asking = self.language.stems(asking_sentence(&self.query.text));
        self.query.terms.iter().filter(|term| asking.holds(&term.stem)).collect()
    }

    /// Adds how far each candidate's signal lies below the best candidate's.
    fn add_gap(&mut self, signal: fn(&Signals) -> f32, gap: fn(&mut Signals) -> &mut f32) {
        let best = self.candidates.iter().map(|c| signal(&c.signals)).fold(f32::MIN, f32::max);
        for Candidate { signals, .. } in self.candidates.iter_mut() {
            *gap(signals) = best - signal(signals);
        }
    }
}

/// The reader was trained on questions with a capital and a question mark.
fn as_written_question(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    format!("{}{rest}{}", first.to_uppercase(), if text.ends_with(['?', '.']) { "" } else { "?" })
}
