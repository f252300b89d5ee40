//! The one pass over a history, which sorts its records by what they are about.

use foldhash::HashSet;
use plumbline_history::*;

use super::{ObjectHistories, Seen};

#[derive(Default)]
pub struct RecordsByKind<'h> {
    pub(super) lifecycles: Lifecycles,
    pub claims: ObjectHistories<'h, Claim>,
    pub nodes: ObjectHistories<'h, Node>,
    pub pods: ObjectHistories<'h, Pod>,
    pub pools: ObjectHistories<'h, Pool>,
    pub node_classes: ObjectHistories<'h, NodeClass>,
    pub pod_budgets: ObjectHistories<'h, PodBudget>,
    /// Each workload's name, and whether it is a StatefulSet.
    pub(super) workload_kinds: HashSet<(&'h str, bool)>,
    pub volumes: ObjectHistories<'h, VolumeAttachment>,
    pub instances: ObjectHistories<'h, Instance>,
    pub events: Vec<Seen<'h, KubeEvent>>,
    /// Those to claims, Nodes and pods.
    pub writes: Vec<(Kind, Seen<'h, ApiWrite>)>,
    pub calls: Vec<Seen<'h, CloudCall>>,
    pub queue: Vec<Seen<'h, QueueEvent>>,
    /// Only those that state a fact or an error.
    pub lines: Vec<Seen<'h, LogLine>>,
    /// Every line that shows a claim or a Node to be there at its time, unless claims were watched.
    pub mentions: Vec<Seen<'h, LogLine>>,
    pub controller: Vec<Seen<'h, ControllerEvent>>,
    pub script: Vec<Seen<'h, Script>>,
    pub faults: Vec<Seen<'h, FaultEvent>>,
    /// Gaps and stalls.
    pub outages: Vec<Seen<'h, Event>>,
}

impl<'h> RecordsByKind<'h> {
    pub fn of(history: &'h History) -> Self {
        let mut all = Self { lifecycles: Lifecycles::new(&history.header), ..Self::default() };
        let is_live = history.header.coverage.contains(&Source::Claims);
        for (index, record) in history.records.iter().enumerate() {
            let now = Moment { at: record.at, record: index };
            all.lifecycles.apply(index, record);
            all.add(&record.event, now);
            if let Event::Log(line) = &record.event
                && !is_live
                && shows_presence(line)
            {
                all.mentions.push(Seen::new(now, line));
            }
        }

        all
    }

    /// The claims and Nodes that only Kubernetes Events name.
    pub(super) fn event_only(&self) -> Vec<Lifecycle> {
        let mut claims: HashSet<_> = self.lifecycles.iter().flat_map(|it| &it.claim).collect();
        let mut nodes: HashSet<_> = self.lifecycles.iter().flat_map(|it| &it.node).collect();
        let events = self.events.iter().filter(|event| !event.object.is_empty());
        let lifecycles = events.filter_map(|event| {
            let (name, mut lifecycle) = (&event.value.object, Lifecycle::default());
            match event.kind? {
                Kind::Claim if claims.insert(name) => lifecycle.claim = Some(name.clone()),
                Kind::Node if nodes.insert(name) => lifecycle.node = Some(name.clone()),
                _ => return None,
            }
            Some(lifecycle)
        });
        lifecycles.collect()
    }

    fn add(&mut self, event: &'h Event, now: Moment) {
        match event {
            Event::Claim(change) => add_state(&mut self.claims, change, |it| &it.meta, now),
            Event::Node(change) => add_state(&mut self.nodes, change, |it| &it.meta, now),
            Event::Pod(change) => add_state(&mut self.pods, change, |it| &it.meta, now),
            Event::Pool(change) => add_state(&mut self.pools, change, |it| &it.meta, now),
            Event::NodeClass(change) => {
                add_state(&mut self.node_classes, change, |it| &it.meta, now)
            }
            Event::PodBudget(change) => {
                add_state(&mut self.pod_budgets, change, |it| &it.meta, now)
            }
            Event::VolumeAttachment(change) => {
                add_state(&mut self.volumes, change, |it| &it.meta, now)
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
            Event::Gap { .. } | Event::Stall(_) => self.outages.push(Seen::new(now, event)),
            Event::Workload(change) => {
                self.workload_kinds.insert((&change.object().meta.name, change.object().stateful));
            }
            Event::Log(_) => {}
        }
    }

    fn add_write(&mut self, write: Seen<'h, ApiWrite>) {
        match write.resource.split_once('/').unwrap_or((&write.resource, "")) {
            ("nodeclaims", _) => self.writes.push((Kind::Claim, write)),
            ("nodes", _) => self.writes.push((Kind::Node, write)),
            ("pods", "" | "eviction") => self.writes.push((Kind::Pod, write)),
            _ => {}
        }
    }
}

fn shows_presence(line: &LogLine) -> bool {
    let text = line.error.as_deref().unwrap_or(&line.message);
    let is_about_absence = line.fact.is_none()
        && ["not found", "NotFound", "does not exist"].iter().any(|words| text.contains(words));
    !line.untimed && !super::names_no_node(line) && !is_about_absence
}

fn add_state<'h, T>(
    objects: &mut ObjectHistories<'h, T>,
    change: &'h Change<T>,
    meta: impl Fn(&'h T) -> &'h Meta,
    now: Moment,
) {
    let object: &T = change.object();
    objects.push(&meta(object).name, Seen::new(now, object), change.is_gone());
}
