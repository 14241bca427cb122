//! When a file whose parser was killed or timed out is read again.

use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// Seconds to wait after each failure in a row. A file that always hangs its parser must not cost
/// every question half a minute, and none is given up for good.
const RETRY_DELAYS: [u64; 4] = [0, 60, 3600, 86_400];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Retry {
    failures: usize,
    /// In seconds since 1970.
    due: u64,
}

impl Retry {
    /// For a file that has just failed. `last` is from its failure before, if there was one.
    pub fn after(last: Option<Self>) -> Self {
        let earlier = last.map_or(0, |last| last.failures);
        Self {
            failures: earlier + 1,
            due: now() + RETRY_DELAYS[earlier.min(RETRY_DELAYS.len() - 1)],
        }
    }

    pub fn is_due(self) -> bool {
        now() >= self.due
    }
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
