//! The one progress bar, on standard error and only if that is a terminal.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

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

pub fn show(template: &str, message: &str, done: u64, total: u64) {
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
