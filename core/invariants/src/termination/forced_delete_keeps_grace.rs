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

pub const LINK: Option<&str> = core_source!("node/termination/terminator/terminator.go#L145-L148");

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines.iter().for_each(|it| check_node(it, findings));
}

fn check_node(timeline: &NodeTimeline, findings: &mut Findings) {
    for pod in &timeline.pods {
        let graces = pod.deletes().filter_map(|delete| Some((delete.grace_seconds?, delete)));
        let Some((grace, delete)) = graces.min_by_key(|(grace, _)| *grace) else { continue };
        let message = format!("{} was deleted with {grace}s of grace.", pod.name());
        let note = timeline.note(message).naming(pod.name()).cite(delete);
        if grace >= 1 {
            findings.held(note)
        } else {
            findings.violated(note.known_bug(&NO_GRACE_LEFT, true))
        }
    }
}
