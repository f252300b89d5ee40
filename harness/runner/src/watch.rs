//! Records Kubernetes objects. It lists, then watches from the list's version, because the local etcd
//! cannot serve a watch from no version.

use std::{
    collections::{BTreeSet, HashMap},
    pin::pin,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use futures::StreamExt;
use jiff::Timestamp;
use kube::api::{ListParams, WatchParams};
use plumbline_evidence::{kube_event, snapshot};
use plumbline_history::{Change, Event, Interner, Kind, Meta, Recorder, Source, keys};
use plumbline_world::{Observer, Resource, Scope};
use serde::Deserialize;
use serde_json::Value;
use tokio::{task::JoinSet, time::timeout};

/// The server ends each watch after this long, so one that stays silent for longer is dead.
const WATCH_SECONDS: u32 = 30;
const SILENCE_LIMIT: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 10);
/// What happens while a watch is down for longer is replayed too late to say when it happened.
const LONGEST_RECONNECT: Duration = Duration::from_secs(2);
const RECONNECT_PAUSE: Duration = Duration::from_millis(250);

fn watched(scope: &Scope) -> Result<Vec<(Source, Resource)>> {
    let resource = |api_version, kind| Resource::new(api_version, kind, scope);
    Ok(vec![
        (Source::Claims, Resource::claims(scope)),
        (Source::Nodes, Resource::nodes(scope)),
        (Source::Pods, Resource::pods(scope)),
        (Source::Pools, resource("karpenter.sh/v1", "NodePool")),
        (Source::NodeClasses, Resource::of(&scope.node_class, scope)?),
        (Source::Workloads, resource("apps/v1", "Deployment")),
        (Source::Workloads, resource("apps/v1", "StatefulSet")),
        (Source::PodBudgets, resource("policy/v1", "PodDisruptionBudget")),
        (Source::VolumeAttachments, resource("storage.k8s.io/v1", "VolumeAttachment")),
        (Source::KubeEvents, resource("v1", "Event")),
    ])
}

pub fn coverage() -> BTreeSet<Source> {
    use Source::*;
    [Claims, Nodes, Pods, Pools, NodeClasses, Workloads, PodBudgets, VolumeAttachments, KubeEvents]
        .into()
}

/// Returns once everything is listed. The recording goes on until the result is dropped.
pub async fn record_objects(
    client: &kube::Client,
    scope: &Scope,
    recorder: &Recorder,
    observer: &Observer,
) -> Result<JoinSet<()>> {
    let mut watches = JoinSet::new();
    let environment = observer.look(|view| view.history.header.environment.clone());
    let has_one_etcd = environment.is_some_and(|it| it.simulated);
    for (source, resource) in watched(scope)? {
        let mut watch = Watch {
            client: client.clone(),
            scope: scope.clone(),
            recorder: recorder.clone(),
            observer: observer.clone(),
            source,
            resource,
            version: String::new(),
            current_as_of: recorder.now(),
            has_one_etcd,
            known: HashMap::new(),
            interner: Interner::default(),
        };
        let list = watch.list().await.with_context(|| format!("cannot list {source:?}"))?;
        watch.catch_up(list);
        watches.spawn(watch.follow());
    }
    Ok(watches)
}

struct Watch {
    client: kube::Client,
    scope: Scope,
    recorder: Recorder,
    observer: Observer,
    source: Source,
    resource: Resource,
    version: String,
    /// Nothing before this time can have been missed.
    current_as_of: Timestamp,
    /// Only then can the resource versions of different kinds be compared.
    has_one_etcd: bool,
    /// The last record of each object, by its uid.
    known: HashMap<String, Event>,
    interner: Interner,
}

#[derive(Deserialize)]
struct List {
    metadata: kube::core::ListMeta,
    items: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(tag = "type", content = "object", rename_all = "UPPERCASE")]
enum Update {
    Added(Value),
    Modified(Value),
    Deleted(Value),
    Bookmark(Value),
    Error(serde::de::IgnoredAny),
}

impl Watch {
    async fn follow(mut self) {
        loop {
            if self.stream().await.is_ok() {
                continue;
            }
            self.noting_a_gap(tokio::time::sleep(RECONNECT_PAUSE)).await;
            if self.version.is_empty()
                && let Ok(list) = self.noting_a_gap(self.list()).await
            {
                self.recorder.record(Event::Gap { source: self.source, since: self.current_as_of });
                self.catch_up(list);
            }
        }
    }

    /// Records the gap as it grows, since the history may end before the watch is back.
    async fn noting_a_gap<T>(&self, reconnecting: impl Future<Output = T>) -> T {
        let mut reconnecting = pin!(reconnecting);
        loop {
            let outcome = timeout(LONGEST_RECONNECT / 2, &mut reconnecting).await;
            if self.recorder.now() > self.current_as_of + LONGEST_RECONNECT {
                self.recorder.record(Event::Gap { source: self.source, since: self.current_as_of });
            }
            if let Ok(outcome) = outcome {
                return outcome;
            }
        }
    }

