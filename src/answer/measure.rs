//! Measures the signals of each candidate. `signals.rs` says what each one is.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use askbook_models::{Embed, FindSpans, Purpose};

use super::candidate::Candidate;
use super::question::Question;
use super::signals::Signals;
use super::unit::{Shape, Unit};
use crate::document::lay_out;
use crate::language::english::answer_type::AnswerType;
use crate::language::english::ranges::{self, Fit};
use crate::language::{Stems, segment_words};
use crate::retrieve::{RERANK_DEPTH, Term};
use crate::store::dot;
use crate::text::words;

pub struct SignalExtractor<'a, 'b> {
    pub candidates: &'a mut [Candidate<'b>],
    pub question: Question<'a>,
}

/// The IDF-weighted mean of a value over the terms.
fn idf_weighted(terms: &[&Term], value: impl Fn(&Term) -> f32) -> f32 {
    let total: f32 = terms.iter().map(|term| term.idf).sum();
    let sum: f32 = terms.iter().map(|term| term.idf * value(term)).sum();
    if total > 0.0 { sum / total } else { 1.0 }
}

/// The IDF-weighted share of the terms that are among the stems.
fn coverage(terms: &[&Term], stems: &Stems) -> f32 {
    idf_weighted(terms, |term| f32::from(stems.matches(&term.stem)))
}

/// The cosine, rescaled so that unrelated texts get zero with any embedder.
fn similarity(models: &dyn Embed) -> Result<impl Fn(&[f32], &[f32]) -> f32> {
    let unrelated = models.unrelated_cosine()?;
    Ok(move |a: &[f32], b: &[f32]| (dot(a, b) - unrelated) / (1.0 - unrelated))
}

impl SignalExtractor<'_, '_> {
    /// Which of the question's words the candidate has.
    pub fn add_word_overlap(&mut self) {
        let Question { query, language, .. } = self.question;
        let terms: Vec<&Term> = query.terms.iter().collect();
        let (sentence_terms, names) =
            (self.question.question_sentence_terms(), self.question.names());
        let all: Vec<&str> = segment_words(query.question_sentence()).collect();
        let bigrams: Vec<[String; 2]> = (all.windows(2))
            .filter(|pair| !pair.iter().any(|word| language.is_stop_word(word)))
            .map(|pair| [language.stem(pair[0]), language.stem(pair[1])])
            .collect();
        let unknown = sentence_terms.iter().filter(|term| !term.in_collection).count();

        for candidate in self.candidates.iter_mut() {
            let passage = candidate.passage();
            let passage = query.annotate(&format!("{} {}", passage.in_context(), passage.keywords));
            let (passage, context_stems) =
                (language.stems(&passage), language.stems(&candidate.in_context));
            let signals = &mut candidate.signals;
            signals.sentence_coverage = coverage(&terms, &language.stems(&candidate.text));
            signals.framed_coverage = coverage(&terms, &context_stems);
            signals.passage_coverage = coverage(&terms, &passage);
            signals.heading_coverage =
                coverage(&sentence_terms, &language.stems(&candidate.unit.first().heading));
            signals.all_in_frame =
                f32::from(terms.iter().all(|term| context_stems.matches(&term.stem)));
            signals.unknown_words = unknown as f32 / sentence_terms.len().max(1) as f32;
            signals.name_missing = f32::from(names.iter().any(|term| !passage.matches(&term.stem)));
            signals.other_modifier =
                f32::from(bigrams.iter().any(|[first, second]| {
                    context_stems.matches(second) && !passage.matches(first)
                }));
        }
    }

