//! One thread that owns the models and takes jobs from a bounded queue.

use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::time::Instant;

use anyhow::{Result, anyhow};
use tokio::sync::{oneshot, watch};

use super::Failure;
use super::refresh::keep_fresh;
use super::state::{State, publish, reporting};
use crate::answer::{Answer, Settings};
use crate::collection::{Collection, Options, tidy};
use crate::document::Hit;
use crate::progress::Progress;
use crate::retrieve::Retrieval;

/// Questions that may wait. At about a second each, the last waits about ten.
const QUEUE: usize = 8;
pub const MOST_HITS: usize = 50;
const STALE_NOTE: &str = "The index cannot be brought up to date just now, so this may be from an old version of the documents.";

type Job = Box<dyn FnOnce(&mut Collection, &Settings) + Send>;

pub struct Engine {
    jobs: SyncSender<Job>,
    state: watch::Receiver<State>,
}

impl Engine {
    /// Returns once the index is open. Questions wait until it is built and the models are loaded.
    pub fn start(options: Options, settings: Settings, progress: &Progress) -> Result<Self> {
        let quotes_only = !settings.needs(&options.models).generator;
        let (state, watched) = watch::channel(State::starting(options.is_sample(), quotes_only));
        let (jobs, queue) = sync_channel(QUEUE);
        let mut answering = Collection::open_with(options.clone(), reporting(&state, progress))?;
        let indexing = Collection::open_with(
            Options { rebuild: false, pinned: None, ..options },
            reporting(&state, progress),
        )?;
        let progress = progress.clone();
        std::thread::spawn(move || {
            let ready =
                answering.update().and_then(|_| answering.load_models(&settings)).and_then(|()| {
                    state.send_modify(|state| state.model = answering.models.generator_in_use());
                    answering.reading(|open| publish(&state, &*open.snapshot()?, &open.report))
                });
            if let Err(error) = ready {
                return state.send_modify(|state| state.fatal = Some(format!("{error:#}")));
            }
            let watched = state.subscribe();
            std::thread::spawn(move || keep_fresh(indexing, &state, &progress));
            work(answering, &settings, &queue, &watched);
        });
        Ok(Self { jobs, state: watched })
    }

    pub fn state(&self) -> State {
        self.state.borrow().clone().at(Instant::now())
    }

    pub fn is_sample(&self) -> bool {
        self.state.borrow().sample
    }

    /// Ends when the engine can no longer work.
    pub async fn failed(&self) {
        self.state.clone().wait_for(|state| state.fatal.is_some()).await.ok();
    }

    pub fn outcome(&self) -> Result<()> {
        self.state().fatal.map_or(Ok(()), |reason| Err(anyhow!(reason)))
    }

    /// `history` holds the conversation's earlier questions, oldest first.
    pub async fn ask(
        &self,
        question: String,
        history: Vec<String>,
        rag: bool,
    ) -> Result<Answer, Failure> {
        tidy(&question).map_err(Failure::bad_request)?;
        if !rag && self.state.borrow().quotes_only {
            return Err(Failure::bad_request(
                "this server only quotes, so it cannot answer without the documents. Leave out no_rag, or start it without --quote and --no-judge",
            ));
        }
        let answering = self.run(move |collection, settings, is_abandoned| {
            let settings = if rag { settings.clone() } else { settings.clone().without_rag() };
            let mut go_on = |_: &str| {
                if is_abandoned() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            collection.follow_up(&question, &history, &settings, &mut go_on)
        });
        let mut answer = answering.await?;
        if rag && self.state().is_behind {
            answer.notes.push(STALE_NOTE.to_owned());
        }
        Ok(answer)
    }

    pub async fn search(&self, query: String, limit: Option<usize>) -> Result<Vec<Hit>, Failure> {
        tidy(&query).map_err(Failure::bad_request)?;
        let limit = limit.unwrap_or(5);
        if !(1..=MOST_HITS).contains(&limit) {
            return Err(Failure::bad_request(format!("top_k must be from 1 to {MOST_HITS}")));
        }
        self.run(move |collection, settings, _| {
            collection.search_with(&query, settings.retrieval.unwrap_or(Retrieval::CHECKED), limit)
        })
        .await
    }

    /// `job` is told whether its caller has gone, and is skipped if that happens while it waits.
    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Collection, &Settings, &dyn Fn() -> bool) -> Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let (reply, outcome) = oneshot::channel();
        let queued = self.jobs.try_send(Box::new(move |collection, settings| {
            if !reply.is_closed() {
                let result = job(collection, settings, &|| reply.is_closed());
                reply.send(result).ok();
            }
        }));
        if matches!(queued, Err(TrySendError::Full(_))) {
            return Err(Failure::busy());
        }
        let stopped = || {
            self.outcome()
                .err()
                .unwrap_or_else(|| anyhow!("askbook failed on this request. Try again"))
        };
        outcome.await.unwrap_or_else(|_| Err(stopped())).map_err(Failure::from)
    }
}

fn work(
    mut collection: Collection,
    settings: &Settings,
    queue: &Receiver<Job>,
    state: &watch::Receiver<State>,
) {
    for job in queue {
        let (report, generation) = {
            let state = state.borrow();
            (state.report.clone(), state.generation.clone())
        };
        collection.report = report;
        // A deleted file still serves until the indexer reports on the new one. If that cannot be
        // opened, the indexer meets the same failure and says so.
        if collection.index.is_replaced() && !collection.index.has_generation(&generation) {
            collection.index.reopen_if_replaced().ok();
        }
        // One request's panic must not end the service.
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| job(&mut collection, settings)))
            .ok();
    }
}
