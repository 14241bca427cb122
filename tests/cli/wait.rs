//! Every way in which a test waits, each with a deadline, so that a fault fails and does not hang.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ExitStatus, Output};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

/// Long, because a first run also downloads the models.
pub const DEADLINE: Duration = Duration::from_mins(5);
/// For a whole command, which may download the default judge and run a question set.
const COMMAND_DEADLINE: Duration = Duration::from_mins(45);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < DEADLINE, "it did not happen in time");
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// A process that outlasts the deadline is killed.
#[track_caller]
pub fn exit_status(child: &mut Child) -> ExitStatus {
    let started = Instant::now();
    loop {
        if let Some(status) = child.try_wait().unwrap() {
            return status;
        }
        if started.elapsed() > COMMAND_DEADLINE {
            child.kill().unwrap();
            panic!("the process did not end in time");
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// `Child::wait_with_output`, with a deadline.
#[track_caller]
pub fn output_of(mut child: Child) -> Output {
    fn read_all(pipe: Option<impl Read>) -> Vec<u8> {
        let mut bytes = Vec::new();
        if let Some(mut pipe) = pipe {
            pipe.read_to_end(&mut bytes).unwrap();
        }
        bytes
    }
    drop(child.stdin.take());
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let stdout = std::thread::spawn(|| read_all(stdout));
    let stderr = std::thread::spawn(|| read_all(stderr));
    let status = exit_status(&mut child);
    Output { status, stdout: stdout.join().unwrap(), stderr: stderr.join().unwrap() }
}

/// The lines that a running process writes.
pub struct Lines(Receiver<String>);

impl Lines {
    pub fn of(pipe: impl Read + Send + 'static) -> Self {
        let (sender, receiver) = channel();
        // It reads to the end, so that the process never meets a closed pipe.
        std::thread::spawn(move || {
            for line in BufReader::new(pipe).lines().map_while(Result::ok) {
                sender.send(line).ok();
            }
        });
        Self(receiver)
    }

    #[track_caller]
    pub fn next_line(&self) -> String {
        self.0.recv_timeout(DEADLINE).expect("a line in time")
    }
}
