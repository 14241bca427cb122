//! The web page, the HTTP API and the MCP server: thin layers over one engine.

mod api;
mod cache;
mod connections;
mod documents;
mod engine;
mod failure;
mod guard;
mod lane;
mod markdown;
pub mod mcp;
mod mcp_schemas;
mod openai;
mod page;
mod queue;
mod refresh;
mod review;
mod state;
mod streaming;
mod unanswered;

use std::net::TcpListener;
use std::sync::Arc;

use anyhow::Result;
use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Router, middleware};
pub use engine::Engine;
use failure::Failure;
pub use guard::Guard;
pub use unanswered::Unanswered;

/// Room for thousands of earlier questions, though only the last are used.
const LARGEST_BODY: usize = 256 << 10;
/// A chat client sends the whole conversation each time, with the replies.
const LARGEST_CHAT: usize = 4 << 20;

pub struct Site {
    pub engine: Engine,
    pub guard: Guard,
    /// Whom to ask when the answer is "I don't know."
    pub contact: Option<String>,
    pub unanswered: Option<Unanswered>,
    /// Staff may open the PDF files themselves.
    pub offers_originals: bool,
    /// For what only the operator may see.
    pub progress: askbook_models::Progress,
}

/// Serves until SIGTERM or Ctrl-C, and then gives what is running a short time to finish.
pub fn run(listener: TcpListener, site: Site) -> Result<()> {
    let (site, runtime) = (Arc::new(site), runtime()?);
    listener.set_nonblocking(true)?;
    let served = runtime.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let stop = async {
            tokio::select! {
                () = told_to_stop() => {}
                () = site.engine.failed() => {}
            }
        };
        connections::serve(listener, routes(&site), stop).await;
        site.engine.outcome()
    });
    // A write to a disk that hangs must not hold up the exit.
    runtime.shutdown_background();
    served
}

fn routes(site: &Arc<Site>) -> Router {
    let receiving =
        |limit| (DefaultBodyLimit::max(limit), middleware::from_fn(connections::receive));
    page::routes()
        .route("/health", get(api::health))
        .route("/api/status", get(api::status))
        .route("/api/ask", post(api::ask))
        .route("/api/search", post(api::search))
        .route("/api/surroundings", post(api::surroundings))
        .route("/api/documents", post(documents::list))
        .route("/api/document", post(documents::open))
        .route("/api/unchanged", post(documents::unchanged))
        .route("/api/original", post(documents::original))
        .route("/api/wrong", post(api::wrong))
        .route("/api/review", get(review::agenda).post(review::search))
        .route("/api/review/sentences", post(review::sentences))
        .route("/api/review/resolve", post(review::resolve))
        .route("/api/review/undo", post(review::undo))
        .route("/v1/models", get(openai::models))
        .route("/v1/models/{*name}", get(openai::model))
        .layer(receiving(LARGEST_BODY))
        .route("/v1/chat/completions", post(openai::complete).layer(receiving(LARGEST_CHAT)))
        .fallback(async || Failure::not_found("there is no such route"))
        .method_not_allowed_fallback(async || {
            Failure::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "this route takes another method; see the Allow header",
            )
        })
        // The last layer runs first. A preflight has no token, and a 401 needs the CORS headers.
        .layer(middleware::from_fn_with_state(site.clone(), guard::authorize))
        .layer(site.guard.cors())
        .layer(middleware::from_fn_with_state(site.clone(), guard::admit))
        .with_state(site.clone())
}

fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

async fn told_to_stop() {
    #[cfg(unix)]
    if let Ok(mut terminate) =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
    {
        return tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        };
    }
    tokio::signal::ctrl_c().await.ok();
}
