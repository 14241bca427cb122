//! The threads that help with a kernel's work.
//!
//! A token takes hundreds of short jobs, and waking a thread costs as much as one of them, so a
//! thread that waits spins first. It spins only briefly, and nobody waits for a helper that has not
//! begun. So programs that share the cores lose little to each other.
#![allow(unsafe_code)]

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// About twice the longest gap between the jobs of one token.
const LONGEST_SPIN: Duration = Duration::from_micros(50);

pub struct Pool {
    shared: Arc<Shared>,
    helpers: Vec<Thread>,
    /// Held by the thread whose job is posted.
    turn: Mutex<()>,
}

#[derive(Default)]
struct Shared {
    /// How many jobs have been posted.
    posted: AtomicUsize,
    job: Mutex<Option<Job>>,
    /// How many helpers are in the job.
    working: AtomicUsize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

#[derive(Clone)]
struct Job {
    work: &'static (dyn Fn() + Sync),
    owner: Thread,
}

impl Pool {
    pub fn new(helpers: usize) -> Self {
        let shared = Arc::<Shared>::default();
        let start = |_| {
            let shared = shared.clone();
            thread::spawn(move || shared.help()).thread().clone()
        };
        Self { helpers: (0..helpers).map(start).collect(), shared, turn: Mutex::new(()) }
    }

    pub fn threads(&self) -> usize {
        self.helpers.len() + 1
    }

    /// Runs `work` here, and on each helper that is free before that ends. While the helpers have
    /// another thread's job, it runs only here.
    pub fn run(&self, work: &(dyn Fn() + Sync)) {
        let Ok(turn) = self.turn.try_lock() else { return work() };
        let shared = &self.shared;
        // SAFETY: the job is withdrawn below, and every helper has left it before this returns.
        let work = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static _>(work) };
        *lock(&shared.job) = Some(Job { work, owner: thread::current() });
        shared.posted.fetch_add(1, Ordering::Release);
        self.helpers.iter().for_each(Thread::unpark);
        shared.attempt(work);
        *lock(&shared.job) = None;
        wait_until(|| shared.working.load(Ordering::Acquire) == 0);
        let panic = lock(&shared.panic).take();
        drop(turn);
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }
}

impl Shared {
    fn help(&self) {
        let mut seen = 0;
        loop {
            wait_until(|| self.posted.load(Ordering::Acquire) != seen);
            seen = self.posted.load(Ordering::Acquire);
            let Some(job) = self.join() else { continue };
            self.attempt(job.work);
            self.working.fetch_sub(1, Ordering::Release);
            job.owner.unpark();
        }
    }

    /// The count is raised under the lock, so the owner sees it once the job is withdrawn.
    fn join(&self) -> Option<Job> {
        let posted = lock(&self.job);
        let job = posted.clone()?;
        self.working.fetch_add(1, Ordering::Relaxed);
        Some(job)
    }

    fn attempt(&self, work: &dyn Fn()) {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(work)) {
            *lock(&self.panic) = Some(panic);
        }
    }
}

fn wait_until(is_done: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_done() {
        if started.elapsed() < LONGEST_SPIN { std::hint::spin_loop() } else { thread::park() }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn every_helper_joins_a_job_and_its_panic_reaches_the_owner() {
        let (pool, all, owner) = (Pool::new(2), Barrier::new(3), thread::current().id());
        let failing = || {
            all.wait();
            assert_eq!(thread::current().id(), owner);
        };
        assert!(catch_unwind(AssertUnwindSafe(|| pool.run(&failing))).is_err());
        pool.run(&|| _ = all.wait());
    }

    #[test]
    fn a_job_does_not_wait_for_another_threads_job() {
        let (pool, runs) = (Pool::new(1), AtomicUsize::new(0));
        let (begun, ended) = (Barrier::new(3), Barrier::new(3));
        thread::scope(|scope| {
            scope.spawn(|| pool.run(&|| _ = (begun.wait(), ended.wait())));
            begun.wait();
            pool.run(&|| _ = runs.fetch_add(1, Ordering::Relaxed));
            ended.wait();
        });
        assert_eq!(runs.into_inner(), 1);
    }
}
