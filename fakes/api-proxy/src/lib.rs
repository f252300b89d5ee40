//! Records and disturbs a controller's requests to the API server.

mod exchange;
mod payload;
mod server;
mod target;
mod watch;
mod write;

use std::{collections::BTreeSet, net::Ipv4Addr, sync::Arc, time::Instant};

use anyhow::{Context, Result};
use plumbline_fault_board::FaultBoard;
use plumbline_history::Recorder;
use plumbline_tls::ServerCertificate;
use tokio::{net::TcpListener, sync::watch::Sender};
use tokio_util::task::AbortOnDropHandle;

/// The API server as one process of the controller sees it. It stops when dropped, though writes
/// that are under way are still finished and recorded.
pub struct ApiProxy {
    port: u16,
    ca_pem: String,
    shared: Arc<Shared>,
    _server: AbortOnDropHandle<()>,
}

struct Shared {
    upstream: kube::Client,
    token: String,
    recorder: Recorder,
    faults: FaultBoard,
    activity: Sender<Activity>,
}

/// What the caller has done so far.
#[derive(Default)]
struct Activity {
    watched: BTreeSet<String>,
    lease_renewed: Option<Instant>,
}

impl ApiProxy {
    /// Whoever shows [`Self::token`] acts with the credentials of `upstream`, which must not retry.
    pub async fn start(
        upstream: kube::Client,
        recorder: Recorder,
        faults: FaultBoard,
    ) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await;
        let listener = listener.context("the API proxy cannot listen on 127.0.0.1")?;
        let tls = ServerCertificate::generate("API proxy", &["127.0.0.1"])?;
        let token = uuid::Uuid::new_v4().simple().to_string();
        let shared =
            Arc::new(Shared { upstream, token, recorder, faults, activity: Sender::default() });
        let port = listener.local_addr()?.port();
        let server = tokio::spawn(server::serve(listener, tls.acceptor()?, shared.clone()));
        Ok(Self { port, ca_pem: tls.ca_pem, shared, _server: AbortOnDropHandle::new(server) })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }

    /// The certificate to trust.
    pub fn ca_pem(&self) -> &str {
        &self.ca_pem
    }

    pub fn token(&self) -> &str {
        &self.shared.token
    }

    /// Waits until the caller has asked to watch this resource.
    pub async fn watched(&self, resource: &str) {
        let mut activity = self.shared.activity.subscribe();
        let _ = activity.wait_for(|activity| activity.watched.contains(resource)).await;
    }

    /// When the caller last created or updated a Lease, which among replicas only the leader does.
    pub fn lease_renewed(&self) -> Option<Instant> {
        self.shared.activity.borrow().lease_renewed
    }
}
