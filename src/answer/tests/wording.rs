use std::ops::ControlFlow;

use super::Scene;
use super::scripted::{Says, judge_by};
use crate::answer::candidate::Candidate;
use crate::answer::expand::expand;
use crate::answer::word::{Wording, YesOrNo, restate, yes_or_no};
use crate::answer::{Settings, Update};

fn worded(scene: &Scene, candidate: &Candidate, replies: Vec<&'static str>) -> Wording {
    let (settings, judge) = (Settings::checked(), judge_by(|_| 9.0));
    let listener = &mut |_: Update| ControlFlow::Continue(());
    restate(candidate, scene.question(), &settings, &mut Says(replies), &judge, listener).unwrap()
}

#[test]
fn a_faithful_sentence_is_shown_and_what_follows_it_is_dropped() {
    let scene = Scene::new("How much leave do I get?", &["Staff receive 26 days of leave a year."]);
    let sentence = Candidate { span: Some(14..16), ..scene.sentence("") };
    let wording =
        worded(&scene, &sentence, vec!["You get 26 days of leave a year. Enjoy them all!"]);
    assert_eq!(
        (wording.generated.text.as_str(), wording.fault),
        ("You get 26 days of leave a year.", None)
    );
    assert!(wording.generated.prompt.contains("say \"I don't know\""));
}

#[test]
fn what_is_said_of_the_askers_own_day_decides_against_the_general_rule() {
    let page = "The pool opens early. Swimmers stay away on Mondays.";
    let scene = Scene::new("Is the pool open on Monday?", &[page]);
    let judge = judge_by(|prompt| if prompt.contains("opens early") { 5.0 } else { -5.0 });
    let (rule, asked) = (scene.sentence("pool"), scene.question());
    let quotation = expand(&rule, asked);
    assert!(quotation.text().ends_with("on Mondays."));
    assert_eq!(yes_or_no(&rule, &quotation, asked, &judge).unwrap(), YesOrNo::No);
}

#[test]
fn a_yes_or_no_needs_a_sure_judge_and_no_open_condition() {
    let (plain, conditional) = ("Taxis are paid for.", "Taxis are paid for if a lead agrees.");
    let limited = "Taxis under 40 euros are paid for.";
    for (evidence, question, polarity, expected) in [
        (plain, "Are taxis paid for?", 5.0, YesOrNo::Yes),
        (plain, "Must I pay for taxis myself?", -5.0, YesOrNo::No),
        (plain, "Are taxis paid for?", 0.1, YesOrNo::Unsure),
        (conditional, "Are taxis paid for?", 5.0, YesOrNo::Depends),
        (conditional, "My lead agrees. Are taxis paid for?", 5.0, YesOrNo::Yes),
        (limited, "Are taxis paid for?", 5.0, YesOrNo::Depends),
        (limited, "Is a taxi for 30 euros paid for?", 5.0, YesOrNo::Yes),
        (limited, "Is a taxi for 90 euros paid for?", 5.0, YesOrNo::Unsure),
    ] {
        let scene = Scene::new(question, &[evidence]);
        let judge = judge_by(|prompt| if prompt.contains("entail") { -5.0 } else { polarity });
        let (sentence, asked) = (scene.sentence(""), scene.question());
        let said = yes_or_no(&sentence, &expand(&sentence, asked), asked, &judge).unwrap();
        assert_eq!(said, expected, "{evidence} {question}");
    }
}

#[test]
fn an_item_that_is_asked_about_is_worded_by_itself_and_never_as_its_whole_list() {
    let page = "The board consists of these people:\n\n- Kim, treasurer\n- Sam, chair";
    let scene = Scene::new("Who is the treasurer?", &[page]);
    let item = Candidate { span: Some(0..3), ..scene.sentence("Kim") };
    let fault = |answer| worded(&scene, &item, vec![answer]).fault;
    assert_eq!(fault("The treasurer is Kim."), None);
    assert!(fault("The board consists of Kim, treasurer.").is_some());
}

#[test]
fn a_reply_that_fails_or_only_copies_gets_one_more_try() {
    let (evidence, good) = ("Each worker receives 26 days.", "You receive 26 days.");
    let scene = Scene::new("How many days do I receive?", &[evidence]);
    let sentence = Candidate { span: Some(21..23), ..scene.sentence("") };
    let shown = |replies| {
        let wording = worded(&scene, &sentence, replies);
        wording.fault.is_none().then_some(wording.generated.text)
    };
    assert_eq!(shown(vec![evidence, good]).as_deref(), Some(good));
    assert_eq!(shown(vec![good, "You receive 99 days."]).as_deref(), Some(good));
    assert_eq!(shown(vec!["You receive 99 days.", evidence, good]), None);
}
