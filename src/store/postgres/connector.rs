//! Which servers to try and how, as libpq reads that from its parameters.

use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use tokio_postgres::Config;
use tokio_postgres::config::{
    ChannelBinding, LoadBalanceHosts, SslMode, SslNegotiation, TargetSessionAttrs,
};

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
    servers: Vec<Server>,
    passfile: Option<PathBuf>,
    pub tls: Tls,
}

#[derive(Clone)]
pub struct Server {
    /// A name, an address or a socket's folder.
    host: String,
    address: Option<IpAddr>,
    port: Option<u16>,
}

impl Connector {
    pub fn new(parameters: &Parameters) -> Result<Self> {
        let tls = Tls::new(parameters, servers(parameters, false)?.iter().all(Server::is_local))?;
        let servers = servers(parameters, tls.checks_name())?;
        parameters.refuse("require_auth")?;
        parameters.choice("gssencmode", &[("disable", ()), ("prefer", ())])?;
        parameters.choice("min_protocol_version", &[("3.0", ())])?;
        if servers.iter().any(Server::is_socket) {
            parameters.refuse("requirepeer")?;
        }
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

    /// In the order to try them.
    pub fn servers(&self) -> Vec<Server> {
        let mut servers = self.servers.clone();
        if self.config.get_load_balance_hosts() == LoadBalanceHosts::Random {
            let random = RandomState::new();
            servers
                .sort_by_key(|server| random.hash_one((&server.host, server.address, server.port)));
        }
        servers
    }

    /// How long each server has to complete a login.
    pub fn timeout(&self) -> Option<Duration> {
        self.config.get_connect_timeout().copied()
    }

    /// The ways to try one server, with and without TLS, in order.
    pub fn attempts(&self, server: &Server, password: Option<&str>) -> Vec<Config> {
        let mut config = self.config.clone();
        config.host(&server.host).port(server.port.unwrap_or(DEFAULT_PORT));
        if let Some(address) = server.address {
            config.hostaddr(address);
        }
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
        match self.address.or(self.host.parse().ok()) {
            Some(address) => address.to_canonical().is_loopback(),
            None => self.is_socket() || self.host.eq_ignore_ascii_case("localhost"),
        }
    }

    fn is_socket(&self) -> bool {
        cfg!(unix) && self.address.is_none() && self.host.starts_with('/')
    }
}

fn servers(parameters: &Parameters, needs_name: bool) -> Result<Vec<Server>> {
    let list = |name| parameters.get(name).map_or(Vec::new(), |list| list.split(',').collect());
    let (hosts, addresses, mut ports) = (list("host"), list("hostaddr"), list("port"));
    let count = hosts.len().max(addresses.len()).max(1);
    if let [port] = ports[..] {
        ports = vec![port; count];
    }
    ensure!(
        [&hosts, &addresses, &ports].iter().all(|list| list.is_empty() || list.len() == count),
        "the lists of hosts, addresses and ports differ in length. Give each host its own"
    );
    let server = |at: usize| {
        let [host, address, port] = [&hosts, &addresses, &ports]
            .map(|list| list.get(at).map(|item| item.trim()).filter(|item| !item.is_empty()));
        ensure!(
            !needs_name || host.is_some() || address.is_none(),
            "sslmode=verify-full needs a name to check. Give a host beside {}",
            describe("hostaddr")
        );
        Ok(Server {
            host: host.or(address).unwrap_or("localhost").to_owned(),
            address: (address.map(str::parse).transpose())
                .map_err(|_| anyhow!("{} must be an IP address", describe("hostaddr")))?,
            port: (port.map(str::parse).transpose())
                .map_err(|_| anyhow!("{} must be a number up to 65535", describe("port")))?,
        })
    };
    (0..count).map(server).collect()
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
    let name = parameters.get("application_name").or(parameters.get("fallback_application_name"));
    config.application_name(name.unwrap_or("askbook"));

    let bindings = [
        ("disable", ChannelBinding::Disable),
        ("prefer", ChannelBinding::Prefer),
        ("require", ChannelBinding::Require),
    ];
    if let Some(binding) = parameters.choice("channel_binding", &bindings)? {
        config.channel_binding(binding);
    }
    let negotiations = [("postgres", SslNegotiation::Postgres), ("direct", SslNegotiation::Direct)];
    if let Some(negotiation) = parameters.choice("sslnegotiation", &negotiations)? {
        config.ssl_negotiation(negotiation);
    }
    let targets = [
        ("any", TargetSessionAttrs::Any),
        ("read-write", TargetSessionAttrs::ReadWrite),
        ("read-only", TargetSessionAttrs::ReadOnly),
    ];
    if let Some(target) = parameters.choice("target_session_attrs", &targets)? {
        config.target_session_attrs(target);
    }
    let orders = [("disable", LoadBalanceHosts::Disable), ("random", LoadBalanceHosts::Random)];
    if let Some(order) = parameters.choice("load_balance_hosts", &orders)? {
        config.load_balance_hosts(order);
    }
    Ok(config)
}

/// The defaults make a server that vanishes an error, and not a hang. Zero leaves it to the system.
fn set_timeouts(config: &mut Config, parameters: &Parameters) -> Result<()> {
    let duration = |name, unit: Duration, default: Duration| -> Result<Option<Duration>> {
        let given =
            parameters.number::<i32>(name)?.map(|count| unit * count.max(0).cast_unsigned());
        Ok(Some(given.unwrap_or(default)).filter(|duration| !duration.is_zero()))
    };
    let (second, millisecond) = (Duration::from_secs(1), Duration::from_millis(1));
    if let Some(timeout) = duration("connect_timeout", second, CONNECT_TIMEOUT)? {
        config.connect_timeout(timeout);
    }
    if let Some(timeout) = duration("tcp_user_timeout", millisecond, 30 * second)? {
        config.tcp_user_timeout(timeout);
    }
    if let Some(idle) = duration("keepalives_idle", second, 10 * second)? {
        config.keepalives_idle(idle);
    }
    if let Some(interval) = duration("keepalives_interval", second, 5 * second)? {
        config.keepalives_interval(interval);
    }
    if let Some(count) = parameters.number("keepalives_count")?.filter(|&count| count > 0) {
        config.keepalives_retries(count);
    }
    config.keepalives(parameters.number::<i32>("keepalives")? != Some(0));
    Ok(())
}
