use super::removal;
use crate::prelude::*;

pub const FINALIZER_BEFORE_LAUNCH: Invariant = Invariant {
    name: "finalizer-before-launch",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A claim has the termination finalizer before it has an instance, and the \
                controller leaves it there until the claim is deleted.",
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
    if let Some(loss) = removal::claim_loss(history, timeline) {
        let note = timeline.note(format!("{name} lost its finalizer while it was not deleting."));
        let note = note.cite(finalized).cite(loss.state).cite(loss.write);
        match loss.write {
            Some(_) => findings.violated_unless_missed(
                Span::around(loss.state.at),
                &[Source::Claims],
                note.adding("The controller's own write removed it."),
            ),
            None => findings.not_shown(note, "Someone else may have removed it."),
        }
    } else if let Some(finalized) = finalized.filter(|finalized| finalized.record <= bound.record) {
        check_launch(history, timeline, finalized, bound, findings);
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
            None => findings.inconclusive(note.adding(&format!(
                "Someone may have stripped it: see `kubectl get {} -o yaml --show-managed-fields`.",
                history.advice().claims
            ))),
        }
    }
}

/// A claim names its instance only some time after the launch, so the call itself is what counts.
fn check_launch(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    finalized: Seen<Claim>,
    bound: Seen<Claim>,
    findings: &mut Findings,
) {
    let name = timeline.name();
    let Some(call) = timeline.call("CreateFleet") else {
        let note = timeline.note(format!("{name} had its finalizer when it named its instance."));
        return findings.held(note.cite(finalized).cite(bound));
    };
    let launch = Moment { at: call.sent, record: call.record };
    let mut order = history.order(finalized.moment(), launch);
    let place = timeline.claim.states.iter().position(|it| it.record == finalized.record);
    // Only the controller adds it, and its writes are timed exactly.
    if order != Order::Before && place != Some(0) && history.covers(&[Source::ApiWrites]) {
        match timeline.writes_to("nodeclaims").find(|write| write.verb != Verb::Create) {
            Some(first) if first.sent > call.sent => order = Order::After,
            // A watch that shows the write later than the tolerance allows may merely be behind.
            Some(first) if first.at <= call.sent && finalized.record < bound.record => {
                order = if order == Order::TooClose { Order::Before } else { Order::TooClose }
            }
            _ => {}
        }
    }
    let note = |message| timeline.note(message).cite(finalized).cite(call);
    if order == Order::Before {
        return findings.held(note(format!("{name} had its finalizer before its launch.")));
    }
    let message =
        format!("{} was launched before {name} had its finalizer.", timeline.instance_name());
    findings.out_of_order(
        order,
        Span::new(call.sent, finalized.at),
        &[Source::Claims],
        note(message),
    );
}
