//! How the library tells its caller what it is doing. The library itself never prints.

use std::sync::Arc;

#[derive(Clone, Debug)]
pub enum Event {
    /// Something that the user should know, in one line.
    Note(String),
    /// Bytes of a model.
    Download {
        model: String,
        done: u64,
        total: u64,
    },
    /// Bytes of documents.
    Index {
        done: u64,
        total: u64,
    },
    /// A step with no measurable length.
    Working(&'static str),
    Idle,
}

#[derive(Clone)]
pub struct Progress(Arc<dyn Fn(Event) + Send + Sync>);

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
