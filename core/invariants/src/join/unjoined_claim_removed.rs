use crate::prelude::*;

pub const UNJOINED_CLAIM_REMOVED: Invariant = Invariant {
    name: "unjoined-claim-removed",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A claim is deleted once it has gone 15 minutes without registering or, from \
                v1.7, 5 minutes without launching.",
    exceptions: &[
        "The time counts from the `lastTransitionTime` of the condition.",
        "A claim that registers and never initializes has no timeout.",
        "Before v1.4 a back-dated time may go unnoticed until the controller restarts.",
    ],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = core_source!("nodeclaim/lifecycle/liveness.go#L62-L111");

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines.iter().for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    if let Some((Cause::TimedOut, evidence)) = timeline.cause
        && !history.is_live()
    {
        let message = format!("{} was deleted for not joining in time.", timeline.name());
        findings.held(timeline.note(message).cite(evidence));
    }
    let timer_of = |claim: &Seen<Claim>| Timer::running(history, claim);
    let runs: Vec<_> = timeline.claim.states.chunk_by(|a, b| timer_of(a) == timer_of(b)).collect();
    for (index, run) in runs.iter().enumerate() {
        if let Some(timer) = timer_of(&run[0]) {
            let next = runs.get(index + 1).map(|next| next[0].moment());
            check_timer(history, timeline, timer, run[0], next.or(timeline.claim.gone), findings);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Timer {
    step: &'static str,
    since: Timestamp,
    timeout: SignedDuration,
    backoff: SignedDuration,
}

impl Timer {
    /// The one that runs out first.
    fn running(history: &IndexedHistory, claim: &Seen<Claim>) -> Option<Self> {
        let launched = claim.conditions.is_true(Conditions::LAUNCHED);
        let backoff = if launched { SignedDuration::ZERO } else { LAUNCH_BACKOFF };
        let timer = |step, timeout| {
            let condition = claim.conditions.get(step).filter(|it| it.status != Status::True)?;
            Some(Self { step, since: condition.since?, timeout, backoff })
        };
        let registration = timer(Conditions::REGISTERED, REGISTRATION_TIMEOUT)?;
        let launch = timer(Conditions::LAUNCHED, LAUNCH_TIMEOUT)
            .filter(|_| history.runs_at_least(7, claim.at));
        let first = launch.into_iter().chain([registration]).min_by_key(|timer| timer.due());
        first.filter(|_| claim.meta.deleting.is_none() && is_complete(claim))
    }

    fn due(self) -> Timestamp {
        self.since.plus(self.timeout)
    }
}

fn check_timer(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    timer: Timer,
    first: Seen<Claim>,
    stopped: Option<Moment>,
    findings: &mut Findings,
) {
    let Some(due) = noticed(history, timeline, timer, first) else { return };
    let done = stopped.map(|stopped| stopped.at);
    let until = done.unwrap_or(history.seen_until(timeline));
    if done.map_or(until, |done| done.plus(SKEW)) < due {
        return;
    }
    let missed = format!(
        "{} was not {} within {}",
        timeline.name(),
        timer.step,
        format_duration(timer.timeout)
    );
    let note = |message| timeline.note(message).cite(first).cite(stopped);
    let within = history.limits.reaction.saturating_add(timer.backoff);
    let timing = history.claim_timing(timeline, due, within, done);
    if timing == Timing::Met && stopped == timeline.claim_deleted() {
        findings.held(note(format!("{missed}, and was deleted.")));
    }
    findings.unless_met(timing, || {
        note(format!("{missed}, and {} later it had not been deleted.", between(due, until)))
    });
}

/// When the controller had to know that the timer had run out.
fn noticed(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    timer: Timer,
    first: Seen<Claim>,
) -> Option<Timestamp> {
    if !history.is_live() {
        return Some(timer.due());
    }
    let due = timer.due().max(first.at);
    let is_backdate =
        |step: &Seen<Script>| matches!(step.value, Script::Backdate { .. }) && step.at <= first.at;
    if history.runs_at_least(4, first.at) || !timeline.script.iter().any(is_backdate) {
        return Some(due);
    }
    let restart = history.clock.stop_during(Span::until(first.at, None));
    restart.into_iter().chain(timeline.claim_deleted()).min().map(|noticed| noticed.at.max(due))
}
