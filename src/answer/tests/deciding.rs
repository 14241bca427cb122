use super::Scene;
use crate::answer::candidate::{Candidate, rank};
use crate::answer::decide::{Selection, decide};
use crate::answer::unit::Shape;

const ALLOWANCE: &str = "How much is the bike allowance?";
const SURE: f32 = 4.5;
const DOUBTFUL: f32 = -2.0;

#[track_caller]
fn selected<'a>(scene: &Scene, candidates: &'a [Candidate<'a>]) -> Selection<'a> {
    decide(candidates, scene.question(), 0.5).selection.unwrap()
}

/// Whether the sentence with the `other` words, at this logit, disputes the one with the `best`.
fn is_disputed(scene: &Scene, best: &str, other: &str, logit: f32) -> bool {
    selected(scene, &scene.ranked(&[(best, 5.0), (other, logit)])).disputing.is_some()
}

#[test]
fn nothing_is_selected_under_the_threshold() {
    let scene = Scene::new(ALLOWANCE, &["Bikes go in the shed."]);
    let selects = |logits| decide(&scene.ranked(logits), scene.question(), 0.5).selection.is_some();
    assert!(!selects(&[]) && !selects(&[("shed", -0.1)]) && selects(&[("shed", 0.0)]));
}

#[test]
fn a_fact_that_is_stated_twice_is_sure_and_three_doubtful_ones_are_not() {
    let scene = Scene::new(ALLOWANCE, &["It is 30 euros.", "We pay 30 euros.", "Expect 30 euros."]);
    let confidence =
        |logits| decide(&scene.ranked(logits), scene.question(), 0.5).confidence.unwrap();
    assert!(confidence(&[("It is", 3.0), ("We pay", 3.0)]) > 0.97);
    assert_eq!(confidence(&[("It is", 0.0), ("We pay", 0.0), ("Expect", 0.0)]), 0.25);
}

#[test]
fn a_runner_up_supports_only_if_it_is_nearly_as_probable() {
    let scene = Scene::new(ALLOWANCE, &["It is 30 euros.", "We pay 30 euros."]);
    for (logit, supporting) in [(4.0, 1), (3.0, 0)] {
        let candidates = scene.ranked(&[("It is", 5.0), ("We pay", logit)]);
        assert_eq!(selected(&scene, &candidates).supporting.len(), supporting, "{logit}");
    }
}

#[test]
fn a_runner_up_from_the_cited_paragraph_is_no_further_source() {
    let scene = Scene::new(ALLOWANCE, &["It is 30 euros. We pay monthly.\n\nAsk Kim."]);
    let best = scene.sentence("30 euros");
    assert!(best.shows(&scene.sentence("monthly")) && !best.shows(&scene.sentence("Kim")));
}

#[test]
fn another_figure_disputes_and_the_same_figure_only_supports() {
    let pages =
        ["The bike allowance is 30 euros.", "Cyclists get 45 euros.", "We pay riders 30 euros."];
    let scene = Scene::new(ALLOWANCE, &pages);
    for (other, disputes) in [("Cyclists", true), ("riders", false)] {
        let candidates = scene.ranked(&[("allowance", 5.0), (other, 4.5)]);
        let selection = selected(&scene, &candidates);
        assert_eq!(selection.disputing.is_some(), disputes, "{other}");
        assert!(selection.supporting[0].text.contains(other));
    }
}

#[test]
fn a_figure_disputes_only_if_one_is_asked_for_and_it_is_sure_and_from_another_page() {
    let (rule, other) = ("It is 30 euros.", "Cyclists get 45 euros.");
    let one_page = format!("{rule}\n\n{other}");
    for (question, pages, logit, disputes) in [
        (ALLOWANCE, vec![rule, other], SURE, true),
        (ALLOWANCE, vec![rule, other], DOUBTFUL, false),
        (ALLOWANCE, vec![&one_page], SURE, false),
        (ALLOWANCE, vec![rule, "Cyclists get a fixed sum."], SURE, false),
        (ALLOWANCE, vec!["It is a fixed sum.", other], SURE, false),
        ("Why is there a bike allowance?", vec![rule, other], SURE, false),
    ] {
        let scene = Scene::new(question, &pages);
        assert_eq!(is_disputed(&scene, "It is", "Cyclists", logit), disputes, "{pages:?} {logit}");
    }
}

#[test]
fn a_list_with_other_figures_disputes_nothing() {
    let scene = Scene::new(ALLOWANCE, &["It is 30 euros.", "- Locks: 15 euros\n- Lamps: 9 euros"]);
    let mut candidates = vec![
        Candidate { logit: 5.0, ..scene.sentence("30") },
        Candidate { logit: SURE, ..scene.unit(Shape::List, "Locks") },
    ];
    rank(&mut candidates);
    assert!(selected(&scene, &candidates).disputing.is_none());
}

#[test]
fn sentences_that_begin_alike_dispute_unless_the_question_tells_them_apart() {
    let (leave, shaft) = ("PTO means paid leave.", "PTO means a drive shaft.");
    let under_heading = format!("# Payroll\n{leave}");
    for (question, pages, disputes) in [
        ("What does PTO mean?", [leave, shaft], true),
        ("Does PTO mean leave?", [leave, shaft], false),
        ("Does PTO mean a shaft?", [leave, shaft], false),
        ("What does PTO mean in payroll?", [&under_heading, shaft], false),
        ("What is that acronym?", [leave, shaft], false),
        ("What does PTO mean?", [leave, "PTO means paid leave, not a shaft."], false),
    ] {
        let scene = Scene::new(question, &pages);
        assert_eq!(is_disputed(&scene, leave, "shaft", SURE), disputes, "{question} {pages:?}");
    }
}

#[test]
fn a_tier_that_the_asker_is_not_in_disputes_nothing() {
    let page = "Gifts under £30 are kept.\n\nGifts over £30 are declined.";
    let scene = Scene::new("What happens to gifts worth £20?", &[page]);
    let mut candidates = scene.ranked(&[("kept", 5.0), ("declined", SURE)]);
    assert!(selected(&scene, &candidates).disputing.is_some());
    candidates[0].signals.in_range = 1.0;
    assert!(selected(&scene, &candidates).disputing.is_none());
}

#[test]
fn a_second_definition_disputes_however_low_it_scores() {
    let table = "| Term | Meaning |\n|---|---|\n| PTO | paid leave |\n| PTO | a shaft |";
    let glossary = "PTO: paid leave.\n\nPto: a shaft.";
    for (question, page, disputes) in [
        ("What is PTO?", glossary, true),
        ("Is PTO leave?", glossary, false),
        ("What is PTO?", "PTO days: paid leave.\n\nPTO guard: covers a shaft.", false),
        ("What is PTO?", "PTO is paid leave.\n\nPTO is a shaft.", false),
        ("What is PTO?", table, false),
    ] {
        let scene = Scene::new(question, &[page]);
        assert_eq!(is_disputed(&scene, "leave", "shaft", DOUBTFUL), disputes, "{question} {page}");
    }
}

#[test]
fn an_outdated_page_answers_only_where_no_current_one_does() {
    let scene = Scene::new(ALLOWANCE, &["It is 30 euros.", "It is 45 euros."]);
    for (current, chosen) in [(3.0, "45"), (-3.0, "30")] {
        let mut candidates = scene.ranked(&[("30", 5.0), ("45", current)]);
        candidates[0].is_outdated = true;
        let selection = selected(&scene, &candidates);
        assert!(selection.best.text.contains(chosen) && selection.disputing.is_none());
    }
}

#[test]
fn the_item_that_is_named_answers_in_place_of_its_list_unless_a_list_is_asked_for() {
    let page = "Approvers:\n\n- Design: Kim\n- Sales: Sam";
    for (question, shape) in [
        ("Who approves for design?", Shape::Sentence),
        ("What are the design approvers?", Shape::List),
    ] {
        let scene = Scene::new(question, &[page]);
        let mut candidates = vec![scene.unit(Shape::List, "Kim"), scene.sentence("Kim")];
        (candidates[0].logit, candidates[1].logit) = (4.0, 1.0);
        candidates[1].signals.item_named = 1.0;
        rank(&mut candidates);
        let selection = selected(&scene, &candidates);
        assert_eq!(selection.best.unit.shape, shape, "{question}");
    }
}
