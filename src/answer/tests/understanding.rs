use std::ops::ControlFlow;

use super::Scene;
use super::scripted::{Scripted, Synonyms};
use crate::answer::follow_up::interpretations;
use crate::answer::question::Question;
use crate::answer::rewrite::{Rewrite, parts, standalone};
use crate::answer::understand::{Message, earlier_questions, separate_questions};
use crate::language::english::answer_type::AnswerType;
use crate::language::{ENGLISH, Language};

const LEAVE: &str = "How long is parental leave?";

/// The likeliest reading, by the rules.
fn meant(history: &[&str], typed: &str) -> String {
    let language = Language::new(ENGLISH);
    let history =
        earlier_questions(&Vec::from_iter(history.iter().map(ToString::to_string)), &language);
    interpretations(typed, &history, &language, &Synonyms(&["rail", "bikes"]))
        .unwrap()
        .remove(0)
        .question
}

#[test]
fn a_follow_up_gets_its_subject_even_across_small_talk() {
    assert_eq!(meant(&[LEAVE], "Is it paid?"), "Is the parental leave paid?");
    assert_eq!(meant(&[LEAVE, "thanks!"], "Is it paid?"), "Is the parental leave paid?");
    assert_eq!(meant(&[LEAVE], "And interns?"), "How long is parental leave for interns?");
    assert_eq!(meant(&["What is the rail limit?"], "And bikes?"), "What is the bikes limit?");
}

#[test]
fn a_new_question_is_never_bent_to_the_old_one() {
    for question in [
        "Do they pay overtime?",
        "Is it possible to work abroad?",
        "Who do I call at IT?",
        "My laptop broke. Who fixes it?",
        "And who approves expense claims?",
    ] {
        assert_eq!(meant(&[LEAVE], question), question);
    }
}

#[test]
fn two_questions_in_one_are_two_and_share_the_circumstances() {
    let separate = |text| separate_questions(text, &Language::new(ENGLISH));
    assert_eq!(
        separate("I am an intern. When is payday, and who approves leave?"),
        ["I am an intern. When is payday?", "I am an intern. who approves leave?"]
    );
    assert_eq!(separate("How and when do I claim?"), ["How and when do I claim?"]);
}

#[test]
fn the_judges_rewrite_is_used_only_if_it_adds_the_topic_and_keeps_to_the_askers_words() {
    let rewrite = |message, reply| {
        let (mut judge, language) =
            (Scripted { reply, ..Scripted::default() }, Language::new(ENGLISH));
        standalone(message, &[LEAVE.to_owned()], &language, &mut judge, &mut |_| {
            ControlFlow::Continue(())
        })
        .unwrap()
    };
    let whole = "who is eligible for parental leave";
    assert_eq!(rewrite("Who is eligible?", whole), Rewrite::Into(whole.to_owned()));
    assert_eq!(rewrite("whens payday", "when is payday?"), Rewrite::StandsAlone);
    for (message, reply) in [
        ("Who is eligible?", "how long is parental leave"),
        ("Who is eligible?", "who is eligible for 6 weeks of parental leave"),
        ("Who is not eligible?", whole),
        ("Who is eligible?", "who is eligible for the sailing club's mooring on parental leave"),
    ] {
        assert_eq!(rewrite(message, reply), Rewrite::Unfaithful, "{reply}");
    }
}

#[test]
fn the_judges_parts_are_used_only_if_they_keep_to_the_askers_words() {
    let split = |reply| {
        let (mut judge, language) =
            (Scripted { reply, ..Scripted::default() }, Language::new(ENGLISH));
        parts("pto vs toil", &language, &mut judge, &mut |_| ControlFlow::Continue(())).unwrap()
    };
    assert_eq!(split("Ask: what is pto\nAsk: what is toil"), ["what is pto", "what is toil"]);
    assert!(
        split("Same").is_empty()
            && split("Ask: what is pto\nAsk: which flares do kayaks carry").is_empty()
    );
}

#[test]
fn greetings_are_no_questions_but_only_in_english() {
    assert!(matches!(Message::of("Thanks a lot!", &Language::new(ENGLISH)), Message::SmallTalk(_)));
    assert!(matches!(Message::of("Hi", &Language::new("deu")), Message::Question(_)));
}

#[test]
fn no_english_rule_reads_a_german_question() {
    let scene = Scene::new("Was kostet das Parken?", &[]);
    assert_eq!(Question::new(&scene.query, &scene.language, false).answer_type, AnswerType::Other);
}
