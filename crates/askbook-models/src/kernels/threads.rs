//! Spreads a kernel's work over the threads.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::sync::{LazyLock, Mutex, PoisonError};

use anyhow::{Result, ensure};
use candle_core::utils::get_num_threads;

use super::pool::Pool;

static POOL: LazyLock<Pool> = LazyLock::new(|| Pool::new(get_num_threads() - 1));

/// Fixes the number of threads for the whole process.
///
/// candle takes the number from the environment only, and without it parses `/proc/cpuinfo` for
/// every float product. The environment is safe to change only while no other thread can read it.
pub fn configure(wanted: Option<usize>) -> Result<()> {
    if cfg!(windows) || num_threads::is_single_threaded() == Some(true) {
        let allowed = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = wanted.unwrap_or_else(|| get_num_threads().min(allowed));
        for name in ["RAYON_NUM_THREADS", "CANDLE_NUM_THREADS"] {
            // SAFETY: this is the only thread, or the system is Windows, which locks the environment.
            unsafe { std::env::set_var(name, threads.to_string()) };
        }
    }
    ensure!(
        wanted.is_none_or(|wanted| wanted == get_num_threads()),
        "the number of threads cannot be changed once a program has several. Set \
         RAYON_NUM_THREADS and CANDLE_NUM_THREADS before it starts"
    );
    Ok(())
}

thread_local! {
    /// This thread has a share of some larger work, and does every part of that share itself.
    static ALONE: Cell<bool> = const { Cell::new(false) };
}

/// Keeps this thread's work off the pool from now on.
pub fn work_alone() {
    ALONE.set(true);
}

pub fn count() -> usize {
    if ALONE.get() { 1 } else { POOL.threads() }
}

/// Runs `work` on this thread and on those that are free. Each run takes from one queue until that
/// is empty.
pub(super) fn share(work: impl Fn() + Sync) {
    if ALONE.get() {
        return work();
    }
    POOL.run(&|| {
        ALONE.set(true);
        work();
        ALONE.set(false);
    });
}

/// Hands the items to the threads as they come free.
pub fn for_each<T>(items: impl ExactSizeIterator<Item = T> + Send, work: impl Fn(T) + Sync) {
    if items.len() < 2 {
        return items.for_each(work);
    }
    let queue = Mutex::new(items);
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    share(|| std::iter::from_fn(next).for_each(&work));
}

pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    for_each(items.iter().zip(&mut results), |(item, result)| *result = Some(work(item)));
    results.into_iter().flatten().collect()
}
