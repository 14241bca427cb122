//! The generator on an OpenAI-compatible server.

use std::net::TcpListener;

use serde_json::json;

use crate::model_server::{ModelServer, saying, whole};
use crate::scratch::*;
use crate::server::{Server, read};

const QUESTION: &str = "How many days of leave do staff get?";
const SENTENCE: &str = "As the board decided long ago, staff get 26 days of leave.";
const REPLY: &str = "Staff get 26 days of leave.";

fn leave() -> Scratch {
    Scratch::new(&[("leave.md", SENTENCE)])
}

fn using(url: &str) -> Vec<&str> {
    [&["--model-url", url, "--model", "their:7b"], &SMALL_JUDGE[..]].concat()
}

/// The URL of a server that has stopped.
pub fn stopped_url() -> String {
    format!("http://{}/v1", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
}

#[test]
fn the_servers_answer_is_shown_if_it_passes_the_check() {
    let (scratch, server) = (leave(), ModelServer::start(|_| saying(REPLY)));
    let arguments = [&["ask", QUESTION, "--json"], &ON_DOCS[..], &using(&server.url)].concat();
    let mut command = scratch.command(&arguments);
    // The proxy is not for this machine's own addresses.
    command.env("ASKBOOK_MODEL_KEY", "s3cret").env("http_proxy", stopped_url());
    let run = finish(command.env_remove("no_proxy").env_remove("NO_PROXY"), "");
    let answer = run.json();
    assert_eq!([&answer["answer"], &answer["origin"]], [REPLY, "generated"], "{answer}");
    assert_eq!(answer["model"], "their:7b");
    assert!(!run.err.contains("leave this machine"), "{}", run.err);
    let request = server.request();
    holds(&request.head, &["Bearer s3cret"]);
    holds(&request.body["messages"].to_string(), &["26 days", QUESTION]);

    let liar = ModelServer::start(|_| saying("Staff get 40 days of leave."));
    let answer = scratch.json(&[&["ask", QUESTION], &using(&liar.url)[..]].concat());
    assert_eq!([&answer["answer"], &answer["origin"]], [SENTENCE, "quoted"]);
}

#[test]
fn with_the_server_down_checked_quotes_and_basic_fails() {
    let (scratch, url) = (leave(), stopped_url());
    let ask = [&["ask", QUESTION], &using(&url)[..]].concat();
    let answer = scratch.json(&ask);
    assert_eq!([&answer["answer"], &answer["origin"]], [SENTENCE, "quoted"]);
    assert!(answer["model"].is_null(), "{answer}");
    holds(&answer["notes"].to_string(), &["quoted", &url, "cannot be reached", "Start it"]);
    let basic = [&ask[..], &ON_DOCS, &["--pipeline", "basic"]].concat();
    scratch.run(&basic).fails_with(&[&url, "cannot be reached", "Start it"]);

    scratch.write("questions.csv", format!("question,answers\n{QUESTION},26"));
    let eval = scratch.run(&[&["eval", "questions.csv"], &ON_DOCS[..], &using(&url)].concat());
    holds(&eval.err, &["1 answer", "cannot be reached"]);
}

#[test]
fn compare_eval_and_serve_take_the_server_from_the_settings() {
    let (scratch, server) = (leave(), ModelServer::start(|_| saying(REPLY)));
    scratch.write("askbook.toml", format!("model-url = \"{}\"\nmodel-timeout = 90", server.url));
    let model = &[&using("")[2..], &["--config", "askbook.toml"]].concat()[..];

    let comparison = scratch.json(&[&["compare", QUESTION], model].concat());
    for column in ["without_rag", "with_rag", "with_rule", "checked"] {
        assert_eq!(comparison["rows"][0][column]["answer"], REPLY, "{column}");
    }
    scratch.write("questions.csv", format!("question,answers\n{QUESTION},26"));
    let report = scratch.json(&[&["eval", "questions.csv"], model].concat());
    assert_eq!([&report["model"], &report["results"][0]["answer"]], ["their:7b", REPLY]);
    let served = Server::start(&scratch, &[&ON_DOCS, model].concat(), "");
    assert_eq!(served.ask(QUESTION)["answer"], REPLY);
}

#[test]
fn the_api_streams_its_progress_only_to_a_client_that_asks_for_it() {
    let (scratch, writer) = (leave(), ModelServer::start(|_| saying(REPLY)));
    let server = Server::start(&scratch, &[&ON_DOCS[..], &using(&writer.url)].concat(), "");
    let ask = |body| read(server.open("/api/ask", &[], &body)).body;
    let progress = ask(json!({ "question": QUESTION, "progress": true }));
    let sentence = json!({ "sentence": REPLY }).to_string();
    holds(
        &progress,
        &["{\"reading\":[", SENTENCE, "{\"evidence\":", &sentence, "\"answered\":true"],
    );
    let released = ask(json!({ "question": format!("{QUESTION} "), "stream": true }));
    holds(&released, &["{\"evidence\":", "\"answered\":true"]);
    assert_eq!(released.lines().filter(|line| line.starts_with('{')).count(), 2);
}

#[test]
fn the_terminal_shows_a_written_sentence_once() {
    let (scratch, writer) = (leave(), ModelServer::start(|_| saying(REPLY)));
    let run = scratch.run(&[&["ask", QUESTION], &ON_DOCS[..], &using(&writer.url)].concat());
    assert!(run.out.starts_with(&format!("{REPLY}\n\nSource: leave.md")), "{}", run.out);
}

#[test]
fn a_server_elsewhere_is_announced_before_anything_is_sent() {
    // Small talk ends before the generator, so the name is never looked up.
    let ask = [&["ask", "Hello"], &ON_DOCS[..], &using("http://llm.invalid/v1")].concat();
    let run = leave().run(&ask);
    assert_eq!(run.code, 0, "{}", run.err);
    holds(&run.err, &["leave this machine", "http://llm.invalid/v1", "unencrypted"]);
    assert!(!leave().run(&[&ask[..], &["--quote"]].concat()).err.contains("leave this machine"));
}

#[test]
fn status_and_download_name_the_server_and_fetch_no_generator() {
    let (scratch, url) = (leave(), stopped_url());
    let status = scratch.run(&[&["status", "--json"], &using(&url)[..6]].concat()).json();
    let expected = json!({ "name": "their:7b", "downloaded": false, "url": url });
    assert_eq!(status["models"]["generator"], expected);
    let download = scratch.run(&[&["download"], &using(&url)[..]].concat());
    holds(&download.out, &["ready", "MiniLM", "served", "their:7b", &url]);
    scratch.run(&["bench", "--model-url", &url]).fails_with(&["bench", "--model-url"]);
}

#[test]
fn a_bad_url_is_an_error_at_once() {
    leave()
        .run(&["ask", QUESTION, "--model-url", "localhost:11434"])
        .fails_with(&["--model-url", "http://127.0.0.1:11434/v1"]);
    let options = askbook::Options::default().model_url("http://me:hunter2@localhost/v1");
    assert!(!format!("{options:?}").contains("hunter2"));
    let error = askbook::Collection::open(options).err().unwrap();
    holds(&error.to_string(), &["password", "ASKBOOK_MODEL_KEY"]);
}

#[test]
fn the_library_uses_the_servers_only_model() {
    let server = ModelServer::start(|request| match request.head.starts_with("GET") {
        true => whole("200 OK", json!({ "data": [{ "id": "only" }] })),
        false => saying(REPLY),
    });
    let scratch = leave();
    let options = askbook::Options::default()
        .docs(scratch.path("docs"))
        .index(scratch.path("index.db"))
        .cache(std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"))
        .judge(GENERATOR)
        .min_score(0.0)
        .model_url(&server.url);
    let answer = askbook::Collection::open(options).unwrap().ask(QUESTION).unwrap();
    assert_eq!((answer.answer.as_str(), answer.model.as_deref()), (REPLY, Some("only")));
}
