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

pub const CHECKS: &[Check] = &[Check::EachLife(&[], check)];

fn check(case: &Case, life: &Life, notes: &mut Notes) {
    if let Some((Cause::TimedOut, sign)) = case.cause_of(life)
        && !case.is_live()
    {
        let message = format!("{} was deleted for not joining in time.", life.name());
        notes.held(Note::on(life, message).cite(sign));
    }
    let timer_of = |claim: &Seen<Claim>| Timer::running(case, claim);
    let runs: Vec<_> = life.claim.states.chunk_by(|a, b| timer_of(a) == timer_of(b)).collect();
    for (index, run) in runs.iter().enumerate() {
        if let Some(timer) = timer_of(&run[0]) {
            let next = runs.get(index + 1).map(|next| next[0].moment());
            judge_timer(case, life, timer, run[0], next.or(life.claim.gone), notes);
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
    fn running(case: &Case, claim: &Seen<Claim>) -> Option<Self> {
        let launched = claim.conditions.is_true(Conditions::LAUNCHED);
        let backoff = if launched { SignedDuration::ZERO } else { LAUNCH_BACKOFF };
        let timer = |step, timeout| {
            let condition = claim.conditions.get(step).filter(|it| it.status != Status::True)?;
            Some(Self { step, since: condition.since?, timeout, backoff })
        };
        let registration = timer(Conditions::REGISTERED, REGISTRATION_TIMEOUT)?;
        let launch =
            timer(Conditions::LAUNCHED, LAUNCH_TIMEOUT).filter(|_| case.runs_at_least(7, claim.at));
        let first = launch.into_iter().chain([registration]).min_by_key(|timer| timer.due());
        first.filter(|_| claim.meta.deleting.is_none() && is_whole(claim))
    }

    fn due(self) -> Timestamp {
        self.since.plus(self.timeout)
    }
}

fn judge_timer(
    case: &Case,
    life: &Life,
    timer: Timer,
    first: Seen<Claim>,
    stopped: Option<Moment>,
    notes: &mut Notes,
) {
    let Some(due) = noticed(case, life, timer, first) else { return };
    let done = stopped.map(|stopped| stopped.at);
    let until = done.unwrap_or(case.seen_until(life));
    if done.map_or(until, |done| done.plus(SKEW)) < due {
        return;
    }
    let missed =
        format!("{} was not {} within {}", life.name(), timer.step, format_duration(timer.timeout));
    let note = |message| Note::on(life, message).cite(first).cite(stopped);
    let within = case.limits().reaction.saturating_add(timer.backoff);
    let timing = case.claim_timing(life, due, within, done);
    if timing == Timing::Kept && stopped == life.claim_deleted() {
        notes.held(note(format!("{missed}, and was deleted.")));
    }
    notes.unless_kept(timing, || {
        note(format!("{missed}, and {} later it had not been deleted.", between(due, until)))
    });
}

/// When the controller had to know that the timer had run out.
fn noticed(case: &Case, life: &Life, timer: Timer, first: Seen<Claim>) -> Option<Timestamp> {
    if !case.is_live() {
        return Some(timer.due());
    }
    let due = timer.due().max(first.at);
    let is_backdate =
        |step: &Seen<Script>| matches!(step.value, Script::Backdate { .. }) && step.at <= first.at;
    if case.runs_at_least(4, first.at) || !life.script.iter().any(is_backdate) {
        return Some(due);
    }
    let restart = case.clock.stop_during(Span::until(first.at, None));
    restart.into_iter().chain(life.claim_deleted()).min().map(|noticed| noticed.at.max(due))
}
