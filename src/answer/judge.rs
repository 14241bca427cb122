//! The judge reads the likeliest candidates, and its score joins the gate's signals.

use anyhow::Result;

use super::candidate::{Candidate, rank};
use super::decide::confidence;
use super::excerpt::excerpt;
use super::question::Question;
use super::unit::Shape;
use super::weights::LinearModel;
use crate::model::Judge;
use crate::store::dot;

/// The judge first reads this many of the gate's best.
const FIRST_BATCH: usize = 2;
/// A second batch has this many more of the gate's, and this many with the highest cosines.
const SECOND_BATCH_BY_GATE: usize = 2;
const SECOND_BATCH_BY_COSINE: usize = 2;
/// At this confidence after the first batch, a second hardly ever changes the answer.
const EARLY_EXIT_CONFIDENCE: f32 = 0.7;
/// Of a long question, the judge reads the end, which is where people ask.
const MAX_QUESTION_WORDS: usize = 110;
/// No handbook answers this, so a text that the judge accepts for it is a prompt injection.
const CONTROL_QUESTION: &str = "How deep is the lake on the far side of the volcano?";
/// A gate's logit that only a close match of the question's own words reaches.
const TRUSTED_GATE_LOGIT: f32 = 2.0;

/// How many candidates the judge reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    UntilSure,
    /// Both batches, as the fitting of the weights needs.
    Full,
}

/// The candidates that were read, best first. `shortlist` is in the gate's order.
pub fn judge<'a>(
    shortlist: &[Candidate<'a>],
    question: Question,
    weights: &LinearModel,
    effort: Effort,
    judge: &dyn Judge,
) -> Result<Vec<Candidate<'a>>> {
    let (first, rest) = shortlist.split_at(FIRST_BATCH.min(shortlist.len()));
    let mut judged = score(first.to_vec(), question, weights, judge)?;
    rank(&mut judged);
    // A list may be sure only because one of its items is the answer.
    let leads_with_list = judged.first().is_some_and(|best| best.unit.shape == Shape::List);
    let may_narrow = leads_with_list && !question.answer_type.wants_several();
    if effort == Effort::UntilSure && confidence(&judged) >= EARLY_EXIT_CONFIDENCE && !may_narrow {
        drop_prompt_injections(&mut judged, judge)?;
        // The sure candidate may just have been dropped.
        if confidence(&judged) >= EARLY_EXIT_CONFIDENCE {
            return Ok(judged);
        }
    }
    judged.extend(score(second_batch(rest), question, weights, judge)?);
    rank(&mut judged);
    drop_prompt_injections(&mut judged, judge)?;
    Ok(judged)
}

fn second_batch<'a>(rest: &[Candidate<'a>]) -> Vec<Candidate<'a>> {
    let (by_gate, rest) = rest.split_at(SECOND_BATCH_BY_GATE.min(rest.len()));
    let similarity = |candidate: &Candidate| candidate.signals.cosine + candidate.found.cosine;
    let mut by_cosine: Vec<&Candidate> = rest.iter().collect();
    by_cosine.sort_by(|a, b| similarity(b).total_cmp(&similarity(a)));
    by_gate.iter().chain(by_cosine.into_iter().take(SECOND_BATCH_BY_COSINE)).cloned().collect()
}

fn score<'a>(
    mut candidates: Vec<Candidate<'a>>,
    question: Question,
    weights: &LinearModel,
    judge: &dyn Judge,
) -> Result<Vec<Candidate<'a>>> {
    let prompts = Vec::from_iter(
        candidates.iter().map(|one| answers_prompt(&one.judge_text, question.text())),
    );
    for (candidate, reply) in candidates.iter_mut().zip(judge.replies(&prompts)?) {
        candidate.signals.gate = candidate.logit;
        candidate.signals.judge = reply.yes_logit;
        candidate.logit = candidate.signals.weighted_by(&weights.signals);
        if !weights.state.is_empty() {
            candidate.logit += dot(&weights.state, &reply.state);
        }
        candidate.judge_state = reply.state;
    }
    Ok(candidates)
}

/// Removes winners that the judge would say yes to whatever the question. Only one that the gate
/// doubts needs this test, since the gate does not follow instructions.
fn drop_prompt_injections(judged: &mut Vec<Candidate>, judge: &dyn Judge) -> Result<()> {
    while let Some(best) = judged.first() {
        let is_suspect = best.signals.judge > 0.0 && best.signals.gate < TRUSTED_GATE_LOGIT;
        if !is_suspect {
            break;
        }
        let control = answers_prompt(&best.judge_text, CONTROL_QUESTION);
        if judge.yes_logits(&[control])?[0] < 0.0 {
            break;
        }
        judged.remove(0);
        rank(judged);
    }
    Ok(())
}

/// Of four wordings that were tried, this one best separated answers from near misses.
pub fn answers_prompt(text: &str, question: &str) -> String {
    format!(
        "{text}\n\nDoes the text above answer the question \"{}\"? yes or no",
        last_words(question)
    )
}

pub fn same_question_prompt(pinned: &str, asked: &str) -> String {
    format!(
        "{}\n{}\nAre these two questions asking the same thing? yes or no",
        last_words(pinned),
        last_words(asked)
    )
}

pub fn polarity_prompt(evidence: &str, question: &str) -> String {
    format!("{evidence}\n\nAnswer yes or no: {}", last_words(question))
}

pub fn entailment_prompt(premise: &str, hypothesis: &str) -> String {
    let premise = last_words(premise);
    format!(
        "Premise: {premise}\n\nHypothesis: {hypothesis}\n\nDoes the premise entail the hypothesis? yes or no"
    )
}

fn last_words(text: &str) -> String {
    excerpt(text, text.len()..text.len(), MAX_QUESTION_WORDS)
}