    /// Where the candidate was found, what shape it has, and whether that suits the question.
    pub fn add_structure(&mut self) {
        let question @ Question { query, language, answer_type, english, .. } = self.question;
        let sentence_terms = question.question_sentence_terms();
        let log = |count: usize| (1.0 + count as f32).ln();
        for candidate in self.candidates.iter_mut() {
            let (shape, own) = (candidate.unit.shape, candidate.unit.first());
            let (is_sentence, is_list) =
                (shape == Shape::Sentence, matches!(shape, Shape::List | Shape::Steps));
            let fit = if english && is_sentence {
                ranges::fit(&query.text, &candidate.in_context)
            } else {
                Fit::Unknown
            };
            let signals = &mut candidate.signals;
            signals.bias = 1.0;
            signals.rank = log(candidate.rank);
            signals.dense_rank =
                log(candidate.found.dense_rank.unwrap_or(RERANK_DEPTH).min(RERANK_DEPTH));
            signals.question_length = log(query.terms.len());
            signals.wrong_kind = f32::from(!answer_type.occurs_in(&candidate.text));
            signals.quantity = f32::from(answer_type.is_quantity());
            signals.only_introduces = f32::from(is_sentence && own.text.ends_with(['?', ':']));
            signals.list = f32::from(is_list);
            signals.list_as_asked = f32::from(is_list && answer_type.wants_several());
            signals.list_for_one_fact = f32::from(
                is_list && (answer_type.is_quantity() || answer_type == AnswerType::YesOrNo),
            );

            signals.item_named = f32::from(is_sentence && is_named_item(&candidate.unit, question));
            signals.list_title_coverage = if is_list {
                coverage(&sentence_terms, &language.stems(&candidate.unit.title()))
            } else {
                0.0
            };
            signals.in_range = f32::from(fit == Fit::Inside);
            signals.out_of_range = f32::from(fit == Fit::Outside);
        }
    }

    /// The cosine similarity of the question and the candidate in its context.
    pub fn add_cosines(&mut self, models: &dyn Embed) -> Result<()> {
        let cosines = self.cosines(models, |candidate| &candidate.in_context)?;
        for (candidate, cosine) in self.candidates.iter_mut().zip(cosines) {
            candidate.signals.cosine = cosine;
        }
        self.add_gap(|signals| signals.cosine, |signals| &mut signals.cosine_gap);
        Ok(())
    }

    /// The same without its context, which it shares with its neighbours.
    pub fn add_bare_cosines(&mut self, models: &dyn Embed) -> Result<()> {
        let cosines = self.cosines(models, |candidate| &candidate.text)?;
        for (candidate, cosine) in self.candidates.iter_mut().zip(cosines) {
            candidate.signals.bare_cosine = cosine;
        }
        Ok(())
    }

