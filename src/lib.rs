//! Answers questions from your own documents, on your own machine, with the words that the
//! answer rests on, or says "I don't know."
//!
//! ```no_run
#![doc = include_str!("../docs/library.rs")]
//! ```
#![cfg_attr(not(feature = "probe"), warn(missing_docs))]
// Shared modules hold items that only an optional part uses. The full build finds what is dead.
#![cfg_attr(
    not(all(feature = "pdf", feature = "postgres", feature = "server")),
    allow(dead_code, unused_imports)
)]

mod answer;
mod chunk;
mod cli;
mod collection;
mod digest;
mod document;
mod eval;
mod extract;
mod hub;
mod ingest;
mod keeper;
mod language;
mod model;
mod printable;
mod progress;
mod retrieve;
#[cfg(feature = "server")]
mod serve;
mod store;
#[cfg(test)]
mod testing;
mod text;

pub use answer::{Answer, Origin, Part};
#[doc(hidden)]
pub use cli::run_command_line;
pub use collection::{Collection, ErrorKind, Options};
pub use document::{Hit, Link, Problem};
pub use ingest::{Omission, Report};
pub use model::{Device, Precision};
pub use progress::Event;

/// What `benches/probe.rs` measures. None of it is promised.
#[cfg(feature = "probe")]
#[doc(hidden)]
pub mod probe {
    pub use crate::digest::fingerprint;
    pub use crate::document::{Passage, Sentence};
    pub use crate::model::{Choice, Kernel, Models, Purpose, pack, product, threads};
    pub use crate::progress::Progress;
    pub use crate::store::{Address, Change, Embedded, FileRecord, dot};
}
