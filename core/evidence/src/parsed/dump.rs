//! The objects and events of one file, before anything is known about when it was taken.

use std::sync::Arc;

use foldhash::HashMap;
use jiff::{SignedDuration, Timestamp};
use plumbline_history::{Change, Conditions, Event, Instance, Kind, KubeEvent, Meta};
use serde_json::{Value, json};

use crate::{objects::Lenient, redaction::distinct_name, snapshot};

/// Stands for the name of an object whose conditions or events were pasted without it.
pub const UNNAMED: &str = "(unnamed)";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    At(Timestamp),
    /// Before the capture.
    Ago(SignedDuration),
}

#[derive(Debug)]
pub struct DumpedEvent {
    pub event: KubeEvent,
    pub last: When,
    pub first_ago: Option<SignedDuration>,
    /// It is a row of `describe`, which fails for an object that is gone.
    pub is_described: bool,
}

pub struct DumpedObject {
    pub object: Event,
    /// The least age that the object had at the capture.
    pub age: Option<SignedDuration>,
    pub is_row: bool,
    /// For a row of a watch, how long before the last row it was printed.
    pub ago: Option<SignedDuration>,
    /// For a manifest, the latest time in the file up to its end.
    pub latest: Option<Timestamp>,
}

pub struct ListedInstance {
    pub instance: Instance,
    /// When its state last changed, as far as the listing says.
    pub changed: Option<Timestamp>,
}

#[derive(Default)]
pub struct Dump {
    /// When `collect` took it.
    pub captured: Option<Timestamp>,
    pub objects: Vec<DumpedObject>,
    pub events: Vec<DumpedEvent>,
    /// The latest time in the file that is an observation, and not a deadline.
    pub latest: Option<Timestamp>,
    /// Some command in the file had `--watch`.
    pub watched: bool,
    /// The last row of each object.
    rows: HashMap<(Kind, String), usize>,
    last: Option<usize>,
    shared_names: HashMap<String, usize>,
}

impl DumpedObject {
    fn new(object: Event) -> Self {
        Self { object, age: None, is_row: false, ago: None, latest: None }
    }

    /// For a claim or a Node.
    pub fn identity(&self) -> Option<(Kind, &Meta)> {
        match &self.object {
            Event::Claim(change) => Some((Kind::Claim, &change.object().meta)),
            Event::Node(change) => Some((Kind::Node, &change.object().meta)),
            _ => None,
        }
    }

    pub fn parts_mut(&mut self) -> Option<(&mut Meta, &mut Conditions)> {
        match &mut self.object {
            Event::Claim(Change::Seen(claim) | Change::Gone(claim)) => {
                let claim = Arc::make_mut(claim);
                Some((&mut claim.meta, &mut claim.conditions))
            }
            Event::Node(Change::Seen(node) | Change::Gone(node)) => {
                let node = Arc::make_mut(node);
                Some((&mut node.meta, &mut node.conditions))
            }
            _ => None,
        }
    }

    /// Judges know by the missing uid that what an object lacks may just not have been shown.
    fn mark_partial(&mut self) {
        if let Some((meta, _)) = self.parts_mut() {
            meta.uid.clear();
        }
    }
}

impl Dump {
    pub fn add_manifest(
        &mut self,
        kind: Kind,
        manifest: &Value,
        partial: bool,
        gone: bool,
    ) -> bool {
        let Ok(object) = snapshot(kind, manifest, gone) else { return false };
        let mut dumped = DumpedObject::new(object);
        self.tell_apart(&mut dumped);
        if partial {
            dumped.mark_partial();
        }
        self.observe(latest_in(kind, manifest));
        self.push(DumpedObject { latest: self.latest, ..dumped });
        true
    }

    pub fn add_row(
        &mut self,
        kind: Kind,
        manifest: &Value,
        age: Option<SignedDuration>,
        gone: bool,
    ) -> bool {
        let Ok(object) = snapshot(kind, manifest, gone) else { return false };
        self.observe(latest_in(kind, manifest));
        let mut dumped = DumpedObject { age, is_row: true, ..DumpedObject::new(object) };
        self.tell_apart(&mut dumped);
        let key = (kind, dumped.identity().map(|(_, meta)| meta.name.clone()).unwrap_or_default());
        let is_the_same = |earlier: &usize| {
            (&self.objects[*earlier].object, self.objects[*earlier].age) == (&dumped.object, age)
        };
        self.last = self.rows.get(&key).copied().filter(is_the_same);
        if self.last.is_none() {
            self.rows.insert(key, self.objects.len());
            self.push(dumped);
        }
        true
    }