    fn cosines(
        &self,
        models: &dyn Embed,
        text_of: for<'c> fn(&'c Candidate) -> &'c String,
    ) -> Result<Vec<f32>> {
        let similarity = similarity(models)?;
        let question = models.vectors(&[self.question.text()], Purpose::Query)?.concat();
        let texts = Vec::from_iter(self.candidates.iter().map(text_of).map(String::as_str));
        let vectors = models.vectors(&texts, Purpose::Document)?;
        Ok(vectors.iter().map(|vector| similarity(&question, vector)).collect())
    }

    /// Whether each word of the question has at least a synonym in the candidate. This is what
    /// tells a paraphrase from a neighbouring subject.
    pub fn add_synonyms(&mut self, models: &dyn Embed) -> Result<()> {
        let Question { query, language, .. } = self.question;
        let (terms, sentence_terms) =
            (Vec::from_iter(&query.terms), self.question.question_sentence_terms());
        let similarity = similarity(models)?;
        let own = self.candidates.iter().flat_map(|c| language.content_words(&c.in_context));
        let all = own.chain(terms.iter().map(|term| term.word.as_str())).map(str::to_lowercase);
        let vocabulary = BTreeSet::from_iter(all);
        let vocabulary = Vec::from_iter(vocabulary.iter().map(String::as_str));
        let vectors = models.vectors(&vocabulary, Purpose::Query)?;
        let vectors: BTreeMap<&str, Vec<f32>> = vocabulary.into_iter().zip(vectors).collect();
        let vector_of = |word: &str| &vectors[word.to_lowercase().as_str()];
        for Candidate { in_context, signals, .. } in self.candidates.iter_mut() {
            let stems = language.stems(in_context);
            let own = Vec::from_iter(language.content_words(in_context).into_iter().map(vector_of));
            let nearest = |term: &Term| {
                let wanted = vector_of(&term.word);
                let similarities = own.iter().map(|vector| similarity(wanted, vector));
                if stems.matches(&term.stem) { 1.0 } else { similarities.fold(0.0, f32::max) }
            };
            signals.soft_coverage = idf_weighted(&terms, nearest);
            signals.weakest_word =
                sentence_terms.iter().map(|term| nearest(term)).fold(1.0, f32::min);
        }
        self.add_gap(|signals| signals.soft_coverage, |signals| &mut signals.soft_gap);
        Ok(())
    }

    /// The span reader's best span in each candidate. It reads whole passages, so it sees subjects
    /// that a sentence leaves out. Its own "no answer" score adds nothing on handbooks.
    pub fn add_spans(&mut self, reader: &dyn FindSpans) -> Result<()> {
        const NO_SPAN: f32 = -20.0;
        let Question { query, answer_type, language, .. } = self.question;
        let question_stems = language.stems(&query.text);
        self.candidates.sort_by_key(|candidate| candidate.rank);
        let passages: Vec<&mut [Candidate]> =
            self.candidates.chunk_by_mut(|a, b| a.rank == b.rank).collect();
        let texts: Vec<String> =
            passages.iter().map(|group| group[0].passage().in_context()).collect();
        let readings = reader.spans(&as_written_question(&query.text), &texts)?;
        for ((candidates, text), reading) in passages.into_iter().zip(&texts).zip(readings) {
            let sentences = &candidates[0].passage().sentences;
            let (body, sentence_bytes) = lay_out(sentences);
            let bytes_of = |number: u32| {
                let at = (number.saturating_sub(sentences[0].number) as usize)
                    .min(sentence_bytes.len() - 1);
                let offset = text.len() - body.len();
                offset + sentence_bytes[at].start..offset + sentence_bytes[at].end
            };
            for candidate in candidates {
                let start = bytes_of(candidate.unit.first().number).start;
                let best = reading.best_span(&(start..bytes_of(candidate.unit.last().number).end));
                let (span, logit) = best.unwrap_or((start..start, NO_SPAN));
                let words_of_span = || words(text.get(span.clone()).unwrap_or_default());
                let repeats_question = |word| {
                    language.is_stop_word(word) || question_stems.matches(&language.stem(word))
                };
                // A span is often the bare number, so its unit may be beside it.
                let span_with_unit = &text[text.floor_char_boundary(span.start.saturating_sub(3))
                    ..text.floor_char_boundary(span.end + 20)];
                let signals = &mut candidate.signals;
                signals.span = logit;
                signals.span_echoes = f32::from(words_of_span().all(repeats_question));
                signals.span_wrong_kind = f32::from(!answer_type.occurs_in(span_with_unit));
                if candidate.unit.shape == Shape::Sentence {
                    candidate.span = Some(span.start - start..span.end - start);
                }
            }
        }
        self.add_gap(|signals| signals.span, |signals| &mut signals.span_gap);
        Ok(())
    }

    /// Adds how far each candidate's signal lies below the best candidate's.
    fn add_gap(&mut self, signal: fn(&Signals) -> f32, gap: fn(&mut Signals) -> &mut f32) {
        let best = self.candidates.iter().map(|c| signal(&c.signals)).fold(f32::MIN, f32::max);
        for Candidate { signals, .. } in self.candidates.iter_mut() {
            *gap(signals) = best - signal(signals);
        }
    }
}

/// Whether it is an item or row with a word of the question that the rest of its list lacks.
fn is_named_item(unit: &Unit, question: Question) -> bool {
    unit.rest_of_list().is_some_and(|rest| question.has_term_only_in(&unit.first().text, &rest))
}

/// The span reader was trained on questions with a capital and a question mark.
fn as_written_question(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    format!("{}{rest}{}", first.to_uppercase(), if text.ends_with(['?', '.']) { "" } else { "?" })
}
