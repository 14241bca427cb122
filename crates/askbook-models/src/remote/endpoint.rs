//! Where a model server is.

use std::fmt;
use std::net::IpAddr;

use anyhow::{Context, Result, ensure};
use reqwest::Url;

/// The base URL of an OpenAI-compatible API.
#[derive(Clone)]
pub struct Endpoint(Url);

impl Endpoint {
    /// A bare host gets `/v1`, and the URL of the chat route stands for its base.
    pub fn parse(text: &str) -> Result<Self> {
        let mut url = Url::parse(text.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .context("the model server's URL must be one such as http://127.0.0.1:11434/v1")?;
        ensure!(
            url.username().is_empty() && url.password().is_none(),
            "the model server's URL holds a user name or password. Take it out, and put the key in ASKBOOK_MODEL_KEY, or for the judge in ASKBOOK_JUDGE_KEY"
        );
        let path = url.path().trim_end_matches('/').to_owned();
        url.set_path(if path.is_empty() {
            "/v1"
        } else {
            path.trim_end_matches("/chat/completions")
        });
        Ok(Self(url))
    }

    pub fn route(&self, route: &str) -> Url {
        let mut url = self.0.clone();
        url.set_path(&format!("{}/{route}", self.0.path().trim_end_matches('/')));
        url
    }

    /// Whether what is sent there stays on this machine.
    pub fn is_local(&self) -> bool {
        let host = self.0.host_str().unwrap_or_default();
        match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
            Err(_) => host == "localhost",
        }
    }

    pub fn is_encrypted(&self) -> bool {
        self.0.scheme() == "https"
    }
}

/// Without the query, which may hold a secret.
impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}", self.0.origin().ascii_serialization(), self.0.path())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_ways_to_write_the_url_reach_the_same_route() {
        for path in ["", "/", "/v1", "/v1/", "/v1/chat/completions"] {
            let endpoint = Endpoint::parse(&format!("http://localhost:11434{path}")).unwrap();
            assert_eq!(endpoint.route("models").as_str(), "http://localhost:11434/v1/models");
        }
    }

    #[test]
    fn a_query_is_sent_and_never_shown() {
        let endpoint = Endpoint::parse("https://llm.example/team/v1?key=abc").unwrap();
        assert_eq!(endpoint.route("models").as_str(), "https://llm.example/team/v1/models?key=abc");
        assert_eq!(endpoint.to_string(), "https://llm.example/team/v1");
    }

    #[test]
    fn only_this_machines_own_addresses_are_local() {
        let is_local = |host: &str| Endpoint::parse(&format!("http://{host}")).unwrap().is_local();
        for host in ["127.0.0.1", "127.3.2.1:80", "LOCALHOST", "[::1]:8080", "0.0.0.0:11434"] {
            assert!(is_local(host), "{host}");
        }
        for host in ["192.0.2.7", "localhost.example", "127.0.0.1.example", "[2001:db8::1]"] {
            assert!(!is_local(host), "{host}");
        }
    }

    #[test]
    fn a_bad_url_is_refused_without_repeating_its_password() {
        for text in ["localhost:11434", "", "ftp://localhost", "http://me:hunter2@localhost"] {
            let error = Endpoint::parse(text).err().unwrap().to_string();
            assert!(error.contains("URL") && !error.contains("hunter2"), "{error}");
        }
    }
}
