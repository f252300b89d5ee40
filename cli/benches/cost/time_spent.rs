//! Divides a scenario's time by what it was waiting for. A silence is put down to whoever ends it.

use std::{collections::BTreeMap, fmt};

use jiff::{SignedDuration, Timestamp};
use plumbline_history::{Event, History, Record, Script};

const SHORTEST_SILENCE: SignedDuration = SignedDuration::from_millis(500);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    StartUp,
    Controller,
    Scenario,
    Cluster,
    Activity,
}

#[derive(Default)]
pub struct TimeSpent(BTreeMap<Use, SignedDuration>);

impl TimeSpent {
    pub fn add(&mut self, history: &History) {
        let is_step = |record: &&Record| matches!(record.event, Event::Script(Script::Step(_)));
        let (Some(first), Some(first_step)) =
            (history.records.first(), history.records.iter().find(is_step))
        else {
            return;
        };
        *self.0.entry(Use::StartUp).or_default() += first.at.duration_until(first_step.at);
        let mut acts: Vec<_> = history.records.iter().filter_map(act).collect();
        acts.retain(|(at, _)| *at >= first_step.at);
        acts.sort();
        for ((before, _), (at, actor)) in acts.iter().zip(acts.iter().skip(1)) {
            let silence = before.duration_until(*at);
            let kind = if silence < SHORTEST_SILENCE { Use::Activity } else { *actor };
            *self.0.entry(kind).or_default() += silence;
        }
    }
}

/// A write counts from when it was sent, which is before any watch shows its effect.
fn act(record: &Record) -> Option<(Timestamp, Use)> {
    match &record.event {
        Event::ApiWrite(write) => Some((write.sent, Use::Controller)),
        Event::CloudCall(call)
            if ["CreateFleet", "TerminateInstances"].contains(&&*call.action) =>
        {
            Some((call.sent, Use::Controller))
        }
        Event::Script(_) | Event::Fault(_) => Some((record.at, Use::Scenario)),
        Event::Claim(_) | Event::Node(_) | Event::Pod(_) | Event::Instance(_) => {
            Some((record.at, Use::Cluster))
        }
        _ => None,
    }
}

impl fmt::Display for TimeSpent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total: f64 = self.0.values().map(SignedDuration::as_secs_f64).sum();
        for (kind, time) in &self.0 {
            let words = match kind {
                Use::StartUp => "starting the controller",
                Use::Controller => "waiting for the controller's timers",
                Use::Scenario => "pauses of the scenario",
                Use::Cluster => "waiting for boots, shutdowns, pods and Kubernetes",
                Use::Activity => "changes less than half a second apart",
            };
            let seconds = time.as_secs_f64();
            writeln!(f, "{seconds:>8.0} s {:>3.0}%  {words}", seconds / total * 100.0)?;
        }
        Ok(())
    }
}
