//! The requests for one kind of object. They only read.

use anyhow::Result;
use kube::{
    api::{ListParams, WatchParams},
    core::Request,
};
use plumbline_history::{Kind, Source, keys};
use plumbline_world::{Resource, Scope};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use tokio::time::timeout;

use super::{SILENCE_LIMIT, WATCH_SECONDS};

/// Only this many whole manifests are held at once.
const PAGE: u32 = 500;

/// The objects of one kind that are to be recorded.
#[derive(Clone, Debug)]
pub struct Watched {
    pub source: Source,
    /// Absent for Kubernetes Events.
    pub kind: Option<Kind>,
    pub request: Request,
    pub selectors: ListParams,
}

impl Watched {
    /// All that are there, but of events only Karpenter's.
    pub fn all(source: Source, kind: Option<Kind>, request: Request) -> Self {
        let field_selector = kind.is_none().then(|| "source=karpenter".into());
        Self {
            source,
            kind,
            request,
            selectors: ListParams { field_selector, ..Default::default() },
        }
    }

    pub(super) fn of_scope(source: Source, resource: &Resource, scope: &Scope) -> Self {
        let mut watched = Self::all(source, resource.recorded_as, resource.request());
        if scope.shared && watched.kind.is_some_and(|kind| kind != Kind::VolumeAttachment) {
            watched.selectors.label_selector = Some(format!("{}={}", keys::SCOPE, scope.name));
        }
        watched
    }

    /// Hands over each object, and gives the version from which to watch.
    pub async fn list(&self, client: &kube::Client, mut take: impl FnMut(Value)) -> Result<String> {
        let mut params = self.selectors.clone().limit(PAGE);
        loop {
            let request = client.request(self.request.list(&params)?);
            let List { metadata, items } = timeout(SILENCE_LIMIT, request).await??;
            for item in items {
                take(serde_json::from_str(item.get())?);
            }
            params.continue_token = metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(metadata.resource_version.unwrap_or_default());
            }
        }
    }

    /// Fails as the recording would, without reading more than one object.
    pub async fn try_out(&self, client: &kube::Client) -> Result<()> {
        let request = client.request(self.request.list(&self.selectors.clone().limit(1))?);
        let List { metadata, .. } = timeout(SILENCE_LIMIT, request).await??;
        let version = metadata.resource_version.unwrap_or_default();
        let request = client.request_stream(self.request.watch(&self.watch_params(), &version)?);
        Ok(timeout(SILENCE_LIMIT, request).await?.map(drop)?)
    }

    pub(super) fn watch_params(&self) -> WatchParams {
        let ListParams { label_selector, field_selector, .. } = self.selectors.clone();
        WatchParams { label_selector, field_selector, ..WatchParams::default() }
            .timeout(WATCH_SECONDS)
    }
}

#[derive(Deserialize)]
struct List {
    metadata: kube::core::ListMeta,
    items: Vec<Box<RawValue>>,
}
