//! The path of a question, one step after another. `judged.rs` has the steps from the judge on.

use anyhow::Result;
use askbook_models::{Judge, Models, Unavailable};

use super::cases::by_cases;
use super::editions::outdated_paths;
use super::follow_up::{Interpretation, interpretations};
use super::gather::gather;
use super::generate::Listener;
use super::judged::{Case, Writer};
use super::outcome::{Answer, CandidateRecord, Note};
use super::question::Question;
use super::settings::Settings;
use super::shortlist::shortlist;
use super::summary::summary;
use super::unit::Unit;
use super::weights::Weights;
use super::{baseline, pinned, quote, tables};
use crate::keeper::Pin;
use crate::language::Stems;
use crate::language::english::conversation::summary_topic;
use crate::retrieve::{RERANK_DEPTH, Results, Retrieval, Retriever, names_of};
use crate::store::Snapshot;

/// Under both of these, with the default embedder and reranker, a question is plainly off topic and
/// nothing is read. Questions with an answer score this low only when the search has missed it.
const OFF_TOPIC_COSINE: f32 = 0.22;
const OFF_TOPIC_RERANK_LOGIT: f32 = -10.0;

pub struct Answerer<'a> {
    pub snapshot: &'a dyn Snapshot,
    pub retriever: &'a Retriever,
    pub retrieval: Retrieval,
    pub models: &'a Models,
    pub settings: &'a Settings,
    pub pins: &'a [Pin],
}

