//! What is measured about each sentence, for the gate to weigh.
//!
//! A name here is a key in `gate.json`. After changing one, refit the gate.

use std::collections::BTreeMap;

use anyhow::Result;

use super::asked::{Asked, asking_sentence};
use super::evidence::Candidate;
use crate::document::lay_out;
use crate::model::{Models, Purpose};
use crate::retrieve::language::{Language, Stems, words};
use crate::retrieve::{Query, Term, dot};

pub struct Signals<'a, 'b> {
    pub candidates: &'a mut [Candidate<'b>],
    pub query: &'a Query,
    pub asked: Asked,
    pub language: &'a Language,
    pub models: &'a Models,
}

/// The mean of a value over the terms, rare ones counting for more.
fn by_rarity<'a>(terms: impl Iterator<Item = &'a Term>, value: impl Fn(&Term) -> f32) -> f32 {
    let (sum, all) = terms
        .fold((0.0, 0.0), |(sum, all), term| (sum + term.rarity * value(term), all + term.rarity));
    if all > 0.0 { sum / all } else { 1.0 }
}

/// The share of the terms that the stems hold.
pub fn coverage<'a>(terms: impl Iterator<Item = &'a Term>, stems: &Stems) -> f32 {
    by_rarity(terms, |term| f32::from(stems.holds(&term.stem)))
}

impl Signals<'_, '_> {
    /// Which of the question's words the sentence has, and whether it is the right kind of thing.
    pub fn add_words(&mut self) {
        let Self { query, asked, language, .. } = *self;
        let terms = &query.terms;
        let asking = language.stems(asking_sentence(&query.text));
        let asking: Vec<&Term> = terms.iter().filter(|term| asking.holds(&term.stem)).collect();
        let all: Vec<&str> = words(&query.text).collect();
        let pairs =
            all.windows(2).filter(|pair| !pair.iter().any(|word| language.is_stop_word(word)));
        let pairs: Vec<[String; 2]> =
            pairs.map(|pair| [language.stem(pair[0]), language.stem(pair[1])]).collect();
        let is_name = |term: &&Term| {
            term.word.starts_with(|c: char| c.is_uppercase() || c.is_numeric())
                && !query.text.starts_with(&term.word)
        };
        let unknown = terms.iter().filter(|term| !term.in_collection).count() as f32
            / terms.len().max(1) as f32;
        for candidate in self.candidates.iter_mut() {
            let text = &candidate.sentence.text;
            let passage = language.stems(&format!(
                "{} {}",
                candidate.passage.in_context(),
                candidate.passage.keywords
            ));
            let framed = language.stems(&candidate.in_context());
            let lacks = |term: &Term| !passage.holds(&term.stem);
            let rarest_known = terms
                .iter()
                .filter(|term| term.in_collection && lacks(term))
                .map(|term| term.rarity)
                .fold(0.0, f32::max);
            let sequence: Vec<String> =
                words(&candidate.in_context()).map(|word| language.stem(word)).collect();
            let phrases = pairs
                .iter()
                .filter(|pair| sequence.windows(2).any(|window| window == *pair))
                .count();
            let signals = [
                ("bias", 1.0),
                ("rank", (1.0 + candidate.rank as f32).ln()),
                (
                    "dense_rank",
                    (1.0 + candidate.found.dense_rank.unwrap_or(candidate.rank).min(20) as f32)
                        .ln(),
                ),
                ("sentence_coverage", coverage(terms.iter(), &language.stems(text))),
                ("framed_coverage", coverage(terms.iter(), &framed)),
                ("passage_coverage", coverage(terms.iter(), &passage)),
                ("asking_coverage", coverage(asking.iter().copied(), &framed)),
                ("nothing_missing", f32::from(!terms.iter().any(lacks))),
                ("all_in_frame", f32::from(terms.iter().all(|term| framed.holds(&term.stem)))),
                ("one_missing", f32::from(terms.iter().filter(|term| lacks(term)).count() == 1)),
                ("name_missing", f32::from(terms.iter().filter(is_name).any(lacks))),
                ("rarest_missing", rarest_known),
                ("unknown_words", unknown),
                (
                    "other_modifier",
                    f32::from(
                        pairs
                            .iter()
                            .any(|[first, second]| framed.holds(second) && !passage.holds(first)),
                    ),
                ),
                (
                    "other_head",
                    f32::from(
                        pairs
                            .iter()
                            .any(|[first, second]| framed.holds(first) && !passage.holds(second)),
                    ),
                ),
                ("phrases", phrases.min(2) as f32),
                ("terms", (1.0 + terms.len() as f32).ln()),
                ("wrong_kind", f32::from(!asked.admits(text))),
                ("quantity", f32::from(asked.is_quantity())),
                ("yes_or_no", f32::from(asked == Asked::YesOrNo)),
                ("several", f32::from(matches!(asked, Asked::List | Asked::Procedure))),
                ("only_introduces", f32::from(text.ends_with(['?', ':']))),
                ("length", (1.0 + words(text).count() as f32).ln()),
            ];
            candidate.signals.extend(signals);
        }
        self.add_gap("framed_coverage", "coverage_gap");
    }

