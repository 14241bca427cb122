//! The trade-off between right and wrong answers at each threshold, on the user's own questions.
//!
//! A higher threshold only turns answers into refusals, so its results follow from the scores of
//! one run. For a lower one, the questions that were declined must be asked again.

use anyhow::Result;
use serde::Serialize;

use super::{Graded, Question, Verdict};
use crate::answer::{Answer, Settings};
use crate::collection::Collection;

/// A wrong answer is held to be this much worse than a needless "I don't know".
const COST_OF_WRONG: f64 = 1.0;

/// With fewer, the 95% interval of a share near 80% is wider than 11 points on each side, which is
/// more than neighbouring thresholds differ by.
pub const MIN_QUESTIONS: usize = 50;

/// Questions with an answer pull the threshold down, and those with none push it up.
pub const MIN_OF_EACH_KIND: usize = 10;

#[derive(Serialize)]
pub struct Calibration {
    pub thresholds: Vec<Threshold>,
    pub suggested_min_score: f32,
    /// The suggestion is then an accident of these questions.
    pub too_few_questions: bool,
    /// This and `unanswerable` count the questions that a threshold can decide.
    pub answerable: usize,
    pub unanswerable: usize,
}

#[derive(Clone, Copy, Serialize)]
pub struct Threshold {
    pub min_score: f32,
    pub right: f64,
    pub wrong: f64,
}

/// A finished run, with one result for each question.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub questions: &'a [Question],
    pub results: &'a [Graded],
    pub settings: &'a Settings,
}

/// The part of the trade-off that follows from one run, with no question asked again.
pub struct Curve {
    /// Every threshold between these two gives the run's own results.
    pub unchanged: [f32; 2],
    /// The thresholds above the score of every declined question.
    pub thresholds: Vec<Threshold>,
}

/// What a threshold needs to know of one question.
struct Scored<'a> {
    question: &'a Question,
    /// None for a refusal.
    reply: Option<&'a str>,
    /// A reply with none, such as a pinned answer, passes every threshold.
    score: Option<f32>,
}

impl<'a> Run<'a> {
    /// None if no question had a score, as without the documents.
    pub fn curve(self) -> Option<Curve> {
        let scored = self.scored();
        if scored.iter().all(|one| one.score.is_none()) {
            return None;
        }
        let scores = |answered: bool| {
            scored
                .iter()
                .filter(move |one| one.reply.is_some() == answered)
                .flat_map(|one| one.score)
        };
        // The basic pipeline's refusals are the model's own, unless a threshold was given.
        let gate =
            if self.settings.is_checked() { Some(f32::MAX) } else { self.settings.min_score };
        let declined = scores(false).filter(|&score| gate.is_some_and(|gate| score < gate));
        let highest_declined = declined.fold(f32::MIN, f32::max);
        let low = highest_declined.clamp(0.0, 1.0);
        let high = scores(true).fold(1.0, f32::min).max(low);
        let mut thresholds = thresholds(&scored);
        thresholds.retain(|threshold| threshold.min_score > highest_declined);
        Some(Curve { unchanged: [low, high], thresholds })
    }

    /// The whole range, for which the declined questions are asked again with no threshold.
    pub fn calibrate(
        self,
        collection: &mut Collection,
        on_progress: impl Fn(usize, usize),
    ) -> Result<Calibration> {
        let without_threshold = Settings { min_score: Some(f32::MIN), ..self.settings.clone() };
        let (declined, mut scored): (Vec<_>, Vec<_>) =
            self.scored().into_iter().partition(|one| one.reply.is_none());
        let declined = Vec::from_iter(declined.iter().map(|one| one.question.clone()));
        let again = super::run(
            collection,
            &super::QuestionSet { questions: declined.clone(), left_out: 0 },
            &without_threshold,
            on_progress,
        )?
        .results;
        let again = Run { questions: &declined, results: &again, settings: &without_threshold };
        scored.extend(again.scored());
        Ok(Calibration::new(&scored))
    }

