//! Conversations, sums, tables and cases: the judge is scripted, and code checks what it proposes.

use serde_json::{Value, json};

use crate::judge_url::{judge, using};
use crate::scratch::*;

/// A judge that agrees with every excerpt, and replies by the first of `script` whose words are in
/// the last message. Otherwise its reply fails the check, so the answer is quoted.
fn converse(
    scratch: &Scratch,
    script: &[(&'static str, &'static str)],
    messages: &[&str],
) -> Vec<Value> {
    let script = script.to_vec();
    let server = judge(move |message, is_yes_or_no| {
        let reply = script
            .iter()
            .find(|(words, _)| message.contains(words))
            .map_or("Zebra 987.", |line| line.1);
        if is_yes_or_no { "Yes." } else { reply }.to_owned()
    });
    scratch.piped(messages, &using(&server.url))
}

fn ask(scratch: &Scratch, proposal: &'static str, question: &'static str) -> Value {
    converse(scratch, &[(question, proposal)], &[question]).remove(0)
}

fn text(answer: &Value) -> &str {
    answer["answer"].as_str().unwrap()
}

const LEAVE: &str = "# Leave\n\n## Parental leave\n\nParental leave lasts 16 weeks. Tell your manager 10 weeks before parental leave starts.\n\n## Sabbatical\n\nA sabbatical lasts 3 months. It needs the consent of the board.\n";

#[test]
fn a_follow_up_is_made_whole_and_shown_as_understood() {
    let scratch = Scratch::new(&[("leave.md", LEAVE)]);
    let script = [("Message: when do i tell", "when do i tell my manager about parental leave")];
    let answers =
        converse(&scratch, &script, &["how long is parental leave", "when do i tell my manager"]);
    assert!(answers[0]["understood_as"].is_null());
    holds(answers[1]["understood_as"].as_str().unwrap(), &["manager", "parental leave"]);
    says(&answers[1], &["10 weeks"]);
}

#[test]
fn a_rewrite_that_adds_a_figure_or_drops_a_negation_is_not_used() {
    let scratch = Scratch::new(&[("leave.md", LEAVE)]);
    for (message, rewrite) in [
        ("when do i tell my manager", "when do i tell my manager about 40 weeks of parental leave"),
        ("what if i dont tell my manager", "what if i tell my manager about parental leave"),
    ] {
        let answers =
            converse(&scratch, &[("Message: ", rewrite)], &["how long is parental leave", message]);
        assert_ne!(answers[1]["understood_as"], rewrite);
    }
}

#[test]
fn the_source_and_the_rest_of_the_last_answer_can_be_asked_for() {
    let scratch = Scratch::new(&[("leave.md", LEAVE)]);
    let script = [("how long is a sabbatical", "A sabbatical lasts 3 months.")];
    let messages = ["how long is a sabbatical", "where does it say that?", "show me the rest"];
    let answers = converse(&scratch, &script, &messages);
    says(&answers[1], &["leave.md", "Sabbatical", "A sabbatical lasts 3 months."]);
    assert_eq!(text(&answers[2]), "It needs the consent of the board.");
}

#[test]
fn each_part_of_a_comparison_has_its_own_citation() {
    let scratch = Scratch::new(&[
        ("parents.md", "# Parental leave\n\nParental leave lasts 16 weeks."),
        ("sabbatical.md", "# Sabbatical\n\nA sabbatical lasts 3 months."),
    ]);
    let script = [
        ("Question: how long is parental leave", "Parental leave lasts 16 weeks."),
        ("Question: how long is a sabbatical", "A sabbatical lasts 3 months."),
        ("Question: how long is a parental", "I don't know."),
        (" vs ", "Ask: how long is parental leave\nAsk: how long is a sabbatical"),
    ];
    let answer = &converse(&scratch, &script, &["how long is a parental leave vs a sabbatical"])[0];
    assert!(answer["answered"] == true, "{answer}");
    let paths =
        answer["citations"].as_array().unwrap().iter().map(|hit| hit["path"].as_str().unwrap());
    assert_eq!(Vec::from_iter(paths), ["parents.md", "sabbatical.md"], "{answer}");
}

