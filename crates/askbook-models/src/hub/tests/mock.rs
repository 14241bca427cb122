//! A hub on loopback, whose replies each test scripts.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::dns::{Name, Resolve, Resolving};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::hub::environment::Environment;
use crate::hub::{Hub, System};
use crate::progress::{Event, Progress};

pub const MODEL: &str = "a/b";
pub const CONFIG: &str = "{}";
pub const WEIGHTS: &str = "the weights";
/// From `git hash-object`; that of the weights is of their LFS pointer.
const CONFIG_ID: &str = "9e26dfeeb6e641a33dae4961196235bdb965b21b";
const WEIGHTS_ID: &str = "6bc931a8f519bc162b0f75758f4e4d347bf73426";
/// From `sha256sum`.
pub const WEIGHTS_SHA256: &str = "f38329d231164082b94f28edf29bff349b44403e09fc4057d65b31051f4ae6b5";

#[derive(Clone, Debug)]
pub struct Request {
    pub is_head: bool,
    pub path: String,
    pub range_start: Option<usize>,
    pub authorization: Option<String>,
}

impl Request {
    pub fn is_listing(&self) -> bool {
        self.path.contains("/tree/")
    }

    pub fn gets_weights(&self) -> bool {
        !self.is_head && self.path.ends_with("model.safetensors")
    }
}

#[derive(Clone)]
pub enum Reply {
    Good,
    Status(u16),
    RateLimited {
        retry_after: &'static str,
    },
    Redirect {
        origin: String,
    },
    /// Status 200, whatever range was asked for.
    Whole(&'static str),
    /// The right head, and then the connection closes after so many bytes.
    CutAfter(usize),
    /// The same with no `Content-Length`.
    CutUnmarkedAfter(usize),
    StallAfter(usize),
    Silent,
    /// One file of the listing, and a link to the others.
    FirstPage {
        next: String,
    },
}

type Script = Box<dyn FnMut(&Request) -> Reply + Send>;

pub struct Server {
    pub origin: String,
    script: Arc<Mutex<Script>>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            origin: format!("http://{}", listener.local_addr().unwrap()),
            script: Arc::new(Mutex::new(Box::new(|_| Reply::Good))),
            requests: Arc::default(),
        };
        let (script, requests) = (server.script.clone(), server.requests.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let Some(request) = read_request(&stream) else { continue };
                requests.lock().unwrap().push(request.clone());
                let reply = script.lock().unwrap()(&request);
                std::thread::spawn(move || write_reply(stream, &request, &reply));
            }
        });
        server
    }

    /// Also forgets the requests so far.
    pub fn script(&self, script: impl FnMut(&Request) -> Reply + Send + 'static) {
        *self.script.lock().unwrap() = Box::new(script);
        self.requests.lock().unwrap().clear();
    }

    pub fn always(&self, reply: Reply) {
        self.script(move |_| reply.clone());
    }

    /// Gives these replies in turn to the requests chosen, and good ones after them and to others.
    pub fn in_turn(
        &self,
        is_chosen: fn(&Request) -> bool,
        replies: impl IntoIterator<Item = Reply, IntoIter: Send + 'static>,
    ) {
        let mut replies = replies.into_iter();
        self.script(move |request| match is_chosen(request) {
            true => replies.next().unwrap_or(Reply::Good),
            false => Reply::Good,
        });
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn count(&self, in_path: &str) -> usize {
        self.requests()
            .iter()
            .filter(|request| !request.is_head && request.path.contains(in_path))
            .count()
    }

    /// The byte at which each request for the weights began.
    pub fn weights_offsets(&self) -> Vec<usize> {
        let requests = self.requests().into_iter().filter(Request::gets_weights);
        requests.map(|request| request.range_start.unwrap_or(0)).collect()
    }
}

fn read_request(stream: &TcpStream) -> Option<Request> {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let lines: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let header = |prefix: &str| lines.iter().find_map(|line| line.strip_prefix(prefix));
    let range = header("range: bytes=").and_then(|range| range.split_once('-'));
    Some(Request {
        is_head: lines.first()?.starts_with("HEAD"),
        path: lines.first()?.split(' ').nth(1)?.to_owned(),
        range_start: range.map(|(start, _)| start.parse().unwrap()),
        authorization: header("authorization:").map(|value| value.trim().to_owned()),
    })
}

fn listing() -> Vec<Value> {
    vec![
        json!({ "type": "file", "path": "config.json", "size": CONFIG.len(), "oid": CONFIG_ID }),
        json!({ "type": "file", "path": "model.safetensors", "size": WEIGHTS.len(), "oid": WEIGHTS_ID, "lfs": {} }),
        json!({ "type": "file", "path": "b-q4_k_m.gguf", "size": WEIGHTS.len(), "oid": WEIGHTS_ID, "lfs": {} }),
        json!({ "type": "file", "path": "b.Q8_0.gguf", "size": 1, "oid": "unused", "lfs": {} }),
        json!({ "type": "directory", "path": "onnx", "size": 0, "oid": "unused" }),
        json!({ "type": "file", "path": "onnx/config.json", "size": 1, "oid": "unused" }),
        json!({ "type": "file", "path": "../config.json", "size": 1, "oid": "unused" }),
    ]
}

fn content(request: &Request) -> String {
    let whole = match request.path.as_str() {
        path if path.ends_with("page=2") => json!(listing()[1..]).to_string(),
        _ if request.is_listing() => json!(listing()).to_string(),
        path if path.ends_with("model.safetensors") || path.ends_with(".gguf") => {
            WEIGHTS.to_owned()
        }
        _ => CONFIG.to_owned(),
    };
    whole[request.range_start.unwrap_or(0)..].to_owned()
}

