//! Clients that are idle, slow or deaf hold up neither other clients nor the server's exit.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::scratch::*;
use crate::serve::{LEAVE, start};
use crate::server::*;
use crate::wait::wait_until;

const HALF_A_HEAD: &str = "GET /health HTTP/1.1\r\nHost: loc";
const HALF_A_BODY: &str = "POST /api/ask HTTP/1.1\r\nHost: localhost\r\n\
    Content-Type: application/json\r\nContent-Length: 9000\r\n\r\n{\"question\":";

fn crowd(server: &Server, size: usize) -> Vec<TcpStream> {
    rlimit::increase_nofile_limit(8192).unwrap();
    let openings = ["", HALF_A_HEAD, HALF_A_BODY].into_iter().cycle();
    openings.take(size).map(|sent| server.connect(sent)).collect()
}

fn assert_sigterm_ends(server: &mut Server) {
    let signalled = Instant::now();
    server.terminate();
    wait_until(|| server.child.try_wait().unwrap().is_some());
    assert!(signalled.elapsed() < Duration::from_secs(15));
    assert!(server.child.wait().unwrap().success());
}

/// Sends `piece` again and again, and reads nothing, until the server hangs up.
fn send_until_closed(mut stream: TcpStream, piece: &str) {
    stream.set_nonblocking(true).unwrap();
    let mut unsent = piece.as_bytes();
    wait_until(|| match stream.write(unsent) {
        Ok(sent) => {
            unsent = if sent == unsent.len() { piece.as_bytes() } else { &unsent[sent..] };
            false
        }
        Err(error) => error.kind() != ErrorKind::WouldBlock,
    });
}

#[test]
fn two_thousand_stalled_connections_starve_neither_health_nor_the_indexer_nor_sigterm() {
    let scratch = Scratch::new(&[("leave.md", "Staff get 21 days of leave.")]);
    let options = [&ON_DOCS[..], &["--quote"]].concat();
    let mut server = Server::start_after("ulimit -n 1024", &scratch, &options);
    says(&server.ask(LEAVE), &["21"]);
    let _stalled = crowd(&server, 2000);
    let asked = Instant::now();
    assert_eq!(server.json("/health", Value::Null)["ready"], true);
    assert!(asked.elapsed() < Duration::from_secs(10));

    scratch.write("docs/soup.md", "Soup is at noon.");
    wait_until(|| server.json("/api/status", Value::Null)["documents"] == 2);
    let _more = crowd(&server, 30);
    server.json("/health", Value::Null);
    assert_sigterm_ends(&mut server);
}

#[test]
fn a_client_that_stops_sending_or_never_reads_is_cut_off() {
    let (_scratch, server) = start(&["--quote"], "");
    let kept_alive = server.connect("GET /page.css HTTP/1.1\r\nHost: localhost\r\n\r\n");
    let [idle, half_a_head, half_a_body] = crowd(&server, 3).try_into().unwrap();
    let pages = "GET /page.js HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(200);
    std::thread::scope(|scope| {
        scope.spawn(|| send_until_closed(server.connect(""), &pages));
        scope.spawn(|| send_until_closed(server.connect(HALF_A_BODY), " "));
    });
    for mut stream in [idle, half_a_head, kept_alive] {
        stream.read_to_end(&mut Vec::new()).expect("the server closes it");
    }
    assert_eq!(read(half_a_body).status, 408);
}

#[test]
fn a_question_waits_out_a_slow_download_and_is_told_when_the_server_stops() {
    // A hub whose reply never ends keeps the server from getting ready.
    let hub = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let setup = format!(
        "unset HF_HUB_OFFLINE HF_HUB_CACHE HUGGINGFACE_HUB_CACHE HF_TOKEN && \
         export NO_PROXY=127.0.0.1 HF_HOME=hub HF_ENDPOINT=http://{}",
        hub.local_addr().unwrap()
    );
    std::thread::spawn(move || {
        let (mut stream, _) = hub.accept().unwrap();
        BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n").unwrap();
        send_until_closed(stream, " ");
    });
    let scratch = Scratch::new(&[("leave.md", "Staff get 21 days of leave.")]);
    let mut server = Server::start_after(&setup, &scratch, &ON_DOCS);
    let question = server.open("/api/ask", &[], &json!({ "question": LEAVE }));
    assert_eq!(server.json("/health", Value::Null)["ready"], false);
    // It outlasts the bound on connections, and then the longest time-out.
    drop(crowd(&server, 300));
    send_until_closed(server.connect(HALF_A_BODY), " ");
    assert_sigterm_ends(&mut server);
    let reply = read(question);
    assert_eq!(reply.status, 503);
    holds(&reply.body, &["stopping"]);
}
