//! The path of a question, one step after another. Each step makes a value for the next.

use anyhow::{Result, ensure};

use super::candidate::Candidate;
use super::cite::{self, citation, nearest_sections};
use super::decide::{Refusal, Selection, decide};
use super::expand::expand;
use super::follow_up::Interpretation;
use super::generate::{Cancelled, Listener, Update};
use super::judge::{Effort, judge};
use super::outcome::{Answer, CandidateRecord, Origin};
use super::parts::{self, Part};
use super::question::Question;
use super::settings::Settings;
use super::shortlist::shortlist;
use super::tier::matching_tier;
use super::understand::{Understood, understand};
use super::weights::Weights;
use super::word::{self, Wording, YesOrNo};
use super::{baseline, overview, pinned};
use crate::keeper::{Pin, PinFile};
use crate::language::english::answer_type::AnswerType;
use crate::model::{Judge, Models, Unavailable};
use crate::retrieve::{RERANK_DEPTH, Results, Retrieval, Retriever};
use crate::store::Snapshot;

const NO_JUDGE: &str = "No judge read this, so it is more likely to be wrong";
pub const NO_GENERATOR: &str = "This is quoted, as the generator could not be had";
const OTHER_ENCODERS: &str = "With another embedder or reranker than the default, a simpler gate picks the sentences, and is wrong more often.";
const OUTDATED_PIN: &str = "The keeper's own answer to this is not used, because the sentence that it rests on has changed.";
const DEPENDS: &str = "It depends on a condition in this text, so no yes or no is given.";

pub struct Answerer<'a> {
    pub snapshot: &'a dyn Snapshot,
    pub retriever: &'a Retriever,
    pub retrieval: Retrieval,
    pub models: &'a Models,
    pub settings: &'a Settings,
    pub pinned: Option<&'a PinFile>,
}

