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
};

pub fn check(case: &Case, notes: &mut Notes) {
    for life in case.lives_if_covered(&[Source::Claims, Source::Nodes, Source::Pods]) {
        let Some(call) = life.terminate_call() else { continue };
        let ended_first =
            life.reached(Milestone::InstanceTerminating).is_some_and(|it| it.record < call.record);
        let has_node =
            life.node.at(call.sent).is_some_and(|it| it.meta.has_termination_finalizer());
        if !life.was_deleted_once_registered() || ended_first || !has_node {
            continue;
        }
        let (instance, node, window) =
            (life.instance_name(), life.node_name(), case.as_read_at(call.sent));
        let left = |what: &str| {
            let message = format!("{instance} was terminated while {what} was still on {node}.");
            Note::on(life, message).naming(what).cite(call)
        };
        if let Some(pod) = life.pods.iter().find(|pod| pod.awaited().cover(window)) {
            notes.violated_unless_missed(
                window,
                &[Source::Pods],
                left(pod.name()).cite(pod.track.at(call.sent)),
            );
        } else if let Some(volume) = blocking_volume(life, window) {
            notes.violated_unless_missed(
                window,
                &[Source::VolumeAttachments],
                left(&volume.meta.name).cite(volume),
            );
        } else {
            let note =
                Note::on(life, format!("{node} was drained before {instance} was terminated."));
            notes.held(note.cite(life.reached(Milestone::Draining)).cite(call));
        }
    }
}

fn blocking_volume<'h>(life: &Life<'h>, window: Span) -> Option<Seen<'h, VolumeAttachment>> {
    let may_hold_one =
        |pod: &Tenant| pod.track.at(window.to).is_some_and(|it| it.mounts_volume_claims);
    if life.deadline().is_some_and(|deadline| deadline <= window.to)
        || life.pods.iter().any(may_hold_one)
    {
        return None;
    }
    life.volumes.iter().find(|track| track.throughout(window, |it| it.volume.is_some()))?.first()
}