#[test]
fn a_sum_is_worked_out_by_code_from_figures_that_have_a_source() {
    let rule =
        "Staff on 40 hours a week get a training budget of $1,500, and others get it pro rata.";
    let scratch = Scratch::new(&[("training.md", rule)]);
    let question = "i work 30 hours a week, how much training budget do i get";
    let answer = ask(&scratch, "Sum: 1500 * 30 / 40 = 999\nYou get X.", question);
    says(&answer, &["You get $1,125.", "Working: 1500 × 30 ÷ 40 = $1,125"]);
    assert_eq!(answer["citations"][0]["text"], rule);

    let invented = ask(&scratch, "Sum: 1500 * 30 / 37.5\nYou get X.", question);
    declines(&invented);
    assert_eq!(text(&ask(&scratch, "Sum: 1500 * 9\nYou get X.", question)), rule);
}

#[test]
fn a_date_is_reckoned_from_the_askers_start_date() {
    let scratch = Scratch::new(&[("probation.md", "Probation lasts 6 months.")]);
    let question = "i started on 31 August 2025, when does my probation end";
    says(
        &ask(&scratch, "Date: 31 August 2025 + 6 months\nYour probation ends on X.", question),
        &["28 February 2026"],
    );
    let wrong_span =
        ask(&scratch, "Date: 31 August 2025 + 3 months\nYour probation ends on X.", question);
    declines(&wrong_span);
}

fn laptops(rows: usize) -> Scratch {
    let row = |at: usize| {
        format!("L{at},{},£{}\n", ["Leeds", "York"][usize::from(at.is_multiple_of(3))], 100 + at)
    };
    let rows = String::from_iter((1..=rows).map(row));
    Scratch::new(&[("laptops.csv", &format!("Laptop,Office,Price\n{rows}Total,,£1\n"))])
}

#[test]
fn a_table_is_counted_added_up_and_listed_over_every_row() {
    let scratch = laptops(90);
    let count = ask(&scratch, "Rows: Office = York\nGive: count", "how many laptops are in York");
    says(&count, &["30.", "Office = York"]);
    // 30 times 100, and 3 times the sum of 1 to 30.
    let total = ask(
        &scratch,
        "Rows: Office = York\nGive: total Price",
        "total price of the laptops in York",
    );
    says(&total, &["£4,395"]);
    says(
        &ask(&scratch, "Rows: all\nGive: highest Price", "which laptop has the highest price"),
        &["£190", "L90"],
    );
    let list = ask(&scratch, "Rows: Office = Leeds\nGive: list", "which laptops are in Leeds");
    holds(&list["notes"].to_string(), &["first 30 of these 60 rows"]);
}

#[test]
fn a_filter_that_is_not_what_was_asked_is_not_run() {
    let scratch = laptops(12);
    for proposal in [
        "Rows: all\nGive: count",
        "Rows: Office = Leeds\nGive: count",
        "Rows: Office = York; DROP TABLE passages\nGive: count",
        "Rows: Salary > 0\nGive: count",
    ] {
        let answer = ask(&scratch, proposal, "how many laptops are in York");
        assert!(!text(&answer).contains("rows"), "{proposal}: {answer}");
    }
}

#[test]
fn the_judge_reads_no_more_of_a_long_table_than_of_a_short_one() {
    let read = |rows| {
        let server = judge(|_, _| "Rows: Office = York\nGive: count".to_owned());
        let ask = [&["ask", "how many laptops are in York"], &using(&server.url)[..]].concat();
        says(&laptops(rows).json(&ask), &[&format!("{}.", rows / 3)]);
        server.request().body["messages"].to_string().len()
    };
    assert!(read(600) <= read(12) + 4);
}

