//! The ways in which a model server fails, each with its cause and remedy.

use std::error::Error;
use std::time::Duration;

use reqwest::StatusCode;

/// Each message follows "the model server at URL".
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    #[error("cannot be reached ({0})")]
    Unreachable(String),
    #[error("accepted no connection in time")]
    NoConnection,
    #[error("did not finish its reply within {} s", .0.as_secs_f32())]
    TimedOut(Duration),
    #[error("broke off its reply ({0})")]
    BrokenOff(String),
    #[error("answered {status}{}", in_brackets(.message))]
    Status { status: StatusCode, message: String },
    #[error("sent something other than OpenAI's API does")]
    WrongContent,
    #[error("lists no model")]
    NoModel,
    #[error("has only {0}, which would send questions and their evidence off this machine")]
    OnlyCloudModel(String),
    #[error("has several models ({0})")]
    SeveralModels(String),
    #[error("was still reasoning after {0} tokens")]
    OnlyReasoning(usize),
    /// The caller stopped waiting, which is no fault of the server.
    #[error("was not waited for")]
    Cancelled,
}

impl Failure {
    /// Of a request that got no answer, or only part of one.
    pub fn of_transport(error: &reqwest::Error) -> Self {
        let causes = std::iter::successors(Some(error as &dyn Error), |&error| error.source());
        // The outermost error would repeat the URL, with its query.
        let cause = causes.skip(1).last().map(ToString::to_string).unwrap_or_default();
        if error.is_timeout() {
            Self::NoConnection
        } else if error.is_connect() {
            Self::Unreachable(cause)
        } else {
            Self::BrokenOff(cause)
        }
    }

    /// Whether finding it out took a long wait.
    pub fn is_slow(&self) -> bool {
        matches!(self, Self::NoConnection | Self::TimedOut(_))
    }

    pub fn remedy(&self, key_variable: &str) -> String {
        const CHECK_URL: &str = "Check the URL, which usually ends in /v1";
        const CHECK_LOG: &str = "Look at its log, and try again";
        let remedy = match self {
            Self::Unreachable(_) | Self::NoConnection => "Start it, or check the URL",
            Self::TimedOut(_) => "Check that it works, or allow it a longer time-out",
            Self::BrokenOff(_) | Self::Cancelled => CHECK_LOG,
            Self::Status { status, .. } => match status.as_u16() {
                300..400 => "Give the URL that it redirects to",
                401 | 403 => return format!("Set {key_variable} to a key that it accepts"),
                404 | 405 => "Check the model's name, and the URL, which usually ends in /v1",
                429 | 503 => "It is busy or still loading, so try again later",
                400 | 413 | 422 => {
                    "Check the model's name, and that its context has room for the prompt"
                }
                _ => CHECK_LOG,
            },
            Self::WrongContent => CHECK_URL,
            Self::NoModel => "Load one there, or name the model to use",
            Self::SeveralModels(_) => "Name the model to use",
            Self::OnlyReasoning(_) => "Switch its reasoning off, or name another model",
            Self::OnlyCloudModel(_) => "Load a local model there, or name that one if you mean it",
        };
        remedy.to_owned()
    }
}

fn in_brackets(message: &str) -> String {
    if message.is_empty() { String::new() } else { format!(" ({message})") }
}
