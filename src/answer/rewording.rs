//! Whether a question is a rewording of a pin's.
//!
//! A small judge says yes to two questions that look alike, although its hidden state tells them
//! apart. So the default judge's state is read by a linear probe, which `eval/fit_weights.py` fits.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use anyhow::Result;
use askbook_models::hub::catalogue;
use askbook_models::{GoOn, Judge, Message};
use serde::Deserialize;

use super::prompt::{Request, Template};
use crate::keeper::normalized;
use crate::language::english::numerals::in_digits;
use crate::language::english::qualifiers::{negates, obliges, reverses_limit};
use crate::store::dot;

/// The probe reads the state after this many layers, which is half of them. Later ones tell no more.
const PROBED_LAYERS: usize = 20;
/// Above each of these, 2 to 4 in 100 near questions of `eval/pins/tuning.jsonl` get the pin. The
/// second is for a judge that has no probe.
const LEAST_PROBE_LOGIT: f32 = 1.5;
const LEAST_LOG_ODDS: f32 = 4.0;

#[derive(Deserialize)]
struct Probe {
    bias: f32,
    weights: Vec<f32>,
}

static PROBE: LazyLock<Probe> = LazyLock::new(|| {
    serde_json::from_str(include_str!("rewording.json")).expect("rewording.json is valid")
});

/// Above zero if the pin's answer is right for what was asked, and the higher the surer.
pub fn margin(
    asked: &str,
    pinned: &str,
    answer: &str,
    judge: &mut dyn Judge,
    go_on: GoOn,
) -> Result<f32> {
    if plainly_differs(asked, pinned, answer) {
        return Ok(f32::NEG_INFINITY);
    }
    let messages = messages(asked, pinned, answer)?;
    if judge.name() == catalogue::JUDGE.repository
        && let Some(state) = judge.hidden_state(&messages, PROBED_LAYERS, go_on)?
    {
        return Ok(PROBE.bias + dot(&PROBE.weights, &state) - LEAST_PROBE_LOGIT);
    }
    Ok(judge.yes_log_odds(&messages, go_on)? - LEAST_LOG_ODDS)
}

fn messages(asked: &str, pinned: &str, answer: &str) -> Result<Vec<Message>> {
    Template::pin().messages(Request::new(asked, &[pinned.to_owned(), answer.to_owned()]), true)
}

/// Whether it has another figure, or is turned round so that a yes or a no would mean the opposite.
fn plainly_differs(asked: &str, pinned: &str, answer: &str) -> bool {
    let is_verdict = matches!(normalized(answer).split(' ').next(), Some("yes" | "no"));
    let is_turned_round = negates(asked) != negates(pinned) || obliges(asked) != obliges(pinned);
    let [own, of_pin] = [asked, pinned].map(|text| {
        let words = normalized(&in_digits(text));
        BTreeSet::from_iter(words.split(' ').filter_map(|word| word.parse::<i64>().ok()))
    });
    is_verdict && is_turned_round
        || reverses_limit(asked, pinned)
        || !of_pin.is_empty() && !own.is_subset(&of_pin)
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use askbook_models::{Generator, Precision};
    use serde_json::{Value, json};

    use super::*;
    use crate::answer::tests::scripted::Scripted;
    use crate::testing::{cache, source};

    #[test]
    fn a_judge_with_no_probe_must_be_sure_and_is_overruled_on_another_figure_or_the_opposite() {
        let (interns, cold) = ("Can interns work remotely?", "Do we work outside at -10 degrees?");
        for (asked, pinned, log_odds, gets_pin) in [
            ("is home office open to a trainee", interns, 6.0, true),
            ("Can contractors work remotely?", interns, 2.0, false),
            ("Do interns have to work in the office?", interns, 15.0, false),
            ("Do we work outside at 10 degrees?", cold, 15.0, false),
        ] {
            let mut judge = Scripted { log_odds: vec![(asked, log_odds)], ..Scripted::default() };
            let margin =
                margin(asked, pinned, "No.", &mut judge, &mut || ControlFlow::Continue(()));
            assert_eq!(margin.unwrap() > 0.0, gets_pin, "{asked}");
        }
    }

    /// It also leaves the states for `eval/fit_weights.py`.
    #[test]
    #[ignore = "downloads the default judge, and takes minutes"]
    fn the_probe_fits_the_tuning_pins() {
        let lines = include_str!("../../eval/pins/tuning.jsonl").lines();
        let pins = Vec::from_iter(lines.map(|line| line.parse::<Value>().unwrap()));
        let judge = source(catalogue::JUDGE.repository, Precision::default());
        let mut judge = Generator::load(&judge).unwrap();
        let (mut rows, mut errors) = (Vec::new(), 0);
        for (at, pin) in pins.iter().enumerate() {
            let same = pin["rewordings"].as_array().unwrap().iter().map(|one| (one, true));
            let near = pin["near"].as_array().unwrap().iter().map(|one| (&one["question"], false));
            let unrelated = (&pins[(at + 1) % pins.len()]["rewordings"][at % 3], false);
            for (asked, is_same) in same.chain(near).chain([unrelated]) {
                let texts = [asked, &pin["question"], &pin["answer"]];
                let [asked, pinned, answer] = texts.map(|text| text.as_str().unwrap());
                let messages = messages(asked, pinned, answer).unwrap();
                let go_on = &mut || ControlFlow::Continue(());
                let state = judge.hidden_state(&messages, PROBED_LAYERS, go_on).unwrap().unwrap();
                errors += usize::from((PROBE.bias + dot(&PROBE.weights, &state) > 0.0) != is_same);
                rows.push(json!({ "pin": at, "state": state, "same": is_same }));
            }
        }
        std::fs::write(cache().join("pin-states.json"), json!(rows).to_string()).unwrap();
        assert!(20 * errors < rows.len(), "{errors} of {} are wrong, so refit it", rows.len());
    }
}
