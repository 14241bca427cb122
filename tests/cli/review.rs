//! Pinned answers, and the review that turns complaints into pins and known answers.

use serde_json::{Value, json};

use crate::scratch::*;
use crate::server::*;
use crate::wait::wait_until;

const FILES: [&str; 4] = ["--log-unanswered", "log.csv", "--pinned", "pins.csv"];
const LEAVE: &str = "How many days of leave do staff get?";
const PAINTER: &str = "Who painted Guernica?";

struct Keeper {
    scratch: Scratch,
    server: Server,
}

impl Keeper {
    fn start() -> Self {
        let scratch = Scratch::new(&[("leave.md", "Staff get 21 days of leave. Soup is at noon.")]);
        scratch.write("pins.csv", "question,answer\n");
        let options = [&ON_DOCS[..], &FILES].concat();
        let server = Server::start_after("export ASKBOOK_REVIEW_TOKEN=keeper", &scratch, &options);
        Self { scratch, server }
    }

    fn send(&self, route: &str, body: Value) -> Reply {
        self.server.send(&format!("/api/review{route}"), &["Authorization: Bearer keeper"], body)
    }

    #[track_caller]
    fn json(&self, route: &str, body: Value) -> Value {
        let reply = self.send(route, body);
        assert_eq!(reply.status, 200, "{}", reply.body);
        serde_json::from_str(&reply.body).unwrap()
    }

    fn agenda(&self) -> Value {
        self.json("", Value::Null)
    }
}

#[test]
fn a_pin_outranks_the_handbook_and_is_marked_as_the_keepers() {
    let scratch = Scratch::new(&[("leave.md", "Staff get 21 days of leave.")]);
    scratch.write("pins.csv", format!("Question,Answer\n{LEAVE},\"25, from January.\"\n"));
    let ask = |question| scratch.json(&["ask", question, "--pinned", "pins.csv"]);
    let answer = ask("how many days of leave do STAFF get");
    says(&answer, &["25, from January."]);
    assert_eq!((&answer["pinned"], &answer["origin"]), (&json!(true), &json!("quoted")));
    let cited = &answer["citations"][0];
    assert_eq!((&cited["path"], &cited["line"]), (&json!("pins.csv"), &json!(2)));
    assert_eq!(ask(PAINTER)["pinned"], false);
    holds(&answer["notes"].to_string(), &["wrote this for the question", LEAVE]);
    let without = scratch.run(&[&["ask", LEAVE, "--pinned", "none.csv"], &ON_DOCS[..]].concat());
    holds(&format!("{}{}", without.err, without.out), &["none.csv", "Check the path", "21 days"]);
}

#[test]
fn a_repeated_question_is_answered_from_the_cache_until_the_index_or_the_pins_change() {
    let Keeper { scratch, server } = Keeper::start();
    let mut first = server.ask(LEAVE);
    assert!(first["seconds"].as_f64() > Some(0.0));
    first["seconds"] = json!(0.0);
    wait_until(|| server.ask(LEAVE) == first);
    scratch.write("docs/leave.md", "Staff get 30 days of leave. Soup is at noon.");
    wait_until(|| server.ask(LEAVE)["answer"].to_string().contains("30"));
    scratch.write("pins.csv", format!("question,answer\n{LEAVE},25 from January.\n"));
    says(&server.ask(LEAVE), &["25 from January."]);
}

#[test]
fn only_the_review_token_opens_the_review_and_it_opens_nothing_else() {
    let scratch = Scratch::new(&[("leave.md", "Staff get 21 days of leave.")]);
    let tokens = "export ASKBOOK_TOKEN=staff ASKBOOK_REVIEW_TOKEN=keeper";
    let status = |server: &Server, route: &str, token: &str| {
        server.send(route, &[&format!("Authorization: Bearer {token}")], Value::Null).status
    };
    let server = Server::start_after(tokens, &scratch, &[&ON_DOCS[..], &FILES].concat());
    assert_eq!(
        ["keeper", "staff", ""].map(|it| status(&server, "/api/review", it)),
        [200, 401, 401]
    );
    assert_eq!(status(&server, "/api/status", "keeper"), 401);
    let not_logging = Server::start_after(tokens, &scratch, &ON_DOCS);
    assert_eq!(status(&not_logging, "/api/review", "keeper"), 404);
}

#[test]
fn complaints_are_grouped_by_meaning_and_listed_alike_in_the_terminal() {
    let keeper = Keeper::start();
    for question in [PAINTER, "who painted guernica", "Who was the painter of Guernica?"] {
        declines(&keeper.server.ask(question));
    }
    let wrong = json!({ "question": LEAVE, "answer": "21 days.", "comment": "It is 25 now." });
    keeper.server.json("/api/wrong", wrong);
    let agenda = keeper.agenda();
    let groups = agenda["groups"].as_array().unwrap();
    assert_eq!(Vec::from_iter(groups.iter().map(|group| &group["count"])), [3, 1]);
    assert_eq!(groups[0]["questions"][0]["question"], PAINTER);
    assert_eq!(keeper.scratch.json(&[&["review"], &FILES[..]].concat()), agenda);
    let listed = keeper.scratch.run(&[&["review"], &ON_DOCS[..], &FILES].concat()).out;
    holds(
        &listed,
        &["3 times, last on 20", PAINTER, "1 marked wrong", "21 days.", "It is 25 now."],
    );
}

