//! Drives the real binary, with real MiniLM and SmolLM2-135M, in a scratch folder.
//!
//! A test runs with `--no-judge`, unless it names a judge or its folder is `Scratch::judged`.

mod answers;
mod chat;
mod commands;
mod config;
#[cfg(unix)]
mod connections;
mod documents;
#[path = "../common/files.rs"]
mod files;
mod formats;
mod index;
mod judge_url;
mod judged;
mod leaks;
mod library;
#[path = "../common/model_server.rs"]
mod model_server;
mod model_url;
mod models;
mod postgres;
#[cfg(unix)]
mod postgres_login;
mod postgres_waits;
#[cfg(unix)]
mod printable;
mod reading;
mod reasoning;
mod recall;
mod recovery;
mod reports;
mod review;
mod scratch;
mod serve;
mod server;
mod tiers;
mod unanswered;
mod wait;
