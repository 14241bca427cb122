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
mod document;
mod eval;
mod ingest;
mod keeper;
mod language;
mod printable;
mod retrieve;
#[cfg(feature = "server")]
mod serve;
mod setting;
mod store;
#[cfg(test)]
mod testing;
mod text;

pub use answer::{Answer, Origin, Part};
pub use askbook_extract::Link;
pub use askbook_models::{Device, Event, Precision};
#[doc(hidden)]
pub use cli::run_command_line;
pub use collection::{Collection, ErrorKind, Options};
pub use document::{Hit, Problem};
pub use ingest::{Omission, Report};

/// The store's internals, which `benches/probe.rs` measures. None of it is promised.
#[cfg(feature = "probe")]
#[doc(hidden)]
pub mod probe {
    pub use crate::document::{Passage, Sentence};
    pub use crate::store::{Address, Change, Embedded, FileRecord, dot};
}
