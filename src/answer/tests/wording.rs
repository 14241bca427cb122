use std::ops::ControlFlow;

use super::Scene;
use super::scripted::{Says, judge_by};
use crate::answer::candidate::Candidate;
use crate::answer::expand::expand;
use crate::answer::word::{Wording, YesOrNo, restate, yes_or_no};
use crate::answer::{Settings, Update};
use crate::model::Judge;

fn worded(evidence: &str, question: &str, answer: &'static str, judge: &dyn Judge) -> Wording {
    let scene = Scene::new(question, &[&format!("# Acme\n{evidence}")]);
    // As the span reader would, this points at the last figure, or else at all of it.
    let figure = regex::Regex::new("[0-9][0-9,]*").unwrap().find_iter(evidence).last();
    let sentence = Candidate { span: figure.map(|found| found.range()), ..scene.sentence("") };
    let settings = Settings::checked();
    let listener = &mut |_: Update| ControlFlow::Continue(());
    restate(&sentence, scene.question(), &settings, &mut Says(vec![answer]), judge, listener)
        .unwrap()
}

#[test]
fn a_faithful_sentence_is_shown_and_what_follows_it_is_dropped() {
    let wording = worded(
        "Staff receive 26 days of leave a year.",
        "How much leave do I get?",
        "You get 26 days of leave a year. Enjoy them all!",
        &judge_by(|_| 9.0),
    );
    assert_eq!(
        (wording.generated.text.as_str(), wording.fault),
        ("You get 26 days of leave a year.", None)
    );
    assert!(wording.generated.prompt.contains("say \"I don't know\""));
}

#[test]
fn the_judge_must_find_that_it_follows_from_the_evidence_and_that_it_answers() {
    for doubted in ["entail", "answer the question"] {
        let judge = judge_by(|prompt| if prompt.contains(doubted) { -1.0 } else { 9.0 });
        let wording =
            worded("Kim signs leases.", "Who signs leases?", "Leases are signed by Kim.", &judge);
        assert!(wording.fault.is_some_and(|fault| fault.contains(doubted)), "{doubted}");
    }
}

#[test]
fn a_changed_figure_name_or_condition_fails_whatever_the_judge_says() {
    let (limit, who) = ("Purchases above 250 euros need a lead's approval.", "Who approves?");
    for (evidence, question, answer) in [
        ("Some contractors get a laptop.", "Who gets a laptop?", "All contractors get a laptop."),
        ("Some contractors get a laptop.", "Who gets a laptop?", "Contractors get a laptop."),
        ("Leave the alarm off at night.", "What about the alarm?", "Leave the alarm on at night."),
        ("Leave the alarm on at night.", "What about the alarm?", "Leave the alarm off at night."),
        ("The rate is 1,5 percent.", "What is the rate?", "The rate is 15 percent."),
        ("Breaks last five minutes, 3 times.", "How long?", "Breaks last six minutes, 3 times."),
        ("If more is due, taxis cost 9 euros.", "What do taxis cost?", "Taxis cost 9 euros."),
        ("All full-time staff get 26 days.", "How many days do I get?", "You get 26 days."),
        ("The fee is €40.", "What is the fee?", "The fee is $40."),
        ("Kim signs leases.", "Who signs leases?", "Leases are signed by Sam."),
        ("Kim signs leases.", "Who signs leases?", "I don't know."),
        ("Acme will pay the premium.", "Who pays the premium?", "You pay the premium."),
        ("For staff with cars, Acme pays the toll.", "Who pays the toll?", "You pay the toll."),
        ("Wine is not paid for.", "What about wine?", "Wine is paid for."),
        ("Production uses port 5432.", "What port does staging use?", "Staging uses port 5432."),
        ("Interns get 10 days and staff 26.", "How many days do staff get?", "Staff get 10 days."),
        ("Taxis are paid if a lead agrees.", "What is paid?", "Taxis are paid."),
        ("Until 2023 the rate was 30 cents.", "What is the rate?", "The rate is 30 cents."),
        (limit, who, "Purchases below 250 euros need a lead's approval."),
        (limit, who, "Purchases need a lead's approval."),
    ] {
        assert!(worded(evidence, question, answer, &judge_by(|_| 9.0)).fault.is_some(), "{answer}");
    }
}

#[test]
fn a_tier_may_go_unsaid_only_to_an_asker_who_is_in_it() {
    let passes = |question| {
        let evidence = "Staff with more than 5 years of service receive 30 days.";
        worded(evidence, question, "You receive 30 days.", &judge_by(|_| 9.0)).fault.is_none()
    };
    assert!(passes("I have been here 7 years. How many days do I receive?"));
    assert!(!passes("I have been here 2 years. How many days do I receive?"));
    assert!(!passes("How many days do I receive?"));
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
fn a_number_may_be_written_either_way_and_what_bears_on_nothing_may_be_left_out() {
    for (evidence, answer) in [
        ("Staff may study for 4 hours a week.", "You may study for four hours a week."),
        ("All staff get 26 days of paid time off.", "You get 26 paid days."),
        ("To add some calm, breaks last 20 minutes.", "Breaks last 20 minutes."),
        ("Anyone can borrow 3 books.", "You can borrow 3 books."),
    ] {
        let wording = worded(evidence, "What is the rule?", answer, &judge_by(|_| 9.0));
        assert_eq!(wording.fault, None, "{answer}");
    }
}

#[test]
fn an_item_that_is_asked_about_is_worded_by_itself_and_never_as_its_whole_list() {
    let page = "The board consists of these people:\n\n- Kim, treasurer\n- Sam, chair";
    let scene = Scene::new("Who is the treasurer?", &[page]);
    let fault = |answer| {
        let (item, judge) = (scene.sentence("Kim"), judge_by(|_| 9.0));
        let item = Candidate { span: Some(0..3), ..item };
        let listener = &mut |_: Update| ControlFlow::Continue(());
        let settings = Settings::checked();
        restate(&item, scene.question(), &settings, &mut Says(vec![answer]), &judge, listener)
            .unwrap()
            .fault
    };
    assert_eq!(fault("The treasurer is Kim."), None);
    assert!(fault("The board consists of Kim, treasurer.").is_some());
}

#[test]
fn a_reply_that_fails_or_only_copies_gets_one_more_try() {
    let (evidence, good) = ("Each worker receives 26 days.", "You receive 26 days.");
    let scene = Scene::new("How many days do I receive?", &[evidence]);
    let shown = |replies| {
        let sentence = Candidate { span: Some(21..23), ..scene.sentence("") };
        let listener = &mut |_: Update| ControlFlow::Continue(());
        let (settings, judge) = (Settings::checked(), judge_by(|_| 9.0));
        let wording =
            restate(&sentence, scene.question(), &settings, &mut Says(replies), &judge, listener)
                .unwrap();
        wording.fault.is_none().then_some(wording.generated.text)
    };
    assert_eq!(shown(vec![evidence, good]).as_deref(), Some(good));
    assert_eq!(shown(vec![good, "You receive 99 days."]).as_deref(), Some(good));
    assert_eq!(shown(vec!["You receive 99 days.", evidence, good]), None);
}
