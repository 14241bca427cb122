//! Turns a key's values into the arguments that would be typed for them.

use std::any::TypeId;
use std::error::Error;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::{Arg, ArgAction, Command};

use super::file::{BACKSLASH_REMEDY, Entry};
use crate::cli::terminal::without_passwords;

/// `folder` is the one that holds the file. A flag that is false gives no arguments.
pub fn arguments(entry: &Entry, option: &Arg, folder: &Path) -> Result<Vec<OsString>> {
    let Entry { key, values, .. } = entry;
    ensure!(
        values.iter().all(|value| without_passwords(value) == *value),
        "{key} holds a password, and secrets stay in the environment. Take it out of the URL, and for PostgreSQL set PGPASSWORD"
    );
    let is_repeatable = matches!(option.get_action(), ArgAction::Append);
    ensure!(is_repeatable || values.len() == 1, "{key} takes one value, and not a list");
    if !option.get_action().takes_values() {
        return match values[0].to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Ok(vec![format!("--{key}").into()]),
            "false" | "no" | "off" | "0" => Ok(Vec::new()),
            _ => bail!("{key} is either true or false"),
        };
    }
    let argument = |value: &String| {
        ensure!(!value.trim().is_empty(), "{key} is empty. Give it a value, or remove the line");
        // Taken as one glob, "drafts, old" would match nothing and leave nothing out.
        let may_be_several = value.contains(',') && !value.contains('{');
        ensure!(
            !is_repeatable || entry.is_list || !may_be_several || folder.join(value).exists(),
            r#"{key} has a comma. Write a list, as in {key} = ["one", "two"]"#
        );
        let value = resolve(key, value, option, folder)?;
        check(key, &value, option)?;
        let mut argument = OsString::from(format!("--{key}="));
        argument.push(value);
        Ok(argument)
    };
    values.iter().map(argument).collect()
}

/// The value, or if it is a path, that path from the file's folder.
fn resolve(key: &str, value: &str, option: &Arg, folder: &Path) -> Result<OsString> {
    let is_named = |name: &str| option.get_value_names().is_some_and(|names| names == [name]);
    let is_path = option.get_value_parser().type_id() == TypeId::of::<PathBuf>();
    let is_model = option.get_help_heading() == Some("Models") && is_named("NAME");
    // "hr\new" is valid TOML, with a line feed in it.
    ensure!(
        is_named("TEXT") || !value.contains(char::is_control),
        "{key} has a backslash that was read as a line end or another control character. {BACKSLASH_REMEDY}"
    );
    if !(is_path || is_model) || value.contains("://") {
        return Ok(value.into());
    }
    let in_home = value.strip_prefix("~/").zip(dirs::home_dir());
    let path = in_home.map_or_else(|| folder.join(value), |(rest, home)| home.join(rest));
    ensure!(
        cfg!(windows) || !value.contains('\\') || path.exists(),
        "{key} is a Windows path, which this system cannot follow. Write it with /"
    );
    let is_hub_name = is_model && !path.exists() && !value.starts_with(['.', '~']);
    Ok(if is_hub_name { value.into() } else { PathBuf::from_iter(path.components()).into() })
}

/// Parses the value by itself, so that a fault can be put down to its line.
fn check(key: &str, value: &OsStr, option: &Arg) -> Result<()> {
    let alone = Arg::new("value").value_parser(option.get_value_parser().clone());
    let line = ["askbook".as_ref(), "--".as_ref(), value];
    let Err(error) = Command::new("askbook").arg(alone).try_get_matches_from(line) else {
        return Ok(());
    };
    let choices = option.get_possible_values();
    let choices = Vec::from_iter(choices.iter().map(|choice| choice.get_name()));
    match error.source() {
        _ if !choices.is_empty() => bail!("{key} must be one of {}", choices.join(", ")),
        Some(cause) if cause.is::<std::num::ParseIntError>() => {
            bail!("{key} must be a whole number ({cause})")
        }
        Some(cause) => bail!("{key} cannot have this value: {cause}"),
        None => bail!("{key} cannot have this value. See --{key} in the command's --help"),
    }
}
