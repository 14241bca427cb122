//! The path of a question from its excerpts on, when there is a judge.

use anyhow::{Result, ensure};
use askbook_models::{Cancelled, Generate, Judge, Unavailable};

use super::candidate::Candidate;
use super::check::{Checker, Fault};
use super::cite::{self, citation};
use super::decide::{Refusal, disputing};
use super::expand::{Warning, expand};
use super::gather::Excerpt;
use super::generate::{Listener, Update};
use super::judge::{Judged, judge, possible_denial, yes_log_odds};
use super::outcome::{Answer, Note, Origin};
use super::parts::Part;
use super::prompt::{Request, Task};
use super::question::Question;
use super::settings::Settings;
use super::sums::Working;
use super::weights::JudgeWeights;
use super::write::{Draft, write};
use super::{complete, quote, sums};
use crate::language::Stems;
use crate::language::english::answer_type::AnswerType;

/// The writer gets the best excerpt, and one more if its merit is no further behind than this.
const MAX_EXCERPTS_WRITTEN_FROM: usize = 2;
const MAX_MERIT_GAP: f32 = 2.5;
/// The judge marks a rule down for lacking the asker's figures. A sum from it that passes its check
/// wins this much merit back.
const MERIT_OF_A_SUM: f32 = 1.2;
/// A broken laptop or a short payslip gets about 0, and grief or harassment over 4.
const DISTRESS_LOG_ODDS: f32 = 2.0;

/// All that is known of a question before the judge reads.
pub struct Case<'a> {
    pub question: Question<'a>,
    pub shortlist: &'a [Candidate<'a>],
    /// There are none if the question is plainly off topic.
    pub excerpts: &'a [Excerpt<'a>],
    pub example_words: Stems,
    pub settings: &'a Settings,
    /// The answer by cases, if the answer in this sentence depends on something unsaid.
    pub by_cases: &'a dyn Fn(&Candidate) -> Result<Option<Answer>>,
}

pub enum Writer<'a> {
    Judge,
    Generator(&'a mut dyn Generate),
    /// Answers are quoted.
    Nobody,
}

