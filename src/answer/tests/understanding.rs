use super::Scene;
use super::scripted::Synonyms;
use crate::answer::question::Question;
use crate::answer::understand::{Understood, understand};
use crate::language::english::answer_type::AnswerType;
use crate::language::{ENGLISH, Language};

fn understood(code: &str, history: &[&str], typed: &str) -> Understood {
    let history = Vec::from_iter(history.iter().map(ToString::to_string));
    understand(typed, &history, &Language::new(code), &Synonyms(&["rail", "bikes"])).unwrap()
}

/// The likeliest reading of each question.
fn meant(history: &[&str], typed: &str) -> Vec<String> {
    let Understood::Questions(questions) = understood(ENGLISH, history, typed) else {
        panic!("{typed} is no question");
    };
    questions.iter().map(|interpretations| interpretations[0].question.clone()).collect()
}

#[test]
fn a_follow_up_gets_its_subject_even_across_small_talk() {
    let leave = "How long is parental leave?";
    assert_eq!(meant(&[leave], "Is it paid?"), ["Is the parental leave paid?"]);
    assert_eq!(meant(&[leave, "thanks!"], "Is it paid?"), ["Is the parental leave paid?"]);
    assert_eq!(meant(&[leave], "And interns?"), ["How long is parental leave for interns?"]);
    assert_eq!(meant(&["What is the rail limit?"], "And bikes?"), ["What is the bikes limit?"]);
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
        assert_eq!(meant(&["How long is parental leave?"], question), [question]);
    }
}

#[test]
fn two_questions_in_one_are_two_and_share_the_circumstances() {
    assert_eq!(
        meant(&[], "I am an intern. When is payday, and who approves leave?"),
        ["I am an intern. When is payday?", "I am an intern. who approves leave?"]
    );
    assert_eq!(meant(&[], "How and when do I claim?"), ["How and when do I claim?"]);
}

#[test]
fn greetings_and_summaries_are_no_questions_but_only_in_english() {
    assert!(matches!(understood(ENGLISH, &[], "Thanks a lot!"), Understood::SmallTalk(_)));
    assert!(matches!(understood(ENGLISH, &[], "Summarise travel"), Understood::Overview(_)));
    let german = understood("deu", &["Wie lange ist die Elternzeit?"], "Was kostet it?");
    assert!(matches!(german, Understood::Questions(all) if !all[0][0].is_rewritten));
}

#[test]
fn no_english_rule_reads_a_german_question() {
    let scene = Scene::new("Was kostet das Parken?", &[]);
    assert_eq!(Question::new(&scene.query, &scene.language, false).answer_type, AnswerType::Other);
}
