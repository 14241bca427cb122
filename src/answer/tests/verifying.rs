use super::Scene;
use super::scripted::judge_by;
use crate::answer::verify::{Evidence, fault};
use crate::model::Judge;

const RULE: &str = "What is the rule?";

/// As the span reader would, this points at the last figure, or else at all of it.
fn evidence(statement: &str) -> Evidence<'_> {
    let figure = regex::Regex::new("[0-9][0-9,]*").unwrap().find_iter(statement).last();
    Evidence { statement, lead_in: None, heading: "Acme", span: figure.map(|found| found.as_str()) }
}

fn verified(
    evidence: &Evidence,
    question: &str,
    answer: &str,
    judge: &dyn Judge,
) -> Option<&'static str> {
    fault(answer, evidence, Scene::new(question, &[]).question(), judge).unwrap()
}

/// The fault that is found though the judge agrees with everything.
fn literal_fault(evidence: &Evidence, question: &str, answer: &str) -> Option<&'static str> {
    verified(evidence, question, answer, &judge_by(|_| 9.0))
}

/// Each case is a statement, a question and an answer.
#[track_caller]
fn assert_fault(expected: Option<&str>, cases: &[[&str; 3]]) {
    for [statement, question, answer] in cases {
        let found = literal_fault(&evidence(statement), question, answer);
        assert_eq!(found, expected, "{answer:?} for {statement:?}");
    }
}

#[test]
fn the_judge_must_find_that_it_follows_from_the_evidence_and_that_it_answers() {
    for (entails, answers, expected) in [
        (2.0, 0.0, None),
        (1.9, 9.0, Some("the evidence does not entail it")),
        (9.0, -0.1, Some("it does not answer the question")),
    ] {
        let judge = judge_by(|prompt| if prompt.contains("entail") { entails } else { answers });
        let (signs, answer) = (evidence("Kim signs leases."), "Leases are signed by Kim.");
        assert_eq!(verified(&signs, "Who signs leases?", answer, &judge), expected);
    }
}

#[test]
fn a_reply_that_is_no_answer_fails() {
    for (answer, fault) in [
        ("I don't know.", "it is a refusal"),
        ("Kim signs the leases.", "it only repeats the evidence"),
        ("Kim does.", "it is no sentence"),
        ("Leases are signed.", "it adds nothing to the question"),
        ("Are leases signed by Kim?", "it only introduces an answer"),
        ("Yes, leases are signed by Kim.", "it opens with a yes or no"),
    ] {
        assert_fault(Some(fault), &[["Kim signs leases.", "Who signs leases?", answer]]);
    }
}

#[test]
fn the_figure_that_answers_must_be_there_unchanged() {
    assert_fault(
        Some("it is not the kind of thing asked for"),
        &[["Guests pay a fee of 9 euros.", "How much do guests pay?", "Guests pay a fee."]],
    );
    assert_fault(
        Some("it has a figure that the evidence lacks"),
        &[
            ["The rate is 1,5 percent.", "What is the rate?", "The rate is 15 percent."],
            ["Breaks last five minutes, 3 times.", RULE, "Breaks last six minutes, 3 times."],
            ["The fee is €40 a year.", "What is the fee?", "The fee is $40."],
        ],
    );
    assert_fault(
        Some("it misses the point of the evidence"),
        &[
            ["Interns get 10 days and staff 26.", "What do staff get?", "Staff get 10 days."],
            ["Kim signs leases and permits.", "What does Kim sign?", "Kim signs leases."],
        ],
    );
}

#[test]
fn one_ordinary_word_may_be_new_but_no_name() {
    let (books, names) = ("Staff may borrow 3 books.", "it has a name that the evidence lacks");
    assert_fault(None, &[[books, RULE, "Borrow 3 novels."], [books, RULE, "Take 3 books."]]);
    assert_fault(Some("it has words that the evidence lacks"), &[[books, RULE, "Take 3 novels."]]);
    assert_fault(Some(names), &[[books, RULE, "Borrow 3 books from Sam."]]);
}

#[test]
fn a_word_of_the_question_may_replace_a_verb_but_not_what_the_evidence_is_about() {
    let (port, staging) = ("Production uses port 5432.", "What port does staging use?");
    assert_fault(
        Some("it puts the question's subject in the place of the evidence's"),
        &[
            [port, staging, "Staging uses port 5432."],
            [port, staging, "You see that staging uses port 5432."],
        ],
    );
    assert_fault(
        None,
        &[
            ["Staff receive 26 days.", "How many days do I earn?", "You earn 26 days."],
            ["Staff get the 26 days.", "How many annual days?", "You get annual 26 days."],
            ["Staff get 26 days a year.", "How many vacation days?", "You get 26 vacation days."],
            ["Lockers cost 5 euros.", RULE, "Cupboards cost 5 euros."],
        ],
    );
}