#[test]
fn reviews_become_pins_and_a_question_set_that_notices_a_new_edition() {
    let keeper = Keeper::start();
    let (server, scratch) = (&keeper.server, &keeper.scratch);
    for question in ["Holiday?", "Wifi?", PAINTER, "asdf", "Not reviewed yet?"] {
        server.json("/api/wrong", json!({ "question": question }));
    }
    let hit = keeper.json("/sentences", json!({ "query": "days of holiday" }))["hits"][0].take();
    assert_eq!(hit["text"], "Staff get 21 days of leave.");
    for decision in [
        json!({ "questions": ["Holiday?"], "outcome": "sentence", "answer": hit["text"], "source": hit["path"] }),
        json!({ "questions": ["Wifi?"], "outcome": "written", "answer": "=Ask at reception." }),
        json!({ "questions": [PAINTER], "outcome": "silent" }),
        json!({ "questions": ["asdf"], "outcome": "dismissed" }),
    ] {
        keeper.json("/resolve", decision);
    }
    let blank = json!({ "questions": ["Wifi?"], "outcome": "written", "answer": " " });
    assert_eq!(keeper.send("/resolve", blank).status, 400);
    assert_eq!(server.ask("wifi")["answer"], "=Ask at reception.");
    assert_eq!((&keeper.agenda()["waiting"], &keeper.agenda()["reviewed"]), (&json!(1), &json!(4)));
    let verdicts = || {
        let report = scratch.json(&["eval", "log.csv", "--pinned", "pins.csv"]);
        Vec::from_iter(report["results"].as_array().unwrap().iter().map(|it| it["verdict"].clone()))
    };
    assert_eq!(verdicts(), ["correct", "correct", "declined"]);
    let report = scratch.json(&[&["eval"], &FILES[..]].concat());
    let summary = &report["summary"];
    assert_eq!(
        [&summary["pinned"], &summary["right_by_documents"], &report["left_out"]],
        [3, 0, 2]
    );
    let printed = scratch.run(&[&["eval"], &ON_DOCS[..], &FILES].concat()).out;
    holds(&printed, &["(pinned)", "keeper's pins", "Run on 20", "3 pins", "Left out"]);
    assert_eq!(scratch.json(&["eval", "log.csv"])["summary"]["pinned"], 0);
    let compared = scratch
        .run(&[&["compare", "Wifi?", "--format", "markdown"], &ON_DOCS[..], &FILES].concat());
    holds(&compared.out, &["Pinned: =Ask at reception."]);

    scratch.write("docs/leave.md", "Staff get 26 days of leave. Soup is at noon.");
    wait_until(|| keeper.agenda()["outdated_pins"][0]["question"] == "Holiday?");
    let answer = server.ask("Holiday?");
    assert!(answer["pinned"] == false && !answer["answer"].as_str().unwrap().contains("21"));
    holds(&answer["notes"].to_string(), &["keeper's own answer", "has changed"]);
    assert_ne!(verdicts()[0], "correct");
    keeper.json("/resolve", json!({ "questions": ["Holiday?"], "outcome": "dismissed" }));
    assert_eq!(keeper.agenda()["outdated_pins"][0]["question"], "Holiday?");
    keeper.json("/resolve", json!({ "questions": ["Holiday?"], "outcome": "unpinned" }));
    assert_eq!(keeper.agenda()["outdated_pins"], json!([]));
}

#[test]
fn the_pinned_file_may_be_edited_and_even_broken_while_the_server_runs() {
    let Keeper { scratch, server } = Keeper::start();
    scratch.write("pins.csv", "question,answer\nWifi?,At reception.\n");
    says(&server.ask("Wifi?"), &["At reception."]);
    scratch.write("pins.csv", "question,answer\nWifi?,\"On the\nboard.\n");
    let answer = server.ask("Wifi?");
    says(&answer, &["At reception."]);
    holds(&answer["notes"].to_string(), &["earlier version"]);
}

#[test]
fn the_same_follow_up_after_two_topics_is_two_entries_and_each_gets_its_own_pin() {
    let keeper = Keeper::start();
    let wholes = ["How much leave do interns get?", "Can interns work remotely?"];
    for whole in wholes {
        keeper
            .server
            .json("/api/wrong", json!({ "question": "And for interns?", "understood_as": whole }));
    }
    keeper.json(
        "/resolve",
        json!({ "questions": [wholes[1]], "outcome": "written", "answer": "No." }),
    );
    assert_eq!(keeper.server.ask(wholes[1])["answer"], "No.");
    assert_eq!(keeper.server.ask(wholes[0])["pinned"], false);
    let waiting = &keeper.agenda()["groups"][0]["questions"][0];
    assert_eq!([&waiting["question"], &waiting["typed"]], [wholes[0], "And for interns?"]);
}