impl Answerer<'_> {
    /// None if there is no judge, or it cannot be had.
    pub(super) fn by_judge<T>(
        &self,
        work: impl FnOnce(&mut dyn Judge) -> Result<T>,
    ) -> Result<Option<T>> {
        let done = self
            .models
            .judge()
            .and_then(|judge| judge.map(|mut judge| work(&mut *judge)).transpose());
        Ok(or_cause(done)?.unwrap_or_default())
    }

    /// The answer to the first interpretation that has one, or else the refusal of the likeliest.
    pub(super) fn first_answered(
        &self,
        meanings: &[Interpretation],
        listener: Listener,
    ) -> Result<Answer> {
        let mut refusals = Vec::new();
        for meant in meanings {
            let from_documents = |listener: Listener| self.answer_from_documents(meant, listener);
            let mut answer = self.pinned_or(&meant.question, listener, from_documents)?;
            answer.note_interpretation(meant);
            if !answer.is_refusal() || answer.pinned {
                return Ok(answer);
            }
            refusals.push(answer);
        }
        Ok(refusals.swap_remove(0))
    }

    fn pinned_or(
        &self,
        question: &str,
        listener: Listener,
        otherwise: impl FnOnce(Listener) -> Result<Answer>,
    ) -> Result<Answer> {
        let Some(pin) = self.find_pin(question, listener)? else {
            return otherwise(listener);
        };
        if !pinned::is_outdated(pin, self.snapshot)? {
            return Ok(pinned::answer(pin, question));
        }
        let mut answer = otherwise(listener)?;
        answer.note(Note::OutdatedPin);
        Ok(answer)
    }

    fn find_pin(&self, question: &str, listener: Listener) -> Result<Option<&Pin>> {
        let Self { pins, models, .. } = *self;
        let same = pinned::by_words(pins, question);
        if same.is_some() || pins.is_empty() {
            return Ok(same);
        }
        Ok(self
            .by_judge(|judge| pinned::by_meaning(pins, question, models, judge, listener))?
            .flatten())
    }

    fn answer_from_documents(&self, meant: &Interpretation, listener: Listener) -> Result<Answer> {
        let Self { snapshot, models, settings, .. } = *self;

        let language = &self.retriever.language;
        let topic = summary_topic(&meant.question).filter(|_| language.is_english());
        if let Some(topic) = topic.filter(|topic| topic.contains(char::is_alphanumeric)) {
            let results = self.retrieve(&topic)?;
            if let Some(mut answer) =
                summary(&meant.question, &results, language, snapshot, models)?
            {
                answer.trace.retrieved = results.hits();
                return Ok(answer);
            }
        }

        // Retrieve
        let results = self.retrieve(&meant.question)?;
        let found = &results.found;
        let question = Question::meant(meant, &results.query, language, results.english);
        let of_table =
            |judge: &mut dyn Judge| tables::answer(found, question, snapshot, judge, listener);
        if settings.generate
            && let Some(mut answer) = self.by_judge(of_table)?.flatten()
        {
            answer.trace.retrieved = results.hits();
            return Ok(answer);
        }

        // Shortlist
        let is_fitted = results.english && results.reranked && models.has_fitted_encoders();
        let weights = if is_fitted { Weights::full() } else { Weights::plain() };
        let outdated = outdated_paths(found, question, snapshot)?;
        let shortlist =
            shortlist(found, &outdated, question, &meant.new_stems, weights, snapshot, models)?;

        // Gather
        let on_topic = if is_fitted && is_off_topic(&results) { &[] } else { &found[..] };
        let surroundings = |passage: &_| Unit::of_passage(passage, snapshot);
        let excerpts = gather(on_topic, &shortlist, &outdated, question, &surroundings)?;

        // Judge, decide, write, check and cite
        let judged = models.judge().and_then(|judge| {
            let Some(mut judge) = judge else { return Ok(None) };
            let (shortlist, example_words) = (&shortlist[..], self.example_words()?);
            let names = |path: &str| names_of(path, snapshot);
            let by_cases = &|own: &super::candidate::Candidate| {
                by_cases(own, found, &outdated, question, &names)
            };
            let case = Case {
                question,
                shortlist,
                excerpts: &excerpts,
                example_words,
                settings,
                by_cases,
            };
            self.with_judge(&case, &mut *judge, listener).map(Some)
        });
        let mut answer = match or_cause(judged)? {
            Ok(Some(answer)) => answer,
            no_judge => {
                let threshold = settings.min_score.unwrap_or(weights.gate.threshold);
                let mut answer =
                    quote::by_gate(&shortlist, &excerpts, question, threshold, settings.top_k);
                if results.english && results.reranked && !is_fitted {
                    answer.note(Note::OtherEncoders);
                }
                no_judge.err().into_iter().for_each(|cause| answer.note(Note::NoJudge(cause)));
                answer
            }
        };
        answer.trace.retrieved = results.hits();
        if settings.keep_signals {
            answer.trace.candidate_records =
                shortlist.iter().map(|one| CandidateRecord::of(one, question)).collect();
        }
        Ok(answer)
    }

    /// The judge writes too, unless the user named a generator.
    fn with_judge(&self, case: &Case, judge: &mut dyn Judge, listener: Listener) -> Result<Answer> {
        if !self.settings.generate {
            return case.answer(judge, Writer::Nobody, listener);
        }
        if !self.models.choice.names_generator() {
            return case.answer(judge, Writer::Judge, listener);
        }
        match or_cause(self.models.generator())? {
            Ok(mut generator) => case.answer(judge, Writer::Generator(&mut *generator), listener),
            Err(cause) => {
                let mut answer = case.answer(judge, Writer::Nobody, listener)?;
                if answer.answered {
                    answer.note(Note::NoGenerator(cause));
                }
                Ok(answer)
            }
        }
    }

    /// The words of the writer's examples that no document has.
    fn example_words(&self) -> Result<Stems> {
        let (examples, language) = (self.settings.template().examples()?, &self.retriever.language);
        let mut unknown = Vec::new();
        for word in language.content_words(&examples) {
            if !unknown.contains(&word) && self.snapshot.frequency(word)? == 0 {
                unknown.push(word);
            }
        }
        Ok(language.stems(&unknown.join(" ")))
    }

    /// The textbook pipeline. It follows a conversation, and understands nothing else.
    pub(super) fn basic(
        &self,
        typed: &str,
        history: &[String],
        listener: Listener,
    ) -> Result<Answer> {
        let Self { models, settings, .. } = *self;
        let language = &self.retriever.language;
        let history = if language.is_english() { history } else { &[] };
        let meant = interpretations(typed, history, language, models)?.swap_remove(0);
        let results = self.retrieve(&meant.question)?;
        let mut answer =
            baseline::basic(models, settings, &results.query.text, results.hits(), listener)?;
        answer.note_interpretation(&meant);
        Ok(answer)
    }

    pub(super) fn retrieve(&self, question: &str) -> Result<Results> {
        let limit = RERANK_DEPTH.max(self.settings.top_k);
        self.retriever.search(self.snapshot, self.models, question, self.retrieval, limit)
    }
}

fn is_off_topic(results: &Results) -> bool {
    let searched_by_meaning = results.found.iter().any(|found| found.dense_rank.is_some());
    searched_by_meaning
        && (results.found.iter())
            .all(|found| found.cosine < OFF_TOPIC_COSINE && found.score < OFF_TOPIC_RERANK_LOGIT)
}

/// The model, or why it cannot be had, if an answer can do without it.
fn or_cause<T>(model: Result<T>) -> Result<Result<T, String>> {
    match model {
        Err(error) if error.is::<Unavailable>() => Ok(Err(error.to_string())),
        model => model.map(Ok),
    }
}
