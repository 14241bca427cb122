//! Reads a `postgres://` URL. No message from here repeats any of it, since it may hold a password.

use std::fmt;

use anyhow::{Context, Result, ensure};
use percent_encoding::percent_decode_str;

use super::connector::Connector;
use super::parameters::{Environment, Parameters};

const MALFORMED: &str = "the index is not a PostgreSQL URL that askbook can read. Write it as \
    postgres://USER:PASSWORD@HOST:PORT/DATABASE?collection=NAME, with no parameters but \
    those in the manual's page on PostgreSQL, and any of @ / ? % & in a value percent-encoded";

#[derive(Clone)]
pub struct Url {
    pub(super) connector: Connector,
    /// Safe to write into a statement as it is.
    pub(super) schema: String,
    shown: String,
}

impl Url {
    /// What the URL leaves out comes from libpq's environment variables and files.
    pub fn parse(url: &str) -> Result<Self> {
        let variable = |name: &str| Some(std::env::var_os(name)?.to_string_lossy().into_owned());
        Self::parse_in(url, &variable)
    }

    fn parse_in(url: &str, environment: Environment) -> Result<Self> {
        let (parameters, collection) = split(url).context(MALFORMED)?;
        let parameters = parameters.complete(environment)?;
        let name = collection.unwrap_or("default");
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        ensure!(
            (1..=50).contains(&name.len()) && name.chars().all(is_plain),
            "name the collection with 1 to 50 of a-z, 0-9 and _"
        );
        let connector = Connector::new(&parameters)?;
        let who = parameters.get("user").map_or(String::new(), |user| format!("{user}@"));
        let database = parameters.get("dbname").map_or(String::new(), |name| format!("/{name}"));
        let which = collection.map_or(String::new(), |name| format!("?collection={name}"));
        let shown = format!("postgres://{who}{}{database}{which}", connector.hosts());
        Ok(Self { connector, schema: format!("askbook_{name}"), shown })
    }
}

/// The URL's own parameters, and its collection.
fn split(url: &str) -> Option<(Parameters, Option<&str>)> {
    let rest = url.strip_prefix("postgres://").or_else(|| url.strip_prefix("postgresql://"))?;
    let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
    if login.contains(['/', '?']) {
        return None;
    }
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (servers, database) = place.split_once('/').unwrap_or((place, ""));
    let (hosts, ports): (Vec<&str>, Vec<&str>) =
        servers.split(',').map(host_and_port).collect::<Option<_>>()?;
    let (hosts, ports) = (hosts.join(","), ports.join(","));

    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (mut parameters, mut collection) = (Parameters::default(), None);
    let parts = [
        ("user", user),
        ("password", password),
        ("host", &hosts),
        ("port", &ports),
        ("dbname", database),
    ];
    for (name, value) in parts.into_iter().filter(|(_, value)| !value.is_empty()) {
        parameters.set(name, &decoded(value))?;
    }
    for option in query.split('&').filter(|option| !option.is_empty()) {
        match option.split_once('=')? {
            ("collection", name) => collection = Some(name),
            (name, value) => parameters.set(&decoded(name), &decoded(value))?,
        }
    }
    Some((parameters, collection))
}

/// An IPv6 address is in brackets.
fn host_and_port(server: &str) -> Option<(&str, &str)> {
    let (host, port) = match server.strip_prefix('[') {
        Some(rest) => rest.split_once("]:").or_else(|| Some((rest.strip_suffix(']')?, "")))?,
        None => server.split_once(':').unwrap_or((server, "")),
    };
    port.bytes().all(|byte| byte.is_ascii_digit()).then_some((host, port))
}

