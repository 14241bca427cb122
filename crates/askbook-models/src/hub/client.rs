//! Blocking requests to the hub about one model. Whether to repeat one is up to the caller.

use std::cell::Cell;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use bytes::Bytes;
use reqwest::header::{HeaderMap, LINK, RANGE, RETRY_AFTER};
use reqwest::redirect::Policy;
use reqwest::{RequestBuilder, Response, StatusCode, Url};

use super::environment::Token;
use super::failure::Failure;
use super::listing::TreeEntry;
use super::{Hub, revision_of, split_name};

/// Ends a listing whose pages link in a circle. The hub puts 1,000 files on a page.
const MAX_LISTING_PAGES: usize = 100;

pub struct Client<'a> {
    hub: &'a Hub,
    name: &'a str,
    endpoint: Url,
    http: reqwest::Client,
    runtime: tokio::runtime::Runtime,
    is_token_rejected: Cell<bool>,
    /// Where the current request was last sent. reqwest's errors hold only its first URL, which
    /// would blame the hub for a fault of the file host.
    current_url: Arc<Mutex<Url>>,
}

struct ListingPage {
    entries: Vec<TreeEntry>,
    next: Option<Url>,
}

impl<'a> Client<'a> {
    pub fn new(hub: &'a Hub, name: &'a str) -> Result<Self> {
        let endpoint = Url::parse(&hub.endpoint)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .context("HF_ENDPOINT is not an address such as https://huggingface.co")?;
        let current_url = Arc::new(Mutex::new(endpoint.clone()));
        let redirected_to = current_url.clone();
        let http = (hub.system.http_builder)()
            .user_agent(concat!("askbook/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(hub.timeout)
            .read_timeout(hub.timeout)
            // A retry must not be given the HTTP/2 connection that has just stalled.
            .pool_max_idle_per_host(0)
            .redirect(Policy::custom(move |redirect| {
                set_url(&redirected_to, redirect.url());
                Policy::default().redirect(redirect)
            }))
            .build()
            .context("cannot set up HTTPS; check that the system has root certificates")?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let is_token_rejected = Cell::new(false);
        Ok(Self { hub, name, endpoint, http, runtime, is_token_rejected, current_url })
    }

    pub fn list_files(&self) -> Result<Vec<TreeEntry>, Failure> {
        let (name, revision) = (split_name(self.name).0, revision_of(self.name));
        let mut url = self.hub_url(&format!("api/models/{name}/tree/{revision}"));
        url.set_query(Some("recursive=true"));
        let mut entries = Vec::new();
        for _ in 0..MAX_LISTING_PAGES {
            let page = self.send(async |token| self.listing_page(&url, token).await)?;
            entries.extend(page.entries);
            let Some(next) = page.next else { return Ok(entries) };
            url = next;
        }
        Err(Failure::WrongContent { host: self.host() })
    }

    /// A server may ignore the range and send the whole file.
    pub fn open_file(&self, path: &str, range: Option<Range<u64>>) -> Result<Response, Failure> {
        let (name, revision) = (split_name(self.name).0, revision_of(self.name));
        let url = self.hub_url(&format!("{name}/resolve/{revision}/{path}"));
        self.send(async |token| {
            let mut request = self.get(&url, token);
            if let Some(range) = &range {
                request = request.header(RANGE, format!("bytes={}-{}", range.start, range.end - 1));
            }
            self.successful_response(request).await
        })
    }

    /// `None` at the end of the body.
    pub fn next_chunk(&self, response: &mut Response) -> Result<Option<Bytes>, Failure> {
        self.runtime.block_on(response.chunk()).map_err(|error| self.transport_failure(&error))
    }

    /// The host that the latest request ended at.
    pub fn host(&self) -> String {
        self.current_url().host_str().unwrap_or_default().to_owned()
    }

    /// The hub answers a stale token with 401 even for a public model, so the request is then
    /// repeated without it.
    fn send<T>(
        &self,
        request: impl AsyncFn(Option<&Token>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let token = self.hub.token.as_ref();
        let token_to_send = if self.is_token_rejected.get() { None } else { token };
        let result = self.runtime.block_on(request(token_to_send));
        let is_unauthorized = matches!(result, Err(Failure::Denied(StatusCode::UNAUTHORIZED)));
        match token {
            Some(Token { origin, .. }) if is_unauthorized => {
                if self.is_token_rejected.replace(true) {
                    return Err(Failure::TokenRejected { origin: origin.clone() });
                }
                let note = format!("The hub rejected the token in {origin}; trying without it.");
                self.hub.progress.note(note);
                self.send(request)
            }
            _ => result,
        }
    }

    async fn listing_page(&self, url: &Url, token: Option<&Token>) -> Result<ListingPage, Failure> {
        let response = self.successful_response(self.get(url, token)).await?;
        let next = next_page(response.headers());
        let json = response.bytes().await.map_err(|error| self.transport_failure(&error))?;
        match serde_json::from_slice(&json) {
            Ok(entries) => Ok(ListingPage { entries, next }),
            Err(_) => Err(Failure::WrongContent { host: self.host() }),
        }
    }

    /// Only the hub is sent the token. reqwest drops it on a redirect to another host.
    fn get(&self, url: &Url, token: Option<&Token>) -> RequestBuilder {
        set_url(&self.current_url, url);
        let request = self.http.get(url.clone());
        match token {
            Some(token) if self.is_hub(url) => request.bearer_auth(&token.secret),
            _ => request,
        }
    }

    async fn successful_response(&self, request: RequestBuilder) -> Result<Response, Failure> {
        let response = request.send().await.map_err(|error| self.transport_failure(&error))?;
        if !response.status().is_success() {
            return Err(self.status_failure(response.status(), retry_after(response.headers())));
        }
        Ok(response)
    }

    /// The endpoint may have a path of its own, as a mirror's does.
    fn hub_url(&self, path: &str) -> Url {
        let mut url = self.endpoint.clone();
        url.set_path(&format!("{}/{path}", self.endpoint.path().trim_end_matches('/')));
        url
    }

    fn status_failure(&self, status: StatusCode, retry_after: Option<Duration>) -> Failure {
        match status.as_u16() {
            429 => Failure::RateLimited { host: self.host(), retry_after },
            401 | 403 | 404 if self.is_hub(&self.current_url()) => Failure::Denied(status),
            _ => Failure::Status { host: self.host(), status },
        }
    }

    fn transport_failure(&self, error: &reqwest::Error) -> Failure {
        Failure::of_transport(error, self.host(), self.hub.timeout)
    }

    fn is_hub(&self, url: &Url) -> bool {
        url.origin() == self.endpoint.origin()
    }

    fn current_url(&self) -> Url {
        self.current_url.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

fn set_url(current: &Mutex<Url>, url: &Url) {
    *current.lock().unwrap_or_else(PoisonError::into_inner) = url.clone();
}

/// Only the form in seconds is read, and not a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let seconds = headers.get(RETRY_AFTER)?.to_str().ok()?.trim().parse().ok()?;
    Some(Duration::from_secs(seconds))
}

/// From a header such as `Link: <https://…>; rel="next"`.
fn next_page(headers: &HeaderMap) -> Option<Url> {
    let links = headers.get(LINK)?.to_str().ok()?;
    let next = links.split(',').find(|link| link.contains("rel=\"next\""))?;
    Url::parse(next.split(['<', '>']).nth(1)?).ok()
}
