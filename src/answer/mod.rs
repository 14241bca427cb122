//! From a question to an answer with its citations, or to a refusal.
//!
//! `pipeline.rs` is the place to start: it names every step, and each step has a file.

mod asked;
mod baseline;
mod decide;
mod excerpt;
mod expand;
mod follow_up;
mod gate;
mod generate;
mod outcome;
mod pipeline;
mod prompt;
mod qualifiers;
mod settings;
mod shortlist;
mod signals;
mod verify;
mod word;

pub use baseline::from_memory;
pub use generate::{Cancelled, Listener};
pub use outcome::{Answer, Origin};
pub use pipeline::Answerer;
pub use prompt::Template;
pub use settings::Settings;