    fn scored(self) -> Vec<Scored<'a>> {
        let score = |answer: &Answer| match self.settings.is_checked() {
            true => answer.confidence,
            false => answer.trace.retrieved.first().map(|hit| hit.score),
        };
        let scored = |(question, Graded { answer, .. }): (&'a Question, &'a Graded)| Scored {
            question,
            reply: answer.reply(),
            score: score(answer),
        };
        self.questions.iter().zip(self.results).map(scored).collect()
    }
}

impl Calibration {
    fn new(without_threshold: &[Scored]) -> Self {
        let thresholds = thresholds(without_threshold);
        let utility = |threshold: &Threshold| threshold.right - COST_OF_WRONG * threshold.wrong;
        let best = thresholds.iter().map(utility).fold(f64::MIN, f64::max);
        // The middle of the best ones is the least likely to be an accident of these questions.
        let tied: Vec<&Threshold> =
            thresholds.iter().filter(|threshold| utility(threshold) > best - 1e-9).collect();
        let has_answer = |one: &&Scored| one.question.is_answerable();
        let decided = || without_threshold.iter().filter(|one| one.score.is_some());
        let answerable = decided().filter(has_answer).count();
        let unanswerable = decided().count() - answerable;
        Self {
            suggested_min_score: tied[tied.len() / 2].min_score,
            too_few_questions: answerable + unanswerable < MIN_QUESTIONS
                || answerable.min(unanswerable) < MIN_OF_EACH_KIND,
            answerable,
            unanswerable,
            thresholds,
        }
    }
}

/// From 0 to 0.95, in steps of 0.05.
fn thresholds(scored: &[Scored]) -> Vec<Threshold> {
    let at = |min_score: f32| {
        let verdicts = scored.iter().filter_map(|one| {
            let passes = one.score.is_none_or(|score| score >= min_score);
            Verdict::of(one.question, one.reply.filter(|_| passes))
        });
        let share = |test: fn(&Verdict) -> bool| {
            verdicts.clone().filter(test).count() as f64 / scored.len() as f64
        };
        Threshold {
            min_score,
            right: share(|verdict| verdict.is_right()),
            wrong: share(|verdict| *verdict == Verdict::Wrong),
        }
    };
    (0..20u8).map(|step| at(f32::from(step) / 20.0)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn question(answers: &[&str]) -> Question {
        let answers = answers.iter().map(|&answer| answer.to_owned()).collect();
        Question { answers: Some(answers), ..Question::default() }
    }

    /// Correct replies with a score of 0.72, and replies to unanswerable questions with 0.22.
    fn calibration(answerable: usize, unanswerable: usize, unscored: usize) -> Calibration {
        let (known, silent) = (question(&["28"]), question(&[]));
        let kinds = [
            (answerable, &known, Some(0.72)),
            (unanswerable, &silent, Some(0.22)),
            (unscored, &known, None),
        ];
        let scored = kinds.into_iter().flat_map(|(count, question, score)| {
            (0..count).map(move |_| Scored { question, reply: Some("28 days"), score })
        });
        Calibration::new(&Vec::from_iter(scored))
    }

    #[test]
    fn a_reply_with_no_score_passes_every_threshold() {
        let found = calibration(1, 1, 2);
        let shares = |step: usize| (found.thresholds[step].right, found.thresholds[step].wrong);
        assert_eq!([shares(0), shares(10), shares(19)], [(0.75, 0.25), (1.0, 0.0), (0.75, 0.0)]);
        // All is right from 0.25 to 0.7, and the later of the two in the middle is taken.
        assert_eq!(found.suggested_min_score, 0.5);
    }

    #[test]
    fn a_suggestion_needs_enough_scored_questions_of_both_kinds() {
        assert!(!calibration(40, 10, 0).too_few_questions);
        for (answerable, unanswerable, unscored) in
            [(39, 10, 0), (90, 9, 0), (9, 90, 0), (20, 10, 60)]
        {
            assert!(calibration(answerable, unanswerable, unscored).too_few_questions);
        }
    }
}
