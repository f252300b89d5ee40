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
    let launched = timeline.instance.first().map(|first| first.launched.unwrap_or(first.at));
    if let Some(deleted) = timeline.claim_deleted().filter(|deleted| deleted.at <= window.to) {
        findings.held(note(format!("once {name} was deleting")).cite(deleted));
    } else if timeline.launched().is_some_and(|bound| bound.at <= window.from) {
        let note = note(format!("although {name} was not deleting"));
        let note = note.cite(timeline.claim.at(call.sent));
        findings.violated_unless_missed(window, &[Source::Claims], note);
    } else if let Some(launched) = launched.filter(|it| window.to < it.plus(STRAY_AGE)) {
        let note = note(format!(
            "{} after its launch, too soon for a stray",
            between(launched, call.sent)
        ));
        let note = note.cite(timeline.instance.first());
        findings.violated_unless_missed(window, &[Source::Claims], note);
    } else {
        findings.held(note("as a stray".into()).cite(timeline.instance.first()));
    }
}
