use crate::prelude::*;

pub const FORCED_DELETE_KEEPS_GRACE: Invariant = Invariant {
    name: "forced-delete-keeps-grace",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A pod that is deleted for the deadline gets at least one second of grace, so \
                that its kubelet stops it before the object goes.",
    exceptions: &[],
    since: Some(Version::new(1, 0, 0)),
    needs: &[Source::ApiWrites],
};

pub const CHECKS: &[Check] = &[Check::WithPods(&[], check)];

fn check(_: &Case, life: &Life, pods: &[Tenant], notes: &mut Notes) {
    for pod in pods {
        let graces = pod.deletes().filter_map(|delete| Some((delete.grace_seconds?, delete)));
        let Some((grace, delete)) = graces.min_by_key(|(grace, _)| *grace) else { continue };
        let message = format!("{} was deleted with {grace}s of grace.", pod.name());
        let note = Note::on(life, message).naming(pod.name()).cite(delete);
        if grace >= 1 { notes.held(note) } else { notes.violated(note.like(&NO_GRACE_LEFT, true)) }
    }
}
