//! The one progress line, on standard error and only if that is a terminal.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::terminal;
use crate::progress::{Event, Progress};

const SPINNER: &str = "{spinner} {wide_msg}";
const BYTES: &str = "{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left";
const SHARE: &str = "{msg} {wide_bar} {percent}%, {eta} left";
const COUNT: &str = "{msg} {wide_bar} {pos}/{len}, {eta} left";

static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

pub fn progress() -> Progress {
    Progress::new(|event| match event {
        Event::Note(text) => terminal::note(&text),
        Event::Download { model, done, total } => show(BYTES, &terminal::safe(&model), done, total),
        Event::Index { done, total } => show(SHARE, "Indexing", done, total),
        Event::Working(what) => working(what),
        Event::Idle => clear(),
    })
}

pub fn working(what: &str) {
    show(SPINNER, &terminal::safe(&what.replace('\n', " ")), 0, 0);
}

pub fn questions(done: usize, total: usize) {
    show(COUNT, "Asking", done as u64, total as u64);
}

pub fn clear() {
    if let Some(bar) = current().take() {
        bar.finish_and_clear();
    }
}

pub fn suspend<R>(print: impl FnOnce() -> R) -> R {
    match current().as_ref() {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

fn show(template: &str, message: &str, done: u64, total: u64) {
    let mut current = current();
    if let Some(other) = current.take_if(|bar| bar.message() != message) {
        other.finish_and_clear();
    }
    let bar = current.get_or_insert_with(|| {
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(total).with_style(style).with_message(message.to_owned());
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        bar
    });
    bar.set_position(done);
}

fn current() -> MutexGuard<'static, Option<ProgressBar>> {
    BAR.lock().unwrap_or_else(PoisonError::into_inner)
}
