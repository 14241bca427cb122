//! A running `askbook serve` on loopback, and a plain client for it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use serde_json::{Value, json};

use crate::scratch::Scratch;

pub struct Server {
    pub child: Child,
    pub address: String,
}

pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Server {
    pub fn start(scratch: &Scratch, options: &[&str], token: &str) -> Self {
        let mut command = scratch.command(&[&["serve", "--port", "0"], options].concat());
        let mut child = command.env("ASKBOOK_TOKEN", token).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, address: line.split('/').nth(2).unwrap().to_owned() }
    }

    pub fn open(&self, route: &str, headers: &[&str], body: &Value) -> TcpStream {
        let (method, body) =
            if body.is_null() { ("GET", String::new()) } else { ("POST", body.to_string()) };
        let mut lines = Vec::from_iter(headers.iter().map(|line| format!("{line}\r\n")));
        if !lines.concat().contains("Host:") {
            lines.push(format!("Host: {}\r\n", self.address));
        }
        let head = format!(
            "{}Connection: close\r\nContent-Type: application/json\r\nContent-Length: {}",
            lines.concat(),
            body.len()
        );
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream
            .write_all(format!("{method} {route} HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes())
            .ok();
        stream
    }

    pub fn send(&self, route: &str, headers: &[&str], body: Value) -> Reply {
        read(self.open(route, headers, &body))
    }

    pub fn json(&self, route: &str, body: Value) -> Value {
        let reply = self.send(route, &[], body);
        assert_eq!(reply.status, 200, "{}", reply.body);
        serde_json::from_str(&reply.body).unwrap()
    }

    pub fn ask(&self, question: &str) -> Value {
        self.json("/api/ask", json!({ "question": question }))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

pub fn read(mut stream: TcpStream) -> Reply {
    let mut text = String::new();
    stream.read_to_string(&mut text).ok();
    let (head, body) = text.split_once("\r\n\r\n").unwrap();
    Reply { status: head[9..12].parse().unwrap(), head: head.to_owned(), body: body.to_owned() }
}
