//! The families that a judge is likely to be of, and what a judge needs beyond generating.

use std::ops::ControlFlow;

use candle_core::{Device, Tensor};
use serde_json::json;

use super::generators::{PLAIN, chat, relative_error};
use super::{Copy, go_on, reference, typed};
use crate::Precision::{F32, Int8};
use crate::hub::catalogue;
use crate::recorded::Recorded;
use crate::testing::{SMALL_GENERATOR, fixture, source};
use crate::{Cancelled, Ending, Generate, Generator, Judge, Message, Precision, backend};

#[test]
fn granite_smollm3_and_qwen3_match_transformers_on_both_back_ends() {
    for name in ["tiny-granite", "tiny-smollm3", "tiny-qwen3"] {
        let expected = reference(&format!("{name}/reference.json"));
        let ids: Vec<u32> = typed(&expected["ids"]);
        let logits = vec![typed::<Vec<f32>>(&expected["last_logits"])];
        let logits = Tensor::new(logits, &Device::Cpu).unwrap();
        for (precision, allowed) in [(F32, 1e-4), (Int8, 0.08), (Precision::Int4, 0.6)] {
            let mut model = backend::load(&source(fixture(name), precision)).unwrap();
            // The second text shares its start with the first, and the third with the second.
            for text in [[&ids[..30], &[5, 6]].concat(), [&ids[..40], &[7]].concat()] {
                model.logits(&text, 1, &mut go_on).unwrap();
            }
            let error = relative_error(&model.logits(&ids, 1, &mut go_on).unwrap(), &logits);
            assert!(error < allowed, "{name} in {precision:?} is off by {error}");
        }
    }
}

fn assert_matches_transformers(name: &str, precision: Precision, allowed: f32) {
    let expected = &reference("trained.json")[name];
    let mut model = Generator::load(&source(name, precision)).unwrap();
    let ids = model.prompt(&typed::<Vec<Message>>(&expected["messages"])).unwrap().ids;
    assert_eq!(ids, typed::<Vec<u32>>(&expected["ids"]));
    let logits = model.model.logits(&ids, 1, &mut go_on).unwrap().flatten_all().unwrap();
    let logits: Vec<f32> = logits.to_vec1().unwrap();
    let pairs = typed::<Vec<usize>>(&expected["likeliest"]).into_iter();
    let pairs = pairs.zip(typed::<Vec<f32>>(&expected["logits"]));
    let furthest = pairs.map(|(token, logit)| (logits[token] - logit).abs()).fold(0.0, f32::max);
    println!("{name} in {precision:?} is off by at most {furthest}");
    assert!(furthest < allowed);
}

#[test]
#[ignore = "downloads the default judge, which is 5 GB"]
fn default_judge_matches_transformers() {
    assert_matches_transformers(catalogue::JUDGE.repository, Int8, 0.6);
}

#[test]
#[ignore = "downloads 11 GB, and needs 13 GB of memory"]
fn trained_judges_match_transformers_on_both_back_ends() {
    assert_matches_transformers(catalogue::JUDGE.repository, F32, 0.01);
    assert_matches_transformers("HuggingFaceTB/SmolLM3-3B", Int8, 0.6);
    assert_matches_transformers("HuggingFaceTB/SmolLM3-3B", F32, 0.01);
}

#[test]
fn the_log_odds_follow_what_the_model_would_say() {
    let mut judge = Generator::load(&source(SMALL_GENERATOR, Int8)).unwrap();
    let [yes, no] = ["Yes", "No"].map(|word| {
        let mut messages = chat("Repeat the word.", word).to_vec();
        messages.push(Message { role: "assistant".into(), content: word.into() });
        messages.push(messages[1].clone());
        judge.yes_log_odds(&messages, &mut go_on).unwrap()
    });
    assert!(yes > 0.0 && no < 0.0, "{yes} and {no}");
}

/// The log-odds of a newly loaded judge, and how many layers it ran for them.
fn first_question(copy: &Copy, system: &str) -> (f32, usize) {
    let (mut judge, mut layers) = (Generator::load(&copy.source(Int8)).unwrap(), 0);
    let mut count = || {
        layers += 1;
        ControlFlow::Continue(())
    };
    (judge.yes_log_odds(&chat(system, "Is it paid?"), &mut count).unwrap(), layers)
}

#[test]
fn the_fixed_start_of_a_prompt_is_read_once_across_runs_and_changes_nothing() {
    let copy = Copy::tiny_qwen2();
    let (log_odds, layers) = first_question(&copy, "Say yes or no.");
    assert_eq!(first_question(&copy, "Say yes or no."), (log_odds, layers / 2));
    let other = first_question(&copy, "Say no or yes.");
    assert_eq!(other, first_question(&Copy::tiny_qwen2(), "Say no or yes."));
}

