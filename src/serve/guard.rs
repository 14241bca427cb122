//! Decides who may ask, so that another web site or machine cannot read the documents.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::extract::{Request, State};
use axum::http::header::{self, AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};
use tower_http::cors::{AllowHeaders, CorsLayer};

use super::{Failure, Site, page};

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
    object-src blob:; frame-src blob:; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

pub struct Guard {
    /// Host names besides this machine's own, in lower case.
    names: Vec<String>,
    /// Other sites whose pages may call the API, as a browser writes them.
    origins: Vec<HeaderValue>,
    token: Option<String>,
    /// Opens the review routes, and nothing else.
    review_token: Option<String>,
}

impl Guard {
    pub fn new(
        address: IpAddr,
        names: &[String],
        origins: &[String],
        token: Option<String>,
    ) -> Result<Self> {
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
        let origins = origins.iter().map(|origin| {
            parse_origin(origin).context(
                "give --allow-origin a scheme and a host with no path, such as https://chat.example.org",
            )
        });
        Ok(Self {
            names: names.iter().map(name).collect::<Result<_>>()?,
            origins: origins.collect::<Result<_>>()?,
            token,
            review_token: None,
        })
    }

    pub fn allow_review(&mut self, token: &str) -> Result<()> {
        let token = token.trim();
        ensure!(
            token.is_ascii(),
            "ASKBOOK_REVIEW_TOKEN must be plain ASCII, to travel in a header"
        );
        ensure!(
            self.token.as_deref() != Some(token),
            "ASKBOOK_REVIEW_TOKEN is the token that all staff have. Give it another"
        );
        self.review_token = Some(token.to_owned());
        Ok(())
    }

    /// Answers preflights, and lets the named origins read replies.
    pub fn cors(&self) -> CorsLayer {
        CorsLayer::new()
            .allow_origin(self.origins.clone())
            .allow_methods([Method::GET, Method::POST])
            // OpenAI's clients send headers of their own.
            .allow_headers(AllowHeaders::mirror_request())
            .allow_private_network(true)
            .expose_headers([header::RETRY_AFTER])
            .max_age(Duration::from_secs(600))
    }

    fn check_site(&self, headers: &HeaderMap) -> Result<(), Failure> {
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
        let Some(origin) = text(ORIGIN) else { return Ok(()) };
        let site = origin.split_once("://").and_then(|(_, rest)| rest.parse::<Authority>().ok());
        // askbook's own page sends no preflight.
        let is_own_page = site.is_some_and(|site| site == host || is_listed(&site))
            && !headers.contains_key(header::ACCESS_CONTROL_REQUEST_METHOD);
        if is_own_page || self.origins.iter().any(|named| named == origin) {
            return Ok(());
        }
        Err(forbidden(
            "requests from other web sites are not allowed. Start askbook with --allow-origin ORIGIN",
        ))
    }

    fn check_token(&self, path: &str, headers: &HeaderMap) -> Result<(), Failure> {
        let is_public = path == "/health" || page::is_public(path);
        let token = if path.starts_with("/api/review") {
            Some(self.review_token.as_ref().ok_or_else(Failure::not_logging)?)
        } else {
            self.token.as_ref()
        };
        let given = headers
            .get(AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.split_once(' '))
            .filter(|value| value.0.eq_ignore_ascii_case("bearer"));
        // Comparing hashes keeps the time taken from telling how much of a guess was right.
        let is_right = |token: &String| {
            given.is_some_and(|given| Sha256::digest(given.1.trim()) == Sha256::digest(token))
        };
        if is_public || token.is_none_or(is_right) {
            return Ok(());
        }
        Err(Failure::new(
            StatusCode::UNAUTHORIZED,
            "the token is missing or wrong. Send `Authorization: Bearer TOKEN`",
        ))
    }
}

/// A browser writes an origin in lower case, and without its scheme's default port.
fn parse_origin(origin: &str) -> Option<HeaderValue> {
    let origin = origin.to_lowercase();
    let (scheme, site) = origin.trim_end_matches('/').split_once("://")?;
    let site: Authority = site.parse().ok()?;
    if scheme.is_empty() || origin.contains(['*', '@']) {
        return None;
    }
    let site = match (scheme, site.port_u16()) {
        ("http", Some(80)) | ("https", Some(443)) => site.host(),
        _ => site.as_str(),
    };
    format!("{scheme}://{site}").parse().ok()
}

pub async fn authorize(
    State(site): State<Arc<Site>>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    site.guard.check_token(request.uri().path(), request.headers())?;
    Ok(next.run(request).await)
}

pub async fn admit(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    let mut response = match site.guard.check_site(request.headers()) {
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
