//! Control characters in documents and in their names are shown as text.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::scratch::*;
use crate::serve::LEAVE;
use crate::server::*;
use crate::wait::wait_until;

const NAME: &str = "le\nave\u{202E}.txt";
const READABLE: &str = "שלום 👩\u{200D}💻";

fn documents() -> Scratch {
    Scratch::new(&[(NAME, &format!("Staff get 21 days of leave \u{202E}({READABLE})."))])
}

#[test]
fn on_the_chat_route() {
    let scratch = documents();
    let server = Server::start(&scratch, &[&ON_DOCS[..], &["--quote"]].concat(), "");
    let chat = json!({ "messages": [{ "role": "user", "content": LEAVE }] });
    let body = server.send("/v1/chat/completions", &[], chat).body;
    assert!(!body.contains('\u{202E}'));
    let reply: Value = serde_json::from_str(&body).unwrap();
    // Markdown shows two backslashes as one.
    let content = reply["choices"][0]["message"]["content"].as_str().unwrap();
    holds(content, &[r"\\u{202e}", READABLE, r"le\\nave\\u{202e}.txt"]);
    assert_eq!(reply["askbook"]["citations"][0]["path"], NAME);
}

#[test]
fn over_mcp() {
    let scratch = documents();
    let mut child = scratch.command(&[&["mcp", "--quote"], &ON_DOCS[..]].concat()).spawn().unwrap();
    let client = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    let search = json!({ "name": "search", "arguments": { "query": "leave" } });
    let mut input = child.stdin.take().unwrap();
    for message in [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": search }),
    ] {
        writeln!(input, "{message}").unwrap();
    }
    let output = BufReader::new(child.stdout.take().unwrap());
    let reader = std::thread::spawn(|| output.lines().nth(1));
    wait_until(|| reader.is_finished());
    child.kill().unwrap();
    child.wait().unwrap();
    let line = reader.join().unwrap().unwrap().unwrap();
    assert!(!line.contains('\u{202E}'));
    let reply: Value = serde_json::from_str(&line).unwrap();
    let hit = &reply["result"]["structuredContent"]["hits"][0];
    assert_eq!(hit["path"], r"le\nave\u{202e}.txt");
    holds(hit["text"].as_str().unwrap(), &[r"\u{202e}", READABLE]);
}

#[test]
fn in_the_terminal() {
    let scratch = documents();
    let search =
        |options: &[&str]| scratch.run(&[&["search", "leave"], &ON_DOCS[..], options].concat());
    holds(&search(&[]).out, &[r"le\nave\u{202e}.txt", r"\u{202e}", READABLE]);
    holds(&search(&["--context"]).out, &[r"le\nave\u{202e}"]);
    scratch.write("docs/o\nld.doc", "x");
    for command in ["index", "status"] {
        holds(&scratch.run(&[&[command], &ON_DOCS[..]].concat()).out, &[r"Not read: o\nld.doc"]);
    }
    let json = search(&["--json"]);
    assert!(!json.out.contains('\u{202E}'));
    assert_eq!(json.json()["hits"][0]["path"], NAME);
}
