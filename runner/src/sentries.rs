//! What runs beside a scenario's body.

use std::{convert::Infallible, time::Duration};

use jiff::SignedDuration;
use plumbline_history::{Event, History, Record, Recorder, Script};
use plumbline_invariants::{InvariantKind, SKEW, Verdict, judge};
use plumbline_world::World;
use tokio::time::{Instant, sleep};

const TICK: Duration = Duration::from_millis(200);
const STALL: Duration = Duration::from_secs(1);
const JUDGING_PAUSE: Duration = Duration::from_secs(2);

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
pub async fn shorten_lost_waits(world: &World) -> Infallible {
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
        let is_lost = (judge(&history).findings.iter())
            .any(|it| it.kind == InvariantKind::Promise && it.verdict == Verdict::Violated);
        history.records.pop();
        world.set_lost(is_lost);
        sleep(JUDGING_PAUSE.max(start.elapsed() * 100)).await;
    }
}

/// What one watch has shown and another has not can be judged only a little later.
pub async fn linger_if_undecided(world: &World) {
    let findings = world.look(|view| judge(&view.history).findings);
    if findings.iter().any(|finding| finding.verdict == Verdict::Inconclusive) {
        sleep(SKEW.unsigned_abs() + TICK).await;
    }
}
