//! Records Kubernetes objects. It lists, then watches from the list's version, because the local etcd
//! cannot serve a watch from no version.

mod namespaces;
mod requests;

use std::{
    collections::{BTreeSet, HashMap},
    pin::pin,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use futures::StreamExt;
use jiff::{SignedDuration, Timestamp};
use plumbline_evidence::{kube_event, snapshot};
use plumbline_history::{Change, Event, Header, Interner, Meta, Recorder, Source};
use plumbline_world::{Observer, Resource, Scope};
use serde::Deserialize;
use serde_json::Value;
use tokio::{task::JoinSet, time::timeout};

pub use self::{namespaces::record_other_namespaces, requests::Watched};

/// The server ends each watch after this long, so one that stays silent for longer is dead.
const WATCH_SECONDS: u32 = 30;
const SILENCE_LIMIT: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 10);
/// What happens while a watch is down for longer is replayed too late to say when it happened.
const LONGEST_RECONNECT: Duration = Duration::from_secs(2);
const RECONNECT_PAUSE: Duration = Duration::from_millis(250);
/// The pause grows with an outage up to this, to spare a server that is in trouble.
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// An event is recorded as of when it is read, so an older one is left out of a list. Karpenter
/// repeats those that still apply.
const FRESH_EVENT: SignedDuration = SignedDuration::from_mins(2);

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
    let has_one_etcd = observer.look(|view| {
        let Header { environment, coverage, .. } = &view.history.header;
        // What only polls its instances stands in for EKS, and must prove no more than EKS could.
        let is_like_eks =
            coverage.contains(&Source::Instances) && !coverage.contains(&Source::CloudCalls);
        environment.as_ref().is_some_and(|it| it.simulated) && !is_like_eks
    });
    let watches = watched(scope)?.into_iter().map(|(source, resource)| Watch {
        share: scope.shared.then(|| (scope.name.clone(), observer.clone())),
        has_one_etcd,
        ..Watch::new(client, recorder, Watched::of_scope(source, &resource, scope))
    });
    start(watches.collect()).await
}

/// As [`record_objects`], for a whole cluster.
pub async fn record_cluster(
    client: &kube::Client,
    watched: Vec<Watched>,
    recorder: &Recorder,
) -> Result<JoinSet<()>> {
    start(watched.into_iter().map(|it| Watch::new(client, recorder, it)).collect()).await
}

/// The first kinds are listed last, so that they have the least to catch up on, and nothing is
/// recorded until all are, so that no claim is seen without its Node.
async fn start(watches: Vec<Watch>) -> Result<JoinSet<()>> {
    let mut listed = Vec::new();
    for watch in watches.into_iter().rev() {
        let (list, source) = (watch.list().await, watch.watched.source);
        listed.push((watch, list.with_context(|| format!("cannot list {source:?}"))?));
    }
    let caught_up = listed.into_iter().rev().map(|(mut watch, list)| {
        watch.catch_up(list);
        watch
    });
    Ok(Vec::from_iter(caught_up).into_iter().map(Watch::follow).collect())
}

struct Watch {
    client: kube::Client,
    recorder: Recorder,
    watched: Watched,
    /// The scope whose objects alone are recorded, on a cluster that others use too.
    share: Option<(String, Observer)>,
    version: String,
    /// Nothing before this time can have been missed.
    current_as_of: Timestamp,
    /// Only then can the resource versions of different kinds be compared.
    has_one_etcd: bool,
    /// The last record of each object, by its uid.
    known: HashMap<String, Event>,
    interner: Interner,
}

/// A list in the terms of a history, by uid.
struct Listed {
    version: String,
    objects: Vec<(String, Option<Event>)>,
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
    fn new(client: &kube::Client, recorder: &Recorder, watched: Watched) -> Self {
        Self {
            client: client.clone(),
            recorder: recorder.clone(),
            watched,
            share: None,
            version: String::new(),
            current_as_of: recorder.now(),
            has_one_etcd: false,
            known: HashMap::new(),
            interner: Interner::default(),
        }
    }

    async fn follow(mut self) {
        loop {
            if self.stream().await.is_ok() {
                continue;
            }
            let down_for = self.recorder.now().duration_since(self.current_as_of).unsigned_abs();
            let pause = (down_for / 8).clamp(RECONNECT_PAUSE, LONGEST_PAUSE);
            self.noting_a_gap(tokio::time::sleep(pause)).await;
            if self.version.is_empty()
                && let Ok(list) = self.noting_a_gap(self.list()).await
            {
                self.recorder
                    .record(Event::Gap { source: self.watched.source, since: self.current_as_of });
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
                self.recorder
                    .record(Event::Gap { source: self.watched.source, since: self.current_as_of });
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
        let request = self.watched.request.watch(&self.watched.watch_params(), &self.version)?;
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
                let uid = text(&object, "uid");
                // An event changes only when it occurs again, which tells that it still applies.
                if self.watched.kind.is_none() {
                    self.known.remove(uid);
                }
                self.record(uid, self.read(&object, is_gone), is_gone, version);
            }
        }
        self.current_as_of = self.recorder.now();
        Ok(())
    }

    fn reset_version(&mut self) -> Result<()> {
        self.version.clear();
        bail!("the server cannot resume the watch")
    }

    async fn list(&self) -> Result<Listed> {
        let (mut objects, mut interner) = (Vec::new(), Interner::default());
        let take = |object: Value| {
            let last_seen = object["lastTimestamp"].as_str().and_then(|it| it.parse().ok());
            if last_seen.is_none_or(|at| self.recorder.now().duration_since(at) < FRESH_EVENT) {
                let mut event = self.read(&object, false);
                event.iter_mut().for_each(|event| interner.apply(event));
                objects.push((text(&object, "uid").to_owned(), event));
            }
        };
        let version = self.watched.list(&self.client, take).await?;
        Ok(Listed { version, objects })
    }

    fn catch_up(&mut self, Listed { version, objects }: Listed) {
        let listed: BTreeSet<_> = objects.iter().map(|(uid, _)| uid).collect();
        for (_, last) in self.known.extract_if(|uid, _| !listed.contains(uid)) {
            if let Some(gone) = as_gone(last) {
                self.recorder.record(gone);
            }
        }
        objects.into_iter().for_each(|(uid, event)| self.record(&uid, event, false, None));
        self.version = version;
        self.current_as_of = self.recorder.now();
    }

    fn read(&self, object: &Value, is_gone: bool) -> Option<Event> {
        match self.watched.kind {
            Some(kind) => snapshot(kind, object, is_gone).ok(),
            None => {
                kube_event(object).ok().filter(|_| !is_gone).map(|it| Event::KubeEvent(it.into()))
            }
        }
    }

    fn record(&mut self, uid: &str, event: Option<Event>, is_gone: bool, version: Option<u64>) {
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

    /// Events and attachments carry no label of ours, so they are told by what they refer to.
    fn is_ours(&self, event: &Event) -> bool {
        let subject = match event {
            Event::KubeEvent(event) => &event.object,
            Event::VolumeAttachment(change) => &change.object().node,
            _ => return true,
        };
        self.share.as_ref().is_none_or(|(scope, observer)| {
            subject.starts_with(scope)
                || observer.look(|view| view.lives.of_node(subject).is_some())
        })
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
