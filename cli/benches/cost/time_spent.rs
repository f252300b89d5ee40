//! Divides a scenario's time by what it was waiting for. A silence is put down to whoever ends it.

use std::{collections::BTreeMap, fmt};

use jiff::{SignedDuration, Timestamp};
use plumbline_history::{Event, History, Record, Script};

const SHORTEST_SILENCE: SignedDuration = SignedDuration::from_millis(500);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Category {
    StartUp,
    Controller,
    Scenario,
    Cluster,
    Activity,
}

#[derive(Default)]
pub struct TimeSpent(BTreeMap<Category, SignedDuration>);

impl TimeSpent {
    pub fn add(&mut self, history: &History) {
        let is_step = |record: &&Record| matches!(record.event, Event::Script(Script::Step(_)));
        let (Some(first), Some(first_step)) =
            (history.records.first(), history.records.iter().find(is_step))
        else {
            return;
        };
        *self.0.entry(Category::StartUp).or_default() += first.at.duration_until(first_step.at);
        let mut acts: Vec<_> = history.records.iter().filter_map(act).collect();
        acts.retain(|(at, _)| *at >= first_step.at);
        acts.sort();
        for ((before, _), (at, actor)) in acts.iter().zip(acts.iter().skip(1)) {
            let silence = before.duration_until(*at);
            let kind = if silence < SHORTEST_SILENCE { Category::Activity } else { *actor };
            *self.0.entry(kind).or_default() += silence;
        }
    }
}

/// A write counts from when it was sent, which is before any watch shows its effect.
fn act(record: &Record) -> Option<(Timestamp, Category)> {
    match &record.event {
        Event::ApiWrite(write) => Some((write.sent, Category::Controller)),
        Event::CloudCall(call)
            if ["CreateFleet", "TerminateInstances"].contains(&&*call.action) =>
        {
            Some((call.sent, Category::Controller))
        }
        Event::Script(_) | Event::Fault(_) => Some((record.at, Category::Scenario)),
        Event::Claim(_) | Event::Node(_) | Event::Pod(_) | Event::Instance(_) => {
            Some((record.at, Category::Cluster))
        }
        _ => None,
    }
}

impl fmt::Display for TimeSpent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total: f64 = self.0.values().map(SignedDuration::as_secs_f64).sum();
        for (kind, time) in &self.0 {
            let words = match kind {
                Category::StartUp => "starting the controller",
                Category::Controller => "waiting for the controller's timers",
                Category::Scenario => "pauses of the scenario",
                Category::Cluster => "waiting for boots, shutdowns, pods and Kubernetes",
                Category::Activity => "changes less than half a second apart",
            };
            let seconds = time.as_secs_f64();
            writeln!(f, "{seconds:>8.0} s {:>3.0}%  {words}", seconds / total * 100.0)?;
        }
        Ok(())
    }
}
