//! How long a deletion had gone on and how far it had come, from events, conditions and lines.

use crate::prelude::*;

const DRAINED: &str = "Drained";
const VOLUMES_DETACHED: &str = "VolumesDetached";
const WAITS: [&str; 2] = ["FailedDraining", "AwaitingVolumeDetachment"];
/// Only a deleting object gets these.
const OTHER_SIGNS: [&str; 3] =
    [Conditions::INSTANCE_TERMINATING, "DisruptionTerminating", "TerminationGracePeriodExpiring"];
/// What came before one of these may be about an earlier Node of the same name.
const NEW_LIFE: [&str; 3] = ["RegisteredNode", "RemovingNode", "DeletingNode"];

/// Two moments between which it was being deleted.
#[derive(Clone, Copy)]
pub struct Deleting {
    pub first: Moment,
    pub last: Moment,
}

impl Deleting {
    pub fn length(self) -> SignedDuration {
        self.last.at.duration_since(self.first.at)
    }
}

/// What a deletion was waiting for.
pub struct Wait {
    pub what: String,
    pub proof: Moment,
    pub is_for_instance: bool,
}

/// The longest stretch that events and conditions prove by themselves, whatever their clock.
pub fn seen_deleting(timeline: &NodeTimeline) -> Option<Deleting> {
    let is_sign =
        |event: &Seen<KubeEvent>| WAITS.iter().chain(&OTHER_SIGNS).any(|it| *it == event.reason);
    let series = timeline.events.iter().copied().filter(is_sign);
    let series = series.map(|event| Deleting { first: first_seen(event), last: event.moment() });
    let first = current_events(timeline).filter(is_sign).map(first_seen).min();
    let last = current_events(timeline).map(last_seen).max();
    let by_events = first.zip(last).map(|(first, last)| Deleting { first, last });
    let by_conditions = timeline.claim.last().and_then(|claim| {
        let kinds = [DRAINED, VOLUMES_DETACHED, Conditions::INSTANCE_TERMINATING];
        let at = kinds.into_iter().filter_map(|kind| claim.conditions.get(kind)?.since).min()?;
        Some(Deleting { first: Moment { at, ..claim.moment() }, last: claim.moment() })
    });
    series.chain(by_events).chain(by_conditions).max_by_key(|it| it.length())
}

/// The last event about it, as a time at which it was there.
pub fn last_event(timeline: &NodeTimeline) -> Option<Moment> {
    current_events(timeline).map(last_seen).max()
}

/// The furthest step that it is seen to have come to.
pub fn wait(history: &IndexedHistory, timeline: &NodeTimeline) -> Option<Wait> {
    let claim = timeline.claim.last().filter(|_| !history.is_live());
    let condition = |kind, status| {
        let claim = claim?;
        Some((claim.moment(), claim.value.conditions.get(kind).filter(|it| it.status == status)?))
    };
    let terminating = || {
        let by_event = || {
            let event = current_events(timeline)
                .find(|it| it.reason == Conditions::INSTANCE_TERMINATING)?;
            Some((event.moment(), first_seen(event).at, last_event(timeline)?.at))
        };
        let by_condition = condition(Conditions::INSTANCE_TERMINATING, Status::True)
            .map(|(seen, it)| (seen, it.since.unwrap_or(seen.at), seen.at));
        let (proof, from, to) = by_condition.or_else(by_event).filter(|_| !history.is_live())?;
        let what = match history.lasted(from, to) {
            Some(length) => format!("its instance had been terminating for {length}"),
            None => "its instance was terminating".into(),
        };
        Some(Wait { what, proof, is_for_instance: true })
    };
    let by_event = || {
        let event = timeline.events.iter().rfind(|it| WAITS.contains(&&*it.reason))?;
        Some((event.moment(), one_line(&event.message)))
    };
    let by_condition = || {
        let waits = [
            (VOLUMES_DETACHED, "its volumes were still attached"),
            (DRAINED, "it was still draining"),
        ];
        waits
            .into_iter()
            .find_map(|(kind, what)| Some((condition(kind, Status::Unknown)?.0, what.into())))
    };
    let by_line = || {
        let line = timeline.last_mention.filter(|line| is_failed_drain(line))?;
        Some((line.moment(), one_line(line.error.as_ref().unwrap_or(&line.message))))
    };
    if timeline.reached(Milestone::InstanceTerminating).is_some() {
        return None;
    }
    terminating().or_else(|| {
        let (proof, what) = by_event().or_else(by_condition).or_else(by_line)?;
        Some(Wait { what, proof, is_for_instance: false })
    })
}

pub fn is_failed_drain(line: &LogLine) -> bool {
    let mut texts = line.error.iter().chain([&line.message]);
    texts.any(|text| {
        ["ailed to drain node", "Can't drain node", "draining node, "]
            .iter()
            .any(|it| text.contains(it))
    })
}

fn current_events<'h>(timeline: &NodeTimeline<'h>) -> impl Iterator<Item = Seen<'h, KubeEvent>> {
    let is_new_life = |event: &Seen<KubeEvent>| NEW_LIFE.contains(&&*event.reason);
    let start = timeline.events.iter().rposition(is_new_life).map_or(0, |last| last + 1);
    let created = timeline.node.last().and_then(|node| node.meta.created);
    timeline.events[start..].iter().copied().filter(move |event| Some(event.at) >= created)
}

fn first_seen(event: Seen<KubeEvent>) -> Moment {
    Moment { at: event.first_seen.unwrap_or(event.at), ..event.moment() }
}

fn last_seen(event: Seen<KubeEvent>) -> Moment {
    Moment { at: event.described.unwrap_or(event.at), ..event.moment() }
}
