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

pub const CHECKS: &[Check] =
    &[Check::WithPods(&[Source::Claims, Source::Nodes, Source::Pods], check)];

fn check(case: &Case, life: &Life, pods: &[Tenant], notes: &mut Notes) {
    let Some(draining) = life.reached(Milestone::Draining) else { return };
    for pod in pods {
        judge_eviction(case, life, pod, draining, notes);
        if let Some(delete) = pod.deletes().find(|write| write.succeeded()) {
            judge_delete(life, pod, delete, notes);
        }
    }
}

fn judge_eviction(case: &Case, life: &Life, pod: &Tenant, draining: Moment, notes: &mut Notes) {
    let name = pod.name();
    let note = |message| {
        Note::on(life, message).naming(name).cite(pod.track.at(draining.at)).cite(draining)
    };
    let was_protected = |eviction: &Moment| {
        let window = Span::new(case.as_read_at(draining.at).from, eviction.at.plus(SKEW));
        let is_exposed = |pod: &Pod| opted_out_until(pod).is_none_or(|until| until < window.to);
        window.contains(eviction.at) && !pod.track.ever(window, is_exposed)
    };
    let first_passes = Span::new(draining.at, draining.at.plus(SKEW));
    if let Some(eviction) = pod.eviction(case).filter(was_protected) {
        let note = note(format!("{name} was evicted in spite of do-not-disrupt.")).cite(eviction);
        notes.violated_unless_missed(Span::around(eviction.at), &[Source::Pods], note);
    } else if first_passes.to <= case.end && pod.opted_out().cover(first_passes) {
        notes.held(note(format!("{name} was not evicted while it had do-not-disrupt.")));
    }
}

fn judge_delete(life: &Life, pod: &Tenant, delete: Seen<ApiWrite>, notes: &mut Notes) {
    let (name, window) = (pod.name(), Span::around(delete.sent));
    let note = |how: String| {
        let note = Note::on(life, format!("{name} was deleted {how}.")).naming(name);
        note.cite(life.claim.at(delete.sent)).cite(delete)
    };
    let how = match life.deadline().map(|deadline| deadline.minus(secs(pod.bound.grace_seconds))) {
        Some(allowed) if allowed <= window.to => {
            return notes.held(note("only when the deadline called for it".into()));
        }
        Some(allowed) => {
            format!("{} before the deadline called for it", between(delete.sent, allowed))
        }
        None => format!("directly, although {} has no deadline", life.name()),
    };
    notes.violated_unless_missed(window, &[Source::Claims], note(how));
}
