//! Downloads against a mock hub on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::progress::Event;

/// With their ids from `git hash-object`; that of the weights is of their LFS pointer.
const CONFIG: (&str, &str) = ("{}", "9e26dfeeb6e641a33dae4961196235bdb965b21b");
const WEIGHTS: (&str, &str) = ("the weights", "6bc931a8f519bc162b0f75758f4e4d347bf73426");

#[derive(Clone, Copy, PartialEq)]
enum Behaviour {
    Good,
    Slow,
    Silent,
    CutShort,
    ErrorPage,
    Down,
}

struct Mock {
    hub: Hub,
    behaviour: Arc<Mutex<Behaviour>>,
    requests: Arc<Mutex<Vec<String>>>,
    notes: Arc<Mutex<Vec<String>>>,
    home: TempDir,
}

impl Mock {
    fn new(behaviour: Behaviour) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (home, notes) = (TempDir::new().unwrap(), Arc::new(Mutex::new(Vec::new())));
        let heard = notes.clone();
        let hub = Hub {
            folder: home.path().join("askbook"),
            common_cache: home.path().join("hub"),
            endpoint: Some(format!("http://{}", listener.local_addr().unwrap())),
            offline: false,
            patience: Duration::from_secs(2),
            progress: Progress::new(move |event| {
                if let Event::Note(note) = event {
                    heard.lock().unwrap().push(note);
                }
            }),
        };
        let mock = Self {
            hub,
            behaviour: Arc::new(Mutex::new(behaviour)),
            requests: Arc::default(),
            notes,
            home,
        };
        let (behaviour, requests) = (mock.behaviour.clone(), mock.requests.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let (behaviour, requests) = (*behaviour.lock().unwrap(), requests.clone());
                std::thread::spawn(move || reply(stream.unwrap(), behaviour, &requests));
            }
        });
        mock
    }

    fn switch(&self, behaviour: Behaviour) {
        *self.behaviour.lock().unwrap() = behaviour;
        self.requests.lock().unwrap().clear();
    }

    fn requests_for(&self, part: &str) -> usize {
        self.requests.lock().unwrap().iter().filter(|request| request.contains(part)).count()
    }
}

