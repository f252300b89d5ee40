//! Assigns each record to the node that it is about.

use foldhash::HashMap;
use jiff::Timestamp;
use plumbline_history::*;

use super::{BoundPod, NodeTimeline, RecordsByKind, Seen};

#[derive(Default)]
pub struct Timelines<'h> {
    pub all: Vec<NodeTimeline<'h>>,
    pub by_instance: HashMap<InstanceId, usize>,
    by_claim: HashMap<String, usize>,
    /// A Node's name is reused with its address, so each entry comes with its start.
    by_node: HashMap<String, Vec<(Timestamp, usize)>>,
}

impl<'h> Timelines<'h> {
    pub fn of(header: &Header, records: &RecordsByKind<'h>) -> Self {
        let mut timelines = Self::default();
        let lifecycles = records.lifecycles.iter();
        let judged = lifecycles.filter(|it| !header.watch || is_karpenters(it, records));
        judged.for_each(|it| timelines.add(it.clone(), false, records));
        if !header.coverage.contains(&Source::Claims) {
            records.event_only().into_iter().for_each(|it| timelines.add(it, true, records));
        }
        timelines.assign_pods_and_volumes(records);
        timelines.assign_cluster_records(records);
        timelines.assign_cloud_records(records);
        timelines.assign_script(records);
        timelines
    }

    /// The index of the timeline that had one of these names at that time.
    pub fn find(&self, claim: Option<&str>, node: Option<&str>, at: Timestamp) -> Option<usize> {
        claim.and_then(|name| self.by_claim.get(name).copied()).or_else(|| {
            let named = self.by_node.get(node?)?;
            let started = named.iter().filter(|(start, _)| *start <= at).max();
            started.or(named.first()).map(|&(_, index)| index)
        })
    }

    fn add(&mut self, lifecycle: Lifecycle, event_only: bool, records: &RecordsByKind<'h>) {
        let index = self.all.len();
        let mut timeline = NodeTimeline { lifecycle, event_only, ..NodeTimeline::default() };
        if let Some(name) = &timeline.lifecycle.claim {
            self.by_claim.insert(name.clone(), index);
            timeline.claim = records.claims.named(name).next().cloned().unwrap_or_default();
        }
        if let Some(id) = &timeline.lifecycle.instance {
            self.by_instance.entry(id.clone()).or_insert(index);
            timeline.instance = records.instances.named(&id.0).next().cloned().unwrap_or_default();
        }
        if let Some(name) = &timeline.lifecycle.node {
            let ours = records.nodes.named(name).find(|node| {
                let theirs = node.last().and_then(|node| node.instance());
                theirs.zip(timeline.lifecycle.instance.as_ref()).is_none_or(|(a, b)| a == *b)
            });
            timeline.node = ours.cloned().unwrap_or_default();
            let starts = [Milestone::NodeAppeared, Milestone::Registered, Milestone::Launched];
            let start = starts.into_iter().find_map(|it| timeline.when(it));
            let entry = (start.unwrap_or(Timestamp::MIN), index);
            self.by_node.entry(name.clone()).or_default().push(entry);
        }
        self.all.push(timeline);
    }

    fn of_object(
        &mut self,
        kind: Kind,
        name: &str,
        at: Timestamp,
    ) -> Option<&mut NodeTimeline<'h>> {
        let index = match kind {
            Kind::Claim => self.find(Some(name), None, at),
            Kind::Node => self.find(None, Some(name), at),
            _ => None,
        };
        self.all.get_mut(index?)
    }

    fn for_instances(&mut self, ids: &[InstanceId], assign: impl Fn(&mut NodeTimeline<'h>)) {
        for &index in ids.iter().filter_map(|id| self.by_instance.get(id)) {
            assign(&mut self.all[index]);
        }
    }

    fn assign_pods_and_volumes(&mut self, records: &RecordsByKind<'h>) {
        // By the pod's first record, since a StatefulSet uses a name again.
        let mut writes = HashMap::<_, Vec<_>>::default();
        for (_, write) in records.writes.iter().filter(|(kind, _)| *kind == Kind::Pod) {
            if let Some(pod) = records.pods.named_at(&write.object, write.sent) {
                writes.entry(pod.states[0].record).or_default().push(*write);
            }
        }
        for pod in records.pods.iter() {
            if let Some(bound) = pod.find(|pod| pod.node.is_some())
                && let Some(index) = self.find(None, bound.node.as_deref(), bound.at)
            {
                let writes = writes.remove(&pod.states[0].record).unwrap_or_default();
                self.all[index].pods.push(BoundPod { bound, object: pod.clone(), writes });
            }
        }
        for volume in records.volumes.iter() {
            let first = volume.states[0];
            if let Some(timeline) = self.of_object(Kind::Node, &first.node, first.at) {
                timeline.volumes.push(volume.clone());
            }
        }
    }

    fn assign_cluster_records(&mut self, records: &RecordsByKind<'h>) {
        for line in &records.lines {
            if let Some(index) = self.find(line.claim.as_deref(), line.node.as_deref(), line.at) {
                self.all[index].lines.push(*line);
            }
        }
        for line in &records.mentions {
            if let Some(index) = self.find(line.claim.as_deref(), line.node.as_deref(), line.at) {
                self.all[index].last_mention = Some(*line);
            }
        }
        for event in &records.events {
            if let Some(timeline) =
                event.kind.and_then(|kind| self.of_object(kind, &event.object, event.at))
            {
                timeline.events.push(*event);
            }
        }
        for &(kind, write) in &records.writes {
            if let Some(timeline) = self.of_object(kind, &write.object, write.at) {
                timeline.writes.push(write);
            }
        }
    }

    fn assign_cloud_records(&mut self, records: &RecordsByKind<'h>) {
        for call in records.calls.iter().filter(|call| !call.dry_run) {
            self.for_instances(&call.instances, |it| it.calls.push(*call));
        }
        for event in &records.queue {
            let QueueEvent::Sent { notice, .. } = event.value else { continue };
            let sent = Seen::new(event.moment(), notice);
            self.for_instances(notice.instances(), |it| it.notices.push(sent));
        }
    }

    fn assign_script(&mut self, records: &RecordsByKind<'h>) {
        for step in &records.script {
            let instances = match step.value {
                Script::Delete { kind, name } | Script::Backdate { kind, name, .. } => {
                    if let Some(timeline) = self.of_object(*kind, name, step.at) {
                        timeline.script.push(*step);
                    }
                    continue;
                }
                Script::Act(
                    Action::ReclaimSpot(instance)
                    | Action::StopInstance(instance)
                    | Action::TerminateInstance(instance)
                    | Action::FailStatusCheck { instance, .. },
                ) => std::slice::from_ref(instance),
                Script::Act(Action::SendNotice(notice)) if super::is_actionable(notice) => {
                    notice.instances()
                }
                _ => continue,
            };
            self.for_instances(instances, |it| it.script.push(*step));
        }
    }
}

/// A real cluster also has the Nodes of node groups, of Fargate and of other autoscalers.
fn is_karpenters(lifecycle: &Lifecycle, records: &RecordsByKind) -> bool {
    let is_managed = |it: &Node| it.meta.pool().is_some() || it.meta.has_termination_finalizer();
    let mut nodes = lifecycle.node.iter().flat_map(|name| records.nodes.named(name));
    lifecycle.claim.is_some() || nodes.any(|node| node.find(is_managed).is_some())
}
