//! What the server knows of its index and models, and whether that is up to date.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use askbook_models::{Event, Progress};
use serde::Serialize;
use tokio::sync::watch;

use crate::document::{Problem, Sentence};
use crate::ingest::Report;
use crate::store::Snapshot;
use crate::text::word_count;

/// The indexer reports after every round. Silent for this long, it is held up by a lock or a drive.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Default, Serialize)]
pub struct State {
    /// The models are loaded and the index can be reached.
    pub ready: bool,
    /// Why the index may be behind the documents, if it may.
    pub stale: Option<String>,
    /// How many files are still to be read.
    pub pending: usize,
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
    /// Questions that the documents answer, for a newcomer to try.
    pub examples: Vec<String>,
    pub problems: Vec<Problem>,
    #[serde(skip)]
    pub fatal: Option<String>,
    #[serde(skip)]
    pub report: Arc<Report>,
    /// When the index was last compared with the documents.
    #[serde(skip)]
    checked: Option<Instant>,
    /// The indexer is failing or held up, so any file may have changed unnoticed.
    #[serde(skip)]
    pub is_behind: bool,
    /// The generation of the index that this is the state of. It changes when a document does.
    pub generation: String,
}

#[derive(Clone, Serialize)]
pub struct Topic {
    path: String,
    title: String,
}

impl State {
    pub fn starting(sample: bool, quotes_only: bool) -> Self {
        Self { sample, quotes_only, ..Self::default() }
    }

    /// The state, and stale too if the indexer has gone silent.
    pub fn at(mut self, now: Instant) -> Self {
        let silence = self.checked.map(|checked| now.saturating_duration_since(checked));
        if let Some(silence) = silence.filter(|&silence| silence > LONGEST_SILENCE) {
            self.is_behind = true;
            self.stale.get_or_insert(format!(
                "The documents were last looked at {} seconds ago.",
                silence.as_secs()
            ));
        }
        self
    }
}

/// Records that the index has just been compared with the documents, with this outcome.
pub fn publish(
    state: &watch::Sender<State>,
    snapshot: &dyn Snapshot,
    report: &Report,
) -> Result<()> {
    const TOPICS: usize = 500;
    let topic = |(path, mut title): (String, String)| {
        title.truncate(title.find(" > ").unwrap_or(title.len()));
        Topic { path, title }
    };
    let generation = snapshot.generation()?;
    let has_changed = generation != state.borrow().generation;
    let headings = has_changed.then(|| snapshot.headings(TOPICS)).transpose()?;
    let examples = headings.as_deref().map(|files| examples(snapshot, files)).transpose()?;
    state.send_modify(|state| {
        if let Some((headings, examples)) = headings.zip(examples) {
            state.examples = examples;
            state.topics = headings.into_iter().map(topic).collect();
        }
        if report.pending.is_empty() {
            state.activity = None;
        }
        state.stale = report.inaccessible.first().map(|path| {
            let what = if path == "." { "The documents folder" } else { path };
            format!("{what} cannot be read just now, so its old text is used.")
        });
        state.ready = true;
        state.is_behind = false;
        state.generation = generation;
        state.checked = Some(Instant::now());
        state.pending = report.pending.len();
        state.documents = report.documents;
        state.passages = report.passages;
        state.problems.clone_from(&report.problems);
        state.report = Arc::new(report.clone());
    });
    Ok(())
}

/// From files across the handbook: a heading that is a question, or else a short one over a figure.
fn examples(snapshot: &dyn Snapshot, files: &[(String, String)]) -> Result<Vec<String>> {
    const EXAMPLES: usize = 3;
    const FILES_READ: usize = 12;
    let mut examples = Vec::new();
    for (path, _) in files.iter().step_by(files.len().div_ceil(FILES_READ).max(1)) {
        let sentences = snapshot.sentences(path, 0..=100)?;
        let question =
            sentences.iter().map(Sentence::own_heading).find(|heading| heading.ends_with('?'));
        let figures = sentences
            .iter()
            .filter(|one| one.text.contains(char::is_numeric) && one.heading.contains(" > "));
        let topic = figures
            .map(Sentence::own_heading)
            .find(|heading| word_count(heading) <= 3 && !heading.contains(char::is_numeric));
        examples.extend(
            question.or(topic).map(str::to_owned).filter(|example| !examples.contains(example)),
        );
    }
    let step = (examples.len() / EXAMPLES).max(1);
    Ok(examples.into_iter().step_by(step).take(EXAMPLES).collect())
}

/// Passes progress on, and keeps it in the state for the page to show.
pub fn reporting(state: &watch::Sender<State>, progress: &Progress) -> Progress {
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
            _ => None,
        };
        state.send_modify(|state| state.activity = activity);
        progress.send(event);
    })
}

#[cfg(test)]
#[test]
fn an_indexer_that_has_gone_silent_makes_the_state_stale() {
    let checked = Instant::now();
    let state = State { checked: Some(checked), ..State::default() };
    assert_eq!(state.clone().at(checked + Duration::from_secs(5)).stale, None);
    assert!(state.at(checked + Duration::from_secs(90)).stale.unwrap().contains("90 seconds"));
}
