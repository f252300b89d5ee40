use crate::prelude::*;

pub const FORCED_DELETE_KEEPS_GRACE: Invariant = Invariant {
    name: "forced-delete-keeps-grace",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A pod that is deleted for the deadline is deleted its own grace before it, and \
                gets the time that is left, but at least one second, so that its kubelet stops it \
                before the object goes.",
    exceptions: &[
        "A pod whose grace is longer than the drain's is deleted as the drain begins.",
        "A pod that is already stopping may be deleted again, to shorten its grace.",
    ],
    since: Some(Version::new(1, 0, 0)),
    needs: &[Source::ApiWrites],
};

pub const LINK: Option<&str> = core_source!("node/termination/terminator/terminator.go#L145-L148");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pods];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    for timeline in &history.timelines {
        timeline.pods.iter().for_each(|pod| check_pod(history, timeline, pod, findings));
    }
}

fn check_pod(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    pod: &BoundPod,
    findings: &mut Findings,
) {
    let graces = pod.deletes().filter_map(|delete| Some((delete.grace_seconds?, delete)));
    let Some((grace, delete)) = graces.min_by_key(|(grace, _)| *grace) else { return };
    let name = pod.name();
    let note = |rest: &str| {
        let message = format!("{name} was deleted with {grace}s of grace{rest}.");
        timeline.note(message).naming(name).cite(delete)
    };
    if grace < 1 {
        return findings.violated(note("").known_bug(&NO_GRACE_LEFT, true));
    }
    let Some(deadline) = timeline.deadline() else { return findings.held(note("")) };
    let own = secs(pod.bound.grace_seconds);
    // The controller rounds the time that is left down to the second.
    let owed = own.min(deadline.duration_since(delete.sent)) - secs(1);
    if secs(grace) < owed {
        let left = between(delete.sent, deadline);
        let note =
            note(&format!(", although it asks for {} and {left} were left", format_duration(own)));
        return match secs(grace) + SKEW < owed {
            true => findings.violated(note),
            false => findings.too_close(note),
        };
    }
    let Some((due, first)) = first_delete(timeline, pod, deadline) else {
        return findings.held(note(""));
    };
    let (work, reaction) = (Work::Deleting(timeline), history.limits.reaction);
    match history.timing(work, due, reaction, Some(first), &[], SOURCES) {
        Timing::Met => findings.held(note("")),
        late => findings.unless_met(late, || {
            let (late, own) = (between(due, first), format_duration(own));
            note(&format!(", {late} later than its own {own} called for"))
                .cite(timeline.claim.at(due))
        }),
    }
}

/// When the deadline called for a delete of the running pod, and when one was sent.
fn first_delete(
    timeline: &NodeTimeline,
    pod: &BoundPod,
    deadline: Timestamp,
) -> Option<(Timestamp, Timestamp)> {
    let sent = pod.deletes().next()?.sent;
    if pod.object.find(|it| it.meta.deleting.is_some()).is_some_and(|it| it.at < sent) {
        return None;
    }
    let written = timeline.claim.find(|claim| deadline_of(claim) == Some(deadline))?.at;
    let possible = timeline.when(Milestone::Draining)?.max(written).max(pod.bound.at);
    Some((deadline.minus(secs(pod.bound.grace_seconds)).max(possible), sent))
}
