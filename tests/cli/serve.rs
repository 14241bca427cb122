//! The HTTP server, on loopback. `tests/clients` drives it with a browser and the official clients.

use std::net::TcpStream;

use serde_json::{Value, json};

use crate::scratch::*;
use crate::server::*;
use crate::wait::{exit_status, wait_until};

pub const LEAVE: &str = "How many days of leave do staff get?";

pub fn start(extra: &[&str], token: &str) -> (Scratch, Server) {
    let page = "# Leave\nStaff get 21 days of leave.\n# Soup\nSoup is at noon.";
    let scratch = Scratch::new(&[("leave.md", page)]);
    let server = Server::start(&scratch, &[&ON_DOCS[..], extra].concat(), token);
    (scratch, server)
}

#[test]
fn the_api_answers_follows_edits_and_keeps_what_it_could_not_answer() {
    let (scratch, server) =
        start(&["--contact", "the front desk", "--log-unanswered", "log.jsonl"], "");
    let answer = server.ask(LEAVE);
    says(&answer, &["21"]);
    assert_eq!(
        server.json("/api/search", json!({ "query": "soup", "top_k": 1 }))["hits"][0]["text"],
        "Soup is at noon."
    );
    holds(
        &server.json("/api/surroundings", answer["citations"][0].clone()).to_string(),
        &["21 days", "noon"],
    );
    assert_eq!(
        server.send("/api/surroundings", &[], json!({ "path": "../index.db", "id": "" })).status,
        404
    );

    for _ in 0..2 {
        holds(&server.ask("Who painted Guernica?")["notes"].to_string(), &["the front desk"]);
    }
    server.json("/api/wrong", json!({ "question": LEAVE }));
    assert_eq!(scratch.json(&["review", "--log-unanswered", "log.jsonl"])["waiting"], 2);
    scratch
        .run(&[&["eval", "log.jsonl"], &ON_DOCS[..]].concat())
        .fails_with(&["Review some first"]);

    scratch.write("docs/leave.md", "Staff get 26 days of leave.");
    wait_until(|| server.json("/api/status", Value::Null)["passages"] == 1);
    says(&server.ask(LEAVE), &["26"]);
}

#[test]
fn bad_requests_get_an_error_in_openais_shape() {
    let (_scratch, server) = start(&[], "");
    for (route, body, status) in [
        ("/api/ask", json!({ "question": " " }), 400),
        ("/api/ask", json!({ "query": "x" }), 400),
        ("/api/search", json!({ "query": "x", "top_k": 0 }), 400),
        ("/api/ask", json!({ "question": "a".repeat(270_000) }), 413),
        ("/v1/chat/completions", json!({ "messages": [] }), 400),
        ("/api/wrong", json!({ "question": "x" }), 404),
        ("/docs/leave.md", Value::Null, 404),
    ] {
        let reply = server.send(route, &[], body);
        assert_eq!(reply.status, status, "{route}");
        holds(&reply.body, &["{\"error\":{\"message\":", "invalid_request_error"]);
    }
}

#[test]
fn other_sites_and_callers_without_the_token_are_refused() {
    let (scratch, server) = start(&["--allow-host", "book.example.org"], "sesame");
    let status = |headers: &[&str]| server.send("/api/status", headers, Value::Null).status;
    let token = "Authorization: Bearer sesame";
    assert_eq!(
        [status(&[]), status(&["Authorization: Bearer other"]), status(&[token])],
        [401, 401, 200]
    );
    assert_eq!(status(&[token, "Host: book.example.org", "Origin: https://book.example.org"]), 200);
    for hostile in [
        "Host: other.example.org",
        "Origin: http://other.example.org",
        "Origin: null",
        "Origin: http://127.0.0.1:1",
    ] {
        assert_eq!(status(&[token, hostile]), 403, "{hostile}");
    }
    holds(
        &server.send("/", &[], Value::Null).head,
        &["200", "content-security-policy: default-src 'none'"],
    );
    scratch.run(&["serve", "--host", "0.0.0.0"]).fails_with(&["ASKBOOK_TOKEN"]);
}

#[cfg(unix)]
#[test]
fn a_crowd_gets_answers_or_429_and_sigterm_finishes_what_is_running() {
    let (_scratch, mut server) = start(&[], "");
    let expected = server.ask(LEAVE)["answer"].take();
    // The spaces keep the answers out of the cache.
    let ask = |spaces| json!({ "question": format!("{LEAVE}{}", " ".repeat(spaces)) });
    let crowd: Vec<TcpStream> =
        (1..=24).map(|spaces| server.open("/api/ask", &[], &ask(spaces))).collect();
    assert_eq!(server.json("/health", Value::Null)["ready"], true);
    let mut crowd = crowd.into_iter().rev().map(read);
    let last = crowd.next();
    server.terminate();
    let (busy, answered): (Vec<Reply>, Vec<Reply>) =
        crowd.chain(last).partition(|reply| reply.status == 429);
    assert!(
        answered.len() >= 8
            && !busy.is_empty()
            && busy.iter().all(|reply| reply.head.contains("retry-after: 2"))
    );
    for reply in answered {
        assert_eq!(serde_json::from_str::<Value>(&reply.body).unwrap()["answer"], expected);
    }
    assert!(exit_status(&mut server.child).success());
}

#[test]
fn a_server_with_nothing_to_serve_stops_with_the_reason() {
    let run = Scratch::new(&[]).run(&[&["serve", "--port", "0"], &ON_DOCS[..]].concat());
    assert_eq!(run.code, 2);
    holds(&run.err, &["no text to search"]);
}

#[test]
fn answers_come_from_the_new_index_after_a_damaged_one_is_replaced() {
    let (scratch, server) = start(&["--quote"], "");
    says(&server.ask(LEAVE), &["21"]);
    let index = std::fs::File::options().write(true).open(scratch.path("index.db")).unwrap();
    index.set_len(8192).unwrap();
    scratch.write("docs/leave.md", "Staff get 26 days of leave.");
    wait_until(|| server.json("/api/status", Value::Null)["passages"] == 1);
    says(&server.ask(LEAVE), &["26"]);
    assert_eq!(server.send("/api/ask", &[], Value::Null).status, 405);
}

#[test]
fn a_server_that_only_quotes_refuses_to_answer_without_the_documents() {
    let (_scratch, server) = start(&["--quote"], "");
    let reply = server.send("/api/ask", &[], json!({ "question": LEAVE, "no_rag": true }));
    assert_eq!(reply.status, 400);
    holds(&reply.body, &["only quotes", "--quote"]);
    assert_eq!(server.json("/api/status", Value::Null)["quotes_only"], true);
}

#[test]
fn every_route_says_that_the_sample_is_the_sample() {
    let scratch = Scratch::new(&[]);
    let server = Server::start(&scratch, &[], "");
    let question = "What is the GPU server called?";
    assert_eq!(server.ask(question)["sample"], true);
    assert_eq!(server.json("/api/search", json!({ "query": question }))["sample"], true);
    let chat = json!({ "messages": [{ "role": "user", "content": question }] });
    let reply = server.json("/v1/chat/completions", chat);
    holds(&reply["choices"][0]["message"]["content"].to_string(), &["Kestrel", "sample handbook"]);
}
