//! Records Kubernetes objects. It lists, then watches from the list's version, because the local etcd
//! cannot serve a watch from no version.

use std::{
    collections::{BTreeSet, HashMap},
    pin::pin,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use futures::StreamExt;
use jiff::Timestamp;
use kube::api::{ListParams, WatchParams};
use plumbline_evidence::{kube_event, snapshot};
use plumbline_history::{Change, Event, Interner, Kind, Recorder, Source, keys};
use plumbline_world::{Observer, Resource, Scope};
use serde::Deserialize;
use serde_json::Value;
use tokio::{task::JoinSet, time::timeout};

/// The server ends each watch after this long, so one that stays silent for longer is dead.
const WATCH_SECONDS: u32 = 30;
const SILENCE_LIMIT: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 10);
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
            tokio::time::sleep(RECONNECT_PAUSE).await;
            if self.version.is_empty()
                && let Ok(list) = self.list().await
            {
                self.record_gap();
                self.catch_up(list);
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
        let body = match timeout(SILENCE_LIMIT, self.client.request_stream(request)).await? {
            Err(kube::Error::Api(status)) if status.code == 410 => return self.reset_version(),
            body => body?,
        };
        if self.recorder.now().duration_since(self.current_as_of).as_secs() > 2 {
            // What happened meanwhile is replayed, but too late to say when, or in which order.
            self.record_gap();
        }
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
                self.record(&object, is_gone);
            }
        }
        self.current_as_of = self.recorder.now();
        Ok(())
    }

    fn reset_version(&mut self) -> Result<()> {
        self.version.clear();
        bail!("the server cannot resume the watch")
    }

    fn record_gap(&mut self) {
        self.recorder.record(Event::Gap { source: self.source, since: self.current_as_of });
        self.current_as_of = self.recorder.now();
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
        list.items.iter().for_each(|object| self.record(object, false));
        self.version = list.metadata.resource_version.unwrap_or_default();
        self.current_as_of = self.recorder.now();
    }

    fn record(&mut self, object: &Value, is_gone: bool) {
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
