use std::{collections::BTreeMap, sync::Arc};

use crate::*;

/// Objects by name.
pub type Objects<T> = BTreeMap<String, Arc<T>>;

/// The latest known state of everything, at some point of a history.
#[derive(Clone, Debug, Default)]
pub struct Cluster {
    pub claims: Objects<Claim>,
    pub nodes: Objects<Node>,
    pub pods: Objects<Pod>,
    pub pools: Objects<Pool>,
    pub node_classes: Objects<NodeClass>,
    pub workloads: Objects<Workload>,
    pub pod_budgets: Objects<PodBudget>,
    pub volume_attachments: Objects<VolumeAttachment>,
    /// Terminated ones stay.
    pub instances: BTreeMap<InstanceId, Arc<Instance>>,
    pods_by_node: BTreeMap<String, Objects<Pod>>,
}

impl Cluster {
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::Claim(change) => put(&mut self.claims, &change.object().meta, change),
            Event::Node(change) => put(&mut self.nodes, &change.object().meta, change),
            Event::Pod(change) => self.put_pod(change),
            Event::Pool(change) => put(&mut self.pools, &change.object().meta, change),
            Event::NodeClass(change) => put(&mut self.node_classes, &change.object().meta, change),
            Event::Workload(change) => put(&mut self.workloads, &change.object().meta, change),
            Event::PodBudget(change) => put(&mut self.pod_budgets, &change.object().meta, change),
            Event::VolumeAttachment(change) => {
                put(&mut self.volume_attachments, &change.object().meta, change);
            }
            Event::Instance(instance) => {
                self.instances.insert(instance.id.clone(), instance.clone());
            }
            _ => {}
        }
    }

    pub fn pods_on(&self, node: &str) -> impl Iterator<Item = &Arc<Pod>> {
        self.pods_by_node.get(node).into_iter().flat_map(BTreeMap::values)
    }

    fn put_pod(&mut self, change: &Change<Pod>) {
        let pod = change.object();
        // A StatefulSet's pod keeps its name when it moves.
        let earlier_node = self.pods.get(&pod.meta.name).and_then(|earlier| earlier.node.as_ref());
        if let Some(pods) = earlier_node.and_then(|node| self.pods_by_node.get_mut(node)) {
            pods.remove(&pod.meta.name);
        }
        if let Some(node) = &pod.node {
            put(self.pods_by_node.entry(node.clone()).or_default(), &pod.meta, change);
        }
        put(&mut self.pods, &pod.meta, change);
    }
}

fn put<T>(objects: &mut Objects<T>, meta: &Meta, change: &Change<T>) {
    match change {
        Change::Seen(object) => objects.insert(meta.name.clone(), object.clone()),
        Change::Gone(_) => objects.remove(&meta.name),
    };
}
