//! One listener that is both a plain HTTP endpoint and an HTTPS proxy. It never dials out.

mod exchange;

use std::{io, sync::Arc, sync::Weak, time::Duration};

use bytes::Bytes;
use http::{Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, Full, Limited};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use plumbline_tls::{ServerCertificate, TlsAcceptor};
use tokio::net::{TcpListener, TcpStream};

use crate::{Running, cloud::Cloud, wire::Call};

const MAX_BODY_BYTES: usize = 8 << 20;
/// The certificate covers every name directly under these.
const DOMAINS: [&str; 3] =
    ["amazonaws.com", "us-east-1.amazonaws.com", "pricing.us-east-1.amazonaws.com"];

/// An error breaks the connection.
type Served = io::Result<Response<Full<Bytes>>>;

#[derive(Clone)]
pub struct Server {
    pub cloud: Arc<Cloud>,
    /// Weak, so that open connections do not keep the account running.
    pub owner: Weak<Running>,
    pub acceptor: TlsAcceptor,
}

impl Server {
    pub async fn listen(self, listener: TcpListener) {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => self.cloud.spawn(self.clone().serve(stream)),
                // Such as a lack of file descriptors, which passes.
                Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    }

    // Here and in `tunnel`, a connection's failure concerns only its caller, who sees it too.
    async fn serve(self, stream: TcpStream) {
        let _ = stream.set_nodelay(true);
        let service = service_fn(|request: Request<Incoming>| async {
            match *request.method() {
                Method::CONNECT => Ok(self.connect(request)),
                _ => self.respond(request).await,
            }
        });
        let connection = http1::Builder::new().serve_connection(TokioIo::new(stream), service);
        let _ = connection.with_upgrades().await;
    }

    fn connect(&self, request: Request<Incoming>) -> Response<Full<Bytes>> {
        let host = request.uri().host().unwrap_or_default();
        if !host.split_once('.').is_some_and(|(_, domain)| DOMAINS.contains(&domain)) {
            self.cloud.report_unimplemented(&format!("the fake AWS does not stand in for {host}"));
            return empty_response(StatusCode::FORBIDDEN);
        }
        let server = self.clone();
        self.cloud.spawn(async move { _ = server.tunnel(request).await });
        empty_response(StatusCode::OK)
    }

    async fn tunnel(self, request: Request<Incoming>) -> anyhow::Result<()> {
        let upgraded = hyper::upgrade::on(request).await?;
        let stream = self.acceptor.accept(TokioIo::new(upgraded)).await?;
        let service = service_fn(|request| self.respond(request));
        Ok(http1::Builder::new().serve_connection(TokioIo::new(stream), service).await?)
    }

    async fn respond(&self, request: Request<Incoming>) -> Served {
        let (head, body) = request.into_parts();
        let Ok(body) = Limited::new(body, MAX_BODY_BYTES).collect().await else {
            return Ok(empty_response(StatusCode::PAYLOAD_TOO_LARGE));
        };
        let call = Call::read(head, &body.to_bytes());
        let answer = self.exchange(&call).await.ok_or(io::ErrorKind::ConnectionAborted)?;
        Ok(call.response(answer))
    }
}

pub fn certificate() -> anyhow::Result<ServerCertificate> {
    ServerCertificate::generate("fake AWS", &DOMAINS.map(|domain| format!("*.{domain}")))
}

fn empty_response(status: StatusCode) -> Response<Full<Bytes>> {
    let mut response = Response::default();
    *response.status_mut() = status;
    response
}
