//! The kubelet's `containerLogs` endpoint, which the API server calls over TLS.

use std::{
    collections::BTreeMap,
    convert::Infallible,
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use anyhow::Result;
use axum::{
    Router,
    body::Body,
    extract::{Path, Query, State},
    http::StatusCode,
    routing::get,
    serve::Listener,
};
use futures::{StreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use plumbline_tls::{ServerCertificate, TlsAcceptor, TlsStream};
use serde::Deserialize;
use tokio::{
    net::{TcpListener, TcpStream},
    sync::watch,
};

type Lines = Vec<(Timestamp, String)>;
/// One log for each start of a pod's container. It closes when that container ends.
type ByPod = BTreeMap<String, Vec<watch::Receiver<Lines>>>;

#[derive(Clone, Default)]
pub(super) struct Logs(Arc<Mutex<ByPod>>);

pub(super) struct Writer(watch::Sender<Lines>);

impl Writer {
    pub fn write(&mut self, line: &str) {
        self.0.send_modify(|lines| lines.push((Timestamp::now(), line.to_owned())));
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Options {
    follow: bool,
    previous: bool,
    timestamps: bool,
    since_time: Option<Timestamp>,
    since_seconds: Option<i64>,
}

impl Logs {
    pub fn begin(&self, pod: &str) -> Writer {
        let (sender, receiver) = watch::channel(Lines::new());
        self.lock().entry(pod.to_owned()).or_default().push(receiver);
        Writer(sender)
    }

    pub fn count(&self) -> usize {
        self.lock().values().map(Vec::len).sum()
    }

    /// The port, and the server to be polled.
    pub async fn serve(self) -> Result<(u16, impl Future<Output = ()>)> {
        let tls = ServerCertificate::generate("kubelet", &["localhost"])?.acceptor()?;
        let listener = TlsListener(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?, tls);
        let port = listener.local_addr()?.port();
        let routes = Router::new().route("/containerLogs/{namespace}/{pod}/{container}", get(read));
        Ok((port, async { drop(axum::serve(listener, routes.with_state(self)).await) }))
    }

    fn lock(&self) -> MutexGuard<'_, ByPod> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn read(
    State(logs): State<Logs>,
    Path((_, pod, _)): Path<(String, String, String)>,
    Query(options): Query<Options>,
) -> Result<Body, StatusCode> {
    let Options { follow, previous, timestamps, since_time, since_seconds } = options;
    let log =
        logs.lock().get(&pod).and_then(|starts| starts.iter().nth_back(previous.into()).cloned());
    let since = since_seconds.map(|seconds| Timestamp::now() - SignedDuration::from_secs(seconds));
    let since = since_time.or(since).unwrap_or(Timestamp::MIN);
    let lines = stream::unfold(
        (log.ok_or(StatusCode::BAD_REQUEST)?, 0),
        move |(mut log, index)| async move {
            let lines = log.wait_for(|lines| !follow || lines.len() > index).await.ok()?;
            let line = lines.get(index)?.clone();
            drop(lines);
            Some((line, (log, index + 1)))
        },
    );
    let text = lines.filter_map(move |(time, line)| async move {
        let stamp = if timestamps { format!("{time:.9} ") } else { String::new() };
        (time >= since).then(|| Ok::<_, Infallible>(format!("{stamp}{line}\n")))
    });
    Ok(Body::from_stream(text))
}

/// The API server does not check a kubelet's certificate unless it is told to.
struct TlsListener(TcpListener, TlsAcceptor);

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (stream, address) = Listener::accept(&mut self.0).await;
            if let Ok(stream) = self.1.accept(stream).await {
                return (stream, address);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }
}