    /// Conditions that were pasted by themselves, which complete a row of the same name.
    pub fn add_fragment(
        &mut self,
        kind: Kind,
        name: Option<String>,
        whole: &Value,
        status: &Value,
    ) -> bool {
        let name = name.unwrap_or_else(|| self.numbered(UNNAMED));
        let mut manifest = json!({ "metadata": {}, "spec": whole["spec"], "status": status });
        if whole["metadata"].is_object() {
            manifest["metadata"] = whole["metadata"].clone();
        }
        manifest["metadata"]["name"] = name.as_str().into();
        let is_continued = |last: &usize| {
            self.objects[*last]
                .identity()
                .is_some_and(|(its_kind, meta)| (its_kind, &meta.name) == (kind, &name))
        };
        let continued = self.last.filter(is_continued);
        let target = self.rows.get(&(kind, name)).copied().or(continued);
        if !self.add_manifest(kind, &manifest, true, false) {
            return false;
        }
        if let Some(index) = target
            && let Some(mut fragment) = self.objects.pop()
            && let Some((_, stated)) = fragment.parts_mut()
            && let Some((_, conditions)) = self.objects[index].parts_mut()
        {
            conditions.0.append(&mut stated.0);
            self.last = Some(index);
        }
        true
    }

    /// What conditions without a name can be taken to describe: the only row, or the fragment
    /// before them unless that has them already.
    pub fn continued_by(&mut self, conditions: &[Value]) -> Option<(Kind, String)> {
        let last = &mut self.objects[self.last?];
        let is_sole_row = last.is_row && self.rows.len() == 1;
        let kind = last.identity()?.0;
        let (meta, known) = last.parts_mut()?;
        let are_new =
            conditions.iter().all(|one| known.get(&one["type"].text_or_empty()).is_none());
        (is_sole_row || meta.name.starts_with(UNNAMED) && are_new)
            .then(|| (kind, meta.name.clone()))
    }

    /// The name by itself at first, then with a number.
    fn numbered(&mut self, name: &str) -> String {
        let uses = self.shared_names.entry(name.to_owned()).or_default();
        *uses += 1;
        if *uses == 1 { name.to_owned() } else { format!("{name} ({uses})") }
    }

    /// Objects whose names were masked alike must not pass for one.
    fn tell_apart(&mut self, dumped: &mut DumpedObject) {
        if let Some((meta, _)) = dumped.parts_mut()
            && distinct_name(&meta.name).is_none()
        {
            meta.name = self.numbered(&meta.name);
        }
    }

    /// An empty dump for the next file, which will not use the same numbers again.
    pub fn successor(&self) -> Self {
        Self { shared_names: self.shared_names.clone(), ..Self::default() }
    }

    pub fn add_instance(&mut self, listed: ListedInstance) {
        self.observe(listed.changed);
        let object = Event::Instance(Arc::new(listed.instance));
        self.push(DumpedObject::new(object));
    }

    pub fn add_event(&mut self, occurrence: DumpedEvent) {
        if let When::At(at) = occurrence.last {
            self.observe(Some(at));
        }
        self.events.push(occurrence);
    }

    /// An event whose object was left out. Where a message does not tell the kind, a neighbour does.
    pub fn add_unnamed_event(&mut self, mut occurrence: DumpedEvent) {
        let earlier = self.events.iter_mut().rev().map(|it| &mut it.event);
        let mut earlier = earlier.take_while(|event| event.object == occurrence.event.object);
        match occurrence.event.kind {
            Some(kind) => {
                earlier.take_while(|it| it.kind.is_none()).for_each(|it| it.kind = Some(kind))
            }
            None => occurrence.event.kind = earlier.next().and_then(|event| event.kind),
        }
        self.add_event(occurrence);
    }

    /// An event under the description of the object that was added last.
    pub fn add_event_of_last(&mut self, mut occurrence: DumpedEvent) {
        if let Some(dumped) = self.last.map(|index| &mut self.objects[index])
            && let Some((kind, meta)) = dumped.identity()
        {
            occurrence.event.kind = Some(kind);
            occurrence.event.object.clone_from(&meta.name);
            // A Node is shown the events of earlier Nodes that had its name.
            if let (Kind::Claim, When::Ago(last)) = (kind, occurrence.last) {
                dumped.age = dumped.age.max(occurrence.first_ago).max(Some(last));
            }
        }
        self.add_event(occurrence);
    }

    fn push(&mut self, dumped: DumpedObject) {
        self.last = Some(self.objects.len());
        self.objects.push(dumped);
    }

    fn observe(&mut self, at: Option<Timestamp>) {
        self.latest = self.latest.max(at);
    }
}

fn latest_in(kind: Kind, manifest: &Value) -> Option<Timestamp> {
    let (metadata, status) = (&manifest["metadata"], &manifest["status"]);
    // A pod's is the end of its grace period, which may lie ahead.
    let deleted = (kind != Kind::Pod).then_some(&metadata["deletionTimestamp"]);
    let conditions = status["conditions"].items().iter();
    [&metadata["creationTimestamp"], &status["lastPodEventTime"], &status["leaseRenewTime"]]
        .into_iter()
        .chain(deleted)
        .chain(metadata["managedFields"].items().iter().map(|fields| &fields["time"]))
        .chain(conditions.flat_map(|one| [&one["lastTransitionTime"], &one["lastHeartbeatTime"]]))
        .filter_map(Value::time)
        .max()
}