impl Case<'_> {
    pub fn answer(
        &self,
        model: &mut dyn Judge,
        writer: Writer,
        listener: Listener,
    ) -> Result<Answer> {
        let Self { question, excerpts, settings, .. } = *self;

        // Judge
        let judged = judge(excerpts, question.typed, settings.rule, model, listener)?;

        // Decide
        let weights = JudgeWeights::fitted();
        let denial =
            possible_denial(&judged).filter(|_| question.answer_type == AnswerType::YesOrNo);
        let (chosen, confidence) = match denial {
            Some((one, confidence)) => (std::slice::from_ref(one), Some(confidence)),
            None => (&judged[..], judged.first().map(|best| weights.confidence(best.merit))),
        };
        let (best, must_deny) = (chosen.first(), denial.is_some());
        let threshold = Some(settings.min_score.unwrap_or(weights.threshold));
        let is_sure_enough = confidence >= threshold;

        // Cases and sums
        let best_for_code = best.filter(|_| !must_deny);
        let sure = best_for_code.filter(|_| is_sure_enough).and_then(|best| best.excerpt.best);
        let by_cases = sure.map(self.by_cases).transpose()?.flatten();
        let of_sum = best.map(|best| weights.confidence(best.merit + MERIT_OF_A_SUM));
        let may_sum =
            of_sum >= threshold && by_cases.is_none() && !matches!(writer, Writer::Nobody);
        let working = match best_for_code.filter(|_| may_sum) {
            Some(best) => sums::worked_out(best.excerpt, excerpts, question, model, listener)?,
            None => Working::NotNeeded,
        };
        let needs_result = matches!(working, Working::Failed);
        let (by_code, confidence) = match working {
            Working::Done(answer) => (Some(*answer), of_sum),
            _ => (by_cases, confidence),
        };

        // Write, check and cite. A sentence that may yet be taken back is not announced.
        let mut hold_back = |update: Update| {
            listener(if needs_result && matches!(update, Update::Sentence(_)) {
                Update::Working
            } else {
                update
            })
        };
        let listener: Listener = &mut hold_back;
        let mut answer = match (by_code, writer) {
            (Some(answer), _) => answer,
            _ if !is_sure_enough => cite::refusal(excerpts, question),
            (_, Writer::Judge) => self.written(chosen, must_deny, model, listener)?,
            (_, Writer::Generator(generator)) => {
                let written = self.written(chosen, must_deny, generator, listener)?;
                // A small generator's "I don't know" does not overrule the judge.
                if written.answered || must_deny {
                    written
                } else {
                    Answer { model: written.model, trace: written.trace, ..self.quoted(&chosen[0]) }
                }
            }
            (_, Writer::Nobody) => self.quoted(&chosen[0]),
        };
        // The rule's own figure would pass for the result.
        if needs_result && answer.answered && !sums::has_result(&answer, question) {
            answer = cite::refusal(excerpts, question);
        }
        if answer.is_refusal() && self.tells_of_distress(model, listener)? {
            answer.reason = Some(Refusal::Distress.reason().to_owned());
        }

        // What the writer declined, no threshold would let through.
        answer.confidence = confidence.filter(|_| answer.answered || !is_sure_enough);
        answer.citations.iter_mut().for_each(|hit| hit.score = confidence.unwrap_or_default());
        answer.trace.merit = best.map(|best| best.merit);
        answer.trace.selected.extend(best.map(|best| best.excerpt.whole.hit()));
        Ok(answer)
    }

    fn tells_of_distress(&self, model: &mut dyn Judge, listener: Listener) -> Result<bool> {
        let request = Request { task: Task::Distress, ..Request::new(self.question.typed, &[]) };
        Ok(yes_log_odds(model, request, self.settings.rule, listener)? > DISTRESS_LOG_ODDS)
    }

    fn quoted(&self, best: &Judged) -> Answer {
        match self.dispute(best) {
            Some((own, other)) => quote::answer(own, Some(other), self.question),
            None => quote::answer(best.excerpt.quotable(), None, self.question),
        }
    }

    /// The gate's sentence in this excerpt, and one elsewhere that says otherwise.
    fn dispute<'a>(&'a self, best: &Judged<'a>) -> Option<(&'a Candidate<'a>, &'a Candidate<'a>)> {
        let own = best.excerpt.best.filter(|own| own.logit > 0.0)?;
        Some((own, disputing(own, self.shortlist, self.question)?))
    }

    /// The written answer, the quotation if that fails, or a refusal if the writer does not know.
    /// With `must_deny`, only a no is an answer.
    fn written(
        &self,
        judged: &[Judged],
        must_deny: bool,
        writer: &mut dyn Generate,
        listener: Listener,
    ) -> Result<Answer> {
        let Self { question, settings, .. } = *self;
        let best = &judged[0];
        // Where sources disagree, they speak for themselves.
        if self.dispute(best).is_some() {
            return Ok(self.quoted(best));
        }
        let also_answers = |other: &&Judged| best.merit - other.merit <= MAX_MERIT_GAP;
        let chosen = [best].into_iter().chain(judged[1..].iter().filter(also_answers));
        let chosen = Vec::from_iter(chosen.take(MAX_EXCERPTS_WRITTEN_FROM.min(settings.top_k)));
        let texts = Vec::from_iter(chosen.iter().map(|one| one.excerpt.text.clone()));
        let sources = chosen.iter().flat_map(|one| one.excerpt.sentences(question)).collect();
        let checker = Checker { sources, question, example_words: self.example_words.clone() };

        ensure!(listener(Update::Evidence(&best.excerpt.whole.hit())).is_continue(), Cancelled);
        let request = Request::new(question.typed, &texts);
        let (draft, generated) =
            match write(request, must_deny, &checker, settings, writer, listener) {
                Err(error) if error.is::<Unavailable>() => {
                    let mut answer = self.quoted(best);
                    answer.note(Note::NoGenerator(error.to_string()));
                    return Ok(answer);
                }
                written => written?,
            };
        // The general rule has misled the writer, so it gets the exception alone.
        if let Some((sentence, Fault::Overlooks)) = &draft.rejected
            && let Some(exception) = checker.overlooked(sentence)
            && draft.sentences.is_empty()
            && checker.sources.len() > 1
        {
            let excerpt = &Excerpt::of(exception.clone(), question);
            return self.written(&[Judged { excerpt, ..*best }], must_deny, writer, listener);
        }
        let list = complete::whole_list(&draft, &checker.sources, question);
        let mut answer = match (draft.sentences.is_empty(), list) {
            _ if draft.is_refusal() => cite::refusal(self.excerpts, question),
            (true, Some(list)) => quote::answer(&list, None, question),
            (true, None) => self.quoted(best),
            (false, list) => self.generated(&draft, list),
        };
        answer.trace.rejected = draft.rejected;
        answer.record_generation(generated);
        Ok(answer)
    }

    fn generated(&self, draft: &Draft, list: Option<Candidate>) -> Answer {
        let (question, first) = (self.question, draft.support[0]);
        let mut parts = vec![Part::text(draft.sentences.join(" "))];
        let mut cited = Vec::from_iter(draft.support.iter().map(|&source| source.clone()));
        let is_example = expand(first, question).warning == Some(Warning::Example);
        let mut warning = is_example.then_some(Warning::Example);
        if let Some(list) = list {
            let quotation = expand(&list, question);
            parts.extend(quotation.parts);
            warning = quotation.warning.or(warning);
            cited.push(list.narrowed(quotation.unit, question));
        } else if let Some(exception) = complete::exception(draft, question) {
            parts.push(Part::text(&exception.text));
            cited.push(exception);
        }
        let runs = cite::runs(cited, self.settings.top_k);
        let citations = runs.iter().map(|run| citation(run, &run.unit)).collect();
        let mut answer = Answer::given(question.text(), parts, Origin::Generated, citations);
        answer.notes = cite::notes(first, &first.unit, warning.as_ref(), question);
        if let Some(part) = &draft.not_covered {
            answer.note_unanswered(part, question.typed);
        }
        answer
    }
}
