//! Reads a `postgres://` URL. No message from here repeats any of it, since it may hold a password.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use percent_encoding::percent_decode_str;
use postgres::Config;
use postgres::config::SslMode;

use super::tls::Trust;

const FORM: &str = "Write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE?collection=NAME, with \
                    any of @ / ? % & in a value percent-encoded";

#[derive(Clone)]
pub struct Url {
    pub(super) config: Config,
    pub(super) trust: Trust,
    /// Safe to write into a statement as it is.
    pub(super) schema: String,
    shown: String,
}

impl Url {
    pub fn parse(url: &str) -> Result<Self> {
        let malformed = || anyhow!("--index is not a PostgreSQL URL that askbook can read. {FORM}");
        let rest =
            ["postgres://", "postgresql://"].iter().find_map(|start| url.strip_prefix(start));
        let rest = rest.ok_or_else(malformed)?;
        let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        ensure!(!login.contains(['/', '?']), malformed());
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();

        let (mut collection, mut mode, mut roots) = (None, None, None);
        let mut others = Vec::new();
        for option in query.split('&').filter(|option| !option.is_empty()) {
            match option.split_once('=') {
                Some(("collection", name)) => collection = Some(name),
                Some(("sslmode", name)) => mode = Some(name),
                Some(("sslrootcert", path)) => roots = Some(decoded(path)),
                _ => others.push(option),
            }
        }
        let mut config: Config =
            format!("postgres://{place}?{}", others.join("&")).parse().map_err(|_| malformed())?;
        if !user.is_empty() {
            config.user(&decoded(user));
        }
        if !password.is_empty() {
            config.password(decoded(password));
        }
        fill_in(&mut config);
        let trust = secure(&mut config, mode, roots)?;

        let name = collection.unwrap_or("default");
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        ensure!(
            (1..=50).contains(&name.len()) && name.chars().all(is_plain),
            "name the collection with 1 to 50 of a-z, 0-9 and _"
        );
        let who = if user.is_empty() { String::new() } else { format!("{user}@") };
        let which = collection.map_or(String::new(), |name| format!("?collection={name}"));
        let shown = format!("postgres://{who}{place}{which}");
        Ok(Self { config, trust, schema: format!("askbook_{name}"), shown })
    }
}

/// Defaults, among them time limits, so that a server that vanishes is an error and not a hang.
fn fill_in(config: &mut Config) {
    if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
        config.password(password);
    }
    if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
        config.host("localhost");
    }
    if config.get_application_name().is_none() {
        config.application_name("askbook");
    }
    if config.get_tcp_user_timeout().is_none() {
        config.tcp_user_timeout(Duration::from_secs(30));
        config.keepalives_idle(Duration::from_secs(10)).keepalives_interval(Duration::from_secs(5));
    }
}

/// The modes mean what they do in libpq.
fn secure(config: &mut Config, mode: Option<&str>, roots: Option<String>) -> Result<Trust> {
    let is_system = roots.as_deref() == Some("system");
    let mode = mode.unwrap_or(if is_system { "verify-full" } else { "prefer" });
    ensure!(!is_system || mode == "verify-full", "sslrootcert=system needs sslmode=verify-full");
    let (encryption, chain, name) = match mode {
        "disable" => (SslMode::Disable, false, false),
        "allow" | "prefer" => (SslMode::Prefer, false, false),
        "require" => (SslMode::Require, roots.is_some(), false),
        "verify-ca" => (SslMode::Require, true, false),
        "verify-full" => (SslMode::Require, true, true),
        _ => bail!("sslmode must be disable, prefer, require, verify-ca or verify-full"),
    };
    config.ssl_mode(encryption);
    let roots = roots.filter(|_| !is_system).map(PathBuf::from);
    // Anyone can get a certificate from a public authority, for some name.
    Ok(Trust { chain, name: name || roots.is_none(), roots })
}

impl fmt::Display for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.shown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_read_and_never_shown() {
        for url in [
            "postgres://ann:s%2F@cret@db.example:6000/wiki?collection=hr&sslmode=require",
            "postgresql://ann@db.example:6000/wiki?password=s%2F%40cret&collection=hr",
        ] {
            let url = Url::parse(url).unwrap();
            assert_eq!(url.config.get_password(), Some(&b"s/@cret"[..]));
            assert_eq!(url.to_string(), "postgres://ann@db.example:6000/wiki?collection=hr");
            assert_eq!(url.schema, "askbook_hr");
        }
    }

    #[test]
    fn the_systems_roots_are_never_named_without_being_used() {
        let url = Url::parse("postgres://db/wiki?sslrootcert=system").unwrap();
        assert!(url.trust.chain && url.trust.name && url.config.get_ssl_mode() == SslMode::Require);
        assert!(Url::parse("postgres://db/wiki?sslrootcert=system&sslmode=prefer").is_err());
    }

    #[test]
    fn a_malformed_url_is_refused_without_being_repeated() {
        for url in [
            "postgress://ann:secret@db/wiki",
            "postgres://ann:12/secret@db/wiki",
            "postgres://ann:secret/wiki",
            "postgres://db/wiki?password=a@secret",
            "postgres://db/wiki?password=a&secret",
            "postgres://db/wiki?sslmode=secret",
            "postgres://db/wiki?collection=secret;drop",
        ] {
            let error = Url::parse(url).err().unwrap();
            assert!(!format!("{error:#}").contains("secret"), "{error:#}");
        }
    }
}
