//! The models and the index behind every route.
//!
//! Questions that need the judge have a lane of their own, so that searching, browsing, pins and
//! answers that were given before never wait behind it.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use anyhow::{Result, anyhow};
use askbook_models::{Needs, Progress};
use tokio::sync::watch;

use super::cache::AnswerCache;
use super::lane::Lane;
use super::refresh::keep_fresh;
use super::state::{State, publish, reporting};
use super::{Failure, queue};
use crate::answer::{Answer, Settings, Update};
use crate::collection::{Collection, Options, tidy, usable_history};
use crate::document::Hit;
use crate::retrieve::Retrieval;

pub const MOST_HITS: usize = 50;
/// With a judge on two cores, the last waits a minute or two.
const MOST_WAITING_QUESTIONS: usize = 8;
/// The last waits about as long if all are searches, which are the slowest.
const MOST_WAITING_LOOKUPS: usize = 256;
const STALE_NOTE: &str = "The index cannot be brought up to date just now, so this may be from an old version of the documents.";

pub struct Engine {
    questions: Lane,
    lookups: Lane,
    answers: Arc<Mutex<AnswerCache>>,
    state: watch::Receiver<State>,
}

impl Engine {
    /// Returns once the index is open. Requests wait until it is built and their models are loaded.
    pub fn start(options: Options, settings: Settings, progress: &Progress) -> Result<Self> {
        let needs = settings.needs(&options.models);
        let quotes_only = !(needs.generator || needs.judge && settings.generate);
        let (state, watched) = watch::channel(State::starting(options.is_sample(), quotes_only));
        let (questions, answerer) = Lane::new(MOST_WAITING_QUESTIONS);
        let (lookups, looker) = Lane::new(MOST_WAITING_LOOKUPS);
        let options = Options { progress: reporting(&state, progress), ..options };
        let mut answering = Collection::open(options.clone())?;
        let options = Options { rebuild: false, ..options };
        let indexing = Collection::open(options.clone().without_pins())?;
        // Whatever it has to say, the first collection has said.
        let looking = Collection::open(Options { progress: Progress::silent(), ..options })?;
        let progress = progress.clone();
        std::thread::spawn(move || {
            let (watched, looker) = (state.subscribe(), Arc::new(looker));
            let prepare = || {
                answering.update()?;
                answering.ensure_not_empty()?;
                answering.models.load(Needs { judge: false, generator: false, ..needs })?;
                state.send_modify(|state| state.report = answering.report.clone());
                let (looker, own_settings, watched) =
                    (looker.clone(), settings.clone(), watched.clone());
                std::thread::spawn(move || looker.work(looking, &own_settings, &watched));

                answering.load_models(&settings)?;
                let judge = answering.models.judge_in_use().filter(|_| !quotes_only);
                state.send_modify(|state| {
                    state.model = answering.models.generator_in_use().or(judge)
                });
                answering.reading(|open| publish(&state, &*open.snapshot()?, &open.report))
            };
            if let Err(error) = prepare() {
                return state.send_modify(|state| state.fatal = Some(format!("{error:#}")));
            }
            std::thread::spawn(move || keep_fresh(indexing, &state, &progress));
            answerer.work(answering, &settings, &watched);
        });
        Ok(Self { questions, lookups, answers: Arc::default(), state: watched })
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
        on_update: impl FnMut(Update) + Send + 'static,
    ) -> Result<Answer, Failure> {
        tidy(&question).map_err(Failure::bad_request)?;
        if !rag && self.state.borrow().quotes_only {
            return Err(Failure::bad_request(
                "this server only quotes, so it cannot answer without the documents. Leave out no_rag, or start it without --quote and --no-judge",
            ));
        }
        let conversation = [vec![question], usable_history(&history)].concat();
        let known = if rag { self.known_answer(conversation.clone()).await? } else { None };
        let mut answer = match known {
            Some(answer) => answer,
            None => self.new_answer(conversation, rag, on_update).await?,
        };
        if rag && self.state().is_behind {
            answer.notes.push(STALE_NOTE.to_owned());
        }
        Ok(answer)
    }

    /// A pinned answer, or one that was given before. `conversation` is the question, and then the
    /// earlier ones.
    async fn known_answer(&self, conversation: Vec<String>) -> Result<Option<Answer>, Failure> {
        let answers = self.answers.clone();
        self.run(move |collection, settings| {
            let version = collection.version().ok();
            let kept = lock(&answers).get(version.as_ref(), &conversation);
            kept.map_or_else(
                || collection.pinned_answer(&conversation[0], settings),
                |kept| Ok(Some(kept)),
            )
        })
        .await
    }

    async fn new_answer(
        &self,
        conversation: Vec<String>,
        rag: bool,
        on_update: impl FnMut(Update) + Send + 'static,
    ) -> Result<Answer, Failure> {
        let (answers, on_update) = (self.answers.clone(), Arc::new(Mutex::new(on_update)));
        let on_place = {
            let on_update = on_update.clone();
            move |ahead| lock(&on_update)(Update::Queued(ahead))
        };
        let due = queue::due(Instant::now(), conversation[0].chars().count());
        let answering =
            self.questions.run(due, on_place, move |collection, settings, is_abandoned| {
                let (question, history) = (&conversation[0], &conversation[1..]);
                let mut listener = |update: Update| {
                    lock(&on_update)(update);
                    if is_abandoned() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                };
                if !rag {
                    let settings = settings.clone().without_rag();
                    return collection.ask_after(question, history, &settings, &mut listener);
                }
                // The same question may have been ahead in the queue.
                let version = collection.version().ok();
                if let Some(kept) = lock(&answers).get(version.as_ref(), &conversation) {
                    return Ok(kept);
                }
                let answer = collection.ask_after(question, history, settings, &mut listener)?;
                lock(&answers).keep(version, conversation, &answer);
                Ok(answer)
            });
        answering.await.unwrap_or_else(|| self.failure())
    }

    pub async fn search(&self, query: String, limit: Option<usize>) -> Result<Vec<Hit>, Failure> {
        tidy(&query).map_err(Failure::bad_request)?;
        let limit = limit.unwrap_or(5);
        if !(1..=MOST_HITS).contains(&limit) {
            return Err(Failure::bad_request(format!("top_k must be from 1 to {MOST_HITS}")));
        }
        self.run(move |collection, settings| {
            collection.search_with(
                &query,
                settings.retrieval().unwrap_or(Retrieval::CHECKED),
                limit,
            )
        })
        .await
    }

    /// Runs a job that takes little time.
    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Collection, &Settings) -> Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let running = self
            .lookups
            .run(Instant::now(), drop, |collection, settings, _| job(collection, settings));
        running.await.unwrap_or_else(|| self.failure())
    }

    /// Of a job that gave no outcome.
    fn failure<T>(&self) -> Result<T, Failure> {
        self.outcome()?;
        Err(anyhow!("askbook failed on this request. Try again").into())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
