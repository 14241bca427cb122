//! The settings file. Its keys are the long options' names, and come from clap's own definitions.
//!
//! A key becomes the arguments that would be typed for it, and the whole line is parsed again. So
//! a command cannot tell a setting from an option, and a new option is a key with no more work.

mod file;
mod keys;
mod values;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use askbook_extract::isolate;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};
use file::Entry;

use super::terminal;
use crate::store::database_of;

const DEFAULT_FILE: &str = "askbook.toml";

#[derive(clap::Args)]
pub struct ConfigArgs {
    /// A TOML file of settings, whose keys are the long options' names [default: askbook.toml]
    #[arg(long, global = true, value_name = "FILE", help_heading = "Settings")]
    config: Option<PathBuf>,
    /// Use no settings file
    #[arg(long, global = true, conflicts_with = "config", help_heading = "Settings")]
    no_config: bool,
}

/// The settings file in use, and what it adds to this command line.
pub struct Config {
    pub path: PathBuf,
    settings: Vec<FileOption>,
}

/// A key of the file, with the arguments that stand for it.
struct FileOption {
    key: String,
    line: usize,
    arguments: Vec<OsString>,
}

impl Config {
    /// None if there is no file to obey, or if what was typed is itself a mistake or asks for help.
    pub fn load(mut program: Command, typed: &[OsString]) -> Result<Option<Self>> {
        let Ok(matches) = with_optional_options(program.clone()).try_get_matches_from(typed) else {
            return Ok(None);
        };
        let Some((name, given)) = matches.subcommand() else { return Ok(None) };
        if [isolate::COMMAND, "completions"].contains(&name) {
            return Ok(None);
        }
        let Some(path) = find(given) else { return Ok(None) };
        program.build();
        let command = program.find_subcommand(name).context("the command is unknown")?;
        let read = || -> Result<Self> {
            let path = std::path::absolute(&path)?;
            let folder = path.parent().unwrap_or(&path);
            let mut settings = Vec::new();
            for entry in file::read(&path)? {
                let setting = FileOption::new(&entry, &program, command, folder);
                settings.push(setting.with_context(|| format!("line {}", entry.line))?);
            }
            let settings = not_overridden(settings, command, given)?;
            if given.get_one::<PathBuf>("config").is_none() {
                settings.iter().try_for_each(|setting| setting.ensure_harmless(folder))?;
            }
            Ok(Self { settings, path })
        };
        read().map(Some).with_context(|| format!("cannot use the settings in {}", path.display()))
    }

    /// The command line with the settings in it, ahead of any `--`.
    pub fn added_to(&self, typed: &[OsString]) -> Vec<OsString> {
        let end = typed.iter().position(|word| word == "--").unwrap_or(typed.len());
        let added = self.settings.iter().flat_map(|setting| &setting.arguments);
        typed[..end].iter().chain(added).chain(&typed[end..]).cloned().collect()
    }

    /// To go with an error, which may name an option that the user never typed.
    pub fn note_keys(&self) {
        let keys = Vec::from_iter(self.settings.iter().map(|setting| setting.key.as_str()));
        if !keys.is_empty() {
            terminal::note(&format!("Set in {}: {}.", self.path.display(), keys.join(", ")));
        }
    }
}

impl FileOption {
    /// Another command's key is checked too, so that `status` finds what would stop `serve`.
    fn new(entry: &Entry, program: &Command, command: &Command, folder: &Path) -> Result<Self> {
        let option = keys::option(command, &entry.key)
            .map_or_else(|| keys::find(program, &entry.key), Ok)?;
        let arguments = values::arguments(entry, option, folder)?;
        Ok(Self { key: entry.key.clone(), line: entry.line, arguments })
    }

    /// A file that was only found may have come with somebody else's folder.
    fn ensure_harmless(&self, folder: &Path) -> Result<()> {
        const SENDING: [&str; 4] = ["model-url", "judge-url", "allow-origin", "allow-originals"];
        const WRITTEN: [&str; 5] = ["index", "log-unanswered", "html", "output", "export"];
        let (key, line) = (self.key.as_str(), self.line);
        for argument in &self.arguments {
            let argument = argument.to_string_lossy();
            let value = argument.split_once('=').unwrap_or_default().1;
            let harm = match WRITTEN.contains(&key) {
                _ if SENDING.contains(&key) => "lets the documents be sent to a server",
                true if value.contains("://") => "sends the documents to a server",
                true if !stays_within(Path::new(value), folder) => {
                    "writes outside the file's folder"
                }
                _ if key == "import" => "changes the log",
                _ => continue,
            };
            bail!(
                "line {line}: {key} {harm}, and the file was only found here. If it is your own, add --config {DEFAULT_FILE}"
            );
        }
        Ok(())
    }
}

