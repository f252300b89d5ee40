//! A public registry's ways, in front of the real server: tokens, redirects and a limit on pulls.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    extract::Request,
    http::{StatusCode, header},
    response::{IntoResponse, Redirect, Response},
};
use plumbline_release::{Registry, ReleaseCache};
use tempfile::TempDir;
use tokio::net::TcpListener;

use crate::{PROGRAM, VERSION, failure, published};

/// `answer` also gets the server's own address.
async fn serve(
    answer: impl Fn(&str, Request) -> Response + Clone + Send + Sync + 'static,
) -> (ReleaseCache, TempDir) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let registry = Registry::mirror(&format!("{address}/mirror")).unwrap();
    let handler = move |request: Request| std::future::ready(answer(&address, request));
    tokio::spawn(axum::serve(listener, Router::new().fallback(handler)).into_future());
    let folder = TempDir::new().unwrap();
    (ReleaseCache::new(registry, folder.path()), folder)
}

fn limited(retry_after: &'static str) -> Response {
    (StatusCode::TOO_MANY_REQUESTS, [(header::RETRY_AFTER, retry_after)]).into_response()
}

#[tokio::test]
#[ignore = "needs docker-registry"]
async fn a_release_arrives_although_each_request_is_limited_once() {
    let (server, ..) = published().await;
    let (origin, seen) = (server.address.clone(), Arc::new(Mutex::new(BTreeSet::new())));
    let (cache, _folder) = serve(move |address, request| {
        let (uri, token) = (request.uri(), request.headers().get(header::AUTHORIZATION));
        let mut seen = seen.lock().unwrap();
        if seen.insert((uri.to_string(), token.cloned())) {
            return match seen.len() {
                1 => StatusCode::TOO_MANY_REQUESTS.into_response(),
                2 => limited("1"),
                _ => limited("0"),
            };
        }
        if let Some(query) = uri.query() {
            assert!(query.starts_with("service=test&scope=repository%3Amirror%2F"), "{query}");
            r#"{"token": "granted"}"#.into_response()
        } else if token.is_some_and(|token| token == "Bearer granted") {
            Redirect::temporary(&format!("http://{origin}{uri}")).into_response()
        } else {
            let challenge =
                format!(r#"Bearer realm="{address}/token/",service="test",scope="aws""#);
            (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, challenge)]).into_response()
        }
    })
    .await;

    let lines = Mutex::new(Vec::new());
    cache.pull(VERSION, &|line| lines.lock().unwrap().push(line.to_owned())).await.unwrap();
    assert_eq!(std::fs::read_to_string(cache.folder(VERSION).join("controller")).unwrap(), PROGRAM);
    let lines = lines.into_inner().unwrap();
    assert_eq!(lines[2], "The registry answers 429 Too Many Requests; trying again in 1 s");
    assert!(lines[3].ends_with("in 0 s"), "{lines:?}");
}

#[tokio::test]
async fn a_limit_that_does_not_lift_ends_the_pull_with_the_cure() {
    for (retry_after, words) in [
        ("0", "429 Too Many Requests; try later"),
        ("3600", "asks to wait 3600 s"),
        ("Fri, 01 Jan 2100 00:00:00 GMT", "asks to wait"),
    ] {
        let (cache, _folder) = serve(move |_, _| limited(retry_after)).await;
        let error = failure(&cache, VERSION).await;
        assert!(error.contains(words) && error.contains("--mirror"), "{error}");
    }
}

#[tokio::test]
async fn a_refused_login_and_a_forged_manifest_are_named() {
    let (cache, _folder) = serve(|_, _| StatusCode::UNAUTHORIZED.into_response()).await;
    assert!(failure(&cache, VERSION).await.contains("set PLUMBLINE_MIRROR_USERNAME"));

    let forged = |_: &str, _| ([("docker-content-digest", "sha256:00")], "{}").into_response();
    let (cache, _folder) = serve(forged).await;
    assert!(failure(&cache, VERSION).await.contains("does not match its digest"));
}