impl fmt::Display for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.shown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(url: &str, variables: &[(&str, &str)]) -> Result<Url> {
        let variables = [variables, &[("HOME", "/nonexistent")]].concat();
        Url::parse_in(url, &|name| Some(variables.iter().find(|set| set.0 == name)?.1.to_owned()))
    }

    #[test]
    fn a_password_is_read_and_never_shown() {
        for url in [
            "postgres://ann:s%2F@cret@db.example:6000/wiki?collection=hr&sslmode=require",
            "postgresql://ann@db.example:6000/wiki?password=s%2F%40cret&collection=hr",
        ] {
            assert_eq!(split(url).unwrap().0.get("password"), Some("s/@cret"));
            let url = parse(url, &[]).unwrap();
            assert_eq!(url.to_string(), "postgres://ann@db.example:6000/wiki?collection=hr");
            assert_eq!(url.schema, "askbook_hr");
        }
    }

    #[test]
    fn the_url_wins_over_the_environment() {
        let variables =
            [("PGHOST", "set"), ("PGPORT", "7"), ("PGUSER", "bob"), ("PGDATABASE", "wiki")];
        for (url, meant) in [
            ("postgres://", "postgres://bob@set:7/wiki"),
            ("postgres://ann@db/hr", "postgres://ann@db:7/hr"),
            ("postgres://db:1/hr?host=%2Frun&port=2", "postgres://bob@%2Frun:2/hr"),
            ("postgres://[::1]:1,two", "postgres://bob@[::1]:1,two/wiki"),
        ] {
            assert_eq!(parse(url, &variables).unwrap().to_string(), meant);
        }
        assert!(parse("postgres://?service=d", &variables).is_err());
    }

    #[test]
    fn a_safeguard_that_cannot_be_honoured_is_refused_by_name() {
        for (variable, value) in [
            ("PGSSLMODE", "verify_full"),
            ("PGREQUIREAUTH", "scram-sha-256"),
            ("PGGSSENCMODE", "require"),
            ("PGSSLCRL", "revoked.crl"),
            ("PGSSLCRLDIR", "revoked"),
            ("PGSSLCERTMODE", "require"),
            ("PGSSLMINPROTOCOLVERSION", "TLSv1.3"),
            ("PGSERVICE", "book"),
            ("PGTARGETSESSIONATTRS", "standby"),
            ("PGREQUIREPEER", "postgres"),
        ] {
            let error = parse("postgres://db,%2Frun/wiki", &[(variable, value)]).err().unwrap();
            assert!(error.to_string().contains(variable), "{error}");
        }
    }

    #[test]
    fn the_systems_roots_are_never_named_without_being_used() {
        assert!(parse("postgres://db/wiki?sslrootcert=system", &[]).is_ok());
        assert!(parse("postgres://db/wiki?sslrootcert=system&sslmode=prefer", &[]).is_err());
        assert!(
            parse("postgres://db/wiki?sslmode=require", &[("PGSSLROOTCERT", "system")]).is_err()
        );
    }

    #[test]
    fn a_malformed_url_is_refused_without_being_repeated() {
        for url in [
            "postgress://ann:secret@db/wiki",
            "postgres://ann:12/secret@db/wiki",
            "postgres://ann:secret/wiki",
            "postgres://db/wiki?password=a@secret",
            "postgres://db/wiki?password=a&secret",
            "postgres://db/wiki?password=a&secret=b",
            "postgres://db/wiki?sslmode=secret",
            "postgres://db/wiki?collection=secret;drop",
        ] {
            let error = parse(url, &[]).err().unwrap();
            assert!(!format!("{error:#}").contains("secret"), "{error:#}");
        }
    }
}

#[cfg(test)]
#[test]
fn a_server_elsewhere_is_checked_unless_the_user_says_otherwise() {
    let checks = |rest: &str| {
        Url::parse_in(&format!("postgres://ann@{rest}"), &|_| None)
            .unwrap()
            .connector
            .tls
            .checks_name()
    };
    assert!(checks("db.example/wiki") && checks("localhost,192.0.2.7/wiki"));
    assert!(!checks("db.example/wiki?sslmode=require"));
    assert!(!checks("localhost/wiki") && !checks("[::1]/wiki") && !checks("127.0.0.1/wiki"));
}
