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

pub const CHECKS: &[Check] =
    &[Check::WithPods(&[Source::Claims, Source::Nodes, Source::Pods], check)];

fn check(case: &Case, life: &Life, pods: &[Tenant], notes: &mut Notes) {
    let Some(call) = termination(case, life) else { return };
    let has_node = life.node.at(call.at).is_some_and(|it| it.meta.has_termination_finalizer());
    if !life.was_deleted_once_registered() || !has_node {
        return;
    }
    let (instance, node) = (life.instance_name(), life.node_name());
    let window =
        Span::new(case.as_read_at(call.at).from.minus(case.cloud_lag()), call.at.plus(SKEW));
    let left = |what: &str| {
        let message = format!("{instance} was terminated while {what} was still on {node}.");
        Note::on(life, message).naming(what).cite(call)
    };
    if let Some(pod) = pods.iter().find(|pod| pod.awaited().cover(window)) {
        notes.violated_unless_missed(
            window,
            &[Source::Pods],
            left(pod.name()).cite(pod.track.at(call.at)),
        );
    } else if let Some(volume) = blocking_volume(life, pods, window) {
        notes.violated_unless_missed(
            window,
            &[Source::VolumeAttachments],
            left(&volume.meta.name).cite(volume),
        );
    } else {
        let note = Note::on(life, format!("{node} was drained before {instance} was terminated."));
        notes.held(note.cite(life.reached(Milestone::Draining)).cite(call));
    }
}

/// The controller's ending of the instance. Where calls are not recorded, that is an end which
/// nothing else explains.
fn termination(case: &Case, life: &Life) -> Option<Moment> {
    let ended = life.reached(Milestone::InstanceTerminating);
    if case.covers(&[Source::CloudCalls]) {
        let call =
            life.terminate_call().filter(|call| ended.is_none_or(|it| it.record > call.record))?;
        return Some(Moment { at: call.sent, record: call.record });
    }
    let by_ec2 = matches!(case.cause_of(life), Some((Cause::Interrupted | Cause::InstanceGone, _)));
    ended
        .filter(|_| !by_ec2 && !life.script.iter().any(|step| matches!(step.value, Script::Act(_))))
}

fn blocking_volume<'h>(
    life: &Life<'h>,
    pods: &[Tenant],
    window: Span,
) -> Option<Seen<'h, VolumeAttachment>> {
    let may_hold_one =
        |pod: &Tenant| pod.track.at(window.to).is_some_and(|it| it.mounts_volume_claims);
    if life.deadline().is_some_and(|deadline| deadline <= window.to)
        || pods.iter().any(may_hold_one)
    {
        return None;
    }
    life.volumes.iter().find(|track| track.throughout(window, |it| it.volume.is_some()))?.first()
}
