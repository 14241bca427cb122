use super::{reference, typed};
use crate::hub::catalogue;
use crate::model::Precision::{F32, Int8};
use crate::model::{Judge, T5Judge};
use crate::testing::{fixture, source};

fn largest_difference(found: &[f32], expected: &[f32]) -> f32 {
    assert_eq!(found.len(), expected.len());
    found.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

#[test]
fn t5_matches_transformers_in_both_layouts() {
    for name in ["tiny-t5", "tiny-t5-relu"] {
        let expected = reference(&format!("{name}/reference.json"));
        for (precision, allowed) in [(F32, 1e-4), (Int8, 0.1)] {
            let judge = T5Judge::load(&source(fixture(name), precision)).unwrap();
            let found = judge.yes_logits(&typed::<Vec<String>>(&expected["prompts"])).unwrap();
            let difference = largest_difference(&found, &typed::<Vec<f32>>(&expected["scores"]));
            assert!(difference < allowed, "{name} in {precision:?} is off by {difference}");
        }
    }
}

#[test]
fn the_state_that_the_probe_reads_is_the_same_on_both_back_ends() {
    for name in ["tiny-t5", "tiny-t5-relu"] {
        let prompts: Vec<String> = typed(&reference(&format!("{name}/reference.json"))["prompts"]);
        let [int8, exact] = [Int8, F32].map(|precision| {
            T5Judge::load(&source(fixture(name), precision)).unwrap().read(&prompts).unwrap()
        });
        assert_eq!((int8.len(), exact.len()), (prompts.len(), prompts.len()));
        for (int8, exact) in int8.iter().zip(&exact) {
            let size = exact.state.iter().fold(0.0, |size: f32, value| size.max(value.abs()));
            let difference = largest_difference(&int8.state, &exact.state);
            assert!(difference < size / 10.0, "{name} is off by {difference} in {size}");
        }
    }
}

#[test]
fn a_prompt_scores_the_same_alone_and_packed_with_others() {
    let judge = T5Judge::load(&source(fixture("tiny-t5"), Int8)).unwrap();
    let prompts: Vec<String> = typed(&reference("tiny-t5/reference.json")["prompts"]);
    let alone = prompts.chunks(1).flat_map(|prompt| judge.yes_logits(prompt).unwrap());
    assert_eq!(judge.yes_logits(&prompts).unwrap(), Vec::from_iter(alone));
}

#[test]
fn a_typed_end_token_stays_text_and_a_long_prompt_keeps_both_ends() {
    const END: u32 = 1;
    let judge = T5Judge::load(&source(fixture("tiny-t5"), Int8)).unwrap();
    let ids = judge.tokenize("a </s> b ＜/s> c").unwrap();
    assert_eq!(ids.iter().position(|id| *id == END), Some(ids.len() - 1));

    let long = judge.tokenize(&format!("yes {}no", "the ".repeat(900))).unwrap();
    let ends = judge.tokenize("yes no").unwrap();
    assert_eq!((long.len(), long[0], &long[510..]), (512, ends[0], &ends[1..]));
}

#[test]
#[ignore = "downloads the default judge, which is 3.1 GB"]
fn default_judge_in_int8_agrees_with_f32() {
    let sentences = [
        "Staff get 26 days of leave a year.",
        "Laptops are replaced every three years.",
        "Nobody works from home on Tuesdays.",
        "The fee is €1,200.50, less 15% for members.",
    ];
    let questions = [
        "How much holiday do I get?",
        "How often are chairs replaced?",
        "Can I stay at home on Tuesday?",
        "What does it cost?",
    ];
    let pairs = sentences.iter().flat_map(|sentence| {
        questions.map(|question| format!("{sentence}\nDoes this answer \"{question}\"? yes or no"))
    });
    let prompts = Vec::from_iter(pairs);
    let [int8, exact] = [Int8, F32].map(|precision| {
        let judge = T5Judge::load(&source(catalogue::JUDGE.repository, precision)).unwrap();
        judge.yes_logits(&prompts).unwrap()
    });
    let difference = largest_difference(&int8, &exact);
    assert!(difference < 0.25, "{int8:?} against {exact:?}");
    assert!(exact[0] > 0.0 && exact[1] < 0.0, "{exact:?}");
}
