//! Sends an answer's progress while it is being made.

use std::convert::Infallible;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};

use super::Failure;
use super::connections::Connection;
use crate::answer::{Answer, Update};

/// How a route writes its stream.
pub struct Format<Piece, Last> {
    pub content_type: &'static str,
    /// The text for an update, if it has any.
    pub piece: Piece,
    /// The end of the stream.
    pub last: Last,
}

pub type OnUpdate = Box<dyn FnMut(Update) + Send>;

pub enum Reply {
    /// It was there before any piece.
    Whole(Box<Answer>),
    Stream(Response),
}

/// A failure before the first piece keeps its HTTP status. A client that leaves cancels the answer.
pub async fn answer<Answering: Future<Output = Result<Answer, Failure>> + Send + 'static>(
    connection: Connection,
    answer: impl FnOnce(OnUpdate) -> Answering,
    format: Format<
        impl FnMut(Update) -> Option<String> + Send + 'static,
        impl FnOnce(Result<Answer, Failure>) -> String + Send + 'static,
    >,
) -> Result<Reply, Failure> {
    let Format { content_type, mut piece, last } = format;
    let (sender, mut pieces) = tokio::sync::mpsc::unbounded_channel();
    let on_update = move |update: Update| _ = piece(update).map(|text| sender.send(text));
    let mut answering = Box::pin(answer(Box::new(on_update)));
    let first = tokio::select! {
        biased;
        Some(text) = pieces.recv() => text,
        answer = &mut answering => return Ok(Reply::Whole(answer?.into())),
    };
    let end = Box::pin(async move { last(connection.answering(answering).await.flatten()) });
    let rest = stream::unfold(Some((pieces, end)), async |state| {
        let (mut pieces, mut end) = state?;
        tokio::select! {
            biased;
            Some(text) = pieces.recv() => Some((text, Some((pieces, end)))),
            text = &mut end => Some((String::from_iter(std::iter::from_fn(|| pieces.try_recv().ok())) + &text, None)),
        }
    });
    let body = Body::from_stream(stream::iter([first]).chain(rest).map(Ok::<_, Infallible>));
    // The second header keeps nginx from holding the first piece back.
    Ok(Reply::Stream(
        ([("content-type", content_type), ("x-accel-buffering", "no")], body).into_response(),
    ))
}
