//! A running `askbook serve` on loopback, and a plain client for it.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::scratch::Scratch;
use crate::wait::{DEADLINE, Lines};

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
        Self::spawn(command.env("ASKBOOK_TOKEN", token))
    }

    /// Starts it from a shell that first runs `setup`, such as `ulimit`.
    #[cfg(unix)]
    pub fn start_after(setup: &str, scratch: &Scratch, options: &[&str]) -> Self {
        let serve = scratch.command(&[&["serve", "--port", "0"], options].concat());
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{setup} && exec \"$@\""), "sh"]);
        shell.arg(serve.get_program()).args(serve.get_args()).current_dir(scratch.path(""));
        for (name, value) in serve.get_envs() {
            match value {
                Some(value) => shell.env(name, value),
                None => shell.env_remove(name),
            };
        }
        Self::spawn(shell.stdout(Stdio::piped()).stderr(Stdio::piped()))
    }

    fn spawn(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let line = Lines::of(child.stdout.take().unwrap()).next_line();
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
        self.connect(&format!("{method} {route} HTTP/1.1\r\n{head}\r\n\r\n{body}"))
    }

    /// A new connection on which this much has been sent.
    pub fn connect(&self, sent: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(DEADLINE)).unwrap();
        stream.set_write_timeout(Some(DEADLINE)).unwrap();
        stream.write_all(sent.as_bytes()).ok();
        stream
    }

    #[cfg(unix)]
    pub fn terminate(&self) {
        let kill = format!("kill -TERM {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Ends it, and gives what it wrote to standard error.
    pub fn notes(mut self) -> String {
        self.child.kill().unwrap();
        std::io::read_to_string(self.child.stderr.take().unwrap()).unwrap()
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
