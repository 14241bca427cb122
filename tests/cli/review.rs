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
    scratch
        .run(&["ask", LEAVE, "--pinned", "none.csv"])
        .fails_with(&["none.csv", "Check the path"]);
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
