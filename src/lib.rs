//! Answers questions from your own documents, on your own machine, with the sentence that proves
//! the answer, or says "I don't know."
//!
//! ```no_run
//! let mut handbook = askbook::Collection::open(askbook::Options::default().docs("handbook"))?;
//! let answer = handbook.ask("How many vacation days do I get?")?;
//! println!("{}", answer.answer);
//! for citation in &answer.citations {
//!     println!("{}: {}", citation.place(), citation.text);
//! }
//! # anyhow::Ok(())
//! ```
#![warn(missing_docs)]

mod answer;
mod chunk;
mod cli;
mod collection;
mod document;
mod eval;
mod extract;
mod hub;
mod ingest;
mod model;
mod progress;
mod retrieve;
mod serve;
mod store;
#[cfg(test)]
mod testing;

pub use answer::{Answer, Origin};
#[doc(hidden)]
pub use cli::run_command_line;
pub use collection::{Collection, Options};
pub use document::{Hit, Link, Problem};
pub use ingest::Report;
pub use model::Precision;
