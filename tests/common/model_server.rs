//! An OpenAI-compatible server on loopback, whose replies each test scripts.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

const DEADLINE: Duration = Duration::from_secs(60);

pub struct ModelServer {
    pub url: String,
    requests: Receiver<Request>,
}

pub struct Request {
    /// The request line and the headers.
    pub head: String,
    pub body: Value,
}

impl ModelServer {
    /// `script` gives all that is sent for a request. A reply that has neither a length nor an end
    /// is left open until the client hangs up.
    pub fn start(script: impl Fn(&Request) -> String + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let (record, requests) = channel();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                stream.set_read_timeout(Some(DEADLINE)).unwrap();
                let request = read_request(&stream);
                let reply = script(&request);
                stream.write_all(reply.as_bytes()).ok();
                let is_whole = reply.contains("Content-Length") || reply.contains("[DONE]");
                let has_hung_up = is_whole
                    || stream.read(&mut [0]).map_or_else(
                        |error| error.kind() == std::io::ErrorKind::ConnectionReset,
                        |count| count == 0,
                    );
                if has_hung_up {
                    record.send(request).ok();
                }
            }
        });
        Self { url, requests }
    }

    /// The next request whose reply was finished, or hung up on.
    pub fn request(&self) -> Request {
        self.requests.recv_timeout(DEADLINE).unwrap()
    }
}

fn read_request(stream: &TcpStream) -> Request {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while !head.ends_with("\r\n\r\n") && reader.read_line(&mut head).unwrap() > 0 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    Request { head, body: serde_json::from_slice(&body).unwrap_or_default() }
}

pub fn whole(status: &str, body: Value) -> String {
    let body = body.to_string();
    format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

/// The start of a streamed reply.
pub fn events(deltas: impl IntoIterator<Item = Value>) -> String {
    let event = |delta| format!("data: {}\n\n", json!({ "choices": [{ "delta": delta }] }));
    let events = String::from_iter(deltas.into_iter().map(event));
    format!("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n: a comment\n\n{events}")
}

pub fn words(text: &str) -> Vec<Value> {
    text.split_inclusive(' ').map(|word| json!({ "content": word })).collect()
}

pub fn end(reason: &str) -> String {
    let last = json!({ "choices": [{ "delta": {}, "finish_reason": reason }] });
    format!("data: {last}\n\ndata: [DONE]\n\n")
}

pub fn saying(text: &str) -> String {
    events(words(text)) + &end("stop")
}
