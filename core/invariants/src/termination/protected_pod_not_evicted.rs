use crate::prelude::*;

pub const PROTECTED_POD_NOT_EVICTED: Invariant = Invariant {
    name: "protected-pod-not-evicted",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A pod with an active `do-not-disrupt` is never evicted, and no pod is deleted \
                directly before the termination deadline less its own grace.",
    exceptions: &[
        "The annotation may come after the pod was queued for eviction.",
        "A repair or a failed status check moves the deadline to now.",
    ],
    since: Some(Version::new(1, 0, 0)),
    needs: &[],
};

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L406-L414");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pods];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines_with(SOURCES).for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some(draining) = timeline.reached(Milestone::Draining) else { return };
    for pod in &timeline.pods {
        check_eviction(history, timeline, pod, draining, findings);
        if let Some(delete) = pod.deletes().find(|write| write.succeeded()) {
            check_delete(history, timeline, pod, delete, findings);
        }
    }
}

fn check_eviction(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    pod: &BoundPod,
    draining: Moment,
    findings: &mut Findings,
) {
    let name = pod.name();
    let note = |message| {
        timeline.note(message).naming(name).cite(pod.object.at(draining.at)).cite(draining)
    };
    let was_protected = |eviction: &Moment| {
        let window =
            Span::new(history.as_read_at(draining.at).from, eviction.at.plus(history.clock_skew()));
        let is_exposed =
            |pod: &Pod| do_not_disrupt_until(pod).is_none_or(|until| until < window.to);
        window.contains(eviction.at) && !pod.object.ever(window, is_exposed)
    };
    let first_passes = Span::new(draining.at, draining.at.plus(SKEW));
    // The state that the eviction caused holds every change that came before it.
    let is_protected = |eviction: &Moment| {
        let effect = pod.effect_of(*eviction);
        let state = pod.object.states.iter().rfind(|it| it.moment() <= effect);
        state.and_then(|it| do_not_disrupt_until(it)).is_some_and(|until| until > eviction.at)
    };
    if let Some(eviction) = pod.eviction(history).filter(is_protected) {
        let note = note(format!("{name} was evicted in spite of do-not-disrupt.")).cite(eviction);
        let note = note.doubted_in_a_watch(BY_HAND);
        match was_protected(&eviction) {
            true => {
                findings.violated_unless_missed(Span::around(eviction.at), &[Source::Pods], note)
            }
            false => findings.not_shown(
                note,
                "The annotation came after the drain began, or had all but lapsed.",
            ),
        }
    } else if first_passes.to <= history.end && pod.do_not_disrupt().cover(first_passes) {
        findings.held(note(format!("{name} was not evicted while it had do-not-disrupt.")));
    }
}

fn check_delete(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    pod: &BoundPod,
    delete: Seen<ApiWrite>,
    findings: &mut Findings,
) {
    let (name, window) = (pod.name(), Span::around(delete.sent));
    let note = |how: String| {
        let note = timeline.note(format!("{name} was deleted {how}.")).naming(name);
        note.cite(timeline.claim.at(delete.sent)).cite(delete)
    };
    let how =
        match timeline.deadline().map(|deadline| deadline.minus(secs(pod.bound.grace_seconds))) {
            Some(allowed) if allowed <= delete.sent => {
                return findings.held(note("only when the deadline called for it".into()));
            }
            Some(allowed) if allowed <= delete.sent.plus(history.clock_skew()) => {
                return findings.too_close(note("just before the deadline called for it".into()));
            }
            Some(allowed) => {
                format!("{} before the deadline called for it", between(delete.sent, allowed))
            }
            None => format!("directly, although {} has no deadline", timeline.name()),
        };
    findings.violated_unless_missed(window, &[Source::Claims], note(how));
}
