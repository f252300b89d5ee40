//! Ways to change a recorded history.

use std::sync::Arc;

use plumbline_history::*;

use crate::builder::secs;

pub const JOIN: &str = "join.one_node";
pub const REPLACEMENT: &str = "replacement.slow_replacement";
pub const DELETION: &str = "finalizers.delete_running_claim";

pub fn is_deleting_claim(event: &Event) -> bool {
    matches!(event, Event::Claim(change) if change.object().meta.deleting.is_some())
}

pub fn is_termination(event: &Event) -> bool {
    matches!(event, Event::CloudCall(call) if call.action == "TerminateInstances")
}

pub fn fact(event: &Event) -> Option<&Fact> {
    let Event::Log(line) = event else { return None };
    line.fact.as_ref()
}

pub fn is_node(event: &Event, test: impl Fn(&Node) -> bool) -> bool {
    matches!(event, Event::Node(change) if test(change.object()))
}

pub struct HistoryEditor(pub History);

impl HistoryEditor {
    pub fn events(&mut self, mut edit: impl FnMut(&mut Event)) {
        self.0.records.iter_mut().for_each(|record| edit(&mut record.event));
    }

    pub fn claims(&mut self, mut edit: impl FnMut(&mut Claim)) {
        self.events(|event| {
            if let Event::Claim(change) = event {
                edit(object(change))
            }
        });
    }

    pub fn nodes(&mut self, edit: impl Fn(&mut Node)) {
        self.events(|event| {
            if let Event::Node(change) = event {
                edit(object(change))
            }
        });
    }

    pub fn pods(&mut self, edit: impl Fn(&mut Pod)) {
        self.events(|event| {
            if let Event::Pod(change) = event {
                edit(object(change))
            }
        });
    }

    /// Those of claims, Nodes and pods.
    pub fn metas(&mut self, mut edit: impl FnMut(&mut Meta)) {
        self.events(|event| match event {
            Event::Claim(change) => edit(&mut object(change).meta),
            Event::Node(change) => edit(&mut object(change).meta),
            Event::Pod(change) => edit(&mut object(change).meta),
            _ => {}
        });
    }

    pub fn pools(&mut self, edit: impl Fn(&mut Pool)) {
        self.events(|event| {
            if let Event::Pool(change) = event {
                edit(object(change))
            }
        });
    }

    pub fn remove(&mut self, test: impl Fn(&Event) -> bool) {
        self.0.records.retain(|record| !test(&record.event));
    }

    pub fn first<T>(&self, pick: impl Fn(&Event) -> Option<T>) -> T {
        self.0.records.iter().find_map(|record| pick(&record.event)).unwrap()
    }

    /// Nothing happens from the first such event on.
    pub fn halt_at(&mut self, test: impl Fn(&Event) -> bool) {
        let halt = self.0.records.iter().position(|record| test(&record.event)).unwrap();
        self.0.records.truncate(halt);
    }

    /// Nothing happens from the first such event that follows a `start`.
    pub fn halt_after(&mut self, start: impl Fn(&Event) -> bool, test: impl Fn(&Event) -> bool) {
        let start = self.0.records.iter().position(|record| start(&record.event)).unwrap();
        let halt = self.0.records[start..].iter().position(|record| test(&record.event)).unwrap();
        self.0.records.truncate(start + halt);
    }

    /// The scenario ends five quiet minutes later, so that every time bound has run out.
    pub fn finish(mut self) -> History {
        self.remove(|event| matches!(event, Event::Script(Script::End(_))));
        let at = self.0.records.last().unwrap().at + secs(300);
        self.0.records.push(Record { at, event: Event::Script(Script::End(Ending::Completed)) });
        self.0
    }
}

fn object<T: Clone>(change: &mut Change<T>) -> &mut T {
    let (Change::Seen(object) | Change::Gone(object)) = change;
    Arc::make_mut(object)
}
