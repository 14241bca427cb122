//! The file of `--log-unanswered` loses nothing, or the user is told.

use serde_json::{Value, json};

use crate::scratch::*;
use crate::serve::{LEAVE, start};
use crate::server::*;

const LOGGING: [&str; 3] = ["--quote", "--log-unanswered", "log.jsonl"];
const PAINTER: &str = "Who painted Guernica?";

fn mark(server: &Server, question: &str) -> Reply {
    server.send("/api/wrong", &[], json!({ "question": question }))
}

fn entry(question: &str, why: &str) -> String {
    format!("{}\n", json!({ "question": question, "answers": [], "why": why }))
}

fn logged(scratch: &Scratch) -> Vec<u8> {
    std::fs::read(scratch.path("log.jsonl")).unwrap()
}

/// Each whole line's question, and why it is there.
fn questions(scratch: &Scratch) -> Vec<[Value; 2]> {
    let text = String::from_utf8(logged(scratch)).unwrap();
    let entries = text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    entries.map(|entry| [entry["question"].clone(), entry["why"].clone()]).collect()
}

#[test]
fn entries_follow_a_file_that_an_editor_replaces_and_a_later_wrong_mark_is_kept() {
    let (scratch, server) = start(&LOGGING, "");
    declines(&server.ask(PAINTER));
    for _ in 0..2 {
        assert_eq!(mark(&server, PAINTER).status, 200);
    }
    assert_eq!(questions(&scratch), [[PAINTER, "marked wrong"]]);

    let edited = r#"{"question":"When is soup?","answers":["noon"]}"#;
    scratch.write("saved", edited);
    std::fs::rename(scratch.path("saved"), scratch.path("log.jsonl")).unwrap();
    declines(&server.ask(PAINTER));
    assert!(logged(&scratch).starts_with(edited.as_bytes()));
    assert_eq!(questions(&scratch)[1..], [[PAINTER, "declined"]]);

    std::fs::remove_file(scratch.path("log.jsonl")).unwrap();
    assert_eq!(mark(&server, LEAVE).status, 200);
    assert_eq!(questions(&scratch), [[LEAVE, "marked wrong"]]);
}

#[test]
fn the_unanswered_half_of_a_message_is_logged_and_gets_the_contact() {
    let (scratch, server) = start(&[&LOGGING[..], &["--contact", "the front desk"]].concat(), "");
    let answer = server.ask(&format!("{LEAVE} {PAINTER}"));
    says(&answer, &["21"]);
    holds(&answer["notes"].to_string(), &[PAINTER, "Please ask the front desk."]);
    assert_eq!(questions(&scratch), [[PAINTER, "declined"]]);
}

#[test]
fn a_torn_line_is_named_and_left_and_somebody_elses_file_is_refused() {
    let scratch = Scratch::new(&[("leave.md", "Staff get 21 days of leave.")]);
    let options = [&ON_DOCS[..], &LOGGING].concat();
    let torn = [entry(PAINTER, "marked wrong").as_bytes(), b"{\"question\":\"Caf\xC3"].concat();
    scratch.write("log.jsonl", &torn);
    let server = Server::start(&scratch, &options, "");
    assert_eq!([mark(&server, PAINTER).status, mark(&server, LEAVE).status], [200, 200]);
    assert_eq!(questions(&scratch), [[PAINTER, "marked wrong"], [LEAVE, "marked wrong"]]);
    holds(&String::from_utf8(logged(&scratch)).unwrap(), &["\n{\"question\":\"Caf"]);
    holds(&server.notes(), &["Line 2 of log.jsonl"]);

    scratch.write("log.jsonl", "{\n  \"theme\": \"dark\"\n}\n");
    let run = scratch.run(&[&["serve", "--port", "0"], &options[..]].concat());
    run.fails_with(&["other than questions"]);
}

#[test]
fn a_file_at_its_limit_says_so() {
    let (scratch, server) = start(&LOGGING, "");
    let entries = (0..20_000).map(|number| entry(&format!("Question {number}?"), "declined"));
    scratch.write("log.jsonl", String::from_iter(entries));
    let reply = mark(&server, LEAVE);
    assert_eq!(reply.status, 507);
    holds(&reply.body, &["could not be kept", "20000"]);
}

/// A limit on the size of files cuts a write short, as a full disk does.
#[cfg(target_os = "linux")]
#[test]
fn a_write_that_is_cut_short_is_reported_and_leaves_no_torn_line() {
    let scratch = Scratch::new(&[("leave.md", "Staff get 21 days of leave.")]);
    let server = Server::start_after("trap '' XFSZ", &scratch, &[&ON_DOCS[..], &LOGGING].concat());
    says(&server.ask(LEAVE), &["21"]);
    let before = entry(&"When is soup? ".repeat(80_000), "declined");
    scratch.write("log.jsonl", &before);
    let limit_files_to = |bytes| {
        let limits = Some((bytes, rlimit::INFINITY));
        rlimit::prlimit(server.child.id() as i32, rlimit::Resource::FSIZE, limits, None).unwrap();
    };
    limit_files_to(before.len() as u64 + 10);
    assert_eq!(mark(&server, LEAVE).status, 507);
    holds(&server.ask(PAINTER)["notes"].to_string(), &["could not be kept"]);
    assert!(logged(&scratch) == before.as_bytes());

    limit_files_to(rlimit::INFINITY);
    assert_eq!(mark(&server, LEAVE).status, 200);
    assert!(logged(&scratch).starts_with(before.as_bytes()));
    assert_eq!(questions(&scratch)[1..], [[LEAVE, "marked wrong"]]);
    holds(&server.notes(), &["could not be added to log.jsonl"]);
}