    /// How near the sentence is to the question by the embedder, as a whole and word by word.
    pub fn add_meaning(&mut self) -> Result<()> {
        let Self { query, language, .. } = *self;
        let embedder = self.models.embedder()?;
        // Each embedder has its own cosine for unrelated texts, so that is made zero.
        let unrelated = embedder.unrelated_cosine()?;
        let likeness = |a: &[f32], b: &[f32]| (dot(a, b) - unrelated) / (1.0 - unrelated);
        let question =
            embedder.embed(&[&query.text, asking_sentence(&query.text)], Purpose::Query)?;
        let texts: Vec<String> = self.candidates.iter().map(Candidate::in_context).collect();
        let bare: Vec<&str> = self.candidates.iter().map(|c| c.sentence.text.as_str()).collect();
        let bare = embedder.embed(&bare, Purpose::Document)?;

        let telling = |text: &str| -> Vec<String> {
            words(text).filter(|word| !language.is_stop_word(word)).map(str::to_lowercase).collect()
        };
        let mut vocabulary: Vec<String> = texts
            .iter()
            .flat_map(|text| telling(text))
            .chain(query.terms.iter().map(|term| term.word.to_lowercase()))
            .collect();
        vocabulary.sort();
        vocabulary.dedup();
        let vectors: BTreeMap<&String, Vec<f32>> =
            vocabulary.iter().zip(embedder.embed(&vocabulary, Purpose::Query)?).collect();
        let asking = language.stems(asking_sentence(&query.text));
        let asking: Vec<&Term> =
            query.terms.iter().filter(|term| asking.holds(&term.stem)).collect();

        for (((candidate, vector), text), bare) in self
            .candidates
            .iter_mut()
            .zip(embedder.embed(&texts, Purpose::Document)?)
            .zip(&texts)
            .zip(bare)
        {
            let (own, stems) = (telling(text), language.stems(text));
            let nearest = |term: &Term| {
                let wanted = &vectors[&term.word.to_lowercase()];
                if stems.holds(&term.stem) {
                    1.0
                } else {
                    own.iter().map(|word| likeness(wanted, &vectors[word])).fold(0.0, f32::max)
                }
            };
            candidate.signals.extend([
                ("cosine", likeness(&question[0], &vector)),
                ("asking_cosine", likeness(&question[1], &vector)),
                ("bare_cosine", likeness(&question[0], &bare)),
                (
                    "passage_cosine",
                    (candidate.found.cosine.unwrap_or(unrelated) - unrelated) / (1.0 - unrelated),
                ),
                ("soft_coverage", by_rarity(query.terms.iter(), nearest)),
                ("soft_asking", by_rarity(asking.iter().copied(), nearest)),
                ("weakest_word", asking.iter().map(|term| nearest(term)).fold(1.0, f32::min)),
                ("first_word", asking.first().map_or(1.0, |term| nearest(term))),
                ("last_word", asking.last().map_or(1.0, |term| nearest(term))),
            ]);
        }
        self.add_gap("cosine", "cosine_gap");
        self.add_gap("soft_coverage", "soft_gap");
        Ok(())
    }

    pub fn add_reranker(&mut self) -> Result<()> {
        let texts: Vec<String> = self.candidates.iter().map(Candidate::in_context).collect();
        let scores = self.models.reranker()?.score(&self.query.text, &texts)?;
        for (candidate, score) in self.candidates.iter_mut().zip(scores) {
            candidate
                .signals
                .extend([("passage_score", candidate.found.score), ("sentence_score", score)]);
        }
        self.add_gap("passage_score", "passage_gap");
        self.add_gap("sentence_score", "sentence_gap");
        Ok(())
    }

    /// The reader's best span in each sentence. It reads whole passages, so it sees subjects
    /// that a sentence leaves out.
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
            let top = reading.best_span(&(0..text.len())).map_or(0.0, |best| best.1);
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
                let margin = logit - reading.no_answer();
                let signals = [
                    ("span", logit),
                    ("margin", margin),
                    ("short_margin", if asked.is_short() { margin } else { 0.0 }),
                    ("span_in_passage", top - logit),
                    ("span_echoes", f32::from(echoes)),
                    ("span_wrong_kind", f32::from(!asked.admits(beside))),
                    (
                        "span_length",
                        if asked.is_short() {
                            (1.0 + words(span).count() as f32).ln()
                        } else {
                            1.0
                        },
                    ),
                ];
                candidate.signals.extend(signals);
            }
        }
        self.add_gap("span", "span_gap");
        self.add_gap("margin", "margin_gap");
        Ok(())
    }

    /// Adds how far each candidate's signal lies below the best candidate's.
    fn add_gap(&mut self, signal: &str, name: &'static str) {
        let value = |candidate: &Candidate| {
            candidate.signals.iter().find(|found| found.0 == signal).map_or(0.0, |found| found.1)
        };
        let best = self.candidates.iter().map(value).fold(f32::MIN, f32::max);
        for candidate in self.candidates.iter_mut() {
            candidate.signals.push((name, best - value(candidate)));
        }
    }
}

/// The reader was trained on questions with a capital and a question mark.
fn as_written_question(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    format!("{}{rest}{}", first.to_uppercase(), if text.ends_with(['?', '.']) { "" } else { "?" })
}
