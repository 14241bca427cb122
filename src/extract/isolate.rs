//! Keeps a parser that panics, hangs or runs out of stack or memory from costing more than its file.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};

use super::{Format, limits, parse};
use crate::document::Extraction;

const CRASHED: &str = "reading it crashed, so it is probably damaged. Open it and save it again";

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
            Some(helper) if format.is_binary() => {
                let mut command = Command::new(helper);
                in_child(
                    command.arg(COMMAND).arg(serde_json::to_string(&format)?),
                    bytes,
                    limits::time_for(bytes.len()),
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

/// The helper could not be started, which says nothing about the file.
#[derive(Debug, thiserror::Error)]
#[error("cannot start askbook's own file reader. Start askbook again")]
pub struct NoHelper;

pub(super) fn in_child(
    command: &mut Command,
    bytes: &[u8],
    patience: Duration,
) -> Result<Extraction> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .context(NoHelper)?;
    let (mut input, mut output) = child.stdin.take().zip(child.stdout.take()).context(NoHelper)?;
    let (sender, receiver) = mpsc::channel();
    let reply = std::thread::scope(|scope| {
        scope.spawn(move || input.write_all(bytes));
        scope.spawn(move || {
            let mut reply = Vec::new();
            output.read_to_end(&mut reply).ok();
            sender.send(reply)
        });
        let reply = receiver.recv_timeout(patience);
        child.kill().ok();
        reply
    });
    child.wait()?;
    let reply = reply.map_err(|_| {
        anyhow!("reading it took over {} seconds. Save it again, or split it", patience.as_secs())
    })?;
    let outcome: Result<Extraction, String> =
        serde_json::from_slice(&reply).map_err(|_| anyhow!(CRASHED))?;
    outcome.map_err(|reason| anyhow!(reason))
}
