//! The jobs that wait for the models, in an order in which neither short nor long ones starve.
//!
//! A job is due at its arrival plus an allowance for its length, and the earliest due runs first.
//! So a short question passes long ones, but only those that came within their allowance.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// The longest question is passed for 40 seconds, and a usual one for about one.
const ALLOWANCE_PER_CHARACTER: Duration = Duration::from_millis(20);

pub trait Waiter {
    /// Is told how many jobs will run first, the running one included, whenever that changes.
    fn moved(&self, ahead: usize);
}

pub struct Queue<T> {
    /// None once the queue is closed.
    line: Mutex<Option<Line<T>>>,
    changed: Condvar,
    capacity: usize,
}

struct Line<T> {
    /// The earliest due first.
    waiting: Vec<(Instant, T)>,
    is_running: bool,
}

impl<T: Waiter> Line<T> {
    fn tell_places_from(&self, first: usize) {
        for (at, (_, job)) in self.waiting.iter().enumerate().skip(first) {
            job.moved(at + usize::from(self.is_running));
        }
    }
}

pub fn due(arrival: Instant, characters: usize) -> Instant {
    arrival + ALLOWANCE_PER_CHARACTER * characters as u32
}

impl<T: Waiter> Queue<T> {
    pub fn new(capacity: usize) -> Self {
        let line = Line { waiting: Vec::new(), is_running: false };
        Self { line: Mutex::new(Some(line)), changed: Condvar::new(), capacity }
    }

    /// Returns the job for which there is no room, if any: the last due, which may be this one.
    pub fn push(&self, due: Instant, job: T) -> Option<T> {
        let mut line = self.lock();
        let line = line.as_mut()?;
        let place = line.waiting.partition_point(|other| other.0 <= due);
        line.waiting.insert(place, (due, job));
        let turned_away =
            if line.waiting.len() > self.capacity { line.waiting.pop() } else { None };
        line.tell_places_from(place);
        self.changed.notify_one();
        turned_away.map(|(_, job)| job)
    }

    /// Ends the running job, and waits for the next. None means that the queue is closed.
    pub fn pop(&self) -> Option<T> {
        let mut line = self.lock();
        line.as_mut()?.is_running = false;
        let is_idle =
            |line: &mut Option<Line<T>>| line.as_ref().is_some_and(|line| line.waiting.is_empty());
        let mut line =
            self.changed.wait_while(line, is_idle).unwrap_or_else(PoisonError::into_inner);
        let line = line.as_mut()?;
        let (_, job) = line.waiting.remove(0);
        line.is_running = true;
        line.tell_places_from(0);
        Some(job)
    }

    /// Drops the jobs that wait, and any that come later.
    pub fn close(&self) {
        *self.lock() = None;
        self.changed.notify_all();
    }

    fn lock(&self) -> MutexGuard<'_, Option<Line<T>>> {
        self.line.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    const CAPACITY: usize = 8;

    impl Waiter for &str {
        fn moved(&self, _: usize) {}
    }

    impl Waiter for &RefCell<Vec<usize>> {
        fn moved(&self, ahead: usize) {
            self.borrow_mut().push(ahead);
        }
    }

    #[test]
    fn a_waiting_job_is_told_each_change_of_its_place() {
        let [running, long, short] = [(); 3].map(|()| RefCell::new(Vec::new()));
        let (queue, now) = (Queue::new(CAPACITY), Instant::now());
        queue.push(now, &running);
        queue.pop();
        queue.push(due(now, 2000), &long);
        queue.push(due(now, 40), &short);
        queue.pop();
        assert_eq!([running.take(), short.take(), long.take()], [vec![0], vec![1], vec![1, 2, 1]]);
    }

    #[test]
    fn a_short_question_passes_a_long_one_unless_that_has_waited_long() {
        let (queue, start) = (Queue::new(CAPACITY), Instant::now());
        queue.push(due(start, 2000), "long");
        queue.push(due(start + Duration::from_secs(1), 40), "short");
        queue.push(due(start + Duration::from_secs(60), 40), "short and late");
        assert_eq!([(); 3].map(|()| queue.pop().unwrap()), ["short", "long", "short and late"]);
    }

    #[test]
    fn a_full_queue_turns_away_the_last_due() {
        let (queue, now) = (Queue::new(CAPACITY), Instant::now());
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
