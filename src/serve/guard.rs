//! Decides who may ask, so that another web site or machine cannot read the documents.

use std::net::IpAddr;
use std::sync::Arc;

use anyhow::{Result, ensure};
use axum::extract::{Request, State};
use axum::http::header::{self, AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};

use super::{Failure, Site};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

pub struct Guard {
    /// Host names besides this machine's own, in lower case.
    names: Vec<String>,
    token: Option<String>,
}

impl Guard {
    pub fn new(address: IpAddr, names: &[String], token: Option<String>) -> Result<Self> {
        let token = token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
        ensure!(
            address.is_loopback() || token.is_some(),
            "on {address}, other machines could read the documents. Set ASKBOOK_TOKEN to a secret, or leave out --host"
        );
        ensure!(
            token.iter().all(|token| token.is_ascii()),
            "ASKBOOK_TOKEN must be plain ASCII, to travel in a header"
        );
        let name = |name: &String| {
            let name =
                name.parse::<Authority>().ok().map(|authority| authority.host().to_lowercase());
            name.ok_or_else(|| {
                anyhow::anyhow!("give --allow-host a bare name, such as handbook.example.org")
            })
        };
        Ok(Self { names: names.iter().map(name).collect::<Result<_>>()?, token })
    }

    fn check(&self, path: &str, headers: &HeaderMap) -> Result<(), Failure> {
        let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let forbidden = |message| Failure::new(StatusCode::FORBIDDEN, message);
        let is_listed =
            |authority: &Authority| self.names.contains(&authority.host().to_lowercase());

        // A hostile site can point its own name at this machine, but cannot pose as an address.
        let host = text(HOST).and_then(|host| host.parse::<Authority>().ok()).filter(|host| {
            let address = host.host().trim_matches(['[', ']']).parse::<IpAddr>();
            let is_own = address.is_ok_and(|address| address.is_loopback() || self.token.is_some());
            is_own || host.host().eq_ignore_ascii_case("localhost") || is_listed(host)
        });
        let host = host.ok_or_else(|| {
            forbidden("this host name is not allowed. Start askbook with --allow-host NAME")
        })?;
        if let Some(origin) = text(ORIGIN) {
            let origin =
                origin.split_once("://").and_then(|(_, rest)| rest.parse::<Authority>().ok());
            if !origin.is_some_and(|origin| origin == host || is_listed(&origin)) {
                return Err(forbidden("requests from other web sites are not allowed"));
            }
        }

        let is_public = matches!(path, "/" | "/page.css" | "/page.js" | "/health");
        let given = text(AUTHORIZATION)
            .and_then(|value| value.split_once(' '))
            .filter(|value| value.0.eq_ignore_ascii_case("bearer"));
        // Comparing hashes keeps the time taken from telling how much of a guess was right.
        let is_right = |token: &String| {
            given.is_some_and(|given| Sha256::digest(given.1.trim()) == Sha256::digest(token))
        };
        if is_public || self.token.as_ref().is_none_or(is_right) {
            return Ok(());
        }
        Err(Failure::new(
            StatusCode::UNAUTHORIZED,
            "the token is missing or wrong. Send `Authorization: Bearer TOKEN`",
        ))
    }
}

pub async fn admit(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    let mut response = match site.guard.check(request.uri().path(), request.headers()) {
        Ok(()) => next.run(request).await,
        Err(failure) => failure.into_response(),
    };
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response
        .headers_mut()
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
