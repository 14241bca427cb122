//! The judge on an OpenAI-compatible server, which also lets a test script what the judge says.

use std::sync::mpsc::channel;

use serde_json::json;

use crate::model_server::{ModelServer, saying};
use crate::model_url::stopped_url;
use crate::scratch::*;
use crate::server::{Server, read};
use crate::wait::{DEADLINE, Lines};

const QUESTION: &str = "How many days of leave do staff get?";
const SENTENCE: &str = "As the board decided long ago, staff get 26 days of leave.";
const REPLY: &str = "Staff get 26 days of leave.";

/// `script` is given the last message, and whether it asks for a yes or a no.
pub fn judge(script: impl Fn(&str, bool) -> String + Send + 'static) -> ModelServer {
    ModelServer::start(move |request| {
        let last = request.body["messages"].as_array().unwrap().last().unwrap();
        saying(&script(last["content"].as_str().unwrap(), request.body["logprobs"] == true))
    })
}

pub fn using(url: &str) -> [&str; 4] {
    ["--judge-url", url, "--judge", "their:7b"]
}

fn agreeing(_: &str, is_yes_or_no: bool) -> String {
    if is_yes_or_no { "Yes." } else { REPLY }.to_owned()
}

#[test]
fn the_servers_judge_decides_and_writes_with_its_own_key() {
    let (scratch, server) = (Scratch::new(&[("leave.md", SENTENCE)]), judge(agreeing));
    let ask = [&["ask", QUESTION, "--json"], &ON_DOCS[..], &using(&server.url)].concat();
    let mut command = scratch.command(&ask);
    let answer =
        finish(command.env("ASKBOOK_JUDGE_KEY", "own").env("ASKBOOK_MODEL_KEY", "other"), "")
            .json();
    assert_eq!([&answer["answer"], &answer["model"]], [REPLY, "their:7b"], "{answer}");
    holds(&server.request().head, &["Bearer own"]);

    let refusing = judge(|_, _| "No.".to_owned());
    declines(&scratch.json(&[&["ask", QUESTION], &using(&refusing.url)[..]].concat()));
}

#[test]
fn with_the_server_down_the_answer_is_quoted_and_says_that_no_judge_read_it() {
    let (scratch, url) = (Scratch::new(&[("leave.md", SENTENCE)]), stopped_url());
    let answer = scratch.json(&[&["ask", QUESTION], &using(&url)[..]].concat());
    assert_eq!([&answer["answer"], &answer["origin"]], [SENTENCE, "quoted"]);
    holds(&answer["notes"].to_string(), &["No judge read this", "cannot be reached"]);
    let status = scratch.run(&[&["status", "--json"], &using(&url)[..]].concat()).json();
    assert_eq!(
        status["models"]["judge"],
        json!({ "name": "their:7b", "downloaded": false, "url": url })
    );
}

#[test]
fn a_cloud_model_on_this_machines_server_is_said_to_leave_the_machine() {
    let (scratch, url) = (Scratch::new(&[("leave.md", SENTENCE)]), stopped_url());
    let ask = ["ask", "Hello", "--judge-url", &url, "--judge", "big:120b-cloud"];
    holds(&scratch.run(&[&ask[..], &ON_DOCS].concat()).err, &["leave this machine", "cloud model"]);
}

#[test]
fn nothing_but_a_new_question_waits_behind_the_judge_and_that_is_told_its_place() {
    let ((began, has_begun), (release, released)) = (channel(), channel::<()>());
    let judge = judge(move |message, is_yes_or_no| {
        if message.contains("slowly") {
            began.send(()).ok();
            released.recv().ok();
        }
        if message.contains("payday") { "No.".to_owned() } else { agreeing(message, is_yes_or_no) }
    });
    let scratch = Scratch::new(&[("leave.md", SENTENCE)]);
    scratch.write("pins.csv", "question,answer\nWhen is payday?,On the 25th.");
    let options = [&ON_DOCS[..], &using(&judge.url), &["--pinned", "pins.csv"]].concat();
    let server = Server::start(&scratch, &options, "");
    says(&server.ask(QUESTION), &["26"]);

    let slow = server.open("/api/ask", &[], &json!({ "question": "How is leave earned slowly?" }));
    has_begun.recv_timeout(DEADLINE).unwrap();
    says(&server.ask(QUESTION), &["26"]);
    // An edit that waits to be stored holds nobody up either.
    scratch.write("docs/soup.md", "Soup is at noon.");
    std::thread::sleep(std::time::Duration::from_secs(3));
    says(&server.ask("when is payday"), &["25th"]);
    assert_eq!(
        server.json("/api/search", json!({ "query": "leave" }))["hits"][0]["text"],
        SENTENCE
    );
    holds(&server.json("/api/documents", json!({})).to_string(), &["leave.md"]);
    let waiting = json!({ "question": "How much leave is there?", "progress": true });
    let lines = Lines::of(server.open("/api/ask", &[], &waiting));
    while lines.next_line().trim() != r#"{"queued":1}"# {}

    drop(release);
    assert_eq!(read(slow).status, 200);
    while !lines.next_line().contains("\"answered\"") {}
}
