use crate::prelude::*;

pub const EXPIRED_CLAIM_DELETED: Invariant = Invariant {
    name: "expired-claim-deleted",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A claim is deleted once it is older than its `expireAfter`.",
    exceptions: &["The claim's own value counts, not its pool's."],
    since: Some(Version::new(1, 0, 0)),
    needs: &[],
};

pub const CHECKS: &[Check] = &[Check::EachLife(&[], check)];

fn check(case: &Case, life: &Life, notes: &mut Notes) {
    let Some(claim) = life.claim.find(|it| is_whole(it) && it.expire_after.is_some()) else {
        return;
    };
    let Some((created, lifetime)) = claim.meta.created.zip(claim.expire_after) else {
        return;
    };
    let due = created.plus(lifetime).max(if case.is_live() { claim.at } else { Timestamp::MIN });
    let deleted = life.reached(Milestone::Deleting);
    let done = deleted.map(|deleted| deleted.at);
    let until = done.unwrap_or(case.seen_until(life));
    if done.map_or(until, |done| done.plus(SKEW)) < due {
        return;
    }
    let timing = case.claim_timing(life, due, case.limits().reaction, done);
    let expired = format!("{} expired after {}", life.name(), format_duration(lifetime));
    let note = |message| Note::on(life, message).cite(claim).cite(deleted);
    if timing == Timing::Kept {
        notes.held(note(format!("{expired}, and was deleted.")));
    }
    notes.unless_kept(timing, || {
        note(format!("{expired}, and {} later it was not deleting.", between(due, until)))
    });
}