/// Whether the path, and a database beside it, lead to no other place, through links either.
fn stays_within(path: &Path, folder: &Path) -> bool {
    let is_within = |path: &Path| {
        let Some(present) = path.ancestors().find(|part| part.symlink_metadata().is_ok()) else {
            return false;
        };
        let climbs =
            path.strip_prefix(present).is_ok_and(|rest| rest.iter().any(|part| part == ".."));
        let real = present.canonicalize().ok().zip(folder.canonicalize().ok());
        !climbs && real.is_some_and(|(present, folder)| present.starts_with(folder))
    };
    is_within(path) && is_within(&database_of(path))
}

/// A required option may be in the file, which has not been read yet.
fn with_optional_options(program: Command) -> Command {
    let optional = |arg: Arg| if arg.is_positional() { arg } else { arg.required(false) };
    program.mut_subcommands(|command| command.mut_args(optional))
}

/// Documents may come from anyone, so a default file that is one of them is not obeyed.
fn find(given: &ArgMatches) -> Option<PathBuf> {
    if let Some(named) = given.get_one::<PathBuf>("config") {
        return Some(named.clone());
    }
    let default = Path::new(DEFAULT_FILE);
    if given.get_flag("no_config") || default.symlink_metadata().is_err() {
        return None;
    }
    let docs = given.try_get_many::<PathBuf>("docs").ok().flatten();
    if is_among(default, docs.into_iter().flatten()) {
        terminal::note(&format!(
            "{DEFAULT_FILE} is among the documents, so it is not used. If it is your own, add --config {DEFAULT_FILE}."
        ));
        return None;
    }
    Some(default.to_owned())
}

/// Whether the file lies in one of these folders, at any depth and by whatever name.
fn is_among<'a>(file: &Path, docs: impl IntoIterator<Item = &'a PathBuf>) -> bool {
    let folder = std::path::absolute(file).ok().and_then(|file| file.parent()?.canonicalize().ok());
    let Some(folder) = folder else { return false };
    docs.into_iter()
        .filter_map(|docs| docs.canonicalize().ok())
        .any(|docs| folder.starts_with(docs))
}

/// The settings that this command has, less those that an option or a variable overrides.
fn not_overridden(
    all: Vec<FileOption>,
    command: &Command,
    given: &ArgMatches,
) -> Result<Vec<FileOption>> {
    let is_given = |arg: &&Arg| {
        let source = given.value_source(arg.get_id().as_str());
        matches!(source, Some(ValueSource::CommandLine | ValueSource::EnvVariable))
    };
    let typed = Vec::from_iter(keys::options(command).filter(is_given));
    let conflict = |one: &Arg, other: &Arg| {
        command.get_arg_conflicts_with(one).contains(&other)
            || command.get_arg_conflicts_with(other).contains(&one)
    };
    let mut kept: Vec<(FileOption, &Arg)> = Vec::new();
    for setting in all.into_iter().filter(|setting| !setting.arguments.is_empty()) {
        let Some(option) = keys::option(command, &setting.key) else { continue };
        let is_overridden = typed.iter().any(|&other| other == option || conflict(option, other));
        if is_overridden || would_quote_with_basic(&setting, given) {
            continue;
        }
        if let Some((earlier, _)) = kept.iter().find(|(_, other)| conflict(option, other)) {
            bail!(
                "line {}: {} cannot go with {} on line {}. Remove one of them",
                setting.line,
                setting.key,
                earlier.key,
                earlier.line
            );
        }
        kept.push((setting, option));
    }
    Ok(kept.into_iter().map(|(setting, _)| setting).collect())
}

/// `--quote` conflicts with one value of `--pipeline`, which clap has no way to declare.
fn would_quote_with_basic(setting: &FileOption, given: &ArgMatches) -> bool {
    let has = |id: &str, value: &str| {
        given.try_get_raw(id).ok().flatten().is_some_and(|mut raw| raw.any(|raw| raw == value))
    };
    match setting.key.as_str() {
        "quote" => has("pipeline", "basic"),
        "pipeline" => has("quote", "true"),
        _ => false,
    }
}

#[cfg(test)]
mod tests;
