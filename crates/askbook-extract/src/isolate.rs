//! Keeps a parser that panics, hangs or runs out of stack or memory from costing more than its file.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::format::Format;
use super::limits;
use super::parse::parse;
use crate::document::Extraction;

pub const CRASHED: &str =
    "reading it crashed, so it is probably damaged. Open it and save it again";

/// The hidden command that [`serve`] answers.
pub const COMMAND: &str = "read-isolated";

#[derive(Clone, Debug, Default)]
pub struct Extractor {
    /// An askbook binary to run the parsers of binary formats in. Without one, only panics are caught.
    pub helper: Option<PathBuf>,
}

impl Extractor {
    pub fn extract(&self, format: Format, bytes: &[u8]) -> Result<Extraction> {
        match &self.helper {
            Some(helper) if format.is_binary() || format.may_hold_scans() => {
                let mut command = Command::new(helper);
                in_child(
                    command.arg(COMMAND).arg(serde_json::to_string(&format)?),
                    bytes,
                    limits::time_for(
                        bytes.len(),
                        format.may_hold_scans() && crate::reads_pictures(),
                    ),
                )
            }
            _ => {
                std::panic::catch_unwind(|| parse(format, bytes)).unwrap_or_else(|_| bail!(CRASHED))
            }
        }
    }
}

/// The child's side: the file on standard input, and the outcome as JSON.
pub fn serve(format: &str) -> Result<String> {
    #[cfg(target_os = "linux")]
    rlimit::Resource::DATA.set(limits::PARSER_MEMORY, limits::PARSER_MEMORY).ok();
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    let outcome =
        parse(serde_json::from_str(format)?, &bytes).map_err(|error| format!("{error:#}"));
    Ok(serde_json::to_string(&outcome)?)
}

/// A failure that says nothing about the file.
#[derive(Debug, thiserror::Error)]
pub enum NotRead {
    #[error("cannot start askbook's own file reader. Start askbook again")]
    NoHelper,
    #[error("reading the documents was interrupted. Try again")]
    Interrupted,
}

/// The parser gave no outcome. A busy machine may be the cause, so the file is worth another try.
#[derive(Debug, thiserror::Error)]
pub enum Unfinished {
    #[error(
        "reading it took over {0} seconds. It will be tried again; if it fails again, save it anew or split it"
    )]
    TimedOut(u64),
    #[error(
        "reading it crashed or ran out of memory. It will be tried again; if it fails again, it is probably damaged, so save it anew"
    )]
    Crashed,
}

/// Ctrl-C reaches the child too, as does a service manager's stop.
#[cfg(unix)]
fn was_interrupted(status: ExitStatus) -> bool {
    const HANG_UP_INTERRUPT_AND_TERMINATE: [i32; 3] = [1, 2, 15];
    std::os::unix::process::ExitStatusExt::signal(&status)
        .is_some_and(|signal| HANG_UP_INTERRUPT_AND_TERMINATE.contains(&signal))
}

#[cfg(not(unix))]
fn was_interrupted(_: ExitStatus) -> bool {
    false
}

pub(super) fn in_child(
    command: &mut Command,
    bytes: &[u8],
    timeout: Duration,
) -> Result<Extraction> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .context(NotRead::NoHelper)?;
    let (mut input, mut output) =
        child.stdin.take().zip(child.stdout.take()).context(NotRead::NoHelper)?;
    let (sender, receiver) = mpsc::channel();
    let reply = std::thread::scope(|scope| {
        scope.spawn(move || input.write_all(bytes));
        scope.spawn(move || {
            let mut reply = Vec::new();
            output.read_to_end(&mut reply).ok();
            sender.send(reply)
        });
        let reply = receiver.recv_timeout(timeout);
        child.kill().ok();
        reply
    });
    ensure!(!was_interrupted(child.wait()?), NotRead::Interrupted);
    let reply = reply.map_err(|_| Unfinished::TimedOut(timeout.as_secs()))?;
    let outcome: Result<Extraction, String> =
        serde_json::from_slice(&reply).map_err(|_| Unfinished::Crashed)?;
    outcome.map_err(|reason| anyhow!(reason))
}