#[test]
fn a_text_that_another_displaced_is_not_read_again_and_gives_the_same_logits() {
    let copy = Copy::tiny_qwen2();
    let mut model = backend::load(&copy.source(Int8)).unwrap();
    let text = |step: u32| Vec::from_iter((0..10).chain((0..250).map(|at| at * step % 400 + 11)));
    let mut read = |text: &[u32]| {
        let mut layers = 0;
        let mut count = || {
            layers += 1;
            ControlFlow::Continue(())
        };
        let logits = model.logits(text, 1, &mut count).unwrap();
        (logits.to_vec2::<f32>().unwrap(), layers)
    };
    let (expected, layers) = read(&text(3));
    read(&text(7));
    assert_eq!(read(&text(3)), (expected, layers / 2));
}

#[test]
fn a_hidden_state_does_not_depend_on_the_cache_and_leaves_the_logits_as_they_were() {
    let copy = Copy::tiny_qwen2();
    let [mut fresh, mut used] = [(); 2].map(|()| backend::load(&copy.source(Int8)).unwrap());
    let text = Vec::from_iter((0..250).map(|at| at * 3 % 400));
    used.logits(&text[..30], 1, &mut go_on).unwrap();
    let state = used.hidden_state(&text, 1, &mut go_on).unwrap();
    let [after, expected] = [&mut used, &mut fresh]
        .map(|model| model.logits(&text, 1, &mut go_on).unwrap().to_vec2::<f32>().unwrap());
    assert_eq!(after, expected);
    assert!(state.is_some() && state == fresh.hidden_state(&text, 1, &mut go_on).unwrap());
    assert_ne!(state, fresh.hidden_state(&text, 2, &mut go_on).unwrap());
    assert_eq!(fresh.hidden_state(&text, 99, &mut go_on).unwrap(), None);
}

#[test]
fn reading_a_prompt_can_be_cancelled_part_way_and_leaves_nothing_behind() {
    let messages = chat("Say yes or no.", &"Is it paid? ".repeat(20));
    for precision in [Int8, F32] {
        let copy = Copy::tiny_qwen2();
        let [mut fresh, mut cancelled] =
            [(); 2].map(|()| Generator::load(&copy.source(precision)).unwrap());
        let mut flows = [ControlFlow::Continue(()), ControlFlow::Break(())].into_iter();
        let error = cancelled.yes_log_odds(&messages, &mut || flows.next().unwrap()).unwrap_err();
        assert!(error.is::<Cancelled>());
        let [after, expected] = [&mut cancelled, &mut fresh]
            .map(|judge| judge.yes_log_odds(&messages, &mut go_on).unwrap());
        assert!((after - expected).abs() < 1e-3, "{after} for {expected}");
    }
}

#[test]
fn a_template_is_told_not_to_think_and_is_given_no_date() {
    let template = "{{ strftime_now('%Y') }}/{{ enable_thinking is false }}/\
                    {% generation %}{{ messages[1].content }}{% endgeneration %}";
    let copy = Copy::tiny_qwen2();
    copy.set("tokenizer_config.json", "chat_template", json!(template));
    let prompt = Generator::load(&copy.source(Int8)).unwrap().prompt(&chat("a", "b")).unwrap();
    assert_eq!(prompt.text.to_lowercase(), "not given/true/b");
}

#[test]
fn recorded_replies_are_the_models_own_and_grow_when_more_is_wanted() {
    let (copy, messages) = (Copy::tiny_qwen2(), chat("Be brief.", "How much leave?"));
    let load = || Generator::load(&copy.source(Int8)).unwrap();
    let recorded = || Recorded::open(load(), &copy.0.path().join("replies.jsonl")).unwrap();
    let pieces = |model: &mut dyn Generate, most: usize| {
        let mut pieces = Vec::new();
        let mut keep = |piece: &str| {
            pieces.extend((!piece.is_empty()).then(|| piece.to_owned()));
            if pieces.len() < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let ending = model.complete(&messages, PLAIN, &mut keep).unwrap().ending;
        (pieces, ending)
    };
    for most in [2, 99, 1, 99] {
        assert_eq!(pieces(&mut recorded(), most), pieces(&mut load(), most));
    }
    assert_eq!(pieces(&mut recorded(), 99).1, Ending::Cut);

    let log_odds = recorded().yes_log_odds(&messages, &mut go_on).unwrap();
    let mut never_read = || ControlFlow::Break(());
    assert_eq!(recorded().yes_log_odds(&messages, &mut never_read).unwrap(), log_odds);
}
