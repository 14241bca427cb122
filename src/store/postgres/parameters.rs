//! libpq's connection parameters. The URL wins over a service file, and that over the environment.
//!
//! No message from here repeats a value, since a mistyped URL can put a password anywhere.

use std::collections::HashMap;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, ensure};

/// Each parameter, and its environment variable if it has one.
const KNOWN: &[(&str, Option<&str>)] = &[
    ("host", Some("PGHOST")),
    ("hostaddr", Some("PGHOSTADDR")),
    ("port", Some("PGPORT")),
    ("dbname", Some("PGDATABASE")),
    ("user", Some("PGUSER")),
    ("password", Some("PGPASSWORD")),
    ("passfile", Some("PGPASSFILE")),
    ("service", Some("PGSERVICE")),
    ("options", Some("PGOPTIONS")),
    ("application_name", Some("PGAPPNAME")),
    ("fallback_application_name", None),
    ("connect_timeout", Some("PGCONNECT_TIMEOUT")),
    ("tcp_user_timeout", None),
    ("keepalives", None),
    ("keepalives_idle", None),
    ("keepalives_interval", None),
    ("keepalives_count", None),
    ("target_session_attrs", Some("PGTARGETSESSIONATTRS")),
    ("load_balance_hosts", Some("PGLOADBALANCEHOSTS")),
    ("channel_binding", Some("PGCHANNELBINDING")),
    ("sslmode", Some("PGSSLMODE")),
    ("sslnegotiation", Some("PGSSLNEGOTIATION")),
    ("sslrootcert", Some("PGSSLROOTCERT")),
    ("sslcert", Some("PGSSLCERT")),
    ("sslkey", Some("PGSSLKEY")),
    ("sslcertmode", Some("PGSSLCERTMODE")),
    ("sslsni", Some("PGSSLSNI")),
    ("ssl_min_protocol_version", Some("PGSSLMINPROTOCOLVERSION")),
    ("ssl_max_protocol_version", Some("PGSSLMAXPROTOCOLVERSION")),
    // These are read in order to refuse what cannot be honoured.
    ("sslcrl", Some("PGSSLCRL")),
    ("sslcrldir", Some("PGSSLCRLDIR")),
    ("sslpassword", None),
    ("require_auth", Some("PGREQUIREAUTH")),
    ("requirepeer", Some("PGREQUIREPEER")),
    ("gssencmode", Some("PGGSSENCMODE")),
    ("min_protocol_version", Some("PGMINPROTOCOLVERSION")),
    // These have no effect, and protect nothing.
    ("max_protocol_version", None),
    ("client_encoding", None),
    ("sslcompression", None),
    ("krbsrvname", None),
    ("gsslib", None),
    ("gssdelegation", None),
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
        let (name, value) = match (name, value) {
            ("ssl", "true") | ("requiressl", "1") => ("sslmode", "require"),
            ("requiressl", "0") => ("sslmode", "prefer"),
            ("keepalives_retries", _) => ("keepalives_count", value),
            other => other,
        };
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
        let service = self.values.get("service").cloned().or_else(|| environment("PGSERVICE"));
        if let Some(service) = service.filter(|service| !service.is_empty()) {
            let mut values = self.read_service(&service, environment)?.values;
            values.extend(self.values);
            self.values = values;
        }
        for (name, variable) in KNOWN {
            if let Some(value) = variable.and_then(environment) {
                self.values.entry(name).or_insert(value);
            }
        }
        if environment("PGREQUIRESSL").is_some_and(|value| value.starts_with('1')) {
            self.values.entry("sslmode").or_insert_with(|| "require".to_owned());
        }
        Ok(self)
    }

    fn read_service(&self, service: &str, environment: Environment) -> Result<Self> {
        let own = environment("PGSERVICEFILE").map(PathBuf::from).or_else(|| {
            self.user_file(".pg_service.conf", ".pg_service.conf").filter(|path| path.exists())
        });
        let shared = environment("PGSYSCONFDIR")
            .map(|folder| PathBuf::from(folder).join("pg_service.conf"))
            .filter(|path| path.exists());
        for path in own.into_iter().chain(shared) {
            let name = path.display();
            let text = std::fs::read_to_string(&path).map_err(|error| {
                anyhow!("cannot read the service file {name}: {error}. Check PGSERVICEFILE")
            })?;
            let mut lines = text.lines().map(str::trim).zip(1..);
            if !lines.any(|(line, _)| line.starts_with(&format!("[{service}]"))) {
                continue;
            }
            let mut found = Self::default();
            let section = Vec::from_iter(lines.take_while(|(line, _)| !line.starts_with('[')));
            // Backwards, since the first of two values wins.
            for (line, number) in section.into_iter().rev() {
                if !line.is_empty() && !line.starts_with('#') {
                    let setting = line.split_once('=').filter(|(key, _)| *key != "service");
                    setting.and_then(|(key, value)| found.set(key, value)).with_context(|| {
                        format!("line {number} of {name} is not a parameter that askbook knows. Write it as NAME=VALUE, or remove it")
                    })?;
                }
            }
            return Ok(found);
        }
        Err(anyhow!(
            "{} is not in the service file. Add it to ~/.pg_service.conf, or set PGSERVICEFILE",
            describe("service")
        ))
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

    /// For a safeguard that askbook lacks.
    pub fn refuse(&self, name: &str) -> Result<()> {
        ensure!(
            self.get(name).is_none(),
            "askbook cannot honour {}, so it did not connect. Leave it out to connect without it",
            describe(name)
        );
        Ok(())
    }

    /// Where libpq looks for one of the user's own files.
    pub fn user_file(&self, on_unix: &str, on_windows: &str) -> Option<PathBuf> {
        Some(self.home.as_ref()?.join(if cfg!(windows) { on_windows } else { on_unix }))
    }
}

/// A parameter's name with its variable, since the value may have come from either.
pub fn describe(name: &str) -> String {
    let variable = KNOWN.iter().find(|(known, _)| *known == name).and_then(|known| known.1);
    variable.map_or_else(|| name.to_owned(), |variable| format!("{name} (or {variable})"))
}
