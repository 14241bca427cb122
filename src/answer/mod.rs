//! From a question to an answer with its citations, or to a refusal.
//!
//! `pipeline.rs` is the place to start: it names every step, and each step has a file.
//!
//! A *unit* is a piece of a document that can be an answer, such as a sentence or a whole list. A
//! *candidate* is a unit with its *signals*, the features that are measured of it. The *gate* is a
//! linear model over those, and the *judge* is a T5 that reads the gate's best candidates.

mod baseline;
mod candidate;
mod cite;
mod decide;
mod editions;
mod excerpt;
mod expand;
mod follow_up;
mod generate;
mod judge;
mod measure;
mod outcome;
mod overview;
mod parts;
mod pinned;
mod pipeline;
mod prompt;
mod question;
mod settings;
mod shortlist;
mod signals;
#[cfg(test)]
mod tests;
mod tier;
mod understand;
mod unit;
mod verify;
mod weights;
mod word;

pub use baseline::from_memory;
pub use generate::{Cancelled, Listener, Update};
pub use outcome::{Answer, Origin, Trace};
pub use parts::{Part, block_text};
pub use pinned::is_outdated;
pub use pipeline::{Answerer, NO_GENERATOR};
pub use prompt::Template;
pub use settings::Settings;
