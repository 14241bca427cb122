//! Drives the real binary, with real MiniLM and SmolLM2-135M, in a scratch folder.

mod answers;
mod commands;
mod documents;
#[path = "../common/files.rs"]
mod files;
mod formats;
mod index;
mod postgres;
mod scratch;
mod serve;
mod server;
mod tiers;
