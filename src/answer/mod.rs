//! From a question to an answer with its citations, or to a refusal.
//!
//! `pipeline.rs` is the place to start: it names every step, and each step has a file.
//!
//! A *unit* is a piece of a document that can be quoted, such as a sentence or a whole list. A
//! *candidate* is a unit with its *signals*, the features that are measured of it, and the *gate* is
//! a linear model over those. An *excerpt* is a passage with enough around it to answer from. The
//! *judge* is an instruct model that reads the likeliest excerpts, decides, and writes.

mod baseline;
mod candidate;
mod cases;
mod check;
mod cite;
mod complete;
mod decide;
mod editions;
mod expand;
mod follow_up;
mod gather;
mod generate;
mod judge;
mod judged;
mod measure;
mod message;
mod outcome;
mod parts;
mod pinned;
mod pipeline;
mod prompt;
mod question;
mod quote;
mod revisit;
mod rewording;
mod rewrite;
mod settings;
mod shortlist;
mod signals;
mod summary;
mod sums;
mod tables;
#[cfg(test)]
mod tests;
mod tier;
mod understand;
mod unit;
mod weights;
mod write;

pub use baseline::from_memory;
pub use generate::{Listener, Update};
pub use outcome::{Answer, Note, Origin, Trace};
pub use parts::{Part, block_text};
pub use pinned::{is_outdated, same_question, whole_passage};
pub use pipeline::Answerer;
pub use prompt::Template;
pub use settings::{Pipeline, Settings};
