//! The two watches that all kubelets share.

use std::{
    collections::{HashMap, HashSet},
    fmt::Debug,
    net::Ipv4Addr,
    pin::pin,
    sync::Arc,
    time::Duration,
};

use futures::{Stream, StreamExt};
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::{
    Api, Resource, ResourceExt,
    runtime::watcher::{self, Event},
};
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use crate::{
    Shared,
    adoption::adopt,
    node::ObservedNode,
    pod::{self, BoundPod},
};

const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(500);
/// Bounds the harm of a watch that falls silent without ending.
const WATCH_SECONDS: u32 = 60;
const FIRST_POD_ADDRESS: Ipv4Addr = Ipv4Addr::new(100, 64, 0, 1);

/// What becomes of a Node that no fake kubelet registered.
#[derive(Clone, Copy)]
pub enum UnknownNodes {
    Ignore,
    Adopt,
}

pub async fn follow_nodes(shared: Arc<Shared>, unknown_nodes: UnknownNodes) {
    let mut changes = pin!(changes::<Node>(&shared, watcher::Config::default(), Node::name_any));
    while let Some((name, node)) = changes.next().await {
        let host = shared.host(&name).or_else(|| match unknown_nodes {
            UnknownNodes::Adopt => Some(adopt(&shared, node.as_ref()?.owner_ref(&())?)),
            UnknownNodes::Ignore => None,
        });
        let Some(host) = host else { continue };
        let now = node.map_or(ObservedNode::Gone, |node| {
            ObservedNode::Conditions(node.status.and_then(|it| it.conditions).unwrap_or_default())
        });
        host.observed.send_if_modified(|observed| std::mem::replace(observed, now) != *observed);
    }
}

pub async fn follow_pods(shared: Arc<Shared>) {
    let bound_only = watcher::Config::default().fields("spec.nodeName!=");
    let mut changes =
        pin!(changes::<Pod>(&shared, bound_only, |pod| pod.uid().unwrap_or_default()));
    let mut workers = HashMap::<String, watch::Sender<BoundPod>>::new();
    let mut address = FIRST_POD_ADDRESS;
    while let Some((uid, pod)) = changes.next().await {
        let Some(pod) = pod else {
            workers.remove(&uid);
            continue;
        };
        let node = pod.spec.as_ref().and_then(|spec| spec.node_name.as_deref());
        let Some(host) = node.and_then(|node| shared.host(node)) else { continue };
        let bound = BoundPod::from(pod);
        if let Some(worker) = workers.get(&uid) {
            worker.send_replace(bound);
            continue;
        }
        let (worker, updates) = watch::channel(bound);
        workers.insert(uid, worker);
        let stopped = host.stopped.clone();
        let work = pod::run(shared.client.clone(), host, address, updates);
        tokio::spawn(stopped.run_until_cancelled_owned(work));
        address = Ipv4Addr::from_bits(address.to_bits() + 1);
    }
}

/// Each object's new state under its key, or `None` once it is gone. It lists, then watches from
/// the list's version, and a later list makes up for the deletions that were missed.
fn changes<K>(
    shared: &Shared,
    config: watcher::Config,
    key: fn(&K) -> String,
) -> impl Stream<Item = (String, Option<K>)> + use<K>
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + Debug + Send + 'static,
{
    let mut known = KnownKeys::default();
    watcher::watcher(Api::all(shared.client.clone()), config.timeout(WATCH_SECONDS))
        .filter_map(|event| async {
            if event.is_err() {
                tokio::time::sleep(PAUSE_AFTER_ERROR).await;
            }
            event.ok()
        })
        .flat_map(move |event| futures::stream::iter(known.apply(event, key)))
}

#[derive(Default)]
struct KnownKeys {
    present: HashSet<String>,
    /// Those that a list in progress has not shown yet.
    missing: HashSet<String>,
}

impl KnownKeys {
    fn apply<K>(&mut self, event: Event<K>, key: fn(&K) -> String) -> Vec<(String, Option<K>)> {
        match event {
            Event::Init => {
                self.missing.extend(self.present.drain());
                Vec::new()
            }
            Event::InitApply(object) | Event::Apply(object) => {
                let key = key(&object);
                self.missing.remove(&key);
                self.present.insert(key.clone());
                vec![(key, Some(object))]
            }
            Event::Delete(object) => {
                let key = key(&object);
                self.present.remove(&key);
                vec![(key, None)]
            }
            Event::InitDone => self.missing.drain().map(|key| (key, None)).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_that_a_second_list_lacks_is_gone() {
        let mut known = KnownKeys::default();
        for event in [Event::Apply(1), Event::Apply(2), Event::Init, Event::InitApply(2)] {
            known.apply(event, u8::to_string);
        }
        assert_eq!(known.apply(Event::InitDone, u8::to_string), [("1".into(), None)]);
    }
}
