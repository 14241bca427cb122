//! The page's own files, compiled in. They hold nothing from the documents, so they need no token.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

const HTML: &str = "text/html; charset=utf-8";
const CSS: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

macro_rules! script {
    ($name:literal) => {
        (concat!("/", $name, ".js"), SCRIPT, include_str!(concat!("page/", $name, ".js")))
    };
}

/// Path, content type and content.
const FILES: &[(&str, &str, &str)] = &[
    ("/", HTML, include_str!("page/index.html")),
    ("/review", HTML, include_str!("page/review.html")),
    ("/page.css", CSS, include_str!("page/page.css")),
    script!("address"),
    script!("browse"),
    script!("card"),
    script!("changed"),
    script!("conversation"),
    script!("dom"),
    script!("failure"),
    script!("group"),
    script!("page"),
    script!("parts"),
    script!("place"),
    script!("reader"),
    script!("request"),
    script!("resolve"),
    script!("rest"),
    script!("review"),
    script!("search"),
    script!("sentences"),
    script!("share"),
    script!("sources"),
    script!("status"),
    script!("storage"),
    script!("support"),
    script!("token"),
    script!("turn"),
    script!("undo"),
    script!("wrong"),
];

pub fn is_public(path: &str) -> bool {
    FILES.iter().any(|(public, ..)| *public == path)
}

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.iter().fold(Router::new(), |router, &(path, kind, content)| {
        router.route(path, get(move || async move { ([(CONTENT_TYPE, kind)], content) }))
    })
}
