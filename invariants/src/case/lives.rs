//! Hands each record to the life that it is about.

use std::mem;

use foldhash::{HashMap, HashMapExt};
use jiff::Timestamp;
use plumbline_history::*;

use super::{Life, Seen, Sorted, Tenant, Track};

pub struct Lives<'h> {
    pub all: Vec<Life<'h>>,
    by_claim: HashMap<String, usize>,
    pub by_instance: HashMap<String, usize>,
    /// A Node's name is reused with its address, so each holder comes with its start.
    by_node: HashMap<String, Vec<(Timestamp, usize)>>,
}

impl<'h> Lives<'h> {
    /// Takes the cycles, the pods with their writes, and the volumes out of `sorted`.
    pub fn gather(history: &'h History, sorted: &mut Sorted<'h>) -> Self {
        let cycles = mem::take(&mut sorted.cycles);
        let count = cycles.iter().count();
        let mut lives = Self {
            all: Vec::with_capacity(count),
            by_claim: HashMap::with_capacity(count),
            by_instance: HashMap::with_capacity(count),
            by_node: HashMap::with_capacity(count),
        };
        cycles.iter().for_each(|cycle| lives.add(cycle, sorted));
        if !history.header.coverage.contains(&Source::Claims) {
            lives.add_those_only_events_name(sorted);
        }
        lives.house_pods(sorted);
        lives.attach_volumes(sorted);
        lives.share_cluster_records(sorted);
        lives.share_cloud_records(sorted);
        lives.share_script(sorted);
        lives
    }

    /// The index of the life that had one of these names at that time.
    pub fn find(&self, claim: Option<&str>, node: Option<&str>, at: Timestamp) -> Option<usize> {
        claim.and_then(|name| self.by_claim.get(name).copied()).or_else(|| {
            let holders = self.by_node.get(node?)?;
            let started = holders.iter().filter(|(start, _)| *start <= at).max();
            started.or(holders.first()).map(|&(_, index)| index)
        })
    }

    fn find_instance(&self, id: &InstanceId) -> Option<usize> {
        self.by_instance.get(&id.0).copied()
    }

    fn add(&mut self, cycle: &Lifecycle, sorted: &Sorted<'h>) {
        let index = self.all.len();
        let mut life = Life { cycle: cycle.clone(), ..Life::default() };
        if let Some(name) = &cycle.claim {
            self.by_claim.insert(name.clone(), index);
            life.claim = sorted.claims.named(name).next().cloned().unwrap_or_default();
        }
        if let Some(id) = &cycle.instance {
            self.by_instance.entry(id.0.clone()).or_insert(index);
            life.instance = sorted.instances.named(&id.0).next().cloned().unwrap_or_default();
        }
        if let Some(name) = &cycle.node {
            let is_ours = |track: &&Track<Node>| {
                let theirs = track.last().and_then(|node| node.instance());
                theirs.zip(cycle.instance.as_ref()).is_none_or(|(theirs, ours)| theirs == *ours)
            };
            life.node = sorted.nodes.named(name).find(is_ours).cloned().unwrap_or_default();
            let signs = [Milestone::NodeAppeared, Milestone::Registered, Milestone::Launched];
            let start =
                signs.into_iter().find_map(|sign| life.when(sign)).unwrap_or(Timestamp::MIN);
            self.by_node.entry(name.clone()).or_default().push((start, index));
        }
        self.all.push(life);
    }

    fn add_those_only_events_name(&mut self, sorted: &Sorted<'h>) {
        for event in sorted.events.iter().filter(|event| !event.object.is_empty()) {
            let (name, mut cycle) = (&event.object, Lifecycle::default());
            match event.kind {
                Some(Kind::Claim) if !self.by_claim.contains_key(name) => {
                    cycle.claim = Some(name.clone())
                }
                Some(Kind::Node) if !self.by_node.contains_key(name) => {
                    cycle.node = Some(name.clone())
                }
                _ => continue,
            }
            self.add(&cycle, sorted);
        }
    }

    fn of_object(&mut self, kind: Kind, name: &str, at: Timestamp) -> Option<&mut Life<'h>> {
        let index = match kind {
            Kind::Claim => self.find(Some(name), None, at),
            Kind::Node => self.find(None, Some(name), at),
            _ => None,
        };
        self.all.get_mut(index?)
    }

    fn of_instance(&mut self, id: &InstanceId) -> Option<&mut Life<'h>> {
        let index = self.find_instance(id)?;
        self.all.get_mut(index)
    }

    fn house_pods(&mut self, sorted: &mut Sorted<'h>) {
        let mut writes = vec![Vec::new(); sorted.pods.iter().len()];
        for (pod, write) in mem::take(&mut sorted.pod_writes) {
            let seen_later = || sorted.pods.index_of_holder(&write.object, write.sent);
            if let Some(pod) = pod.or_else(seen_later) {
                writes[pod].push(write);
            }
        }
        for (track, writes) in mem::take(&mut sorted.pods).into_tracks().into_iter().zip(writes) {
            if let Some(bound) = track.find(|pod| pod.node.is_some())
                && let Some(index) = self.find(None, bound.node.as_deref(), bound.at)
            {
                self.all[index].pods.push(Tenant { bound, track, writes });
            }
        }
    }

    fn attach_volumes(&mut self, sorted: &mut Sorted<'h>) {
        for track in mem::take(&mut sorted.volumes).into_tracks() {
            let first = track.states[0];
            if let Some(life) = self.of_object(Kind::Node, &first.node, first.at) {
                life.volumes.push(track);
            }
        }
    }

    fn share_cluster_records(&mut self, sorted: &Sorted<'h>) {
        for line in &sorted.lines {
            if let Some(index) = self.find(line.claim.as_deref(), line.node.as_deref(), line.at) {
                self.all[index].lines.push(*line);
            }
        }
        for event in &sorted.events {
            if let Some(life) =
                event.kind.and_then(|kind| self.of_object(kind, &event.object, event.at))
            {
                life.events.push(*event);
            }
        }
        for &(kind, write) in &sorted.writes {
            if let Some(life) = self.of_object(kind, &write.object, write.at) {
                life.writes.push(write);
            }
        }
    }

    fn share_cloud_records(&mut self, sorted: &Sorted<'h>) {
        for call in sorted.calls.iter().filter(|call| !call.dry_run) {
            for id in &call.instances {
                if let Some(life) = self.of_instance(id) {
                    life.calls.push(*call);
                }
            }
        }
        for event in &sorted.queue {
            let QueueEvent::Sent { notice, .. } = event.value else { continue };
            for id in notice.instances() {
                if let Some(life) = self.of_instance(id) {
                    life.notices.push(Seen::new(event.moment(), notice));
                }
            }
        }
    }

    fn share_script(&mut self, sorted: &Sorted<'h>) {
        for step in &sorted.script {
            let instances = match step.value {
                Script::Delete { kind, name } | Script::Backdate { kind, name, .. } => {
                    if let Some(life) = self.of_object(*kind, name, step.at) {
                        life.script.push(*step);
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
            for id in instances {
                if let Some(life) = self.of_instance(id) {
                    life.script.push(*step);
                }
            }
        }
    }
}