fn write_reply(mut stream: TcpStream, request: &Request, reply: &Reply) {
    let none = String::new;
    let (status, mut headers, body) = match reply {
        Reply::Status(status) => (*status, none(), none()),
        Reply::RateLimited { retry_after } => {
            (429, format!("Retry-After: {retry_after}\r\n"), none())
        }
        Reply::Redirect { origin } => {
            (302, format!("Location: {origin}{}\r\n", request.path), none())
        }
        Reply::Whole(body) => (200, none(), (*body).to_owned()),
        Reply::FirstPage { next } => {
            (200, format!("Link: <{next}>; rel=\"next\"\r\n"), json!(listing()[..1]).to_string())
        }
        _ if request.range_start.is_some() => (206, none(), content(request)),
        _ => (200, none(), content(request)),
    };
    if !matches!(reply, Reply::CutUnmarkedAfter(_)) {
        headers += &format!("Content-Length: {}\r\n", body.len());
    }
    let etag = if body == WEIGHTS { WEIGHTS_SHA256 } else { CONFIG_ID };
    let revision =
        request.path.split('/').nth(4).filter(|revision| revision.len() == 40).unwrap_or("abc");
    headers += &format!("ETag: \"{etag}\"\r\nX-Repo-Commit: {revision}\r\n");
    let sent = match reply {
        _ if request.is_head => "",
        Reply::CutAfter(bytes) | Reply::CutUnmarkedAfter(bytes) | Reply::StallAfter(bytes) => {
            &body[..body.len().min(*bytes)]
        }
        _ => &body,
    };
    if !matches!(reply, Reply::Silent) {
        let text = format!("HTTP/1.1 {status} X\r\n{headers}Connection: close\r\n\r\n{sent}");
        stream.write_all(text.as_bytes()).ok();
    }
    if matches!(reply, Reply::Silent | Reply::StallAfter(_)) {
        // Until the client gives up and closes the connection.
        std::io::copy(&mut stream, &mut std::io::sink()).ok();
    }
}

/// Fails every lookup without making one, so that no test can leave loopback by name.
struct NoDns;

impl Resolve for NoDns {
    fn resolve(&self, _: Name) -> Resolving {
        Box::pin(async { Err("no such name".into()) })
    }
}

pub fn environment(variables: &[(&str, &str)], user_home: Option<PathBuf>) -> Environment {
    let variables = variables.iter().map(|(name, value)| (name.into(), value.into())).collect();
    Environment { variables, user_home }
}

/// A `Hub` that asks a `Server`, records its waits in place of waiting, and has a home of its own.
pub struct Mock {
    pub hub: Hub,
    pub server: Server,
    pub home: TempDir,
    events: Arc<Mutex<Vec<Event>>>,
    waits: Arc<Mutex<Vec<Duration>>>,
}

impl Mock {
    pub fn new() -> Self {
        Self::with_variables(&[])
    }

    pub fn with_variables(variables: &[(&str, &str)]) -> Self {
        let (server, home) = (Server::start(), TempDir::new().unwrap());
        let (events, waits) = (Arc::new(Mutex::new(Vec::new())), Arc::new(Mutex::new(Vec::new())));
        let (heard, waited) = (events.clone(), waits.clone());
        let own = [("HF_HOME", home.path().to_str().unwrap()), ("HF_ENDPOINT", &server.origin)];
        let mut hub = Hub::new(
            &environment(&[&own, variables].concat(), None),
            Progress::new(move |event| heard.lock().unwrap().push(event)),
        );
        hub.system = System {
            sleep: Arc::new(move |wait| waited.lock().unwrap().push(wait)),
            free_bytes: |_| None,
            http_builder: || reqwest::Client::builder().no_proxy().dns_resolver(NoDns),
        };
        Self { hub, server, home, events, waits }
    }

    /// The weights that a fetch of `MODEL` ends with.
    pub fn fetch_weights(&self) -> String {
        std::fs::read_to_string(self.hub.fetch(MODEL).unwrap().join("model.safetensors")).unwrap()
    }

    pub fn fetch_error(&self) -> String {
        format!("{:#}", self.hub.fetch(MODEL).unwrap_err())
    }

    pub fn partial_weights(&self) -> PathBuf {
        self.hub.repository_folder(MODEL).join(format!("blobs/{WEIGHTS_ID}.incomplete"))
    }

    /// Leaves the weights as a killed run would.
    pub fn leave_partial(&self, content: &str) {
        std::fs::create_dir_all(self.partial_weights().parent().unwrap()).unwrap();
        std::fs::write(self.partial_weights(), content).unwrap();
    }

    /// Downloads a model, and forgets that it did.
    pub fn prefetch(&self, name: &str) -> PathBuf {
        let folder = self.hub.fetch(name).unwrap();
        self.server.always(Reply::Good);
        self.take_events();
        folder
    }

    /// Since this or `take_notes` was last called.
    pub fn take_events(&self) -> Vec<Event> {
        std::mem::take(&mut self.events.lock().unwrap())
    }

    pub fn take_notes(&self) -> Vec<String> {
        let note = |event| if let Event::Note(note) = event { Some(note) } else { None };
        self.take_events().into_iter().filter_map(note).collect()
    }

    pub fn seconds_waited(&self) -> Vec<u64> {
        self.waits.lock().unwrap().iter().map(Duration::as_secs).collect()
    }
}

#[track_caller]
pub fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
}
