//! The log loses nothing that it has acknowledged, or the user is told.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::scratch::*;
use crate::serve::{LEAVE, start};
use crate::server::*;
use crate::wait::wait_until;

const LOGGING: [&str; 2] = ["--log-unanswered", "log.jsonl"];
const PAINTER: &str = "Who painted Guernica?";
const KEEPER: &str = "export ASKBOOK_REVIEW_TOKEN=keeper; trap '' XFSZ";

fn mark(server: &Server, question: &str) -> Reply {
    server.send("/api/wrong", &[], json!({ "question": question }))
}

fn exported(scratch: &Scratch, options: &[&str]) -> Vec<Value> {
    let run = scratch.run(&[&["review", "--export", "out.jsonl"], options].concat());
    assert_eq!(run.code, 0, "{}", run.err);
    let text = std::fs::read_to_string(scratch.path("out.jsonl")).unwrap();
    text.lines().map(|line| line.parse().unwrap()).collect()
}

/// Each question, and why it is there.
fn questions(scratch: &Scratch) -> Vec<[Value; 2]> {
    exported(scratch, &LOGGING)
        .iter()
        .map(|row| [row["question"].clone(), row["why"].clone()])
        .collect()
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
fn a_question_can_be_asked_without_being_logged() {
    let (scratch, server) = start(&LOGGING, "");
    declines(&server.json("/api/ask", json!({ "question": PAINTER, "no_log": true })));
    assert!(questions(&scratch).is_empty());
}

#[test]
fn a_torn_line_is_named_and_somebody_elses_file_is_refused() {
    let scratch = Scratch::new(&[("leave.md", "Staff get 21 days of leave.")]);
    let options = [&ON_DOCS[..], &LOGGING].concat();
    scratch.write("log.jsonl", "{\n  \"theme\": \"dark\"\n}\n");
    let run = scratch.run(&[&["serve", "--port", "0"], &options[..]].concat());
    run.fails_with(&["other than questions"]);

    let whole = json!({ "question": PAINTER, "answers": [], "why": "marked wrong" });
    scratch
        .write("log.jsonl", [format!("{whole}\n").as_bytes(), b"{\"question\":\"Caf\xC3"].concat());
    let server = Server::start(&scratch, &options, "");
    assert_eq!([mark(&server, PAINTER).status, mark(&server, LEAVE).status], [200, 200]);
    assert_eq!(questions(&scratch), [[PAINTER, "marked wrong"], [LEAVE, "marked wrong"]]);
    holds(&server.notes(), &["Line 2 of log.jsonl"]);
}

/// A limit on the size of files cuts a write short, as a full disk does.
#[cfg(target_os = "linux")]
fn limit_files(server: &Server, bytes: u64) {
    let limits = Some((bytes, rlimit::INFINITY));
    rlimit::prlimit(server.child.id() as i32, rlimit::Resource::FSIZE, limits, None).unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_that_is_cut_short_is_reported_and_the_next_one_works() {
    let scratch = Scratch::new(&[("leave.md", "Staff get 21 days of leave.")]);
    let server = Server::start_after(KEEPER, &scratch, &[&ON_DOCS[..], &LOGGING].concat());
    says(&server.ask(LEAVE), &["21"]);
    limit_files(&server, 1000);
    assert_eq!(mark(&server, LEAVE).status, 507);
    holds(&server.ask(PAINTER)["notes"].to_string(), &["could not be kept"]);
    limit_files(&server, rlimit::INFINITY);
    assert_eq!(mark(&server, LEAVE).status, 200);
    assert_eq!(questions(&scratch), [[LEAVE, "marked wrong"]]);
    holds(&server.notes(), &["could not be added to the log"]);
}

/// Whether the server answered 200. It may be killed at any moment.
fn is_acknowledged(address: &str, route: &str, body: &Value) -> bool {
    let body = body.to_string();
    let request = format!(
        "POST {route} HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer keeper\r\nConnection: close\r\n\
         Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let mut reply = String::new();
    if let Ok(mut stream) = TcpStream::connect(address) {
        stream.write_all(request.as_bytes()).and_then(|()| stream.read_to_string(&mut reply)).ok();
    }
    reply.starts_with("HTTP/1.1 200")
}

#[cfg(target_os = "linux")]
pub fn assert_two_servers_lose_nothing(index: &str) {
    const WRITES: usize = 1000;
    const KILLS: usize = 50;
    let scratch = Scratch::new(&[("leave.md", "Staff get 21 days of leave.")]);
    let options =
        [&["--docs", "docs", "--index", index, "--pinned", "pins.csv"], &LOGGING[..]].concat();
    assert_eq!(scratch.run(&[&["index"], &options[..4]].concat()).code, 0);
    let start = || Server::start_after(KEEPER, &scratch, &options);
    let servers = [start(), start()].map(Mutex::new);
    let (next, allowed, done) = (AtomicUsize::new(0), AtomicUsize::new(0), AtomicUsize::new(0));
    let write = |server: &Mutex<Server>| {
        for number in std::iter::repeat_with(|| next.fetch_add(1, Ordering::SeqCst))
            .take_while(|&at| at < WRITES)
        {
            let (route, body) = match number % 2 {
                0 => (
                    "/api/wrong",
                    json!({ "question": format!("Shared {}?", number % 20), "comment": number.to_string() }),
                ),
                _ => (
                    "/api/review/resolve",
                    json!({ "questions": [format!("Own {number}?")], "outcome": "written", "answer": number.to_string() }),
                ),
            };
            wait_until(|| {
                let address = server.lock().unwrap().address.clone();
                number < allowed.load(Ordering::SeqCst) && is_acknowledged(&address, route, &body)
            });
            done.fetch_add(1, Ordering::SeqCst);
        }
    };
    std::thread::scope(|scope| {
        for server in servers.iter().flat_map(|server| [server; 4]) {
            scope.spawn(move || write(server));
        }
        for kill in 0..KILLS {
            let (server, so_far) = (&servers[kill % 2], kill * WRITES / KILLS);
            if kill % 10 == 0 {
                limit_files(&server.lock().unwrap(), 1000);
            }
            allowed.store(so_far + WRITES / KILLS, Ordering::SeqCst);
            while done.load(Ordering::SeqCst) < so_far + kill % 7 {
                std::thread::yield_now();
            }
            let mut server = server.lock().unwrap();
            server.child.kill().unwrap();
            scratch.write("pins.csv", "question,answer\nOwn 1?,An old copy.\n");
            scratch.write("log.jsonl", if kill % 2 == 0 { "" } else { "{\"question\":\"Sha" });
            *server = start();
        }
    });
    let rows = exported(&scratch, &options);
    let texts =
        rows.iter().flat_map(|row| [&row["comments"], &row["pinned"]]).filter_map(Value::as_str);
    let kept =
        BTreeSet::from_iter(texts.flat_map(str::lines).map(|line| line.parse::<usize>().unwrap()));
    assert_eq!(kept, BTreeSet::from_iter(0..WRITES));
}

#[cfg(target_os = "linux")]
#[test]
fn two_servers_lose_nothing_to_kills_a_full_disk_or_a_spreadsheet() {
    assert_two_servers_lose_nothing("index.db");
}