    /// Follows one connection. It clears the version if the server cannot resume from it.
    async fn stream(&mut self) -> Result<()> {
        use futures::AsyncBufReadExt;

        if self.version.is_empty() {
            bail!("the watch has no resource version");
        }
        let ListParams { label_selector, field_selector, .. } = self.selectors();
        let params = WatchParams { label_selector, field_selector, ..WatchParams::default() };
        let request =
            self.resource.request().watch(&params.timeout(WATCH_SECONDS), &self.version)?;
        let connecting = timeout(SILENCE_LIMIT, self.client.request_stream(request));
        let body = match self.noting_a_gap(connecting).await? {
            Err(kube::Error::Api(status)) if status.code == 410 => return self.reset_version(),
            body => body?,
        };
        self.current_as_of = self.recorder.now();
        let mut lines = pin!(body.lines());
        while let Some(line) = timeout(SILENCE_LIMIT, lines.next()).await? {
            self.current_as_of = self.recorder.now();
            let (object, change) = match serde_json::from_str(&line?)? {
                Update::Added(object) | Update::Modified(object) => (object, Some(false)),
                Update::Deleted(object) => (object, Some(true)),
                Update::Bookmark(object) => (object, None),
                Update::Error(_) => return self.reset_version(),
            };
            self.version = text(&object, "resourceVersion").to_owned();
            if let Some(is_gone) = change {
                let version = self.version.parse().ok().filter(|_| self.has_one_etcd);
                self.record(&object, is_gone, version);
            }
        }
        self.current_as_of = self.recorder.now();
        Ok(())
    }

    fn reset_version(&mut self) -> Result<()> {
        self.version.clear();
        bail!("the server cannot resume the watch")
    }

    async fn list(&self) -> Result<List> {
        let request = self.resource.request().list(&self.selectors())?;
        Ok(timeout(SILENCE_LIMIT, self.client.request(request)).await??)
    }

    fn catch_up(&mut self, list: List) {
        let listed: BTreeSet<_> = list.items.iter().map(|object| text(object, "uid")).collect();
        for (_, last) in self.known.extract_if(|uid, _| !listed.contains(uid.as_str())) {
            if let Some(gone) = as_gone(last) {
                self.recorder.record(gone);
            }
        }
        list.items.iter().for_each(|object| self.record(object, false, None));
        self.version = list.metadata.resource_version.unwrap_or_default();
        self.current_as_of = self.recorder.now();
    }

    fn record(&mut self, object: &Value, is_gone: bool, version: Option<u64>) {
        let event = match self.resource.recorded_as {
            Some(kind) => snapshot(kind, object, is_gone).ok(),
            None => {
                kube_event(object).ok().filter(|_| !is_gone).map(|it| Event::KubeEvent(it.into()))
            }
        };
        let uid = text(object, "uid");
        let earlier = self.known.remove(uid);
        let Some(mut event) = event.filter(|event| self.is_ours(event) || earlier.is_some()) else {
            return;
        };
        self.interner.apply(&mut event);
        if !is_gone {
            self.known.insert(uid.to_owned(), event.clone());
        }
        // Heartbeats and the like change nothing that a history holds.
        if earlier.as_ref() != Some(&event) {
            if let Some(meta) = version.and_then(|_| ordered_meta(&mut event)) {
                meta.resource_version = version;
            }
            self.recorder.record(event);
        }
    }

    fn selectors(&self) -> ListParams {
        match self.resource.recorded_as {
            None => ListParams::default().fields("source=karpenter"),
            Some(Kind::VolumeAttachment) => ListParams::default(),
            Some(_) if !self.scope.shared => ListParams::default(),
            Some(_) => {
                ListParams::default().labels(&format!("{}={}", keys::SCOPE, self.scope.name))
            }
        }
    }

    /// Events and attachments carry no label of ours, so they are told by what they refer to.
    fn is_ours(&self, event: &Event) -> bool {
        let subject = match event {
            Event::KubeEvent(event) => &event.object,
            Event::VolumeAttachment(change) => &change.object().node,
            _ => return true,
        };
        !self.scope.shared
            || subject.starts_with(&self.scope.name)
            || self.observer.look(|view| view.lives.of_node(subject).is_some())
    }
}

fn text<'a>(object: &'a Value, field: &str) -> &'a str {
    object["metadata"][field].as_str().unwrap_or_default()
}

/// That of a kind whose order against other kinds the invariants judge.
fn ordered_meta(event: &mut Event) -> Option<&mut Meta> {
    match event {
        Event::Claim(Change::Seen(it) | Change::Gone(it)) => Some(&mut Arc::make_mut(it).meta),
        Event::Node(Change::Seen(it) | Change::Gone(it)) => Some(&mut Arc::make_mut(it).meta),
        Event::Pod(Change::Seen(it) | Change::Gone(it)) => Some(&mut Arc::make_mut(it).meta),
        _ => None,
    }
}

fn as_gone(last: Event) -> Option<Event> {
    fn gone<T>(change: Change<T>) -> Change<T> {
        Change::Gone(change.object().clone())
    }
    Some(match last {
        Event::Claim(change) => Event::Claim(gone(change)),
        Event::Node(change) => Event::Node(gone(change)),
        Event::Pod(change) => Event::Pod(gone(change)),
        Event::Pool(change) => Event::Pool(gone(change)),
        Event::NodeClass(change) => Event::NodeClass(gone(change)),
        Event::Workload(change) => Event::Workload(gone(change)),
        Event::PodBudget(change) => Event::PodBudget(gone(change)),
        Event::VolumeAttachment(change) => Event::VolumeAttachment(gone(change)),
        _ => return None,
    })
}

#[cfg(test)]
mod tests;
