//! Hands each record to the life that it is about.

use foldhash::{HashMap, HashMapExt};
use jiff::Timestamp;
use plumbline_history::*;
use smallvec::SmallVec;

use super::{Life, Seen, Sorted, Track};

pub struct Lives<'h> {
    pub all: Vec<Life<'h>>,
    pub names: Names<'h>,
}

/// The index of the life that each name stands for.
pub struct Names<'h> {
    by_claim: HashMap<&'h str, usize>,
    by_instance: HashMap<&'h InstanceId, usize>,
    /// A Node's name is reused with its address, so each holder comes with its start.
    by_node: HashMap<&'h str, SmallVec<[(Timestamp, usize); 1]>>,
}

impl Names<'_> {
    /// The life that had one of these names at that time.
    pub fn find(&self, claim: Option<&str>, node: Option<&str>, at: Timestamp) -> Option<usize> {
        claim.and_then(|name| self.by_claim.get(name).copied()).or_else(|| {
            let holders = self.by_node.get(node?)?;
            let started = holders.iter().filter(|(start, _)| *start <= at).max();
            started.or(holders.first()).map(|&(_, index)| index)
        })
    }

    pub fn find_instance(&self, id: &InstanceId) -> Option<usize> {
        self.by_instance.get(id).copied()
    }
}

impl<'h> Lives<'h> {
    pub fn gather(sorted: &'h Sorted<'h>) -> Self {
        let count = sorted.cycles().count();
        let names = Names {
            by_claim: HashMap::with_capacity(count),
            by_instance: HashMap::with_capacity(count),
            by_node: HashMap::with_capacity(count),
        };
        let mut lives = Self { all: Vec::with_capacity(count), names };
        sorted.cycles().for_each(|cycle| lives.add(cycle, sorted));
        lives.attach_volumes(sorted);
        lives.share_cluster_records(sorted);
        lives.share_cloud_records(sorted);
        lives.share_script(sorted);
        lives
    }

    fn add(&mut self, cycle: &'h Lifecycle, sorted: &'h Sorted<'h>) {
        let index = self.all.len();
        let mut life = Life::new(index, cycle);
        if let Some(name) = &cycle.claim {
            self.names.by_claim.insert(name, index);
            life.claim = sorted.claims.named(name).next().unwrap_or(Track::EMPTY);
        }
        if let Some(id) = &cycle.instance {
            self.names.by_instance.entry(id).or_insert(index);
            life.instance = sorted.instances.named(&id.0).next().unwrap_or(Track::EMPTY);
        }
        if let Some(name) = &cycle.node {
            let is_ours = |track: &&Track<Node>| {
                let theirs = track.last().and_then(|node| node.instance());
                theirs.zip(cycle.instance.as_ref()).is_none_or(|(theirs, ours)| theirs == *ours)
            };
            life.node = sorted.nodes.named(name).find(is_ours).unwrap_or(Track::EMPTY);
            let signs = [Milestone::NodeAppeared, Milestone::Registered, Milestone::Launched];
            let start =
                signs.into_iter().find_map(|sign| life.when(sign)).unwrap_or(Timestamp::MIN);
            self.names.by_node.entry(name).or_default().push((start, index));
        }
        self.all.push(life);
    }

    fn of_object(&mut self, kind: Kind, name: &str, at: Timestamp) -> Option<&mut Life<'h>> {
        let index = match kind {
            Kind::Claim => self.names.find(Some(name), None, at),
            Kind::Node => self.names.find(None, Some(name), at),
            _ => None,
        };
        self.all.get_mut(index?)
    }

    fn of_instance(&mut self, id: &InstanceId) -> Option<&mut Life<'h>> {
        let index = self.names.find_instance(id)?;
        self.all.get_mut(index)
    }

    fn attach_volumes(&mut self, sorted: &'h Sorted<'h>) {
        for track in sorted.volumes.iter() {
            let first = track.states[0];
            if let Some(life) = self.of_object(Kind::Node, &first.node, first.at) {
                life.volumes.push(track);
            }
        }
    }

    fn share_cluster_records(&mut self, sorted: &Sorted<'h>) {
        for line in &sorted.lines {
            if let Some(index) =
                self.names.find(line.claim.as_deref(), line.node.as_deref(), line.at)
            {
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
