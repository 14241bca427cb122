//! The trade between right and wrong answers at each threshold, on the user's own questions.

use serde::Serialize;

use super::{Graded, Question, Verdict};

/// A wrong answer is held to be this much worse than a needless "I don't know".
const COST_OF_WRONG: f64 = 1.0;

#[derive(Serialize)]
pub struct Calibration {
    pub thresholds: Vec<Threshold>,
    pub suggested_min_score: f32,
}

#[derive(Serialize)]
pub struct Threshold {
    pub min_score: f32,
    pub right: f64,
    pub wrong: f64,
}

/// `ungated` are the results of a run that declined nothing for its score.
pub fn calibrate(questions: &[Question], ungated: &[Graded]) -> Calibration {
    let at = |min_score: f32| {
        let verdicts =
            questions.iter().zip(ungated).filter_map(|(question, Graded { answer, .. })| {
                let score =
                    answer.confidence.or(answer.trace.retrieved.first().map(|hit| hit.score));
                let passes = answer.answered && score.is_some_and(|score| score >= min_score);
                Verdict::of(question, passes.then_some(&answer.answer))
            });
        let share = |test: fn(&Verdict) -> bool| {
            verdicts.clone().filter(test).count() as f64 / questions.len() as f64
        };
        Threshold {
            min_score,
            right: share(|verdict| verdict.is_right()),
            wrong: share(|verdict| *verdict == Verdict::Wrong),
        }
    };
    let thresholds: Vec<Threshold> = (0..20u8).map(|step| at(f32::from(step) / 20.0)).collect();
    let worth = |threshold: &Threshold| threshold.right - COST_OF_WRONG * threshold.wrong;
    let best = thresholds.iter().map(worth).fold(f64::MIN, f64::max);
    // The middle of the best ones is the least likely to be an accident of these questions.
    let tied: Vec<&Threshold> =
        thresholds.iter().filter(|threshold| worth(threshold) > best - 1e-9).collect();
    Calibration { suggested_min_score: tied[tied.len() / 2].min_score, thresholds }
}
