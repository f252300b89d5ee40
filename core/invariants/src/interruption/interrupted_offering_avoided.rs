use crate::prelude::*;

pub const INTERRUPTED_OFFERING_AVOIDED: Invariant = Invariant {
    name: "interrupted-offering-avoided",
    topic: super::TOPIC,
    kind: Promise,
    statement: "For 3 minutes after a spot warning, no fleet asks for that instance type in that \
                zone as spot.",
    exceptions: &[
        "A launch may already be in flight.",
        "A restart forgets the warning.",
        "A warning that comes before the claim names its instance is lost.",
    ],
    since: None,
    needs: &[Source::CloudCalls],
};

pub const LINK: Option<&str> = Some(
    "https://github.com/aws/karpenter-provider-aws/blob/v1.14.0/pkg/controllers/interruption/utils.go#L133-L143",
);

const SOURCES: &[Source] = &[Source::Claims, Source::CloudCalls];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines_with(SOURCES).for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some((Cause::Interrupted, evidence)) = timeline.cause else { return };
    let mut warnings =
        timeline.notices.iter().filter(|it| matches!(it.value, Notice::SpotWarning(_)));
    let Some(warning) = warnings.find(|it| it.record == evidence.record) else { return };
    // The offering is marked before the claim is deleted.
    let (Some(handled), Some(instance)) = (timeline.claim_deleted(), timeline.instance.first())
    else {
        return;
    };
    let offering = Offering { capacity_type: CapacityType::Spot, ..instance.offering.clone() };
    let what = format!("spot {} in {}", offering.instance_type, offering.zone);
    let note = |message| timeline.note(message).cite(*warning).cite(handled);
    let fleets = history.fleets_during(Span::new(warning.at, warning.at.plus(OFFERING_BLOCK)));
    let blocked = blocked(history, warning.at, handled.at);
    let is_blocked = |fleet: &Seen<CloudCall>| fleet.sent > blocked.from && fleet.at <= blocked.to;
    let asking = fleets.iter().filter(|fleet| fleet.offerings.contains(&offering));
    let Some(fleet) = asking.min_by_key(|fleet| !is_blocked(fleet)) else {
        if let Some(first) = fleets.first() {
            findings
                .held(note(format!("No fleet asked for {what} after its warning.")).cite(*first));
        }
        return;
    };
    let age = between(warning.at, fleet.at);
    let note = note(format!("A fleet asked for {what} {age} after its warning.")).cite(*fleet);
    let mut later = timeline.notices.iter().filter(|it| it.record > warning.record);
    if may_be_lost(history, timeline, warning.at)
        && later.any(|it| it.at < handled.at && is_actionable(it))
    {
        findings.not_shown(note, "The controller may not have known the instance yet.");
    } else if is_blocked(fleet) {
        findings.violated_unless_missed(Span::around(handled.at), &[Source::Claims], note);
    } else {
        findings
            .not_shown(note, "The launch was already in flight, or a restart forgot the warning.");
    }
}

/// From when the launches then in flight had landed, until the mark lapsed or was forgotten.
fn blocked(history: &IndexedHistory, warned: Timestamp, handled: Timestamp) -> Span {
    let launches = history.launches.iter().map(|(launch, _)| launch);
    let in_flight = launches.take_while(|it| it.to >= handled).find(|it| it.from <= handled);
    let span = Span::new(in_flight.map_or(handled, |it| it.to), warned.plus(OFFERING_BLOCK));
    let forgotten = history.clock.stop_during(Span::until(warned, None));
    forgotten.map_or(span, |stop| span.ending_by(stop.at))
}
