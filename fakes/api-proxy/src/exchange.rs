//! One request, from the controller to the API server and back. An error breaks the connection.

use std::sync::Arc;

use anyhow::{Error, Result, bail};
use bytes::Bytes;
use http::{HeaderValue, Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Full, combinators::UnsyncBoxBody};
use hyper::body::Incoming;
use plumbline_fault_board::TriggeredFault;
use plumbline_history::{Fault, FaultEffect, Verb};

use crate::{Shared, target::Target, watch, write::Write};

pub(crate) type Body = UnsyncBoxBody<Bytes, Error>;

pub(crate) async fn answer(
    shared: Arc<Shared>,
    request: Request<Incoming>,
) -> Result<Response<Body>> {
    let sent = shared.recorder.now();
    let (head, body) = request.into_parts();
    let authorization =
        head.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    if authorization.and_then(|value| value.strip_prefix("Bearer ")) != Some(&shared.token) {
        return Ok(refusal(StatusCode::UNAUTHORIZED, "Unauthorized"));
    }
    let request = Request::from_parts(head, body.collect().await?.to_bytes());
    match Target::of(request.method(), request.uri()) {
        None => forward(&shared, request).await,
        Some(target) if target.verb == Verb::Watch => open_watch(shared, target, request).await,
        Some(target) if target.is_write() => {
            let write = Write::new(target, request.body(), sent);
            let fault = trigger(&shared, &write.target, |_| true);
            apply_fault(shared, request, Some(write), fault).await
        }
        Some(target) => {
            let fault = trigger(&shared, &target, |_| true);
            apply_fault(shared, request, None, fault).await
        }
    }
}

/// Offers an occasion to the faults on this target that have a `wanted` effect.
pub(crate) fn trigger(
    shared: &Shared,
    target: &Target,
    wanted: impl Fn(&FaultEffect) -> bool,
) -> Option<TriggeredFault<FaultEffect>> {
    let object = if target.name.is_some() { target.object() } else { target.resource.clone() };
    shared.faults.trigger(&object, |fault| match fault {
        Fault::ApiRequest { verb, resource, effect }
            if *verb == target.verb && *resource == target.resource && wanted(effect) =>
        {
            Some(effect.clone())
        }
        _ => None,
    })
}

async fn open_watch(
    shared: Arc<Shared>,
    target: Target,
    request: Request<Bytes>,
) -> Result<Response<Body>> {
    shared.activity.send_if_modified(|activity| activity.watched.insert(target.resource.clone()));
    let fault = trigger(&shared, &target, watch::breaks_stream);
    let response = apply_fault(shared.clone(), request, None, fault).await?;
    match response.status().is_success() {
        true => Ok(response.map(|body| watch::disturbed(body, shared, target))),
        false => Ok(response),
    }
}

/// The server drops this future when the caller goes, and with it a request that is still held.
async fn apply_fault(
    shared: Arc<Shared>,
    request: Request<Bytes>,
    write: Option<Write>,
    fault: Option<TriggeredFault<FaultEffect>>,
) -> Result<Response<Body>> {
    let Some(fault) = fault else { return deliver(shared, request, write).await };
    match &fault.effect {
        FaultEffect::Refuse { status, code } => {
            let status = StatusCode::from_u16(*status)?;
            if let Some(write) = write {
                write.refused_by_fault(&shared, status, code);
            }
            Ok(refusal(status, code))
        }
        FaultEffect::Delay(delay) => {
            tokio::time::sleep(delay.unsigned_abs()).await;
            deliver(shared, request, write).await
        }
        FaultEffect::HoldRequest => {
            fault.healed().await;
            deliver(shared, request, write).await
        }
        FaultEffect::HoldReply => {
            let response = deliver(shared, request, write).await;
            fault.healed().await;
            response
        }
        FaultEffect::LoseReply => {
            deliver(shared, request, write).await?;
            bail!("a fault lost the reply")
        }
    }
}

async fn deliver(
    shared: Arc<Shared>,
    request: Request<Bytes>,
    write: Option<Write>,
) -> Result<Response<Body>> {
    let Some(write) = write else { return forward(&shared, request).await };
    // In a task of its own, so that a write that takes effect is recorded even if its caller dies.
    let recorded = tokio::spawn(async move {
        let (head, body) = forward(&shared, request).await?.into_parts();
        let body = body.collect().await?.to_bytes();
        write.answered(&shared, head.status, &body);
        Ok(Response::from_parts(head, full_body(body)))
    });
    recorded.await?
}

async fn forward(shared: &Shared, mut request: Request<Bytes>) -> Result<Response<Body>> {
    // Without `Accept-Encoding` replies can be read, and nobody spends CPU on gzip.
    let ours = [header::AUTHORIZATION, header::HOST, header::CONNECTION, header::TRANSFER_ENCODING];
    for name in ours.into_iter().chain([header::ACCEPT_ENCODING]) {
        request.headers_mut().remove(name);
    }
    let response = shared.upstream.send(request.map(kube::client::Body::from)).await?;
    Ok(response.map(|body| body.map_err(Error::from).boxed_unsync()))
}

fn refusal(status: StatusCode, reason: &str) -> Response<Body> {
    let body = serde_json::json!({
        "apiVersion": "v1",
        "kind": "Status",
        "status": "Failure",
        "code": status.as_u16(),
        "reason": reason,
        "message": format!("refused by Plumbline's API proxy: {reason}"),
    });
    let mut response = Response::new(full_body(body.to_string().into()));
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

fn full_body(bytes: Bytes) -> Body {
    Full::new(bytes).map_err(Error::from).boxed_unsync()
}
