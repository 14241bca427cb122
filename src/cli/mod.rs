//! The command line: arguments, one file a command, and all printing.

mod args;
mod ask;
mod bar;
mod bench;
mod clean;
mod compare;
mod compare_html;
mod conclusion;
mod config;
mod download;
mod eval;
mod eval_html;
mod extract;
mod flags;
mod index;
mod meter;
mod opening;
mod outcome;
mod plot;
mod problems;
mod report;
mod review;
mod search;
#[cfg_attr(not(feature = "server"), path = "serve_absent.rs")]
mod serve;
mod show;
mod status;
mod stream;
mod terminal;

use std::process::ExitCode;

use anyhow::Result;
use askbook_extract::isolate;
use askbook_models::threads;
use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};
use config::{Config, ConfigArgs};
use outcome::Outcome;

#[derive(Parser)]
#[command(
    name = "askbook",
    version,
    about = "Answers questions from your own documents, on your own machine, with the words that it rests on.",
    after_help = "Try it on the built-in sample:\n  askbook ask \"How many vacation days do Nordwind employees get?\"\n\nThen on your own documents:\n  askbook ask --docs path/to/handbook"
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Processor threads to use [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = args::within(1..=256), help_heading = "Models")]
    threads: Option<usize>,
    #[command(flatten)]
    config: ConfigArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Answer a question, or with none, hold a conversation
    Ask(ask::Ask),
    /// Show the same questions answered with and without the documents
    Compare(compare::Compare),
    /// Run questions with known answers, and report what goes wrong
    Eval(eval::Eval),
    /// Find the passages that match, without answering
    Search(search::Search),
    /// Bring the index up to date with the documents
    Index(index::Index),
    /// Show the documents, index and models in use, and what could not be read
    Status(status::Status),
    /// Fetch and prepare every model that these options need, for use offline
    Download(download::Download),
    /// Remove indexes that are no longer wanted from the cache
    Clean(clean::Clean),
    /// Print a file's text as askbook reads it
    Extract(extract::Extract),
    /// Measure the speed of the answering model
    Bench(bench::Bench),
    /// Serve a web page and an HTTP API
    Serve(serve::Serve),
    /// List the questions that were declined or marked wrong, grouped by meaning
    Review(review::Review),
    /// Serve the Model Context Protocol on standard input and output
    Mcp(serve::Mcp),
    /// Print a script that completes askbook's commands in a shell
    Completions { shell: clap_complete::Shell },
    #[command(name = isolate::COMMAND, hide = true)]
    ReadIsolated { format: String },
}

/// The whole of the `askbook` binary. It sets environment variables, so it must be called before
/// any thread is started.
pub fn run_command_line() -> ExitCode {
    let typed = Vec::from_iter(std::env::args_os());
    let config = match Config::load(Arguments::command(), &typed) {
        Ok(config) => config,
        Err(error) => {
            terminal::error(&error);
            return ExitCode::from(2);
        }
    };
    let line = config.as_ref().map(|config| config.added_to(&typed)).unwrap_or(typed);
    let arguments = match Arguments::try_parse_from(line) {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() && error.to_string().contains("://") => {
            terminal::note(terminal::without_passwords(&error.to_string()).trim_end());
            return ExitCode::from(2);
        }
        Err(error) => {
            let Some(remedy) = remedy(&error) else { error.exit() };
            error.print().ok();
            terminal::note(remedy);
            return ExitCode::from(2);
        }
    };
    let outcome = threads::configure(arguments.threads)
        .and_then(|()| dispatch(arguments.command, config.as_ref()));
    meter::clear();
    match outcome {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::CheckFailed(reason)) => {
            terminal::note(&format!("Failed: {reason}."));
            ExitCode::from(1)
        }
        Err(error) if terminal::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::error(&error);
            config.inspect(Config::note_keys);
            ExitCode::from(2)
        }
    }
}

/// For the mistakes whose cause clap's own message doesn't show.
fn remedy(error: &clap::Error) -> Option<&'static str> {
    let argument = error.get(ContextKind::InvalidArg)?.to_string();
    match error.kind() {
        ErrorKind::UnknownArgument if !argument.starts_with('-') => {
            Some("Put quotation marks around a question or a path of several words.")
        }
        ErrorKind::InvalidValue
            if argument.starts_with("--docs") && std::env::var_os("ASKBOOK_DOCS")?.is_empty() =>
        {
            Some("ASKBOOK_DOCS is set but empty. Unset it, or set it to a file or folder.")
        }
        _ => None,
    }
}

fn dispatch(command: Command, config: Option<&Config>) -> Result<Outcome> {
    match command {
        Command::Ask(command) => command.run(),
        Command::Compare(command) => command.run(),
        Command::Eval(command) => command.run(),
        Command::Search(command) => command.run(),
        Command::Index(command) => command.run(),
        Command::Status(command) => command.run(config),
        Command::Download(command) => command.run(),
        Command::Clean(command) => command.run(),
        Command::Extract(command) => command.run(),
        Command::Bench(command) => command.run(),
        Command::Serve(command) => command.run(),
        Command::Review(command) => command.run(),
        Command::Mcp(command) => command.run(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "askbook", &mut script);
            terminal::write(&String::from_utf8(script)?).map(|()| Outcome::Done)
        }
        Command::ReadIsolated { format } => {
            terminal::line(&isolate::serve(&format)?).map(|()| Outcome::Done)
        }
    }
}
