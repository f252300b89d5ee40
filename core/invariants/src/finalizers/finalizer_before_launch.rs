use crate::prelude::*;

pub const FINALIZER_BEFORE_LAUNCH: Invariant = Invariant {
    name: "finalizer-before-launch",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A claim has the termination finalizer before it has an instance.",
    exceptions: &["Someone else may strip the finalizer later."],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = core_source!("nodeclaim/lifecycle/controller.go#L148-L162");

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines.iter().for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some(bound) = timeline.launched().filter(|claim| is_complete(claim)) else { return };
    let (name, instance) = (timeline.name(), timeline.instance_name());
    let finalized = timeline.claim.find(|claim| claim.meta.has_termination_finalizer());
    if let Some(finalized) = finalized.filter(|finalized| finalized.record <= bound.record) {
        let note = timeline.note(format!("{name} had its finalizer by its launch."));
        findings.held(note.cite(finalized).cite(bound));
    } else if bound.meta.deleting.is_none() {
        let note = timeline
            .note(format!("{name} has {instance} but no termination finalizer."))
            .cite(bound);
        match timeline
            .claim
            .first()
            .filter(|first| history.is_live() && first.record < bound.record)
        {
            Some(first) => findings.violated_unless_missed(
                Span::new(first.at, bound.at),
                &[Source::Claims],
                note,
            ),
            None => findings.inconclusive(note.adding(
                "Someone may have stripped it: see \
                 `kubectl get nodeclaims -o yaml --show-managed-fields`.",
            )),
        }
    }
}
