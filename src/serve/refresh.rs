//! The thread that keeps the index up to date while questions are answered.

use std::time::Duration;

use askbook_models::{Progress, threads};
use tokio::sync::watch;

use super::state::{State, publish};
use crate::collection::Collection;
use crate::ingest::Retries;
use crate::store::Unusable;

const LOOK_FOR_EDITS_EVERY: Duration = Duration::from_secs(1);

/// Runs until nobody watches the state.
pub fn keep_fresh(mut collection: Collection, state: &watch::Sender<State>, progress: &Progress) {
    // Sharing the thread pool would make each step of an answer wait for a batch of passages.
    threads::work_alone();
    while !state.is_closed() {
        std::thread::sleep(LOOK_FOR_EDITS_EVERY);
        let refreshed = collection
            .update_with(Retries::WhenDue, &|snapshot, report| publish(state, snapshot, report))
            .and_then(|report| publish(state, &*collection.snapshot()?, &report));
        let Err(error) = refreshed else { continue };
        let stale = Some(format!("The index cannot be brought up to date: {error:#}."));
        if let Some(note) = stale.as_ref().filter(|_| stale != state.borrow().stale) {
            progress.note(note);
        }
        state.send_modify(|state| {
            state.ready = !error.downcast_ref().is_some_and(Unusable::stops_answers);
            state.activity = None;
            state.is_behind = true;
            state.stale = stale;
        });
    }
}
