//! Which keys a settings file may have.

use anyhow::{Result, bail};
use clap::{Arg, Command};

/// The options of this command that a file may set. A hidden one has no use in it.
pub fn options(command: &Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|arg| {
        let is_setting = |name| !["help", "version", "config", "no-config"].contains(&name);
        arg.get_long().is_some_and(is_setting) && !arg.is_hide_set()
    })
}

pub fn option<'a>(command: &'a Command, key: &str) -> Option<&'a Arg> {
    // `clean --docs` removes the index of those documents, which is not what the key asks for.
    if (command.get_name(), key) == ("clean", "docs") {
        return None;
    }
    options(command).find(|arg| arg.get_long() == Some(key))
}

/// The option of that name in any command.
pub fn find<'a>(program: &'a Command, key: &str) -> Result<&'a Arg> {
    if let Some(found) = program.get_subcommands().find_map(|command| option(command, key)) {
        return Ok(found);
    }
    let names = program.get_subcommands().flat_map(options).filter_map(Arg::get_long);
    let similarity = |name: &str| {
        strsim::normalized_damerau_levenshtein(key, name) + strsim::jaro_winkler(key, name)
    };
    let nearest = names.max_by(|a, b| similarity(a).total_cmp(&similarity(b))).unwrap_or_default();
    // `max-token` is a typo of `max-tokens`, and not a secret.
    let is_typo = strsim::damerau_levenshtein(key, nearest) <= 1;
    if !is_typo && ["token", "password", "secret", "key"].iter().any(|end| key.ends_with(end)) {
        bail!(
            "{key} is a secret, and secrets stay in the environment. Remove the line, and set a variable such as ASKBOOK_TOKEN, ASKBOOK_MODEL_KEY or PGPASSWORD"
        );
    }
    bail!("there is no setting {key}. The nearest is {nearest}; `askbook COMMAND --help` lists all")
}
