//! One thread that owns the models and takes jobs from a bounded queue.

use std::ops::ControlFlow;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use anyhow::{Result, anyhow};
use askbook_models::Progress;
use tokio::sync::{oneshot, watch};

use super::Failure;
use super::cache::AnswerCache;
use super::queue::{self, Queue};
use super::refresh::keep_fresh;
use super::state::{State, publish, reporting};
use crate::answer::{Answer, Settings, Update};
use crate::collection::{Collection, Options, tidy, usable_history};
use crate::document::Hit;
use crate::retrieve::Retrieval;

pub const MOST_HITS: usize = 50;
const STALE_NOTE: &str = "The index cannot be brought up to date just now, so this may be from an old version of the documents.";

type Job = Box<dyn FnOnce(Turn) + Send>;

enum Turn<'a> {
    Run(&'a mut Collection, &'a Settings),
    NoRoom,
}

pub struct Engine {
    queue: Arc<Queue<Job>>,
    answers: Arc<Mutex<AnswerCache>>,
    state: watch::Receiver<State>,
}

/// Closes the queue when the engine's thread ends, so that nobody waits for it.
struct Worker(Arc<Queue<Job>>);

impl Drop for Worker {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl Engine {
    /// Returns once the index is open. Questions wait until it is built and the models are loaded.
    pub fn start(options: Options, settings: Settings, progress: &Progress) -> Result<Self> {
        let needs = settings.needs(&options.models);
        let quotes_only = !(needs.generator || needs.judge && settings.generate);
        let (state, watched) = watch::channel(State::starting(options.is_sample(), quotes_only));
        let queue = Arc::new(Queue::new());
        let worker = Worker(queue.clone());
        let options = Options { progress: reporting(&state, progress), ..options };
        let mut answering = Collection::open(options.clone())?;
        let indexing = Collection::open(Options { rebuild: false, pinned: None, ..options })?;
        let progress = progress.clone();
        std::thread::spawn(move || {
            let ready =
                answering.update().and_then(|_| answering.load_models(&settings)).and_then(|()| {
                    let judge = answering.models.judge_in_use().filter(|_| !quotes_only);
                    state.send_modify(|state| {
                        state.model = answering.models.generator_in_use().or(judge)
                    });
                    answering.reading(|open| publish(&state, &*open.snapshot()?, &open.report))
                });
            if let Err(error) = ready {
                return state.send_modify(|state| state.fatal = Some(format!("{error:#}")));
            }
            let watched = state.subscribe();
            std::thread::spawn(move || keep_fresh(indexing, &state, &progress));
            worker.work(answering, &settings, &watched);
        });
        Ok(Self { queue, answers: Arc::default(), state: watched })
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

    /// `history` holds the conversation's earlier questions, oldest first. `on_update` is told of
    /// the answer's progress.
    pub async fn ask(
        &self,
        question: String,
        history: Vec<String>,
        rag: bool,
        mut on_update: impl FnMut(Update) + Send + 'static,
    ) -> Result<Answer, Failure> {
        tidy(&question).map_err(Failure::bad_request)?;
        if !rag && self.state.borrow().quotes_only {
            return Err(Failure::bad_request(
                "this server only quotes, so it cannot answer without the documents. Leave out no_rag, or start it without --quote and --no-judge",
            ));
        }
        let (answers, history) = (self.answers.clone(), usable_history(&history));
        let due = queue::due(Instant::now(), question.chars().count());
        let answering = self.run_by(due, move |collection, settings, is_abandoned| {
            let mut listener = |update: Update| {
                on_update(update);
                if is_abandoned() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            if !rag {
                let settings = settings.clone().without_rag();
                return collection.ask_after(&question, &history, &settings, &mut listener);
            }
            let conversation = [std::slice::from_ref(&question), &history].concat();
            let mut answers = answers.lock().unwrap_or_else(PoisonError::into_inner);
            answers.get_or_answer(collection.version().ok(), conversation, || {
                collection.ask_after(&question, &history, settings, &mut listener)
            })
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
        self.run(move |collection, settings| {
            collection.search_with(&query, settings.retrieval.unwrap_or(Retrieval::CHECKED), limit)
        })
        .await
    }

    /// Runs a job that takes little time, before the questions that came with it.
    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Collection, &Settings) -> Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        self.run_by(Instant::now(), |collection, settings, _| job(collection, settings)).await
    }

    /// `job` is told whether its caller has gone, and is skipped if that happens while it waits.
    async fn run_by<T: Send + 'static>(
        &self,
        due: Instant,
        job: impl FnOnce(&mut Collection, &Settings, &dyn Fn() -> bool) -> Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let (reply, outcome) = oneshot::channel();
        let job: Job = Box::new(move |turn| {
            let result = match turn {
                _ if reply.is_closed() => return,
                Turn::NoRoom => Err(Failure::busy()),
                Turn::Run(collection, settings) => {
                    job(collection, settings, &|| reply.is_closed()).map_err(Failure::from)
                }
            };
            reply.send(result).ok();
        });
        if let Some(turned_away) = self.queue.push(due, job) {
            turned_away(Turn::NoRoom);
        }
        outcome.await.unwrap_or_else(|_| {
            self.outcome()?;
            Err(anyhow!("askbook failed on this request. Try again").into())
        })
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.queue.close();
    }
}

impl Worker {
    fn work(self, mut collection: Collection, settings: &Settings, state: &watch::Receiver<State>) {
        while let Some(job) = self.0.pop() {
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
            let run = AssertUnwindSafe(|| job(Turn::Run(&mut collection, settings)));
            std::panic::catch_unwind(run).ok();
        }
    }
}
