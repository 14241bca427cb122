//! The ways in which a download fails, each with its cause and remedy.

use std::error::Error;
use std::time::Duration;

use hf_hub::HFError;
use reqwest::{StatusCode, Url};

use super::Hub;

/// Messages never give a URL, since the file host's URLs hold a signature.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The hub itself answered 401, 403 or 404.
    #[error("the hub answered {0}")]
    Denied(StatusCode),
    /// Any other error status, from the hub or from the file host that it redirects to.
    #[error("{host} answered {status}")]
    Status { host: String, status: StatusCode },
    #[error("the hub is limiting requests (429){}", asked_wait(*.0))]
    RateLimited(Option<Duration>),
    #[error("the hub rejected the token in {origin}")]
    TokenRejected { origin: String },
    #[error("the certificate of the hub or its file host is not trusted ({0})")]
    Certificate(String),
    #[error("the DNS lookup for the hub or its file host failed ({0})")]
    Dns(String),
    #[error("the hub sent nothing for {} s", .0.as_secs_f32())]
    Stalled(Duration),
    #[error("the connection failed ({0})")]
    Connection(String),
    #[error("the hub sent something other than what was asked for, such as a log-in page")]
    WrongContent,
    #[error("{file} arrived damaged and was discarded")]
    Damaged { file: String },
    #[error("it could not be saved ({0})")]
    Disk(#[from] std::io::Error),
}

impl Failure {
    pub fn of(error: HFError, hub: &Hub) -> Self {
        match error {
            HFError::RateLimited { retry_after, .. } => Self::RateLimited(retry_after),
            HFError::Http { context }
            | HFError::AuthRequired { context }
            | HFError::Forbidden { context } => Self::of_status(context.status, &context.url, hub),
            HFError::RepoNotFound { .. }
            | HFError::RevisionNotFound { .. }
            | HFError::EntryNotFound { .. } => Self::Denied(StatusCode::NOT_FOUND),
            HFError::Json(_) | HFError::MalformedResponse { .. } => Self::WrongContent,
            HFError::Io(error) => Self::Disk(error),
            other => Self::of_transport(&other, hub.timeout),
        }
    }

    fn of_status(status: StatusCode, url: &str, hub: &Hub) -> Self {
        let [url, endpoint] = [url, &hub.endpoint].map(|url| Url::parse(url).ok());
        let is_hub = url.as_ref().map(Url::origin) == endpoint.as_ref().map(Url::origin);
        match (status.as_u16(), &hub.token) {
            (429, _) => Self::RateLimited(None),
            (401, Some(token)) if is_hub => Self::TokenRejected { origin: token.origin.clone() },
            (401 | 403 | 404, _) if is_hub => Self::Denied(status),
            _ => Self::Status {
                host: url.as_ref().and_then(Url::host_str).unwrap_or_default().to_owned(),
                status,
            },
        }
    }

    /// Finds the cause of a request that got no answer, or only part of one.
    fn of_transport(error: &(dyn Error + 'static), timeout: Duration) -> Self {
        let causes: Vec<_> = std::iter::successors(Some(error), |&error| cause_of(error)).collect();
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        let request = causes.iter().find_map(|cause| cause.downcast_ref::<reqwest::Error>());
        let tls = causes.iter().find_map(|cause| cause.downcast_ref::<rustls::Error>());
        if matches!(tls, Some(rustls::Error::InvalidCertificate(_))) {
            Self::Certificate(cause)
        } else if request.is_some_and(reqwest::Error::is_dns) {
            Self::Dns(cause)
        } else if request.is_some_and(reqwest::Error::is_timeout) {
            Self::Stalled(timeout)
        } else if causes.iter().any(|cause| cause.is::<serde_json::Error>()) {
            Self::WrongContent
        } else {
            Self::Connection(cause)
        }
    }

    pub fn remedy(&self) -> String {
        match self {
            Self::Status { status, .. } if status.is_server_error() => {
                "Try again later, or give a local folder".into()
            }
            Self::Status { host, .. } => {
                format!("Check that your proxy or firewall allows {host}, and try again")
            }
            Self::Denied(_) => "Check HF_TOKEN and HF_ENDPOINT, or give a local folder".into(),
            Self::RateLimited { .. } => "Try again later, or set HF_TOKEN for a higher limit".into(),
            Self::TokenRejected { .. } => "Replace it with a valid one, or remove it".into(),
            Self::Certificate { .. } => {
                "If a proxy inspects your traffic, add its root certificate to the system's trusted \
                 ones (on Linux, SSL_CERT_FILE can name it). Otherwise check this machine's clock"
                    .into()
            }
            Self::Dns { .. } => {
                "Check the network, and HF_ENDPOINT and HTTPS_PROXY if they are set, and try again"
                    .into()
            }
            Self::Stalled { .. } | Self::Connection { .. } => {
                "Check the network, set HTTPS_PROXY if it needs a proxy, and try again".into()
            }
            Self::WrongContent | Self::Damaged { .. } => {
                "Try again; if it keeps happening, check your proxy or HF_ENDPOINT".into()
            }
            Self::Disk(_) => "Free some space, or set HF_HOME to another folder".into(),
        }
    }
}

/// Like `Error::source`, which skips the error that an `io::Error` wraps. TLS errors are there.
fn cause_of<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<std::io::Error>() {
        Some(wrapper) => Some(wrapper.get_ref()?),
        None => error.source(),
    }
}

fn asked_wait(retry_after: Option<Duration>) -> String {
    match retry_after {
        Some(wait) => format!(" and asks for a wait of {} s", wait.as_secs()),
        None => String::new(),
    }
}
