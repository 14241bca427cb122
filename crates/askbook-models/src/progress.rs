//! How the library tells its caller what it is doing. The library itself never prints.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

/// What a collection is doing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// Something that the user should know, in one line.
    Note(String),
    /// A model is being downloaded.
    Download {
        /// Its name on the hub.
        model: String,
        /// The bytes so far.
        done: u64,
        /// The bytes in all.
        total: u64,
    },
    /// Documents are being indexed.
    Index {
        /// The work so far, in the same unit as `total`.
        done: u64,
        /// The work in all.
        total: u64,
    },
    /// A step with no measurable length.
    Working(&'static str),
    /// The last download or step is over.
    Idle,
}

#[derive(Clone)]
pub struct Progress(Arc<dyn Fn(Event) + Send + Sync>);

// `Options` holds one and may cross `catch_unwind`. Nothing here changes, so a panic in the listener
// leaves nothing half done, and what the listener shares is already fit for another thread to see.
impl UnwindSafe for Progress {}
impl RefUnwindSafe for Progress {}

impl Progress {
    pub fn new(listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Arc::new(listener))
    }

    pub fn silent() -> Self {
        Self::new(|_| ())
    }

    pub fn send(&self, event: Event) {
        (self.0)(event);
    }

    pub fn note(&self, text: impl Into<String>) {
        self.send(Event::Note(text.into()));
    }
}

impl Default for Progress {
    fn default() -> Self {
        Self::silent()
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Progress")
    }
}
