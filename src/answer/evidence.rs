//! Weighs each sentence of the best passages as evidence for a question.

use std::ops::Range;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::asked::Asked;
use super::gate::Gate;
use crate::document::{Passage, Sentence, context, lay_out};
use crate::hub;
use crate::model::{Models, Purpose, Reading};
use crate::retrieve::language::{Language, Stems, words};
use crate::retrieve::{Results, Term, dot};

/// The passages whose sentences are weighed. The answer is seldom in a later one.
const PASSAGES: usize = 5;

static HYPOTHETICAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)^(for (example|instance)|example|e\.g\.|suppose|imagine|let['’]s say|say you)\b",
    )
    .expect("a valid pattern")
});

pub struct Candidate<'a> {
    pub passage: &'a Passage,
    /// The place of its passage among the results.
    pub rank: usize,
    pub sentence: &'a Sentence,
    /// The sentence that introduces its list, or nothing.
    pub lead: &'a str,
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

impl Candidate<'_> {
    pub fn span_text(&self) -> Option<&str> {
        self.span.clone().and_then(|span| self.sentence.text.get(span))
    }

    /// The sentence under its headings and lead-in.
    pub fn in_context(&self) -> String {
        context(&self.sentence.heading, self.lead) + &self.sentence.text
    }

    pub fn is_hypothetical(&self) -> bool {
        HYPOTHETICAL.is_match(&self.sentence.text)
    }

    pub fn signal(&self, name: &str) -> Option<f32> {
        self.signals.iter().find(|signal| signal.0 == name).map(|signal| signal.1)
    }
}

pub fn weigh<'a>(
    results: &'a Results,
    asked: Asked,
    language: &Language,
    models: &Models,
) -> Result<Evidence<'a>> {
    let mut candidates = candidates(results);
    add_word_signals(&mut candidates, &results.query.terms, asked, language);
    add_cosine_signals(&mut candidates, results, models)?;
    // The fitted weights hold only for the scores of the models that they were fitted to.
    let gate = if results.english && results.reranked && models.choice.reranker() == hub::RERANKER {
        add_reranker_signals(&mut candidates, results, models)?;
        add_reader_signals(&mut candidates, results, asked, language, models)?;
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
    let mut candidates: Vec<Candidate> = Vec::new();
    for (rank, found) in results.found.iter().take(PASSAGES).enumerate() {
        let passage = &found.passage;
        for sentence in &passage.sentences {
            let lead = match sentence.lead.map(|lead| lead.checked_sub(passage.sentences[0].number))
            {
                Some(Some(offset)) => &passage.sentences[offset as usize].text,
                Some(None) if sentence.lead == passage.sentences[0].lead => &passage.lead,
                _ => "",
            };
            let is_same = |other: &Candidate| {
                other.sentence.number == sentence.number && other.passage.path == passage.path
            };
            if !candidates.iter().any(is_same) {
                candidates.push(Candidate {
                    passage,
                    rank,
                    sentence,
                    lead,
                    span: None,
                    signals: Vec::new(),
                    chance: 0.0,
                });
            }
        }
    }
    candidates
}

/// The share of the terms that the stems hold, rare ones counting for more.
pub fn coverage<'a>(terms: impl Iterator<Item = &'a Term>, stems: &Stems) -> f32 {
    let (mut held, mut all) = (0.0, 0.0);
    for term in terms {
        all += term.rarity;
        held += if stems.holds(&term.stem) { term.rarity } else { 0.0 };
    }
    if all > 0.0 { held / all } else { 1.0 }
}

fn add_word_signals(
    candidates: &mut [Candidate],
    terms: &[Term],
    asked: Asked,
    language: &Language,
) {
    let unknown =
        terms.iter().filter(|term| !term.in_collection).count() as f32 / terms.len().max(1) as f32;
    for candidate in candidates.iter_mut() {
        let text = &candidate.sentence.text;
        let passage = language.stems(&format!(
            "{} {}",
            candidate.passage.in_context(),
            candidate.passage.keywords
        ));
        let framed = language.stems(&candidate.in_context());
        let missing = |stems: &Stems| -> Vec<&Term> {
            terms.iter().filter(|term| !stems.holds(&term.stem)).collect()
        };
        let absent = missing(&passage);
        let rarest_known = absent
            .iter()
            .filter(|term| term.in_collection)
            .map(|term| term.rarity)
            .fold(0.0, f32::max);
        let held: f32 =
            terms.iter().filter(|term| framed.holds(&term.stem)).map(|term| term.rarity).sum();
        let signals = [
            ("bias", 1.0),
            ("rank", (1.0 + candidate.rank as f32).ln()),
            ("sentence_coverage", coverage(terms.iter(), &language.stems(text))),
            ("framed_coverage", coverage(terms.iter(), &framed)),
            ("passage_coverage", coverage(terms.iter(), &passage)),
            ("rarity_held", held.min(3.0)),
            ("nothing_missing", f32::from(absent.is_empty())),
            ("rarest_missing", rarest_known),
            ("unknown_words", unknown),
            ("terms", (1.0 + terms.len() as f32).ln()),
            ("wrong_kind", f32::from(!asked.admits(text))),
            ("quantity", f32::from(asked == Asked::Quantity)),
            ("yes_or_no", f32::from(asked == Asked::YesOrNo)),
            ("several", f32::from(matches!(asked, Asked::List | Asked::Procedure))),
            ("is_question", f32::from(text.ends_with('?'))),
            ("is_lead", f32::from(text.ends_with(':'))),
            ("hypothetical", f32::from(candidate.is_hypothetical())),
            ("length", (1.0 + words(text).count() as f32).ln()),
        ];
        candidate.signals.extend(signals);
    }
    add_gap(candidates, "framed_coverage", "coverage_gap");
}

