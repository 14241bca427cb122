//! Shows the library's progress events as notes and on the progress bar.

use askbook_models::{Event, Progress};

pub use super::bar::clear;
use super::bar::show;
use super::terminal;

const SPINNER: &str = "{spinner} {wide_msg}";
const BYTES: &str = "{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left";
const SHARE: &str = "{msg} {wide_bar} {percent}%, {eta} left";
const COUNT: &str = "{msg} {wide_bar} {pos}/{len}, {eta} left";

pub fn progress() -> Progress {
    Progress::new(|event| match event {
        Event::Note(text) => terminal::note(&text),
        Event::Download { model, done, total } => show(BYTES, &terminal::safe(&model), done, total),
        Event::Index { done, total } => show(SHARE, "Indexing", done, total),
        Event::Working(what) => working(what),
        _ => clear(),
    })
}

pub fn working(what: &str) {
    show(SPINNER, &terminal::safe(&what.replace('\n', " ")), 0, 0);
}

pub fn questions(done: usize, total: usize) {
    show(COUNT, "Asking", done as u64, total as u64);
}
