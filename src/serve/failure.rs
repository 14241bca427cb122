//! A request's error, in OpenAI's shape on every route.

use std::fmt::Display;

use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::collection::ErrorKind;
use crate::printable;
use crate::store::Unusable;

pub struct Failure {
    pub status: StatusCode,
    pub message: String,
    /// The message may then name a model server or a folder.
    pub is_of_a_model: bool,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: printable::line(&format!("{message:#}")), is_of_a_model: false }
    }

    pub fn body(&self) -> Value {
        let kind = match self.status {
            StatusCode::TOO_MANY_REQUESTS => "rate_limit_error",
            StatusCode::UNAUTHORIZED => "authentication_error",
            status if status.is_server_error() => "server_error",
            _ => "invalid_request_error",
        };
        json!({ "error": { "message": self.message, "type": kind, "param": null, "code": null } })
    }

    pub fn bad_request(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn not_found(message: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub fn not_logging() -> Self {
        Self::not_found("questions are kept only with --log-unanswered")
    }

    pub fn busy() -> Self {
        Self::new(
            StatusCode::TOO_MANY_REQUESTS,
            "too many questions are waiting. Try again in a moment",
        )
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        match error.downcast_ref() {
            Some(Unusable::Unreachable(..) | Unusable::Busy(..)) => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, error)
            }
            _ => Self {
                is_of_a_model: ErrorKind::of(&error) == ErrorKind::ModelUnavailable,
                ..Self::new(StatusCode::INTERNAL_SERVER_ERROR, error)
            },
        }
    }
}

impl From<JsonRejection> for Failure {
    fn from(rejection: JsonRejection) -> Self {
        let status =
            Some(rejection.status()).filter(|&status| status != StatusCode::UNPROCESSABLE_ENTITY);
        Self::new(status.unwrap_or(StatusCode::BAD_REQUEST), rejection.body_text())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let header = match self.status {
            StatusCode::TOO_MANY_REQUESTS => Some((RETRY_AFTER, "2")),
            StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, "Bearer")),
            _ => None,
        };
        let mut response = (self.status, Json(self.body())).into_response();
        response
            .headers_mut()
            .extend(header.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}
