use crate::prelude::*;

pub const DRAINED_BEFORE_TERMINATE: Invariant = Invariant {
    name: "drained-before-terminate",
    topic: super::TOPIC,
    kind: Promise,
    statement: "The instance of a registered claim is terminated only when no awaited pod and no \
                attached volume is left on its Node.",
    exceptions: &[
        "A drain does not wait for finished, static or tolerating pods, nor for one a minute \
         past its grace.",
        "A pod may bind at the last moment.",
        "Volumes do not count past the deadline, or where a pod that is not drained may hold \
         them.",
    ],
    since: Some(Version::new(1, 0, 0)),
    needs: &[Source::Instances],
};

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L33-L36");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pods];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines_with(SOURCES).for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some(call) = termination(history, timeline) else { return };
    let has_node = timeline.node.at(call.at).is_some_and(|it| it.meta.has_termination_finalizer());
    if !timeline.was_deleted_once_registered() || !has_node {
        return;
    }
    let (instance, node) = (timeline.instance_name(), timeline.node_name());
    let window =
        Span::new(history.as_read_at(call.at).from.minus(history.cloud_lag()), call.at.plus(SKEW));
    let left = |what: &str| {
        let message = format!("{instance} was terminated while {what} was still on {node}.");
        timeline.note(message).naming(what).cite(call)
    };
    let pods: Vec<_> = timeline.pods.iter().filter(|pod| is_left(pod, call)).collect();
    // The controller's own later request shows that the pod was still there, whatever the watch's lag.
    let is_certain = |pod: &BoundPod| {
        let is_removed_later = pod.writes.iter().any(|it| it.succeeded() && it.sent > call.at);
        let was_known =
            timeline.reached(Milestone::Deleting).is_some_and(|it| pod.bound.moment() < it)
                && history.as_read_at(call.at) == Span::around(call.at);
        pod.awaited().cover(if is_removed_later && was_known {
            Span::instant(call.at)
        } else {
            window
        })
    };
    let volumes = || timeline.volumes.iter().filter(|it| it.gone.is_none_or(|gone| gone > call));
    let volumes =
        || volumes().filter_map(|it| Some((it, it.at(call.at).filter(|it| it.volume.is_some())?)));
    // A pod that is not drained keeps its volume, and attachments do not say whose they are.
    let may_keep_one =
        |pod: &&BoundPod| pod.object.at(call.at).is_some_and(|it| it.mounts_volume_claims);
    let kept = timeline.pods.iter().filter(may_keep_one).count();
    if let Some(pod) = pods.iter().find(|pod| is_certain(pod)) {
        let note = left(pod.name()).cite(pod.object.at(call.at));
        findings.violated_unless_missed(window, &[Source::Pods], note);
    } else if let Some((object, volume)) = volumes().nth(kept) {
        let note = left(&volume.meta.name).cite(object.first());
        if timeline.deadline().is_some_and(|deadline| deadline <= window.to) {
            findings.not_shown(note, "The termination deadline had passed.");
        } else if kept > 0 {
            findings.not_shown(note, "A pod that is not drained may hold it.");
        } else if object.throughout(window, |_| true) {
            findings.violated_unless_missed(window, &[Source::VolumeAttachments], note);
        } else {
            findings.too_close(note);
        }
    } else if let Some(pod) = pods.first() {
        let note = left(pod.name()).cite(pod.object.at(call.at));
        match pod.awaited().touch(Span::instant(call.at)) {
            true => findings.too_close(note),
            false => findings.not_shown(note, "It was more than a minute past its grace."),
        }
    } else {
        let note = timeline.note(format!("{node} was drained before {instance} was terminated."));
        findings.held(note.cite(timeline.reached(Milestone::Draining)).cite(call));
    }
}

/// Whether a drain would remove it, and it had not ended by then.
fn is_left(pod: &BoundPod, call: Moment) -> bool {
    pod.bound.moment() <= call && is_drainable(&pod.bound) && pod.ended().is_none_or(|it| it > call)
}

/// The controller's ending of the instance. Where calls are not recorded, that is an end which
/// nothing else explains.
fn termination(history: &IndexedHistory, timeline: &NodeTimeline) -> Option<Moment> {
    let ended = timeline.reached(Milestone::InstanceTerminating);
    if history.covers(&[Source::CloudCalls]) {
        let call = timeline
            .terminate_call()
            .filter(|call| ended.is_none_or(|it| it.record > call.record))?;
        return Some(Moment { at: call.sent, record: call.record });
    }
    let by_ec2 = matches!(timeline.cause, Some((Cause::Interrupted | Cause::InstanceGone, _)));
    ended.filter(|_| {
        !by_ec2 && !timeline.script.iter().any(|step| matches!(step.value, Script::Act(_)))
    })
}
