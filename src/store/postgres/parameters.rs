//! The connection parameters of libpq that askbook has. The URL wins over the environment.
//!
//! No message from here repeats a value, since a mistyped URL can put a password anywhere.

use std::collections::HashMap;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, ensure};

/// Each parameter and its environment variable.
const KNOWN: [(&str, &str); 15] = [
    ("host", "PGHOST"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];
/// To ignore one of libpq's other variables could lead to another server, or drop a safeguard.
const REFUSED: [&str; 10] = [
    "PGSERVICE",
    "PGHOSTADDR",
    "PGREQUIRESSL",
    "PGSSLCRL",
    "PGSSLCRLDIR",
    "PGSSLCERTMODE",
    "PGSSLMINPROTOCOLVERSION",
    "PGREQUIREAUTH",
    "PGREQUIREPEER",
    "PGGSSENCMODE",
];

/// Gives the value of an environment variable.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Clone, Default)]
pub struct Parameters {
    values: HashMap<&'static str, String>,
    /// The user's home folder, or on Windows `%APPDATA%\postgresql`.
    home: Option<PathBuf>,
}

impl Parameters {
    /// Gives None for a name that is not a parameter.
    pub fn set(&mut self, name: &str, value: &str) -> Option<()> {
        let (name, _) = KNOWN.iter().find(|(known, _)| *known == name)?;
        self.values.insert(name, value.to_owned());
        Some(())
    }

    /// Fills in what the URL left out.
    pub fn complete(mut self, environment: Environment) -> Result<Self> {
        self.home = if cfg!(windows) {
            dirs::config_dir().map(|folder| folder.join("postgresql"))
        } else {
            environment("HOME").map(PathBuf::from).or_else(dirs::home_dir)
        };
        for variable in REFUSED {
            ensure!(
                environment(variable)
                    .is_none_or(|value| value.is_empty()
                        || (variable, &*value) == ("PGGSSENCMODE", "disable")),
                "askbook cannot honour {variable}, so it did not connect. Unset it, and give the server and sslmode in the URL"
            );
        }
        for (name, variable) in KNOWN {
            if let Some(value) = environment(variable) {
                self.values.entry(name).or_insert(value);
            }
        }
        Ok(self)
    }

    /// An empty value stands for the default.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let number = self.get(name).map(|value| value.trim().parse()).transpose();
        number.map_err(|_| anyhow!("{} must be a whole number", describe(name)))
    }

    /// What the parameter's value stands for, among those that askbook supports.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(value) = self.get(name) else { return Ok(None) };
        let chosen = choices.iter().find(|(choice, _)| *choice == value);
        let (_, meaning) = chosen.with_context(|| {
            let names = Vec::from_iter(choices.iter().map(|(choice, _)| *choice)).join(", ");
            format!(
                "{} has a value that askbook does not support. Give one of: {names}",
                describe(name)
            )
        })?;
        Ok(Some(*meaning))
    }

    /// Where libpq looks for one of the user's own files.
    pub fn user_file(&self, on_unix: &str, on_windows: &str) -> Option<PathBuf> {
        Some(self.home.as_ref()?.join(if cfg!(windows) { on_windows } else { on_unix }))
    }
}

/// A parameter's name with its variable, since the value may have come from either.
pub fn describe(name: &str) -> String {
    let variable = KNOWN.iter().find(|(known, _)| *known == name).map(|known| known.1);
    variable.map_or_else(|| name.to_owned(), |variable| format!("{name} (or {variable})"))
}
