//! The one pass over a history, which sorts its records by what they are about.

use plumbline_history::*;

use super::{Seen, Tracks};

#[derive(Default)]
pub struct Sorted<'h> {
    pub cycles: Lifecycles,
    pub claims: Tracks<'h, Claim>,
    pub nodes: Tracks<'h, Node>,
    pub pods: Tracks<'h, Pod>,
    pub pools: Tracks<'h, Pool>,
    pub node_classes: Tracks<'h, NodeClass>,
    pub pod_budgets: Tracks<'h, PodBudget>,
    pub volumes: Tracks<'h, VolumeAttachment>,
    pub instances: Tracks<'h, Instance>,
    pub events: Vec<Seen<'h, KubeEvent>>,
    /// Those to claims and Nodes.
    pub writes: Vec<(Kind, Seen<'h, ApiWrite>)>,
    /// Evictions and deletes, each with its index in `pods` if the pod had been seen by then.
    pub pod_writes: Vec<(Option<usize>, Seen<'h, ApiWrite>)>,
    pub calls: Vec<Seen<'h, CloudCall>>,
    pub queue: Vec<Seen<'h, QueueEvent>>,
    /// Only those that tell a fact or an error.
    pub lines: Vec<Seen<'h, LogLine>>,
    pub controller: Vec<Seen<'h, ControllerEvent>>,
    pub script: Vec<Seen<'h, Script>>,
    pub faults: Vec<Seen<'h, FaultEvent>>,
    /// Gaps and stalls.
    pub lapses: Vec<Seen<'h, Event>>,
}

impl<'h> Sorted<'h> {
    pub fn of(history: &'h History) -> Self {
        let mut sorted = Self { cycles: Lifecycles::new(&history.header), ..Self::default() };
        for (index, record) in history.records.iter().enumerate() {
            sorted.cycles.apply(index, record);
            sorted.add(&record.event, Moment { at: record.at, record: index });
        }
        sorted
    }

    fn add(&mut self, event: &'h Event, now: Moment) {
        match event {
            Event::Claim(change) => follow(&mut self.claims, change, |it| &it.meta, now),
            Event::Node(change) => follow(&mut self.nodes, change, |it| &it.meta, now),
            Event::Pod(change) => follow(&mut self.pods, change, |it| &it.meta, now),
            Event::Pool(change) => follow(&mut self.pools, change, |it| &it.meta, now),
            Event::NodeClass(change) => follow(&mut self.node_classes, change, |it| &it.meta, now),
            Event::PodBudget(change) => follow(&mut self.pod_budgets, change, |it| &it.meta, now),
            Event::VolumeAttachment(change) => {
                follow(&mut self.volumes, change, |it| &it.meta, now)
            }
            Event::Instance(it) => self.instances.push(&it.id.0, Seen::new(now, it), false),
            Event::KubeEvent(event) => self.events.push(Seen::new(now, event)),
            Event::ApiWrite(write) => self.add_write(Seen::new(now, write)),
            Event::CloudCall(call) => self.calls.push(Seen::new(now, call)),
            Event::Queue(event) => self.queue.push(Seen::new(now, event)),
            Event::Log(line) if line.fact.is_some() || line.error.is_some() => {
                self.lines.push(Seen::new(now, line));
            }
            Event::Controller(event) => self.controller.push(Seen::new(now, event)),
            Event::Script(script) => self.script.push(Seen::new(now, script)),
            Event::Fault(event) => self.faults.push(Seen::new(now, event)),
            Event::Gap { .. } | Event::Stall(_) => self.lapses.push(Seen::new(now, event)),
            Event::Log(_) | Event::Workload(_) => {}
        }
    }

    fn add_write(&mut self, write: Seen<'h, ApiWrite>) {
        match write.resource.split_once('/').unwrap_or((&write.resource, "")) {
            ("nodeclaims", _) => self.writes.push((Kind::Claim, write)),
            ("nodes", _) => self.writes.push((Kind::Node, write)),
            ("pods", "" | "eviction") => {
                self.pod_writes.push((self.pods.index_of_holder(&write.object, write.sent), write));
            }
            _ => {}
        }
    }
}

fn follow<'h, T>(
    tracks: &mut Tracks<'h, T>,
    change: &'h Change<T>,
    meta: impl Fn(&'h T) -> &'h Meta,
    now: Moment,
) {
    let object: &T = change.object();
    tracks.push(&meta(object).name, Seen::new(now, object), change.is_gone());
}
