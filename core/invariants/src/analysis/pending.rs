//! Pods that the scheduler found no node for.

use foldhash::HashMap;

use crate::prelude::*;

pub struct PendingPod<'a, 'h> {
    pub object: &'a ObjectHistory<'h, Pod>,
    /// Its first state as unschedulable.
    pub since: Seen<'h, Pod>,
    /// When it was bound or deleted.
    pub end: Option<Moment>,
    pub node: Option<&'a NodeTimeline<'h>>,
}

impl<'h> PendingPod<'_, 'h> {
    pub fn name(&self) -> &'h str {
        &self.since.value.meta.name
    }

    pub fn span(&self) -> Span {
        Span::until(self.since.at, self.end.map(|end| end.at))
    }
}

impl<'h> IndexedHistory<'h> {
    /// In the order of first sight, without those that no node is launched for.
    pub fn pending_pods(&self) -> Vec<PendingPod<'_, 'h>> {
        let bound = self
            .timelines
            .iter()
            .flat_map(|node| node.pods.iter().map(move |pod| (pod.bound.record, node)));
        let nodes: HashMap<_, _> = bound.collect();
        let pending = self.all.pods.iter().filter_map(|object| {
            let since = object.find(|pod| pod.node.is_none() && pod.unschedulable)?;
            let end = object.find(|pod| pod.node.is_some() || pod.meta.deleting.is_some());
            let node = end.and_then(|state| nodes.get(&state.record).copied());
            let end = end.map(|state| state.moment()).or(object.gone);
            (!belongs_to_its_node(&since)).then_some(PendingPod { object, since, end, node })
        });
        pending.collect()
    }
}

/// A DaemonSet's pod or a static pod, which is never moved and never causes a launch.
pub fn belongs_to_its_node(pod: &Pod) -> bool {
    pod.is_owned_by("DaemonSet") || pod.is_owned_by("Node")
}

impl<'h> NodeTimeline<'h> {
    /// Its pods, without those that [belong to it](belongs_to_its_node).
    pub fn workload_pods(&self) -> impl Iterator<Item = &BoundPod<'h>> {
        self.pods.iter().filter(|pod| !belongs_to_its_node(&pod.bound))
    }

    /// While it had one of [those pods](Self::workload_pods).
    pub(crate) fn occupied(&self) -> Spans {
        let stay = |pod: &BoundPod| Span::until(pod.bound.at, pod.ended().map(|end| end.at));
        self.workload_pods().map(stay).collect()
    }
}
