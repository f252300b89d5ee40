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

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L196-L199");

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines.iter().for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some(claim) = timeline.claim.find(|it| is_complete(it) && it.expire_after.is_some()) else {
        return;
    };
    let Some((created, lifetime)) = claim.meta.created.zip(claim.expire_after) else {
        return;
    };
    let due = created.plus(lifetime).max(if history.is_live() { claim.at } else { Timestamp::MIN });
    let deleted = timeline.reached(Milestone::Deleting);
    let done = deleted.map(|deleted| deleted.at);
    let until = done.unwrap_or(history.seen_until(timeline));
    if done.map_or(until, |done| done.plus(SKEW)) < due {
        return;
    }
    let timing = history.claim_timing(timeline, due, history.limits.reaction, done);
    let expired = format!("{} expired after {}", timeline.name(), format_duration(lifetime));
    let note = |message| timeline.note(message).cite(claim).cite(deleted);
    if timing == Timing::Met {
        findings.held(note(format!("{expired}, and was deleted.")));
    }
    findings.unless_met(timing, || {
        note(format!("{expired}, and {} later it was not deleting.", between(due, until)))
    });
}