fn clients(names: &[&str]) -> Scratch {
    let scratch = Scratch::new(&[]);
    for (at, name) in names.iter().enumerate() {
        scratch.write(
            &format!("docs/{name}/site.md"),
            format!("# Site access\n\nThe gate code is {}.", 4410 + at),
        );
    }
    scratch
}

#[test]
fn an_answer_that_differs_by_client_gives_the_cases_or_asks_which() {
    let few = ask(&clients(&["Alder", "Birch"]), "The gate code is 4410.", "what is the gate code");
    says(&few, &["It depends"]);
    for case in ["Alder: The gate code is 4410.", "Birch: The gate code is 4411."] {
        says(&few, &[case]);
    }

    let many = clients(&["Alder", "Birch", "Cedar", "Damson"]);
    let script = [("Message: Cedar", "what is the gate code for Cedar")];
    let answers = converse(&many, &script, &["what is the gate code", "Cedar"]);
    assert_eq!(answers[0]["answered"], false);
    assert_eq!(answers[0]["choices"], json!(["Alder", "Birch", "Cedar", "Damson"]));
    assert_eq!(text(&answers[1]), "The gate code is 4412.");
}

#[test]
fn cases_that_differ_only_by_their_file_are_named_after_it() {
    let scratch = Scratch::new(&[
        ("alder.md", "# Site notes\nThe gate code is 4410."),
        ("birch.md", "# Site notes\nThe gate code is 4411."),
    ]);
    let answer = ask(&scratch, "The gate code is 4410.", "what is the gate code");
    for case in ["alder: The gate code is 4410.", "birch: The gate code is 4411."] {
        says(&answer, &[case]);
    }
}

#[test]
fn a_file_is_found_by_the_party_in_its_opening() {
    let contract = |party: &str, days: u32| {
        format!(
            "# Agreement\n\nThis agreement is between us and {party}.\n\n## Termination\n\nEither side may end it with {days} days of notice."
        )
    };
    let scratch = Scratch::new(&[
        ("a.md", &contract("Holm Freight Ltd", 30)),
        ("b.md", &contract("Quarry Foods Ltd", 75)),
    ]);
    for (question, days) in
        [("notice to end the Quarry agreement", "75"), ("notice to end the Holm agreement", "30")]
    {
        says(&ask(&scratch, "Zebra 987.", question), &[days]);
    }
}

#[test]
fn a_passage_knows_its_speaker_and_that_it_is_an_older_mail() {
    let scratch = Scratch::new(&[
        (
            "call.txt",
            "Ana Roy 0:01\nWe start with the roof.\n\nBen Ito 0:20\nI will order the tiles.\n\nAna Roy 0:45\nI will ring the insurer.",
        ),
        (
            "re.eml",
            "From: a@example.org\nSubject: Re: Audit\n\nThe audit is on 9 May.\n\nOn 2 April 2026, b@example.org wrote:\n> The audit is on 4 May.\n",
        ),
    ]);
    holds(scratch.best_hit("order the tiles")["heading"].as_str().unwrap(), &["Ben Ito"]);
    let answer = ask(&scratch, "Zebra 987.", "when is the audit");
    says(&answer, &["9 May"]);
    assert!(!text(&answer).contains("4 May"), "{answer}");
}

#[test]
fn a_summary_has_a_point_of_each_section_and_says_when_it_covers_only_a_part() {
    let section = |at| {
        format!(
            "## Stage {at}\n\nAt this stage of the long audit the clerk checks ledger number {at} twice.\n\n"
        )
    };
    let audit = format!("# Audit\n\n{}", String::from_iter((1..=40).map(section)));
    let scratch = Scratch::new(&[("leave.md", LEAVE), ("audit.md", &audit)]);
    let short = scratch.ask("summarise the leave page");
    says(&short, &["16 weeks", "3 months"]);
    assert!(!short["notes"].to_string().contains("only a part"));
    holds(
        &scratch.ask("summarise the audit page")["notes"].to_string(),
        &["only a part", "of its 40 sections"],
    );
}
