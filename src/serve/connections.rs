//! Accepts connections, and bounds how many there are and how long a client may hold one.
//!
//! Only waits for the client are timed. A request that has arrived whole takes as long as its
//! answer does, which on a first start includes the downloads and the index.

use std::error::Error;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::Response;
use axum::serve::Listener;
use axum::{Extension, Router};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tower_http::timeout::{TimeoutBody, TimeoutError};

use super::Failure;

/// For a request's headers, for the next request on an idle connection, and for a pause in a body.
const READ_TIMEOUT: Duration = Duration::from_secs(10);
/// For a whole body, and for the client to take a reply. hyper has no time-out for either.
const TRANSFER_TIMEOUT: Duration = Duration::from_secs(30);
/// How long answers may go on after the signal to stop.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(10);
/// Leaves a second to tell those who got no answer.
const SHUTDOWN_DEADLINE: Duration = Duration::from_secs(11);
/// Far more than can be answered at once, since only idle ones reach it.
const MOST_CONNECTIONS: u64 = 256;

/// What a connection shares with its requests.
#[derive(Clone)]
pub struct Connection {
    /// Since when it has waited for the client. None while the client waits for an answer.
    waiting_since: watch::Sender<Option<Instant>>,
    stopping: watch::Receiver<bool>,
}

/// Serves until `stop` ends, and then lets running requests finish.
pub async fn serve(mut listener: TcpListener, routes: Router, stop: impl Future<Output = ()>) {
    let (graceful, stopping) = (GracefulShutdown::new(), watch::Sender::new(false));
    let accept = async {
        let limit = connection_limit();
        let mut open: Vec<(Connection, JoinHandle<()>)> = Vec::new();
        loop {
            let (stream, _) = Listener::accept(&mut listener).await;
            let connection = Connection {
                waiting_since: watch::Sender::new(Some(Instant::now())),
                stopping: stopping.subscribe(),
            };
            let task = connection.spawn(stream, routes.clone(), &graceful);
            open.retain(|(_, task)| !task.is_finished());
            open.push((connection, task));
            if open.len() > limit {
                close_longest_waiting(&mut open);
            }
            // In a burst, a connection must get to read its request before newer ones displace it.
            tokio::task::yield_now().await;
        }
    };
    tokio::select! {
        () = accept => {}
        () = stop => {}
    }
    drop(listener);
    stopping.send_replace(true);
    timeout(SHUTDOWN_DEADLINE, graceful.shutdown()).await.ok();
}

/// Half of the process's file descriptors are left for the index and the documents.
fn connection_limit() -> usize {
    #[cfg(unix)]
    if let Ok((descriptors, _)) = rlimit::Resource::NOFILE.get() {
        return MOST_CONNECTIONS.min(descriptors / 2) as usize;
    }
    MOST_CONNECTIONS as usize
}

/// If newcomers queued instead, idle connections would keep them out for one time-out after another.
fn close_longest_waiting(open: &mut Vec<(Connection, JoinHandle<()>)>) {
    let waiting = open.iter().enumerate().filter_map(|(at, (connection, _))| {
        connection.waiting_since.borrow().map(|since| (since, at))
    });
    if let Some((_, at)) = waiting.min() {
        open.swap_remove(at).1.abort();
    }
}

impl Connection {
    fn spawn(
        &self,
        stream: TcpStream,
        routes: Router,
        graceful: &GracefulShutdown,
    ) -> JoinHandle<()> {
        let (connection, routes) = (self.clone(), TowerToHyperService::new(routes));
        let service = service_fn(move |mut request: Request<Incoming>| {
            connection.waiting_since.send_replace(Some(Instant::now()));
            request.extensions_mut().insert(connection.clone());
            routes.call(request.map(|body| TimeoutBody::new(READ_TIMEOUT, body)))
        });
        let http = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(READ_TIMEOUT)
            .serve_connection(TokioIo::new(stream), service);
        let (http, connection) = (graceful.watch(http), self.clone());
        tokio::spawn(async move {
            tokio::select! {
                _ = http => {}
                () = connection.stalled() => {}
            }
        })
    }

    /// Ends when the client has been waited for too long.
    async fn stalled(&self) {
        let mut waiting_since = self.waiting_since.subscribe();
        loop {
            let since = *waiting_since.borrow_and_update();
            let changed = waiting_since.changed();
            match since {
                None => drop(changed.await),
                Some(since) if timeout_at(since + TRANSFER_TIMEOUT, changed).await.is_ok() => {}
                Some(_) => return,
            }
        }
    }

    /// Stops the connection's clock while the client waits for this work.
    pub async fn answering<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        self.waiting_since.send_replace(None);
        let outcome = tokio::select! {
            outcome = work => Ok(outcome),
            () = self.grace_is_over() => Err(Failure::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "askbook is stopping. Ask again when it is back",
            )),
        };
        self.waiting_since.send_replace(Some(Instant::now()));
        outcome
    }

    async fn grace_is_over(&self) {
        self.stopping.clone().wait_for(|&stopping| stopping).await.ok();
        sleep(SHUTDOWN_GRACE).await;
    }
}

/// Middleware that reads the whole body, and then stops the connection's clock until the reply.
pub async fn receive(
    Extension(connection): Extension<Connection>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let (head, body) = request.into_parts();
    let body = read_body(Request::from_parts(head.clone(), body)).await?;
    connection.answering(next.run(Request::from_parts(head, Body::from(body)))).await
}

async fn read_body(request: Request) -> Result<Bytes, Failure> {
    Bytes::from_request(request, &()).await.map_err(|rejection| {
        let mut causes = std::iter::successors(rejection.source(), |&cause| cause.source());
        if causes.any(|cause| cause.is::<TimeoutError>()) {
            Failure::new(StatusCode::REQUEST_TIMEOUT, "the body stopped arriving. Send it again")
        } else if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE {
            Failure::new(
                rejection.status(),
                "the request is too large. Ask a shorter question, or start a new conversation",
            )
        } else {
            Failure::bad_request(rejection.body_text())
        }
    })
}
