//! Which servers to try and how, as libpq reads that from its parameters.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use tokio_postgres::Config;
use tokio_postgres::config::{ChannelBinding, SslMode, TargetSessionAttrs};

use super::parameters::{Parameters, describe};
use super::passfile;
use super::tls::Tls;

const DEFAULT_PORT: u16 = 5432;
/// libpq would wait for ever.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Builds of libpq differ in their default one, which the password file calls localhost.
const USUAL_SOCKET_FOLDERS: [&str; 3] = ["/tmp", "/var/run/postgresql", "/run/postgresql"];

#[derive(Clone)]
pub struct Connector {
    /// All but the server, the encryption, and a password from the file.
    config: Config,
    /// In the order to try them.
    pub servers: Vec<Server>,
    passfile: Option<PathBuf>,
    pub tls: Tls,
}

#[derive(Clone)]
pub struct Server {
    /// A name, an address or a socket's folder.
    host: String,
    port: Option<u16>,
}

impl Connector {
    pub fn new(parameters: &Parameters) -> Result<Self> {
        let servers = servers(parameters)?;
        let tls = Tls::new(parameters, servers.iter().all(Server::is_local))?;
        let mut config = login(parameters)?;
        set_timeouts(&mut config, parameters)?;
        let passfile = parameters.get("passfile").map(PathBuf::from);
        let passfile = passfile.or_else(|| parameters.user_file(".pgpass", "pgpass.conf"));
        Ok(Self { config, servers, passfile, tls })
    }

    /// As a URL has them.
    pub fn hosts(&self) -> String {
        let written = self.servers.iter().map(|server| {
            let port = server.port.map_or(String::new(), |port| format!(":{port}"));
            match server.host.replace('/', "%2F") {
                host if host.contains(':') => format!("[{host}]{port}"),
                host => format!("{host}{port}"),
            }
        });
        Vec::from_iter(written).join(",")
    }

    /// How long each server has to complete a login.
    pub fn timeout(&self) -> Option<Duration> {
        self.config.get_connect_timeout().copied()
    }

    /// The ways to try one server, with and without TLS, in order.
    pub fn attempts(&self, server: &Server, password: Option<&str>) -> Vec<Config> {
        let mut config = self.config.clone();
        config.host(&server.host).port(server.port.unwrap_or(DEFAULT_PORT));
        if let Some(password) = password {
            config.password(password);
        }
        let modes = if server.is_socket() { &[SslMode::Disable] } else { self.tls.attempts() };
        modes.iter().map(|&mode| config.clone().ssl_mode(mode).to_owned()).collect()
    }

    /// The file is read for each connection, so that a password can be changed under a server.
    pub fn password_from_file(&self, server: &Server) -> Result<Option<String>> {
        let (None, Some(path)) = (self.config.get_password(), &self.passfile) else {
            return Ok(None);
        };
        let port = server.port.unwrap_or(DEFAULT_PORT).to_string();
        let user = self.config.get_user().unwrap_or_default();
        let database = self.config.get_dbname().unwrap_or(user);
        let for_host = |host| passfile::look_up(path, [host, &port, database, user]);
        match for_host(&server.host)? {
            None if USUAL_SOCKET_FOLDERS.contains(&server.host.as_str()) => for_host("localhost"),
            found => Ok(found),
        }
    }
}

impl Server {
    fn is_local(&self) -> bool {
        match self.host.parse::<IpAddr>().ok() {
            Some(address) => address.to_canonical().is_loopback(),
            None => self.is_socket() || self.host.eq_ignore_ascii_case("localhost"),
        }
    }

    fn is_socket(&self) -> bool {
        cfg!(unix) && self.host.starts_with('/')
    }
}

fn servers(parameters: &Parameters) -> Result<Vec<Server>> {
    let list =
        |name| Vec::from_iter(parameters.get(name).unwrap_or_default().split(',').map(str::trim));
    let (hosts, ports) = (list("host"), list("port"));
    ensure!(
        ports.len() == 1 || ports.len() == hosts.len(),
        "the lists of hosts and ports differ in length. Give each host its own port"
    );
    let server = |(host, port): (&&str, &&str)| {
        let port = (!port.is_empty()).then(|| port.parse()).transpose();
        Ok(Server {
            host: if host.is_empty() { "localhost" } else { host }.to_owned(),
            port: port.map_err(|_| anyhow!("{} must be a number up to 65535", describe("port")))?,
        })
    };
    hosts.iter().zip(ports.iter().cycle()).map(server).collect()
}

fn login(parameters: &Parameters) -> Result<Config> {
    let mut config = Config::new();
    let user = parameters.get("user").map(str::to_owned).or_else(|| whoami::username().ok());
    config.user(user.context("this account has no name. Give a user in the URL or in PGUSER")?);
    if let Some(password) = parameters.get("password") {
        config.password(password);
    }
    if let Some(database) = parameters.get("dbname") {
        config.dbname(database);
    }
    if let Some(options) = parameters.get("options") {
        config.options(options);
    }
    config.application_name(parameters.get("application_name").unwrap_or("askbook"));

    let bindings = [
        ("disable", ChannelBinding::Disable),
        ("prefer", ChannelBinding::Prefer),
        ("require", ChannelBinding::Require),
    ];
    if let Some(binding) = parameters.choice("channel_binding", &bindings)? {
        config.channel_binding(binding);
    }
    let targets = [
        ("any", TargetSessionAttrs::Any),
        ("read-write", TargetSessionAttrs::ReadWrite),
        ("read-only", TargetSessionAttrs::ReadOnly),
    ];
    if let Some(target) = parameters.choice("target_session_attrs", &targets)? {
        config.target_session_attrs(target);
    }
    Ok(config)
}

/// These make a server that vanishes an error within 30 s, and not a hang.
fn set_timeouts(config: &mut Config, parameters: &Parameters) -> Result<()> {
    let seconds = Duration::from_secs;
    let timeout = parameters
        .number::<u32>("connect_timeout")?
        .map_or(CONNECT_TIMEOUT, |count| seconds(count.into()));
    if !timeout.is_zero() {
        config.connect_timeout(timeout);
    }
    config
        .tcp_user_timeout(seconds(30))
        .keepalives_idle(seconds(10))
        .keepalives_interval(seconds(5));
    Ok(())
}