#[test]
fn you_may_stand_only_for_the_staff() {
    let who = "Who pays the toll?";
    assert_fault(
        Some("it says \"you\" for someone else"),
        &[
            ["Acme will pay the toll monthly.", who, "You pay the toll monthly."],
            ["We pay the toll of 4 euros monthly.", who, "You pay the toll of 4 euros."],
            ["For staff with cars, Acme pays 4 euros.", who, "You must pay 4 euros."],
        ],
    );
    assert_fault(
        None,
        &[
            ["Employees pay 4 euros.", who, "You pay 4 euros."],
            ["Staff with cars pay 4 euros.", who, "With cars you pay 4 euros."],
            ["There is a toll, and they pay 4 euros.", who, "You pay 4 euros."],
            ["Drivers will be paid 4 euros.", who, "You will be paid 4 euros."],
            ["Acme pays 4 euros monthly.", who, "Acme pays 4 euros."],
        ],
    );
}

#[test]
fn an_item_may_repeat_at_most_half_of_its_lead_in() {
    let lead_in = "The safety board consists of volunteers:";
    let statement = format!("{lead_in} Kim, treasurer");
    let item = Evidence { lead_in: Some(lead_in), span: Some("Kim"), ..evidence(&statement) };
    let fault = |question, answer| literal_fault(&item, question, answer);
    let whole = "The safety board consists of Kim.";
    assert_eq!(fault("Who is treasurer?", whole), Some("it gives one item as the whole list"));
    assert_eq!(fault("Who is treasurer?", "Kim is treasurer of the safety board."), None);
    assert_eq!(fault("Who is treasurer of the safety board?", whole), None);
}

#[test]
fn a_negation_or_a_limit_may_be_neither_added_nor_dropped() {
    let (laptops, who) = ("Some contractors get 1 laptop for work.", "Who gets a laptop?");
    let limit = "Purchases above 250 euros need 1 signature in ink.";
    assert_fault(
        Some("it adds or drops a negation or a limit"),
        &[
            [laptops, who, "All contractors get 1 laptop."],
            [laptops, who, "Contractors get 1 laptop."],
            ["Leave alarm 2 off at night.", RULE, "Leave alarm 2 on."],
            ["Leave alarm 2 on at night.", RULE, "Leave alarm 2 off."],
            ["If more is due, taxis cost 9 euros.", "What do taxis cost?", "Taxis cost 9 euros."],
            ["Wine is not paid for at dinner.", "What about wine?", "Wine is paid for."],
            ["Taxis are paid if a lead agrees.", "What is paid?", "Taxis are paid."],
            ["Until 2023 the rate was 30 cents.", "What is the rate?", "The rate is 30 cents."],
            [limit, RULE, "Purchases below 250 euros need 1 signature."],
            [limit, RULE, "Purchases need 1 signature."],
        ],
    );
    assert_fault(
        Some("it drops a condition"),
        &[[
            "If a lead agrees in writing, we pay 9 euros.",
            RULE,
            "If a lead agrees, we pay 9 euros.",
        ]],
    );
}

#[test]
fn a_tier_or_a_group_may_go_unsaid_only_to_an_asker_who_is_in_it() {
    let tier = "Staff with more than 5 years of service receive 30 days.";
    let capped = "Staff with more than 5 years of service usually receive 30 days.";
    let (group, answer) = ("All full-time staff receive 30 days.", "You receive 30 days.");
    let after_seven_years = "I have been here 7 years. How many days do I receive?";
    assert_fault(
        None,
        &[
            [tier, after_seven_years, answer],
            [group, "I am full-time. How many days do I receive?", answer],
            [group, "How many days?", "Full-time staff get 30 days."],
        ],
    );
    assert_fault(
        Some("it adds or drops a negation or a limit"),
        &[
            [tier, "I have been here 2 years. How many days do I receive?", answer],
            [tier, "How many days do I receive?", answer],
            [capped, after_seven_years, answer],
        ],
    );
    assert_fault(
        Some("it says of everyone what holds for some"),
        &[[group, "How many days do I receive?", answer]],
    );
}

#[test]
fn a_number_may_be_written_either_way_and_what_bears_on_nothing_may_be_left_out() {
    assert_fault(
        None,
        &[
            ["Staff may study for 4 hours a week.", RULE, "You may study for four hours a week."],
            ["All staff get 26 days of paid time off.", RULE, "You get 26 paid days."],
            ["To add some calm, breaks last 20 minutes.", RULE, "Breaks last 20 minutes."],
            ["Anyone can borrow 3 books.", RULE, "You can borrow 3 books."],
        ],
    );
}
