//! One thread that owns the models and takes jobs from a bounded queue, and one that keeps the
//! index fresh meanwhile.

use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde::Serialize;
use tokio::sync::{oneshot, watch};

use super::Failure;
use crate::answer::{Answer, Settings};
use crate::collection::{Collection, Options, tidy};
use crate::document::{Hit, Problem};
use crate::model::threads;
use crate::progress::{Event, Progress};
use crate::retrieve::Retrieval;

/// Questions that may wait. At about a second each, the last waits about ten.
const QUEUE: usize = 8;
const LOOK_FOR_EDITS_EVERY: Duration = Duration::from_secs(1);
pub const MOST_HITS: usize = 50;

type Job = Box<dyn FnOnce(&mut Collection, &Settings) + Send>;

pub struct Engine {
    jobs: SyncSender<Job>,
    state: watch::Receiver<State>,
}

#[derive(Clone, Default, Serialize)]
pub struct State {
    pub ready: bool,
    /// What is being downloaded, loaded or indexed, if anything.
    pub activity: Option<String>,
    pub sample: bool,
    /// No generator is loaded, so there is no answering without the documents.
    pub quotes_only: bool,
    pub model: Option<String>,
    pub documents: usize,
    pub passages: usize,
    /// The first files.
    pub topics: Vec<Topic>,
    pub problems: Vec<Problem>,
    #[serde(skip)]
    fatal: Option<String>,
    #[serde(skip)]
    replaced: u32,
}

#[derive(Clone, Serialize)]
pub struct Topic {
    path: String,
    title: String,
}

impl Engine {
    /// Returns once the index is open. Questions wait until it is built and the models are loaded.
    pub fn start(options: Options, settings: Settings, progress: &Progress) -> Result<Self> {
        let (state, watched) = watch::channel(State {
            sample: options.is_sample(),
            quotes_only: !settings.needs(&options.models).generator,
            ..State::default()
        });
        let (jobs, queue) = sync_channel(QUEUE);
        let mut answering = Collection::open_with(options.clone(), reporting(&state, progress))?;
        let mut indexing = Collection::open_with(
            Options { rebuild: false, ..options },
            reporting(&state, progress),
        )?;
        let progress = progress.clone();
        std::thread::spawn(move || {
            let ready = answering
                .update()
                .and_then(|_| answering.load_models(&settings))
                .and_then(|()| indexing.follow_replacement(answering.replaced))
                .and_then(|()| publish(&answering, &state));
            if let Err(error) = ready {
                return state.send_modify(|state| state.fatal = Some(format!("{error:#}")));
            }
            state.send_modify(|state| {
                (state.ready, state.model) = (true, answering.models.generator_in_use())
            });
            let watched = state.subscribe();
            std::thread::spawn(move || keep_fresh(indexing, &state, &progress));
            work(answering, &settings, &queue, &watched);
        });
        Ok(Self { jobs, state: watched })
    }

    pub fn state(&self) -> State {
        self.state.borrow().clone()
    }

    pub fn is_sample(&self) -> bool {
        self.state.borrow().sample
    }

    pub fn is_ready(&self) -> bool {
        self.state.borrow().ready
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
        self.run(move |collection, settings, is_abandoned| {
            let settings = if rag { settings.clone() } else { settings.clone().without_rag() };
            let mut go_on = |_: &str| {
                if is_abandoned() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            collection.follow_up(&question, &history, &settings, &mut go_on)
        })
        .await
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
        collection.report.problems.clone_from(&state.borrow().problems);
        // If this fails, the job meets the damaged file and reports that.
        let replaced = state.borrow().replaced;
        collection.follow_replacement(replaced).ok();
        // One request's panic must not end the service.
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| job(&mut collection, settings)))
            .ok();
    }
}

fn keep_fresh(mut collection: Collection, state: &watch::Sender<State>, progress: &Progress) {
    // Sharing the thread pool would make each step of an answer wait for a batch of passages.
    threads::work_alone();
    let (mut published, mut last_error) = (None, None);
    while !state.is_closed() {
        std::thread::sleep(LOOK_FOR_EDITS_EVERY);
        let refreshed = collection.update().and_then(|report| {
            let version = Some((collection.snapshot()?.generation()?, report.problems));
            if published != version {
                publish(&collection, state)?;
                published = version;
            }
            Ok(())
        });
        let error = refreshed
            .err()
            .map(|error| format!("The index cannot be brought up to date: {error:#}."));
        if let Some(error) = error.as_ref().filter(|_| error != last_error) {
            progress.note(error);
        }
        last_error = error;
    }
}

fn publish(collection: &Collection, state: &watch::Sender<State>) -> Result<()> {
    const TOPICS: usize = 500;
    let topic = |(path, mut title): (String, String)| {
        title.truncate(title.find(" > ").unwrap_or(title.len()));
        Topic { path, title }
    };
    let topics = collection.snapshot()?.headings(TOPICS)?.into_iter().map(topic).collect();
    state.send_modify(|state| {
        state.replaced = collection.replaced;
        let report = &collection.report;
        (state.documents, state.passages) = (report.documents, report.passages);
        (state.topics, state.problems, state.activity) = (topics, report.problems.clone(), None);
    });
    Ok(())
}

/// Passes progress on, and keeps it in the state for the page to show.
fn reporting(state: &watch::Sender<State>, progress: &Progress) -> Progress {
    let (state, progress) = (state.clone(), progress.clone());
    Progress::new(move |event| {
        let percent = |done: &u64, total: &u64| 100 * done / total.max(&1);
        let activity = match &event {
            Event::Download { model, done, total } => {
                Some(format!("Downloading {model}, {}%", percent(done, total)))
            }
            Event::Index { done, total } => {
                Some(format!("Reading the documents, {}%", percent(done, total)))
            }
            Event::Working(what) => Some((*what).to_owned()),
            Event::Idle | Event::Note(_) => None,
        };
        state.send_modify(|state| state.activity = activity);
        progress.send(event);
    })
}
