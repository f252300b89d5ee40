use crate::prelude::*;

pub const TERMINATES_ONLY_RELEASED: Invariant = Invariant {
    name: "terminates-only-released",
    topic: super::TOPIC,
    kind: Promise,
    statement: "The controller terminates an instance only if its claim is deleting, or if no \
                claim names it and it is over 30 seconds old.",
    exceptions: &["EC2 and its users terminate instances too."],
    since: Some(Version::new(1, 0, 0)),
    needs: &[Source::CloudCalls],
};

pub const LINK: Option<&str> = Some(
    "https://github.com/aws/karpenter-provider-aws/blob/v1.14.0/pkg/controllers/nodeclaim/garbagecollection/controller.go#L55-L91",
);

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    let timelines = history.timelines_with(&[Source::Claims]);
    timelines.for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some(call) = timeline.terminate_call() else { return };
    let (name, instance, window) =
        (timeline.name(), timeline.instance_name(), history.as_read_at(call.sent));
    let note =
        |when: String| timeline.note(format!("{instance} was terminated {when}.")).cite(call);
    let order = deletion_order(history, timeline, Moment { at: call.sent, record: call.record });
    if order == Order::Before {
        return findings
            .held(note(format!("once {name} was deleting")).cite(timeline.claim_deleted()));
    }
    if let Some(bound) = timeline.launched().filter(|bound| bound.at <= call.sent) {
        let note =
            note(format!("although {name} was not deleting")).cite(timeline.claim.at(call.sent));
        return match bound.at <= window.from {
            true => findings.out_of_order(order, window, &[Source::Claims], note),
            false => findings.not_shown(note, "The claim had only just named it."),
        };
    }
    let Some(first) = timeline.instance.first() else { return };
    let launched = first.launched.unwrap_or(first.at);
    let early = || {
        note(format!("{} after its launch, too soon for a stray", between(launched, call.sent)))
            .cite(first)
    };
    match launched.plus(STRAY_AGE) {
        due if due <= call.sent => findings.held(note("as a stray".into()).cite(first)),
        // EC2 gives the time of a launch to the second.
        due if due <= call.sent.plus(secs(1)).plus(history.clock_skew()) => {
            findings.too_close(early())
        }
        _ => findings.violated_unless_missed(window, &[Source::Claims], early()),
    }
}

/// Where the claim's deletion stands to the call. The controller's own delete is timed exactly.
fn deletion_order(history: &IndexedHistory, timeline: &NodeTimeline, call: Moment) -> Order {
    let Some(deleted) = timeline.claim_deleted() else { return Order::After };
    let is_by_another = matches!(timeline.cause, Some((Cause::Requested, _)));
    let delete = timeline.writes_to("nodeclaims").find(|write| write.verb == Verb::Delete);
    match (history.order(deleted, call), delete) {
        (Order::TooClose, Some(delete)) if delete.at <= call.at => Order::Before,
        (Order::TooClose, Some(delete)) if delete.sent > call.at && !is_by_another => Order::After,
        (order, _) => order,
    }
}