fn reply(mut stream: TcpStream, behaviour: Behaviour, requests: &Mutex<Vec<String>>) {
    let lines: Vec<String> = BufReader::new(&stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let request = lines[0].clone();
    requests.lock().unwrap().push(request.clone());
    let listing = json!([
        { "type": "file", "path": "config.json", "size": CONFIG.0.len(), "oid": CONFIG.1 },
        { "type": "file", "path": "model.safetensors", "size": WEIGHTS.0.len(), "oid": WEIGHTS.1, "lfs": {} },
        { "type": "file", "path": "onnx/config.json", "size": 1, "oid": "unused" },
        { "type": "file", "path": "../config.json", "size": 1, "oid": "unused" },
    ]);
    let is_weights = request.contains("model.safetensors");
    let (status, body) = match behaviour {
        Behaviour::Silent => return std::thread::sleep(Duration::from_secs(20)),
        Behaviour::Down => (503, String::new()),
        _ if request.contains("Qwen") => (403, String::new()),
        _ if request.contains("/tree/") => (200, listing.to_string()),
        Behaviour::ErrorPage if is_weights => (200, "<p>Oops</p>".to_owned()),
        _ => (200, if is_weights { WEIGHTS.0 } else { CONFIG.0 }.to_owned()),
    };
    if behaviour == Behaviour::Slow {
        std::thread::sleep(Duration::from_millis(150));
    }
    let sent = match behaviour {
        _ if request.starts_with("HEAD") => "",
        Behaviour::CutShort if is_weights => &body[..4],
        _ => &body,
    };
    let (length, commit) = (body.len(), "c".repeat(40));
    let head = format!(
        "Content-Length: {length}\r\nETag: \"e\"\r\nX-Repo-Commit: {commit}\r\nConnection: close"
    );
    write!(stream, "HTTP/1.1 {status} X\r\n{head}\r\n\r\n{sent}").ok();
}

fn weights(folder: &Path) -> String {
    std::fs::read_to_string(folder.join("model.safetensors")).unwrap()
}

#[test]
fn a_full_cache_needs_no_request() {
    let mock = Mock::new(Behaviour::Good);
    assert_eq!(weights(&mock.hub.fetch("a/b").unwrap()), WEIGHTS.0);
    mock.switch(Behaviour::Silent);
    assert_eq!(weights(&mock.hub.fetch("a/b").unwrap()), WEIGHTS.0);
    assert_eq!(mock.requests_for(""), 0);
}

#[test]
fn offline_with_an_empty_cache_names_the_model_without_a_request() {
    let mock = Mock::new(Behaviour::Good);
    let error = Hub { offline: true, ..mock.hub.clone() }.fetch("a/b").unwrap_err().to_string();
    assert!(error.contains("a/b") && error.contains("HF_HUB_OFFLINE"), "{error}");
    assert_eq!(mock.requests_for(""), 0);
}

#[test]
fn two_first_runs_at_once_both_succeed_with_one_download() {
    let mock = Mock::new(Behaviour::Slow);
    std::thread::scope(|scope| {
        for run in [(); 2].map(|()| scope.spawn(|| mock.hub.fetch("a/b").unwrap())) {
            assert_eq!(weights(&run.join().unwrap()), WEIGHTS.0);
        }
    });
    assert_eq!(mock.requests_for("/tree/"), 1);
}

#[test]
fn a_partial_or_wrong_file_is_never_kept_and_the_next_run_succeeds() {
    for behaviour in [Behaviour::CutShort, Behaviour::ErrorPage, Behaviour::Silent] {
        let mock = Mock::new(behaviour);
        let error = mock.hub.fetch("a/b").unwrap_err().to_string();
        assert!(error.to_lowercase().contains("try again"), "{error}");
        assert!(mock.hub.local("a/b").is_none());
        assert!(!mock.hub.place("a/b", ".partial").join("model.safetensors").exists());
        mock.switch(Behaviour::Good);
        assert_eq!(weights(&mock.hub.fetch("a/b").unwrap()), WEIGHTS.0);
    }
}

#[test]
fn only_a_refused_default_is_replaced_and_the_refusal_is_remembered() {
    let mock = Mock::new(Behaviour::Down);
    assert!(mock.hub.fetch_generator(None).is_err());
    assert_eq!(mock.hub.default_generator(), GENERATOR);

    mock.switch(Behaviour::Good);
    assert_eq!(mock.hub.fetch_generator(None).unwrap().0, STAND_IN_GENERATOR);
    mock.switch(Behaviour::Good);
    mock.notes.lock().unwrap().clear();
    assert_eq!(mock.hub.fetch_generator(None).unwrap().0, STAND_IN_GENERATOR);
    assert_eq!(mock.requests_for(""), 0);
    assert!(
        matches!(&mock.notes.lock().unwrap()[..], [note] if note.contains(&format!("--model {GENERATOR}")))
    );

    assert!(mock.hub.fetch_generator(Some(GENERATOR)).unwrap_err().is::<Refused>());
    assert_eq!(mock.requests_for("Qwen"), 1);
}

#[test]
fn a_complete_snapshot_from_other_tools_is_used_as_it_is() {
    let mock = Mock::new(Behaviour::Silent);
    let repository = mock.home.path().join("hub/models--a--b");
    let snapshot = repository.join("snapshots/abc");
    for folder in [&snapshot, &repository.join("refs")] {
        std::fs::create_dir_all(folder).unwrap();
    }
    std::fs::write(repository.join("refs/main"), "abc").unwrap();
    for file in [
        "config.json",
        "model.safetensors",
        "tokenizer.json",
        "tokenizer_config.json",
        "generation_config.json",
    ] {
        assert!(mock.hub.local("a/b").is_none());
        std::fs::write(snapshot.join(file), "").unwrap();
    }
    assert_eq!(mock.hub.fetch("a/b").unwrap(), snapshot);
}
