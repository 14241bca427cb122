//! The jobs that wait for the models, in an order in which neither short nor long ones starve.
//!
//! A job is due at its arrival plus an allowance for its length, and the earliest due runs first.
//! So a short question passes long ones, but only those that came within their allowance.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// With a judge on two cores, the last waits a minute or two.
const CAPACITY: usize = 8;
/// The longest question is passed for 40 seconds, and a usual one for about one.
const ALLOWANCE_PER_CHARACTER: Duration = Duration::from_millis(20);

pub struct Queue<T> {
    /// The earliest due first. None once the queue is closed.
    waiting: Mutex<Option<Vec<(Instant, T)>>>,
    changed: Condvar,
}

pub fn due(arrival: Instant, characters: usize) -> Instant {
    arrival + ALLOWANCE_PER_CHARACTER * characters as u32
}

impl<T> Queue<T> {
    pub fn new() -> Self {
        Self { waiting: Mutex::new(Some(Vec::new())), changed: Condvar::new() }
    }

    /// Returns the job for which there is no room, if any: the last due, which may be this one.
    pub fn push(&self, due: Instant, job: T) -> Option<T> {
        let mut waiting = self.lock();
        let waiting = waiting.as_mut()?;
        waiting.insert(waiting.partition_point(|other| other.0 <= due), (due, job));
        self.changed.notify_one();
        if waiting.len() > CAPACITY { waiting.pop().map(|(_, job)| job) } else { None }
    }

    /// Waits for a job. None means that the queue is closed.
    pub fn pop(&self) -> Option<T> {
        let is_idle = |waiting: &mut Option<Vec<_>>| waiting.as_ref().is_some_and(Vec::is_empty);
        let mut waiting =
            self.changed.wait_while(self.lock(), is_idle).unwrap_or_else(PoisonError::into_inner);
        Some(waiting.as_mut()?.remove(0).1)
    }

    /// Drops the jobs that wait, and any that come later.
    pub fn close(&self) {
        *self.lock() = None;
        self.changed.notify_all();
    }

    fn lock(&self) -> MutexGuard<'_, Option<Vec<(Instant, T)>>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_question_passes_a_long_one_unless_that_has_waited_long() {
        let (queue, start) = (Queue::new(), Instant::now());
        queue.push(due(start, 2000), "long");
        queue.push(due(start + Duration::from_secs(1), 40), "short");
        queue.push(due(start + Duration::from_secs(60), 40), "short and late");
        assert_eq!([(); 3].map(|()| queue.pop().unwrap()), ["short", "long", "short and late"]);
    }

    #[test]
    fn a_full_queue_turns_away_the_last_due() {
        let (queue, now) = (Queue::new(), Instant::now());
        for _ in 0..CAPACITY {
            assert_eq!(queue.push(due(now, 2000), "long"), None);
        }
        assert_eq!(queue.push(due(now, 2000), "another long"), Some("another long"));
        assert_eq!(queue.push(due(now, 40), "short"), Some("long"));
        assert_eq!(queue.pop(), Some("short"));
        queue.close();
        assert_eq!(queue.pop(), None);
    }
}