#[test]
fn a_silent_handbook_turns_a_wrong_answer_into_a_refusal() {
    let keeper = Keeper::start();
    says(&keeper.server.ask(LEAVE), &["21"]);
    keeper.server.json("/api/wrong", json!({ "question": LEAVE }));
    let made = keeper.json("/resolve", json!({ "questions": [LEAVE], "outcome": "silent" }));
    declines(&keeper.server.ask(LEAVE));
    assert_eq!(keeper.agenda()["gaps"][0]["questions"][0]["question"], LEAVE);
    keeper.json("/undo", json!({ "id": made["id"] }));
    says(&keeper.server.ask(LEAVE), &["21"]);
}

#[test]
fn a_picked_list_is_suspended_when_it_grows_or_its_page_is_superseded() {
    let keeper = Keeper::start();
    let (scratch, list) = (&keeper.scratch, "Bring these:\n- A towel\n- A lock");
    scratch.write("docs/kit-2030.md", list);
    let find =
        || keeper.json("/sentences", json!({ "query": "towel and lock" }))["passages"][0].take();
    wait_until(|| find()["text"] == list);
    keeper.json("/resolve", json!({ "questions": ["Kit?"], "outcome": "sentence", "answer": list, "source": "kit-2030.md" }));
    assert_eq!(keeper.server.ask("Kit?")["answer"], list);
    let is_suspended = || keeper.agenda()["outdated_pins"][0]["question"] == "Kit?";
    scratch.write("docs/kit-2030.md", format!("{list}\n- A cap"));
    wait_until(is_suspended);
    scratch.write("docs/kit-2030.md", list);
    wait_until(|| !is_suspended());
    scratch.write("docs/kit-2031.md", "Bring nothing.");
    wait_until(is_suspended);
    assert_eq!(keeper.server.ask("Kit?")["pinned"], false);
}

#[test]
fn counts_are_true_beyond_what_is_listed_and_a_search_finds_the_rest() {
    let scratch = Scratch::new(&[]);
    let rows = (0..600).map(|at| format!("Room {at}?,declined\n"));
    scratch.write("log.csv", format!("question,why\n{}", String::from_iter(rows)));
    scratch.write("docs/a.md", "Soup is at noon.");
    let server = Server::start_after(
        "export ASKBOOK_REVIEW_TOKEN=keeper",
        &scratch,
        &[&ON_DOCS[..], &FILES].concat(),
    );
    let found = Keeper { scratch, server }.json("", json!({ "query": "599" }));
    assert_eq!(
        (&found["waiting"], &found["groups"][0]["questions"][0]["question"]),
        (&json!(600), &json!("Room 599?"))
    );
}

/// Both files were written by the release that kept the log in a file, and then given a column.
#[test]
fn a_released_log_and_its_pins_are_taken_in_whole_and_left_as_they_were() {
    let scratch = Scratch::new(&[("leave.md", "Staff get 21 days of leave. Soup is at noon.")]);
    let files = [
        ("log.csv", include_str!("../fixtures/log-1/log.csv")),
        ("pins.csv", include_str!("../fixtures/log-1/pins.csv")),
    ];
    files.iter().for_each(|(name, text)| scratch.write(name, text));
    assert_eq!(scratch.run(&[&["review", "--export", "out.jsonl"], &FILES[..]].concat()).code, 0);
    let text = std::fs::read_to_string(scratch.path("out.jsonl")).unwrap();
    let rows = Vec::from_iter(text.lines().map(|line| line.parse::<Value>().unwrap()));
    let column = |name: &str| Value::from_iter(rows.iter().map(|row| row[name].clone()));
    assert_eq!(
        column("question"),
        json!([PAINTER, "Holiday?", "Wifi?", "asdf", "How much leave do interns get?"])
    );
    assert_eq!(column("review"), json!(["silent", "answered", "answered", "dismissed", "open"]));
    assert_eq!(
        column("pinned"),
        json!([null, "Staff get 21 days of leave.", "=Ask at reception.", null, null])
    );
    assert_eq!(column("Our Owner"), json!(["Art", "=E2*2", null, null, null]));
    assert_eq!(
        (&rows[4]["marked_wrong"], &rows[4]["comments"]),
        (&json!(2), &json!("Too many.\nIt is 10."))
    );
    assert_eq!(rows[2]["Checked"], "May");
    assert_eq!(
        scratch.json(&[&["ask", "wifi"], &FILES[..]].concat())["answer"],
        "=Ask at reception."
    );
    assert_eq!(scratch.json(&[&["eval"], &FILES[..]].concat())["summary"]["right"], 1.0);
    for (name, text) in files {
        assert_eq!(std::fs::read_to_string(scratch.path(name)).unwrap(), text);
    }
}
