//! The judge reads the likeliest candidates, and its score joins the gate's signals.

use anyhow::Result;

use super::candidate::{Candidate, rank};
use super::decide::confidence;
use super::excerpt::excerpt;
use super::question::Question;
use super::unit::Shape;
use super::weights::Stage;
use crate::model::Judge;
use crate::store::dot;

/// The first look is at this many of the gate's best.
const FIRST_LOOK: usize = 2;
/// The second look adds this many more of the gate's, and this many of the nearest by meaning.
const MORE_BY_GATE: usize = 2;
const MORE_BY_MEANING: usize = 2;
/// At this confidence after the first look, a second hardly ever changes the answer.
const SURE: f32 = 0.7;
/// Of a long question, the judge reads the end, which is where people ask.
const QUESTION_WORDS: usize = 110;
/// No handbook answers this. A text that the judge takes for its answer is steering the judge.
const CONTROL_QUESTION: &str = "How deep is the lake on the far side of the volcano?";
/// A gate's logit that only a close match of the question's own words reaches.
const TRUSTED_BY_GATE: f32 = 2.0;

/// How many candidates the judge reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    UntilSure,
    /// Both looks, as the fitting of the weights needs.
    Full,
}

/// The candidates that were read, best first. `shortlist` is in the gate's order.
pub fn judge<'a>(
    shortlist: &[Candidate<'a>],
    question: Question,
    weights: &Stage,
    effort: Effort,
    judge: &dyn Judge,
) -> Result<Vec<Candidate<'a>>> {
    let (first, rest) = shortlist.split_at(FIRST_LOOK.min(shortlist.len()));
    let mut judged = read(first.to_vec(), question, weights, judge)?;
    rank(&mut judged);
    // A list may be sure only because one of its items is the answer.
    let leads_with_list = judged.first().is_some_and(|best| best.unit.shape == Shape::List);
    let may_narrow = leads_with_list && !question.asked.is_several();
    if effort == Effort::UntilSure && confidence(&judged) >= SURE && !may_narrow {
        drop_steering(&mut judged, judge)?;
        // The sure candidate may just have been dropped.
        if confidence(&judged) >= SURE {
            return Ok(judged);
        }
    }
    judged.extend(read(second_look(rest), question, weights, judge)?);
    rank(&mut judged);
    drop_steering(&mut judged, judge)?;
    Ok(judged)
}

fn second_look<'a>(rest: &[Candidate<'a>]) -> Vec<Candidate<'a>> {
    let (by_gate, rest) = rest.split_at(MORE_BY_GATE.min(rest.len()));
    let nearness = |candidate: &Candidate| candidate.signals.cosine + candidate.found.cosine;
    let mut by_meaning: Vec<&Candidate> = rest.iter().collect();
    by_meaning.sort_by(|a, b| nearness(b).total_cmp(&nearness(a)));
    by_gate.iter().chain(by_meaning.into_iter().take(MORE_BY_MEANING)).cloned().collect()
}

fn read<'a>(
    mut candidates: Vec<Candidate<'a>>,
    question: Question,
    weights: &Stage,
    judge: &dyn Judge,
) -> Result<Vec<Candidate<'a>>> {
    let prompts =
        Vec::from_iter(candidates.iter().map(|one| answers_prompt(&one.as_read, question.text())));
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
fn drop_steering(judged: &mut Vec<Candidate>, judge: &dyn Judge) -> Result<()> {
    while let Some(best) = judged
        .first()
        .filter(|best| best.signals.judge > 0.0 && best.signals.gate < TRUSTED_BY_GATE)
    {
        if judge.yes_logits(&[answers_prompt(&best.as_read, CONTROL_QUESTION)])?[0] < 0.0 {
            break;
        }
        judged.remove(0);
        rank(judged);
    }
    Ok(())
}

/// Of four wordings that were tried, this one told answers from their neighbours best.
pub fn answers_prompt(text: &str, question: &str) -> String {
    format!("{text}\n\nDoes the text above answer the question \"{}\"? yes or no", end_of(question))
}

pub fn same_question_prompt(pinned: &str, asked: &str) -> String {
    format!(
        "{}\n{}\nAre these two questions asking the same thing? yes or no",
        end_of(pinned),
        end_of(asked)
    )
}

pub fn polarity_prompt(evidence: &str, question: &str) -> String {
    format!("{evidence}\n\nAnswer yes or no: {}", end_of(question))
}

pub fn entailment_prompt(premise: &str, hypothesis: &str) -> String {
    let premise = end_of(premise);
    format!(
        "Premise: {premise}\n\nHypothesis: {hypothesis}\n\nDoes the premise entail the hypothesis? yes or no"
    )
}

fn end_of(text: &str) -> String {
    excerpt(text, text.len()..text.len(), QUESTION_WORDS)
}
