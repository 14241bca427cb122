//! Waits for a server from blocking code, until a deadline or until the caller gives up.

use std::ops::ControlFlow;
use std::pin::pin;
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};

use super::failure::Failure;

/// How often the caller is asked whether to go on waiting.
const POLL: Duration = Duration::from_millis(100);

/// Dropping it closes the connections that it waited on, which tells the server to stop.
pub struct Waiter {
    /// None only while it is dropped.
    runtime: Option<Runtime>,
    started: Instant,
    timeout: Duration,
}

impl Waiter {
    /// `timeout` is for all of its waits together.
    pub fn new(timeout: Duration) -> std::io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        Ok(Self { runtime: Some(runtime), started: Instant::now(), timeout })
    }

    /// `on_text` is given no text, and is called outside the runtime, so it may block.
    pub fn wait<T>(
        &self,
        future: impl Future<Output = Result<T, Failure>>,
        on_text: &mut dyn FnMut(&str) -> ControlFlow<()>,
    ) -> Result<T, Failure> {
        let mut future = pin!(future);
        while let Some(runtime) = &self.runtime
            && self.started.elapsed() < self.timeout
        {
            let polled = runtime.block_on(async { tokio::time::timeout(POLL, &mut future).await });
            if let Ok(outcome) = polled {
                return outcome;
            }
            if on_text("").is_break() {
                return Err(Failure::Cancelled);
            }
        }
        Err(Failure::TimedOut(self.timeout))
    }
}

/// A runtime that is simply dropped would wait for a DNS lookup that hangs.
impl Drop for Waiter {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
