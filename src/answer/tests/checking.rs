//! Which written sentences may be shown, and what they are tied to.

use super::Scene;
use crate::answer::check::{Checker, Fault};
use crate::answer::question::Question;

fn checked(scene: &Scene, question: Question, sentence: &str) -> Result<Vec<String>, Fault> {
    let excerpts = scene.excerpts(&[], &[]);
    let sources = excerpts.iter().flat_map(|excerpt| excerpt.sentences(question)).collect();
    let checker = Checker { sources, question, example_words: scene.language.stems("bosun") };
    Ok(checker.support(sentence)?.iter().map(|source| source.text.clone()).collect())
}

#[track_caller]
fn assert_faults(question: &str, page: &str, cases: &[(&str, Option<Fault>)]) {
    let scene = Scene::new(question, &[page]);
    for (sentence, fault) in cases {
        assert_eq!(checked(&scene, scene.question(), sentence).err(), *fault, "{sentence}");
    }
}

#[test]
fn a_sentence_is_tied_to_all_that_it_uses_and_no_more() {
    let page = "Permits cost 15 euros. Visitors park free. Ask the front desk for a permit.";
    let scene = Scene::new("parking permit", &[page]);
    let support = checked(&scene, scene.question(), "Ask the front desk, and pay 15 euros.");
    let mut support = support.unwrap();
    support.sort();
    assert_eq!(support, ["Ask the front desk for a permit.", "Permits cost 15 euros."]);
}

#[test]
fn a_figure_must_be_the_evidences_in_digits_or_in_words_and_keep_its_unit() {
    assert_faults(
        "How much leave?",
        "Staff get twenty-eight days of leave, and £1,200 for travel.",
        &[
            ("You get 28 days of leave.", None),
            ("You get £1200 for travel.", None),
            ("You get 29 days of leave.", Some(Fault::Figure)),
            ("You get thirty days of leave.", Some(Fault::Figure)),
            ("You get 28 weeks of leave.", Some(Fault::Figure)),
            ("You get $1,200 for travel.", Some(Fault::Figure)),
        ],
    );
}

#[test]
fn a_sum_must_come_out_right() {
    assert_faults(
        "I spent 450 of my budget, what is left?",
        "The training budget is $1,200.",
        &[
            ("You have $750 of your training budget left.", None),
            ("You have $850 of your training budget left.", Some(Fault::Figure)),
        ],
    );
}

#[test]
fn names_dates_addresses_and_subjects_must_be_the_evidences() {
    assert_faults(
        "Who signs it off?",
        "Kim approves travel claims in March, at travel@example.org.",
        &[
            ("Kim approves travel claims, at travel@example.org.", None),
            ("Sam approves the travel claims.", Some(Fault::Name)),
            ("Travel claims are approved by Sam.", Some(Fault::Name)),
            ("Kim approves travel claims in April.", Some(Fault::Name)),
            ("Kim approves travel claims at claims@example.org.", Some(Fault::Name)),
        ],
    );
}

#[test]
fn nothing_is_added_from_the_examples_or_from_nowhere() {
    assert_faults(
        "My laptop broke",
        "Report a broken laptop to the help desk.",
        &[
            ("Please report your broken laptop to the help desk.", None),
            ("Report the broken laptop to the bosun.", Some(Fault::Example)),
            ("Report it to the police and your insurer immediately.", Some(Fault::Unsupported)),
            ("Good luck!", Some(Fault::Unsupported)),
            ("So it is that your laptop broke.", Some(Fault::Empty)),
            ("The help desk.", Some(Fault::Empty)),
            ("Report it to the **help desk**.", Some(Fault::Markup)),
            ("Report it to the help desk 🙂", Some(Fault::Markup)),
        ],
    );
}

#[test]
fn a_negation_is_not_dropped_nor_a_limit_reversed() {
    assert_faults(
        "What are the rules?",
        "You get 28 days, plus your birthday. We do not pay parking fines.",
        &[
            ("You get 28 days plus your birthday.", None),
            ("You get 28 days, including your birthday.", Some(Fault::Reversed)),
            ("We never pay parking fines.", None),
            ("We pay parking fines for you.", Some(Fault::Reversed)),
        ],
    );
}

#[test]
fn a_yes_is_not_said_of_another_thing() {
    let (page, yes) = ("Staff get a gym discount.", "Yes, staff get a gym discount.");
    assert_faults("do we get a gym membership", page, &[(yes, Some(Fault::Verdict))]);
    assert_faults("do we get a gym discount", page, &[(yes, None)]);
}

#[test]
fn the_tier_and_the_code_must_be_the_askers() {
    assert_faults(
        "Sick pay after 7 years?",
        "- Under 5 years: 4 weeks\n- 5 years or more: 10 weeks",
        &[("You get 10 weeks.", None), ("You get 4 weeks.", Some(Fault::Tier))],
    );
    let mut scene = Scene::new("How many lockers has S99?", &["Site S9 has 109 lockers."]);
    scene.query.identifiers = vec!["s99".to_owned()];
    let neighbour = checked(&scene, scene.question(), "S99 has 109 lockers.");
    assert_eq!(neighbour, Err(Fault::Unsupported));
}

#[test]
fn one_items_value_is_not_given_for_another() {
    let table = "| Team | Approver |\n|---|---|\n| Sales | Kim Roe |\n| Design | Sam Poe |";
    for page in ["- Sales: Kim Roe\n- Design: Sam Poe", table] {
        assert_faults(
            "Who approves it?",
            page,
            &[
                ("It is Sam Poe for design.", None),
                ("It is Kim Roe for sales and Sam Poe for design.", None),
                ("It is Kim Roe for design.", Some(Fault::MixedItems)),
            ],
        );
    }
}

#[test]
fn in_another_language_no_word_may_be_new() {
    let scene = Scene::new("Urlaub?", &["Alle erhalten dreißig Tage Urlaub im Jahr."]);
    let question = Question::new(&scene.query, &scene.language, false);
    assert!(checked(&scene, question, "Alle erhalten dreißig Tage.").is_ok());
    assert_eq!(checked(&scene, question, "Alle erhalten zwanzig Tage."), Err(Fault::Unsupported));
}

#[test]
fn that_a_thing_is_done_does_not_say_who_does_it() {
    let beside = Some(Fault::BesideThePoint);
    let passive = "Claims are approved within five days.";
    assert_faults("who approves claims", passive, &[(passive, beside)]);
    let by_whom = "Claims are approved within five days by the treasurer.";
    assert_faults("who approves claims", by_whom, &[(by_whom, None)]);
    assert_faults("when are claims approved", passive, &[(passive, None)]);
}

#[test]
fn a_habit_is_no_ground_to_forbid() {
    let question = "can i collect parcels on a saturday";
    let habit = ("No, parcels are collected on Mondays.", Some(Fault::BesideThePoint));
    assert_faults(question, "Parcels are collected on Mondays.", &[habit]);
    let rule = ("No, parcels are collected only on Mondays.", None);
    assert_faults(question, "Parcels are collected only on Mondays.", &[rule]);
}
