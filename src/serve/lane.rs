//! A thread that owns a collection, and runs jobs on it from a bounded queue.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use tokio::sync::{oneshot, watch};

use super::Failure;
use super::queue::{Queue, Waiter};
use super::state::State;
use crate::answer::Settings;
use crate::collection::Collection;

pub struct Lane(Arc<Queue<Job>>);

/// The other end of a lane. Dropping either closes the queue, so that nobody waits for it.
pub struct Worker(Lane);

struct Job {
    run: Box<dyn FnOnce(Turn) + Send>,
    on_place: Box<dyn Fn(usize) + Send>,
}

enum Turn<'a> {
    Run(&'a mut Collection, &'a Settings),
    NoRoom,
}

impl Waiter for Job {
    fn moved(&self, ahead: usize) {
        if ahead > 0 {
            (self.on_place)(ahead);
        }
    }
}

impl Lane {
    pub fn new(capacity: usize) -> (Self, Worker) {
        let queue = Arc::new(Queue::new(capacity));
        (Self(queue.clone()), Worker(Self(queue)))
    }

    /// `job` is told whether its caller has gone, and is skipped if that happens while it waits.
    /// None means that it panicked, or that the worker has ended.
    pub async fn run<T: Send + 'static>(
        &self,
        due: Instant,
        on_place: impl Fn(usize) + Send + 'static,
        job: impl FnOnce(&mut Collection, &Settings, &dyn Fn() -> bool) -> Result<T> + Send + 'static,
    ) -> Option<Result<T, Failure>> {
        let (reply, outcome) = oneshot::channel();
        let run = Box::new(move |turn: Turn| {
            let result = match turn {
                _ if reply.is_closed() => return,
                Turn::NoRoom => Err(Failure::busy()),
                Turn::Run(collection, settings) => {
                    job(collection, settings, &|| reply.is_closed()).map_err(Failure::from)
                }
            };
            reply.send(result).ok();
        });
        if let Some(turned_away) = self.0.push(due, Job { run, on_place: Box::new(on_place) }) {
            (turned_away.run)(Turn::NoRoom);
        }
        outcome.await.ok()
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Worker {
    pub fn work(
        &self,
        mut collection: Collection,
        settings: &Settings,
        state: &watch::Receiver<State>,
    ) {
        while let Some(job) = self.0.0.pop() {
            let (report, generation) = {
                let state = state.borrow();
                (state.report.clone(), state.generation.clone())
            };
            collection.report = report;
            // A deleted file still serves until the indexer reports on the new one. If that cannot
            // be opened, the indexer meets the same failure and says so.
            if collection.index.is_replaced() && !collection.index.has_generation(&generation) {
                collection.index.reopen_if_replaced().ok();
            }
            // One request's panic must not end the service.
            let run = AssertUnwindSafe(|| (job.run)(Turn::Run(&mut collection, settings)));
            std::panic::catch_unwind(run).ok();
        }
    }
}
