//! The judge reads one excerpt at a time, and says whether it is about the very thing asked.
//!
//! A small model tells a near miss from an answer far better with one excerpt in view than with
//! several, and reading can then stop at the first that it is sure of.

use anyhow::{Result, ensure};
use askbook_models::{Cancelled, Judge};

use super::gather::{Excerpt, FIRST_READING};
use super::generate::{Listener, Update};
use super::prompt::{Request, Task, Template};

/// An excerpt's *merit* is the judge's log-odds plus this much of the gate's logit. The share is not
/// fitted, since the gate is surer of its own training handbooks than of others.
const GATE_SHARE: f32 = 0.5;
/// At this merit a further excerpt hardly ever changes the answer, and at this one an excerpt
/// probably answers. Neither depends on the threshold, so a higher one only turns answers into refusals.
const SURE_MERIT: f32 = 2.0;
const PROBABLE_MERIT: f32 = -1.0;
/// Stands for the gate's logit of an excerpt that is not on its shortlist.
const LEAST_GATE_LOGIT: f32 = -5.0;

pub struct Judged<'a> {
    pub excerpt: &'a Excerpt<'a>,
    pub log_odds: f32,
    pub merit: f32,
}

/// The excerpts that were read, best first.
pub fn judge<'a>(
    excerpts: &'a [Excerpt<'a>],
    typed: &str,
    rule: bool,
    judge: &mut dyn Judge,
    listener: Listener,
) -> Result<Vec<Judged<'a>>> {
    let (first, second) = excerpts.split_at(FIRST_READING.min(excerpts.len()));
    let mut judged: Vec<Judged> = Vec::new();
    for reading in [first, second].into_iter().filter(|reading| !reading.is_empty()) {
        let hits = Vec::from_iter(reading.iter().map(|excerpt| excerpt.whole.hit()));
        ensure!(listener(Update::Reading(&hits)).is_continue(), Cancelled);
        for excerpt in reading {
            let context = std::slice::from_ref(&excerpt.text);
            let request = Request { task: Task::Excerpt, ..Request::new(typed, context) };
            let gate = excerpt.best.map_or(LEAST_GATE_LOGIT, |best| best.logit);
            let log_odds = yes_log_odds(judge, request, rule, listener)?;
            let merit = log_odds + GATE_SHARE * gate.max(LEAST_GATE_LOGIT);
            judged.push(Judged { excerpt, log_odds, merit });
            if merit >= SURE_MERIT {
                break;
            }
        }
        if judged.iter().any(|one| one.merit >= PROBABLE_MERIT) {
            break;
        }
    }
    // An outdated page answers only where no current one does.
    let is_current_answer =
        |one: &Judged| !one.excerpt.whole.is_outdated && one.merit >= PROBABLE_MERIT;
    if judged.iter().any(is_current_answer) {
        judged.retain(|one| !one.excerpt.whole.is_outdated);
    }
    judged.sort_by(|a, b| b.merit.total_cmp(&a.merit));
    Ok(judged)
}

/// Where a text answers a question with no, the judge often says no to its own question too. So if
/// it has rejected every excerpt, this finds one that the gate would answer from and that it did
/// not reject as firmly as it does another subject, with the gate's probability.
pub fn possible_denial<'a, 'b>(judged: &'b [Judged<'a>]) -> Option<(&'b Judged<'a>, f32)> {
    const REJECTED_MERIT: f32 = -2.0;
    const OTHER_SUBJECT_LOG_ODDS: f32 = -9.0;
    judged.first().filter(|best| best.merit < REJECTED_MERIT)?;
    judged.iter().filter(|one| one.log_odds > OTHER_SUBJECT_LOG_ODDS).find_map(|one| {
        Some((one, one.excerpt.best.filter(|best| best.logit > 0.0)?.probability_alone()))
    })
}

/// The judge's answer to one of the template's questions of yes or no.
pub fn yes_log_odds(
    judge: &mut dyn Judge,
    request: Request,
    rule: bool,
    listener: Listener,
) -> Result<f32> {
    let messages = Template::judge().messages(request, rule)?;
    judge.yes_log_odds(&messages, &mut || listener(Update::Working))
}
