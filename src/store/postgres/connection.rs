//! A blocking connection whose every wait can have a timeout, which the `postgres` crate's lacks.

use std::error::Error as _;
use std::time::Duration;

use anyhow::{Result, anyhow};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config, Error};

use super::Url;
use super::connector::Server;
use crate::store::Unusable;

/// For the message that ends a connection to be sent.
const GOODBYE_TIMEOUT: Duration = Duration::from_millis(200);

pub struct Connection {
    url: Url,
    /// None once the server has been given up on.
    open: Option<Open>,
}

struct Open {
    runtime: Runtime,
    client: Client,
    driver: Driver,
}

/// The task that moves a client's messages. It ends after the client is dropped.
type Driver = JoinHandle<Result<(), Error>>;

impl Connection {
    /// As in libpq, the next server is tried only if this one cannot be reached.
    pub fn open(url: &Url) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let mut outcome = Err(no_answer(url));
        for server in &url.connector.servers {
            let login = within(url.connector.timeout(), log_in(url, server));
            outcome = runtime.block_on(login).unwrap_or_else(|| Err(no_answer(url)));
            if !outcome.as_ref().is_err_and(|error| error.is::<Unusable>()) {
                break;
            }
        }
        match outcome {
            Ok((client, driver)) => {
                Ok(Self { url: url.clone(), open: Some(Open { runtime, client, driver }) })
            }
            Err(error) => {
                // Dropping it would wait for a name that is still being looked up.
                runtime.shutdown_background();
                Err(error)
            }
        }
    }

    /// After the timeout the connection is closed, since a late reply would be of no use.
    pub fn call<T>(
        &mut self,
        timeout: Option<Duration>,
        request: impl AsyncFnOnce(&Client) -> Result<T, Error>,
    ) -> Result<T> {
        let open = self.open.as_ref().ok_or_else(|| no_answer(&self.url))?;
        let Some(reply) = open.runtime.block_on(within(timeout, request(&open.client))) else {
            self.close();
            return Err(no_answer(&self.url));
        };
        reply.map_err(|error| explain(&self.url, &error))
    }

    fn close(&mut self) {
        if let Some(Open { runtime, client, driver }) = self.open.take() {
            drop(client);
            runtime.block_on(within(Some(GOODBYE_TIMEOUT), driver));
            runtime.shutdown_background();
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close();
    }
}

async fn within<T>(timeout: Option<Duration>, work: impl Future<Output = T>) -> Option<T> {
    match timeout {
        Some(timeout) => tokio::time::timeout(timeout, work).await.ok(),
        None => Some(work.await),
    }
}

async fn log_in(url: &Url, server: &Server) -> Result<(Client, Driver)> {
    let password = url.connector.password_from_file(server);
    let attempts =
        url.connector.attempts(server, password.as_ref().ok().and_then(Option::as_deref));
    let mut first_refusal = None;
    for config in attempts {
        match connect(url, &config).await? {
            Ok(connected) => return Ok(connected),
            Err(error) if may_be_about_encryption(&error) => {
                first_refusal.get_or_insert(error);
            }
            // An unusable password file matters only if the server asks for a password.
            Err(error) if cause(&error).contains("password missing") => {
                return Err(password.err().unwrap_or_else(|| explain(url, &error)));
            }
            Err(error) => return Err(explain(url, &error)),
        }
    }
    Err(first_refusal.map_or_else(|| no_answer(url), |error| explain(url, &error)))
}

/// The outer error is in the user's own certificate files.
async fn connect(url: &Url, config: &Config) -> Result<Result<(Client, Driver), Error>> {
    if config.get_ssl_mode() == SslMode::Disable {
        let connected = config.connect(tokio_postgres::NoTls).await;
        return Ok(connected.map(|(client, driver)| (client, tokio::spawn(driver))));
    }
    let connected = config.connect(url.connector.tls.connector()?).await;
    Ok(connected.map(|(client, driver)| (client, tokio::spawn(driver))))
}

/// The handshake failed, or `pg_hba.conf` has no line for this kind of connection.
fn may_be_about_encryption(error: &Error) -> bool {
    error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
        || error.to_string().contains("TLS handshake")
}

fn no_answer(url: &Url) -> anyhow::Error {
    Unusable::Unreachable(url.to_string(), "it does not answer".to_owned()).into()
}

fn cause(error: &Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(source)) => format!("{error} ({source})"),
        (None, None) => error.to_string(),
    }
}

/// Gives the server's failures their cause and remedy.
fn explain(url: &Url, error: &Error) -> anyhow::Error {
    const LOGIN: &str = "Check the user, and the password in the URL, PGPASSWORD or ~/.pgpass";
    let cause = cause(error);
    let remedy = match error.code().map(SqlState::code) {
        None if cause.contains("UnsupportedCertVersion") || cause.contains("CaUsedAsEndEntity") => {
            "Give the server an X.509 v3 certificate that names its host as an alternative name and is no authority"
        }
        None if cause.contains("TLS handshake") => {
            "Check sslmode and sslrootcert. Another machine's certificate is checked unless sslmode says otherwise"
        }
        None if cause.contains("channel binding") => "Check channel_binding and sslmode",
        None | Some("28000") if cause.contains("certificate") || cause.contains("fatal alert") => {
            "Check sslcert and sslkey"
        }
        Some("28000") if cause.contains("encryption") => "Check the user and sslmode",
        None if cause.contains("password") => LOGIN,
        Some(code) if code.starts_with("28") => LOGIN,
        Some("3D000") => "Create the database, or name another",
        Some("42501" | "25006") => {
            "Grant the role what it lacks, or with a read-only role name no documents"
        }
        // A lock's or a statement's time-out, too many connections, or a conflict with other work.
        Some("55P03" | "57014" | "53300" | "40001" | "40P01") => {
            return Unusable::Busy(url.to_string(), cause).into();
        }
        Some(code) if !code.starts_with("08") && !code.starts_with("57P") => {
            "What it held is intact. See the server's log"
        }
        _ => return Unusable::Unreachable(url.to_string(), cause).into(),
    };
    anyhow!("cannot use the database {url}: {cause}. {remedy}")
}