impl Answerer<'_> {
    pub fn answer(&self, typed: &str, history: &[String], listener: Listener) -> Result<Answer> {
        if !self.settings.verify {
            return self.basic(typed, history, listener);
        }
        // A pinned question may look like small talk, or like two questions.
        if let Some(file) = self.pinned
            && let Some(pin) = pinned::by_words(&file.pins, typed)
            && !pinned::is_outdated(pin, self.snapshot)?
        {
            return Ok(pinned::answer(pin, file, typed));
        }

        // Understand
        match understand(typed, history, &self.retriever.language, self.models)? {
            Understood::SmallTalk(reply) => Ok(Answer::small_talk(typed, reply)),
            Understood::Overview(request) => {
                if let Some((pin, file)) = self.find_pin(&request)?
                    && !pinned::is_outdated(pin, self.snapshot)?
                {
                    return Ok(pinned::answer(pin, file, typed));
                }
                let results = self.retrieve(&request)?;
                let mut answer = Answer::declined(typed, Refusal::Overview.reason());
                answer.nearest =
                    overview::sections(&results, &self.retriever.language, self.snapshot)?;
                if answer.nearest.is_empty() {
                    answer = Answer::declined(typed, Refusal::NothingFound.reason());
                }
                Ok(answer)
            }
            Understood::Questions(questions) => {
                let mut answers = Vec::new();
                for interpretations in &questions {
                    answers.push(self.first_answered(interpretations, listener)?);
                }
                Ok(Answer::joined(answers))
            }
        }
    }

    /// The answer to the first reading that has one, or else the refusal of the likeliest.
    fn first_answered(
        &self,
        interpretations: &[Interpretation],
        listener: Listener,
    ) -> Result<Answer> {
        let likeliest = self.answer_one(&interpretations[0], listener)?;
        for interpretation in interpretations.iter().skip(1).filter(|_| !likeliest.answered) {
            let answer = self.answer_one(interpretation, listener)?;
            if answer.answered {
                return Ok(answer);
            }
        }
        Ok(likeliest)
    }

    /// The keeper's answer if there is one, and otherwise the documents'.
    fn answer_one(&self, interpretation: &Interpretation, listener: Listener) -> Result<Answer> {
        let pin = self.find_pin(&interpretation.question)?;
        if let Some((pin, file)) = pin
            && !pinned::is_outdated(pin, self.snapshot)?
        {
            let mut answer = pinned::answer(pin, file, &interpretation.question);
            answer.note_interpretation(interpretation);
            return Ok(answer);
        }
        let mut answer = self.answer_from_documents(interpretation, listener)?;
        answer.notes.extend(pin.map(|_| OUTDATED_PIN.to_owned()));
        Ok(answer)
    }

    /// Rewordings need the judge, which reads only English.
    fn find_pin(&self, question: &str) -> Result<Option<(&Pin, &PinFile)>> {
        let Some(file) = self.pinned.filter(|file| !file.pins.is_empty()) else { return Ok(None) };
        let mut pin = pinned::by_words(&file.pins, question);
        if pin.is_none()
            && self.retriever.language.is_english()
            && let Some(judge) = or_note(self.models.judge(), NO_JUDGE, &mut Vec::new())?.flatten()
        {
            pin = pinned::by_meaning(&file.pins, question, self.models, judge)?;
        }
        Ok(pin.map(|pin| (pin, file)))
    }

    fn answer_from_documents(
        &self,
        interpretation: &Interpretation,
        listener: Listener,
    ) -> Result<Answer> {
        let Self { snapshot, models, settings, .. } = *self;

        // Retrieve
        let results = self.retrieve(&interpretation.question)?;
        let mut question = Question::new(&results.query, &self.retriever.language, results.english);
        // "And part-time staff?" asks what holds for them, which need not be a figure again.
        if question.answer_type.is_quantity() && !interpretation.new_stems.is_empty() {
            question.answer_type = AnswerType::Other;
        }

        // Shortlist
        let is_fitted = results.english && results.reranked && models.has_fitted_encoders();
        let weights = if is_fitted { Weights::full() } else { Weights::plain() };
        let shortlist = shortlist(
            &results.found,
            question,
            &interpretation.new_stems,
            weights,
            snapshot,
            models,
        )?;

        // Judge
        let mut notes = Vec::new();
        if results.english && results.reranked && !is_fitted {
            notes.push(OTHER_ENCODERS.to_owned());
        }
        let reader = if results.english {
            or_note(models.judge(), NO_JUDGE, &mut notes)?.flatten()
        } else {
            None
        };
        let effort = if settings.keep_signals { Effort::Full } else { Effort::UntilSure };
        let stage = if reader.is_some() {
            weights.judged(models.has_default_judge())
        } else {
            &weights.gate
        };
        let candidates = match reader {
            Some(reader) => judge(&shortlist, question, stage, effort, reader)?,
            None => shortlist,
        };

        // Decide
        let decision = decide(&candidates, question, settings.min_score.unwrap_or(stage.threshold));

        // Expand, word and cite
        let mut answer = match &decision.outcome {
            Ok(selection) => self.present(selection, question, reader, listener)?,
            Err(refusal) => refused(*refusal, &candidates, question),
        };
        answer.notes.extend(notes);
        answer.confidence = decision.confidence;
        answer.trace.retrieved = results.hits();
        if settings.keep_signals {
            answer.trace.candidate_records =
                candidates.iter().map(|one| CandidateRecord::of(one, question)).collect();
        }
        answer.note_interpretation(interpretation);
        Ok(answer)
    }

    fn present(
        &self,
        selection: &Selection,
        question: Question,
        judge: Option<&dyn Judge>,
        listener: Listener,
    ) -> Result<Answer> {
        let settings = self.settings;

        // Expand
        let tier = matching_tier(selection.best, question);
        let best = tier.as_ref().unwrap_or(selection.best);
        let quotation = expand(best, question);
        let mut notes = cite::notes(best, &quotation, question);
        let (mut parts, mut origin, mut wording) = (quotation.parts.clone(), Origin::Quoted, None);

        // Word. Where sources disagree, or the evidence needs a warning, it speaks for itself.
        let disputing = selection.disputing.filter(|other| !other.overlaps(best));
        if let Some(other) = disputing {
            parts.extend(expand(other, question).parts);
            notes.push(format!(
                "{} may say otherwise; compare the sources.",
                citation(other, &other.unit).place()
            ));
        } else if let Some(judge) = judge.filter(|_| notes.is_empty()) {
            if question.answer_type == AnswerType::YesOrNo {
                match word::yes_or_no(best, &quotation, question, judge)? {
                    YesOrNo::Yes => parts::open_with(&mut parts, "Yes."),
                    YesOrNo::No => parts::open_with(&mut parts, "No."),
                    YesOrNo::Depends => notes.push(DEPENDS.to_owned()),
                    YesOrNo::Unsure => {}
                }
            } else if settings.generate
                && word::is_fact(best, &quotation, question)
                && let Some(mut generator) =
                    or_note(self.models.generator(), NO_GENERATOR, &mut notes)?
            {
                let evidence = citation(best, &quotation.unit);
                ensure!(listener(Update::Evidence(&evidence)).is_continue(), Cancelled);
                let restated =
                    word::restate(best, question, settings, &mut *generator, judge, listener);
                wording = or_note(restated, NO_GENERATOR, &mut notes)?;
            }
        }
        if let Some(Wording { generated, fault: None }) = &wording {
            (parts, origin) = (vec![Part::text(&generated.text)], Origin::Generated);
        }

        // Cite
        let mut answer =
            Answer::given(question.text(), parts, origin, vec![citation(best, &quotation.unit)]);
        answer.notes = notes;
        answer.trace.selected = answer.citations.clone();
        let supporting = selection.supporting.iter().filter(|other| !best.shows(other));
        for other in disputing.iter().chain(supporting.take(settings.top_k - 1)) {
            answer.cite(citation(other, &other.unit));
        }
        if let Some(Wording { generated, fault }) = wording {
            answer.trace.rejected = fault.map(|fault| (generated.text.clone(), fault));
            answer.record_generation(generated);
        }
        Ok(answer)
    }

    /// The textbook pipeline. It follows a conversation, and understands nothing else.
    fn basic(&self, typed: &str, history: &[String], listener: Listener) -> Result<Answer> {
        let language = &self.retriever.language;
        let history = if language.is_english() { history } else { &[] };
        let interpretation =
            super::follow_up::interpretations(typed, history, language, self.models)?
                .swap_remove(0);
        let results = self.retrieve(&interpretation.question)?;
        let mut answer = baseline::basic(
            self.models,
            self.settings,
            &results.query.text,
            results.hits(),
            listener,
        )?;
        answer.note_interpretation(&interpretation);
        Ok(answer)
    }

    fn retrieve(&self, question: &str) -> Result<Results> {
        let limit = RERANK_DEPTH.max(self.settings.top_k);
        self.retriever.search(self.snapshot, self.models, question, self.retrieval, limit)
    }
}

impl Answer {
    /// Whether the judge or the generator was wanted and could not be had.
    pub(crate) fn lacked_a_model(&self) -> bool {
        self.notes.iter().any(|note| note.starts_with(NO_JUDGE) || note.starts_with(NO_GENERATOR))
    }
}

/// The model, or else none and a note, if the answer can do without it.
fn or_note<T>(model: Result<T>, consequence: &str, notes: &mut Vec<String>) -> Result<Option<T>> {
    match model {
        Err(error) if error.is::<Unavailable>() => {
            notes.push(format!("{consequence}: {error}."));
            Ok(None)
        }
        model => model.map(Some),
    }
}

fn refused(refusal: Refusal, candidates: &[Candidate], question: Question) -> Answer {
    let mut answer = Answer::declined(question.text(), refusal.reason());
    if refusal == Refusal::NotSure {
        answer.nearest = nearest_sections(candidates);
    }
    answer.trace.selected.extend(candidates.first().map(|best| citation(best, &best.unit)));
    answer
}
