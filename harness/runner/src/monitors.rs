//! Background tasks that run beside a scenario's body.

use std::{collections::BTreeMap, convert::Infallible, time::Duration};

use jiff::{SignedDuration, Timestamp};
use plumbline_diagnosis::{Diagnosis, FactCollector, rank};
use plumbline_history::{Event, History, Lifecycle, Milestone, Record, Recorder, Script};
use plumbline_invariants::{INSTANCE_JOINS, InvariantKind, SKEW, Verdict, judge};
use plumbline_world::{Observer, View, World};
use tokio::time::{Instant, sleep};

const TICK: Duration = Duration::from_millis(200);
const STALL: Duration = Duration::from_secs(1);
const JUDGING_PAUSE: Duration = Duration::from_secs(2);
/// Karpenter gives a claim 15 minutes, whatever the limit of the run.
const LATEST_DIAGNOSIS: SignedDuration = SignedDuration::from_mins(12);

/// Notes when the machine is too busy for the history's times to be trusted.
pub async fn record_stalls(recorder: Recorder) {
    loop {
        let start = Instant::now();
        sleep(TICK).await;
        let lateness = start.elapsed().saturating_sub(TICK);
        if lateness > STALL {
            recorder.record(Event::Stall(SignedDuration::try_from(lateness).unwrap_or_default()));
        }
    }
}

/// Spares a scenario the wait for something that a broken promise will never bring.
pub async fn shorten_waits_on_violation(world: &World) -> Infallible {
    let header = world.look(|view| view.history.header.clone());
    let mut history = History { header, records: Vec::new() };
    loop {
        let start = Instant::now();
        world.look(|view| {
            history.records.extend_from_slice(&view.history.records[history.records.len()..]);
        });
        // A judge's clock is the last record, so silence has to be spelled out.
        history
            .records
            .push(Record { at: world.now(), event: Event::Script(Script::Step(String::new())) });
        let is_violated = (judge(&history).findings.iter())
            .any(|it| it.kind == InvariantKind::Promise && it.verdict == Verdict::Violated);
        history.records.pop();
        world.set_violated(is_violated);
        sleep(JUDGING_PAUSE.max(start.elapsed() * 100)).await;
    }
}

/// Waits are many and prove nothing, so they are shown and not recorded.
pub async fn show_waits(world: &World, show: impl Fn(&str)) -> Infallible {
    let mut shown = None;
    loop {
        sleep(TICK).await;
        let wait = world.waiting_for();
        if let Some(what) = wait.as_ref().filter(|_| wait != shown) {
            show(&format!("waiting for {what}"));
        }
        shown = wait;
    }
}

/// What one watch has shown and another has not can be judged only a little later.
pub async fn wait_if_inconclusive(world: &World) {
    let findings = world.look(|view| judge(&view.history).findings);
    if findings.iter().any(|finding| finding.verdict == Verdict::Inconclusive) {
        sleep(SKEW.unsigned_abs() + TICK).await;
    }
}

/// Diagnoses of claims that do not join, by claim.
pub struct Diagnoses {
    examiner: Option<FactCollector>,
    observer: Observer,
    taken: BTreeMap<String, Diagnosis>,
}

impl Diagnoses {
    pub fn new(examiner: Option<FactCollector>, observer: Observer) -> Self {
        Self { examiner, observer, taken: BTreeMap::new() }
    }

    /// EC2 tells little of a terminated instance, so this cannot wait for the verdict.
    pub async fn take_when_due(&mut self, recorder: &Recorder) -> Infallible {
        loop {
            self.take_due(recorder.now()).await;
            sleep(TICK).await;
        }
    }

    /// As text, which is empty if there were none.
    pub async fn of_unexpected_failures(mut self) -> String {
        let failed: Vec<_> = self.observer.look(|view| {
            let findings = judge(&view.history).findings.into_iter();
            let failures = findings
                .filter(|it| it.invariant == INSTANCE_JOINS.name && it.verdict != Verdict::Held);
            let subjects: Vec<_> = failures.flat_map(|it| it.subjects).collect();
            unjoined_claims(view, |lifecycle| {
                is_among(lifecycle, &subjects) && !is_meant_to_fail(view, lifecycle)
            })
        });
        self.take(&failed).await;
        let texts = failed.iter().filter_map(|name| Some(self.taken.get(name)?.to_string()));
        texts.collect::<Vec<_>>().join("\n")
    }

    async fn take_due(&mut self, now: Timestamp) {
        let due = self.observer.look(|view| {
            let limit = view.history.header.limits.join.min(LATEST_DIAGNOSIS);
            unjoined_claims(view, |lifecycle| {
                let ends = [Milestone::Deleting, Milestone::InstanceTerminating];
                let launched = lifecycle.reached(Milestone::Launched);
                ends.into_iter().any(|end| lifecycle.reached(end).is_some())
                    || launched.is_some_and(|it| now.duration_since(it.at) > limit)
            })
        });
        self.take(&due).await;
    }

    async fn take(&mut self, names: &[String]) {
        let Some(examiner) = &self.examiner else { return };
        for name in names {
            if self.taken.contains_key(name) {
                continue;
            }
            let claim = self.observer.look(|view| {
                view.events().rev().find_map(|event| match event {
                    Event::Claim(it) if it.object().meta.name == *name => Some(it.object().clone()),
                    _ => None,
                })
            });
            if let Some(claim) = claim {
                self.taken.insert(name.clone(), rank(&examiner.claim(&claim).await));
            }
        }
    }
}

fn unjoined_claims(view: &View, is_wanted: impl Fn(&Lifecycle) -> bool) -> Vec<String> {
    let has_not_joined = |lifecycle: &&Lifecycle| {
        lifecycle.instance.is_some() && lifecycle.reached(Milestone::Registered).is_none()
    };
    let lives = view.lives.iter().filter(has_not_joined).filter(|lifecycle| is_wanted(lifecycle));
    lives.filter_map(|lifecycle| lifecycle.claim.clone()).collect()
}

fn is_meant_to_fail(view: &View, lifecycle: &Lifecycle) -> bool {
    view.events().any(|event| match event {
        Event::Script(Script::ExpectFailure { invariant, subjects }) => {
            invariant == INSTANCE_JOINS.name
                && (subjects.is_empty() || is_among(lifecycle, subjects))
        }
        _ => false,
    })
}

fn is_among(lifecycle: &Lifecycle, subjects: &[String]) -> bool {
    lifecycle.names().any(|name| subjects.iter().any(|subject| subject == name))
}

#[cfg(test)]
mod tests;
