//! The totals of a run.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Graded, Stage, Verdict};
use crate::answer::Origin;

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub questions: usize,
    /// Correct or rightly declined. This and the other shares are of all questions.
    pub right: f64,
    pub wrong: f64,
    /// Correct, as a share of only the questions that have an answer.
    pub useful: f64,
    /// Declined though answerable.
    pub missed: f64,
    /// Declined, rightly or not.
    pub declined: f64,
    pub quoted: f64,
    pub generated: f64,
    #[serde(flatten)]
    pub pins: PinCounts,
    /// The 95% Wilson interval of each share.
    pub intervals: BTreeMap<&'static str, [f64; 2]>,
    pub counts: BTreeMap<&'static str, usize>,
    pub lost_at: BTreeMap<Stage, usize>,
    pub median_seconds: f64,
    pub p95_seconds: f64,
    /// While generating, drafts included.
    pub generated_tokens_per_second: Option<f64>,
}

/// Keeps what the keeper's pins did apart from what the documents did.
#[derive(Debug, Default, Serialize)]
pub struct PinCounts {
    /// How many questions got a pin.
    pub pinned: usize,
    pub right_by_pins: usize,
    pub right_by_documents: usize,
}

impl PinCounts {
    /// From whether each graded answer is pinned, and its verdict.
    pub fn new(answers: impl Iterator<Item = (bool, Verdict)>) -> Self {
        let mut counts = Self::default();
        for (is_pinned, verdict) in answers {
            counts.pinned += usize::from(is_pinned);
            counts.right_by_pins += usize::from(is_pinned && verdict.is_right());
            counts.right_by_documents += usize::from(!is_pinned && verdict.is_right());
        }
        counts
    }
}

/// How well retrieval alone did, over the questions that have an answer to find.
#[derive(Debug, Default, Serialize)]
pub struct RetrievalMetrics {
    pub recall_at_1: Option<f64>,
    pub recall_at_3: Option<f64>,
    pub recall_at_20: Option<f64>,
    pub mrr: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ndcg_at_10: Option<f64>,
}

impl Summary {
    /// `answerable` of the results are of questions that have an answer.
    pub fn new(results: &[Graded], answerable: usize) -> Self {
        let mut summary = Self { questions: results.len(), ..Self::default() };
        let mut intervals = BTreeMap::new();
        let mut share = |name, test: &dyn Fn(&Graded) -> bool| {
            let count = results.iter().filter(|result| test(result)).count();
            intervals.insert(name, wilson(count, results.len()));
            count as f64 / results.len() as f64
        };
        summary.right = share("right", &|result| result.verdict.is_right());
        summary.wrong = share("wrong", &|result| result.verdict == Verdict::Wrong);
        summary.missed = share("missed", &|result| result.verdict == Verdict::Missed);
        summary.declined = share("declined", &|result| !result.answer.answered);
        summary.quoted = share("quoted", &|result| {
            result.answer.origin == Some(Origin::Quoted) && !result.answer.pinned
        });
        summary.pins =
            PinCounts::new(results.iter().map(|result| (result.answer.pinned, result.verdict)));
        summary.generated =
            share("generated", &|result| result.answer.origin == Some(Origin::Generated));
        let correct = results.iter().filter(|result| result.verdict == Verdict::Correct).count();
        summary.useful = correct as f64 / answerable.max(1) as f64;
        intervals.insert(
            "useful",
            if answerable > 0 { wilson(correct, answerable) } else { [0.0, 1.0] },
        );
        summary.intervals = intervals;
        for result in results {
            *summary.counts.entry(result.verdict.name()).or_default() += 1;
            if let Some(stage) = result.stage {
                *summary.lost_at.entry(stage).or_default() += 1;
            }
        }
        let mut seconds: Vec<f64> = results.iter().map(|result| result.answer.seconds).collect();
        seconds.sort_by(f64::total_cmp);
        let percentile =
            |percent: usize| seconds.get(seconds.len() * percent / 100).copied().unwrap_or(0.0);
        (summary.median_seconds, summary.p95_seconds) = (percentile(50), percentile(95));
        let generation = results.iter().filter_map(|result| result.answer.trace.generation);
        let tokens: usize = generation.clone().map(|(tokens, _)| tokens).sum();
        let time: f64 = generation.map(|(_, seconds)| seconds).sum();
        summary.generated_tokens_per_second = (time > 0.0).then(|| tokens as f64 / time);
        summary
    }
}

impl RetrievalMetrics {
    /// From the rank of the first right hit of each question, counted from 1.
    pub fn new(ranks: &[Option<usize>]) -> Self {
        let over_ranks =
            |value: &dyn Fn(usize) -> f64| mean(ranks.iter().map(|rank| rank.map_or(0.0, value)));
        let recall = |depth: usize| over_ranks(&|rank| f64::from(rank <= depth));
        let mrr = over_ranks(&|rank| 1.0 / rank as f64);
        Self {
            recall_at_1: recall(1),
            recall_at_3: recall(3),
            recall_at_20: recall(20),
            mrr,
            ndcg_at_10: None,
        }
    }
}

pub fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.fold((0, 0.0), |(count, sum), value| (count + 1, sum + value));
    (count > 0).then(|| sum / f64::from(count))
}

/// nDCG@10 with linear gains, as trec_eval computes it.
pub fn ndcg(found: impl Iterator<Item = f64>, mut ideal: Vec<f64>) -> f64 {
    fn discounted(gains: impl Iterator<Item = f64>) -> f64 {
        gains.zip(2..12).map(|(gain, place)| gain.max(0.0) / f64::from(place).log2()).sum()
    }
    ideal.sort_by(|a, b| b.total_cmp(a));
    discounted(found) / discounted(ideal.into_iter()).max(f64::MIN_POSITIVE)
}

fn wilson(count: usize, total: usize) -> [f64; 2] {
    const Z: f64 = 1.96;
    let (count, total) = (count as f64, total as f64);
    let spread = Z * (count * (total - count) / total + Z * Z / 4.0).sqrt();
    [-spread, spread].map(|side| ((count + Z * Z / 2.0 + side) / (total + Z * Z)).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_matches_newcombes_worked_example() {
        let [low, high] = wilson(81, 263);
        assert!((low - 0.2553).abs() < 1e-4 && (high - 0.3662).abs() < 1e-4);
    }

    #[test]
    fn ranking_measures_follow_their_definitions() {
        let ranking = RetrievalMetrics::new(&[Some(1), Some(2), Some(4), None]);
        assert_eq!((ranking.recall_at_1, ranking.recall_at_3), (Some(0.25), Some(0.5)));
        assert_eq!(ranking.mrr, Some(1.75 / 4.0));
        // The one relevant document is third: 1 / log2(4).
        assert_eq!(ndcg([0.0, 0.0, 1.0].into_iter(), vec![1.0]), 0.5);
    }
}