fn add_cosine_signals(
    candidates: &mut [Candidate],
    results: &Results,
    models: &Models,
) -> Result<()> {
    let embedder = models.embedder()?;
    let query = embedder.embed(&[&results.query.text], Purpose::Query)?.concat();
    let texts: Vec<String> = candidates.iter().map(Candidate::in_context).collect();
    for (candidate, vector) in candidates.iter_mut().zip(embedder.embed(&texts, Purpose::Document)?)
    {
        candidate.signals.push(("cosine", dot(&query, &vector)));
    }
    add_gap(candidates, "cosine", "cosine_gap");
    Ok(())
}

fn add_reranker_signals(
    candidates: &mut [Candidate],
    results: &Results,
    models: &Models,
) -> Result<()> {
    let texts: Vec<String> = candidates.iter().map(Candidate::in_context).collect();
    let scores = models.reranker()?.score(&results.query.text, &texts)?;
    for (candidate, score) in candidates.iter_mut().zip(scores) {
        candidate.signals.extend([
            ("passage_score", results.found[candidate.rank].score),
            ("sentence_score", score),
        ]);
    }
    add_gap(candidates, "passage_score", "passage_gap");
    add_gap(candidates, "sentence_score", "sentence_gap");
    Ok(())
}

fn add_reader_signals(
    candidates: &mut [Candidate],
    results: &Results,
    asked: Asked,
    language: &Language,
    models: &Models,
) -> Result<()> {
    let passages: Vec<&Passage> =
        results.found.iter().take(PASSAGES).map(|found| &found.passage).collect();
    let texts: Vec<String> = passages.iter().map(|passage| passage.in_context()).collect();
    let readings: Vec<Reading> =
        models.reader()?.read(&as_written_question(&results.query.text), &texts)?;
    let question = language.stems(&results.query.text);
    for candidate in candidates.iter_mut() {
        let (reading, sentences) = (&readings[candidate.rank], &candidate.passage.sentences);
        let (body, spans) = lay_out(sentences);
        let within = &spans[(candidate.sentence.number - sentences[0].number) as usize];
        let start = texts[candidate.rank].len() - body.len() + within.start;
        let best = reading.best_span(&(start..start + within.len()));
        let logit = best.as_ref().map_or(-20.0, |best| best.1);
        candidate.span = best.map(|(span, _)| span.start - start..span.end - start);
        let span = candidate.span_text().unwrap_or_default();
        let echo = words(span)
            .all(|word| language.is_stop_word(word) || question.holds(&language.stem(word)));
        let margin = logit - reading.no_answer();
        let signals = [
            ("span", logit),
            ("margin", margin),
            ("short_margin", if asked.is_short() { margin } else { 0.0 }),
            ("span_echoes", f32::from(echo)),
            ("span_wrong_kind", f32::from(!asked.admits(span))),
        ];
        candidate.signals.extend(signals);
    }
    add_gap(candidates, "span", "span_gap");
    add_gap(candidates, "margin", "margin_gap");
    Ok(())
}

/// The reader was trained on questions with a capital and a question mark.
fn as_written_question(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    format!("{}{rest}{}", first.to_uppercase(), if text.ends_with(['?', '.']) { "" } else { "?" })
}

/// Adds how far each candidate's signal lies below the best candidate's.
fn add_gap(candidates: &mut [Candidate], signal: &str, name: &'static str) {
    let best =
        candidates.iter().filter_map(|candidate| candidate.signal(signal)).fold(f32::MIN, f32::max);
    for candidate in candidates {
        candidate.signals.push((name, candidate.signal(signal).map_or(0.0, |value| best - value)));
    }
}
