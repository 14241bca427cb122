//! The ways in which a download fails, each with its cause and remedy.

use std::error::Error;
use std::time::Duration;

use reqwest::StatusCode;

/// Messages name a host and never a URL, since the file host's URLs hold a signature.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The hub itself answered 401, 403 or 404.
    #[error("the hub answered {0}")]
    Denied(StatusCode),
    /// Any other error status, from the hub or from the file host that it redirects to.
    #[error("{host} answered {status}")]
    Status { host: String, status: StatusCode },
    #[error("{host} is limiting requests (429){}", asked_wait(*.retry_after))]
    RateLimited { host: String, retry_after: Option<Duration> },
    #[error("the hub rejected the token in {origin}, and does not serve the model without one")]
    TokenRejected { origin: String },
    #[error("the certificate of {host} is not trusted ({cause})")]
    Certificate { host: String, cause: String },
    #[error("the DNS lookup for {host} failed ({cause})")]
    Dns { host: String, cause: String },
    #[error("{host} sent nothing for {} s", .timeout.as_secs_f32())]
    Stalled { host: String, timeout: Duration },
    #[error("the connection to {host} failed ({cause})")]
    Connection { host: String, cause: String },
    #[error("{host} sent something other than what was asked for, such as a log-in page")]
    WrongContent { host: String },
    #[error("{file} arrived damaged and was discarded")]
    Damaged { file: String },
    #[error("it could not be saved ({0})")]
    Disk(#[from] std::io::Error),
}

impl Failure {
    /// Finds the cause of a request that got no answer, or only part of one.
    pub fn of_transport(error: &(dyn Error + 'static), host: String, timeout: Duration) -> Self {
        let causes: Vec<_> = std::iter::successors(Some(error), |&error| cause_of(error)).collect();
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        let request = causes.iter().find_map(|cause| cause.downcast_ref::<reqwest::Error>());
        let tls = causes.iter().find_map(|cause| cause.downcast_ref::<rustls::Error>());
        if matches!(tls, Some(rustls::Error::InvalidCertificate(_))) {
            Self::Certificate { host, cause }
        } else if request.is_some_and(reqwest::Error::is_dns) {
            Self::Dns { host, cause }
        } else if request.is_some_and(reqwest::Error::is_timeout) {
            Self::Stalled { host, timeout }
        } else {
            Self::Connection { host, cause }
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
            Self::TokenRejected { .. } => "Replace the token with a valid one".into(),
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
            Self::WrongContent { .. } | Self::Damaged { .. } => {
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
