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
/// Only Karpenter v1.0 comes through a tunnel, so these are the regions of its time.
const REGIONS: &str = "af-south-1 ap-east-1 ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 \
    ap-south-2 ap-southeast-1 ap-southeast-2 ap-southeast-3 ap-southeast-4 ap-southeast-5 \
    ca-central-1 ca-west-1 eu-central-1 eu-central-2 eu-north-1 eu-south-1 eu-south-2 eu-west-1 \
    eu-west-2 eu-west-3 il-central-1 me-central-1 me-south-1 sa-east-1 us-east-1 us-east-2 us-west-1 \
    us-west-2 pricing.ap-south-1 pricing.eu-central-1 pricing.us-east-1";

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
        if !host.split_once('.').is_some_and(|(_, domain)| domains().any(|it| it == domain)) {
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
    ServerCertificate::generate(
        "fake AWS",
        &Vec::from_iter(domains().map(|domain| format!("*.{domain}"))),
    )
}

/// The certificate covers every name directly under these.
fn domains() -> impl Iterator<Item = String> {
    let regional = REGIONS.split_whitespace().map(|region| format!("{region}.amazonaws.com"));
    regional.chain(["amazonaws.com".into()])
}

fn empty_response(status: StatusCode) -> Response<Full<Bytes>> {
    let mut response = Response::default();
    *response.status_mut() = status;
    response
}
