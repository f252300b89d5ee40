//! The one pass over a history, which sorts its records by what they are about.

use foldhash::HashSet;
use plumbline_history::*;

use super::{Seen, Tracks, pods::Pods};

#[derive(Default)]
pub struct Sorted<'h> {
    cycles: Lifecycles,
    /// Lives that only events name, where claims were not watched.
    hearsay: Vec<Lifecycle>,
    pub claims: Tracks<'h, Claim>,
    pub nodes: Tracks<'h, Node>,
    pub pods: Pods<'h>,
    pub pools: Tracks<'h, Pool>,
    pub node_classes: Tracks<'h, NodeClass>,
    pub pod_budgets: Tracks<'h, PodBudget>,
    pub volumes: Tracks<'h, VolumeAttachment>,
    pub instances: Tracks<'h, Instance>,
    pub events: Vec<Seen<'h, KubeEvent>>,
    /// Those to claims and Nodes.
    pub writes: Vec<(Kind, Seen<'h, ApiWrite>)>,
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
        let mut sorted = Self {
            cycles: Lifecycles::new(&history.header),
            pods: Pods::with_capacity(history.records.len()),
            ..Self::default()
        };
        for (index, record) in history.records.iter().enumerate() {
            sorted.cycles.apply(index, record);
            sorted.add(&record.event, Moment { at: record.at, record: index });
        }
        if !history.header.coverage.contains(&Source::Claims) {
            sorted.hearsay = sorted.named_only_by_events();
        }
        sorted
    }

    pub fn cycles(&self) -> impl Iterator<Item = &Lifecycle> {
        self.cycles.iter().chain(&self.hearsay)
    }

    fn named_only_by_events(&self) -> Vec<Lifecycle> {
        let mut claims: HashSet<_> = self.cycles.iter().flat_map(|it| &it.claim).collect();
        let mut nodes: HashSet<_> = self.cycles.iter().flat_map(|it| &it.node).collect();
        let events = self.events.iter().filter(|event| !event.object.is_empty());
        let cycles = events.filter_map(|event| {
            let (name, mut cycle) = (&event.value.object, Lifecycle::default());
            match event.kind? {
                Kind::Claim if claims.insert(name) => cycle.claim = Some(name.clone()),
                Kind::Node if nodes.insert(name) => cycle.node = Some(name.clone()),
                _ => return None,
            }
            Some(cycle)
        });
        cycles.collect()
    }

    fn add(&mut self, event: &'h Event, now: Moment) {
        match event {
            Event::Claim(change) => follow(&mut self.claims, change, |it| &it.meta, now),
            Event::Node(change) => follow(&mut self.nodes, change, |it| &it.meta, now),
            Event::Pod(change) => {
                self.pods.add_state(Seen::new(now, change.object()), change.is_gone())
            }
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
            ("pods", "" | "eviction") => self.pods.add_write(write),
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
