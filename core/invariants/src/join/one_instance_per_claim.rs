use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::prelude::*;

pub const ONE_INSTANCE_PER_CLAIM: Invariant = Invariant {
    name: "one-instance-per-claim",
    topic: super::TOPIC,
    kind: Promise,
    statement: "No two claims share an instance, and a claim causes one launch.",
    exceptions: &[
        "After a restart, or a launch whose reply was lost, a second instance may follow. The \
         first is then a stray.",
    ],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = core_source!("nodeclaim/lifecycle/launch.go#L61-L77");

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    let mut unproved = HashSet::default();
    let mut by_provider_id = HashMap::default();
    for timeline in &history.timelines {
        let Some(bound) = timeline.launched() else { continue };
        if let Some(other) = by_provider_id.insert(bound.value.provider_id.as_deref(), timeline) {
            let (first, second, instance) =
                (other.name(), timeline.name(), timeline.instance_name());
            let note = other.note(format!("{first} and {second} both name {instance}."));
            findings.violated(note.about(timeline).cite(other.launched()).cite(bound));
            unproved.extend([first, second]);
        }
    }
    let mut by_owners = BTreeMap::<Vec<_>, Vec<_>>::new();
    for orphan in orphans(history) {
        let owners = orphan.owners.iter().map(|owner| owner.name()).collect();
        by_owners.entry(owners).or_default().push(orphan);
    }
    for (names, orphans) in &by_owners {
        let first = &orphans[0];
        if let Some(note) = second_launch(history, orphans) {
            let window = Span::around(first.launch.sent);
            findings.violated_unless_missed(window, &[Source::Claims], note);
            unproved.extend(names);
        } else if let ([owner], 1) = (&first.owners[..], orphans.len())
            && owner.launched().is_none()
        {
            findings.held(launched_once(owner, first.timeline).cite(first.launch));
        }
    }
    for (owner, launch) in unclaimed_launches(history) {
        if unproved.insert(owner.name()) {
            let note = owner
                .note(format!("A second instance may have been launched for {}.", owner.name()));
            let excuse = "The launch that no claim names was lost, forgotten or another claim's.";
            findings.not_shown(note.cite(launch).cite(owner.launched()), excuse);
        }
    }
    for timeline in history
        .timelines_with(&[Source::Claims])
        .filter(|timeline| !unproved.contains(timeline.name()))
    {
        if let Some(bound) = timeline.launched() {
            findings.held(launched_once(timeline, timeline).cite(bound));
        }
    }
}

/// Each claim that got an instance, and was waiting when another was launched that no claim names.
fn unclaimed_launches<'a>(
    history: &'a IndexedHistory<'a>,
) -> impl Iterator<Item = (&'a NodeTimeline<'a>, Seen<'a, CloudCall>)> {
    let unclaimed = history.timelines.iter().filter(|it| it.lifecycle.claim.is_none());
    unclaimed.filter_map(|it| it.call("CreateFleet")).flat_map(move |launch| {
        let ended_later =
            history.launches.iter().take_while(move |(span, _)| span.to >= launch.sent);
        let waiting = ended_later.filter(move |(span, _)| span.from <= launch.sent.plus(SKEW));
        let owners = waiting.map(move |&(_, owner)| &history.timelines[owner]);
        owners.filter(|owner| owner.launched().is_some()).map(move |owner| (owner, launch))
    })
}

fn launched_once(owner: &NodeTimeline, instance: &NodeTimeline) -> Note {
    let message = format!("{} had {} to itself.", owner.name(), instance.instance_name());
    owner.note(message).about(instance)
}

/// The claims that these orphans can have been launched for are too few to account for them.
fn second_launch(history: &IndexedHistory, orphans: &[Orphan]) -> Option<Note> {
    let first = orphans.iter().min_by_key(|orphan| orphan.launch.record)?;
    let (bound, unbound): (Vec<&NodeTimeline>, Vec<_>) =
        first.owners.iter().partition(|owner| owner.launched().is_some());
    if orphans.len() <= unbound.len() {
        return None;
    }
    let launches = bound.into_iter().chain(orphans.iter().map(|orphan| orphan.timeline));
    let launches = launches.filter_map(|timeline| Some((timeline.call("CreateFleet")?, timeline)));
    let (again, second) = launches.max_by_key(|(call, _)| call.record)?;
    let meanwhile = Span::new(first.launch.sent, again.at);
    if again.record == first.launch.record || history.may_have_missed_a_launch(meanwhile) {
        return None;
    }
    let owner = if second.launched().is_some() { second } else { first.owners.first()? };
    let message = format!(
        "{}{} was launched twice: {} and, {} later, {}.",
        owner.name(),
        if first.owners.len() > 1 { " or a claim beside it" } else { "" },
        first.timeline.instance_name(),
        format_duration(meanwhile.length()),
        second.instance_name()
    );
    let note = owner.note(message).about(first.timeline).about(second);
    Some(
        note.cite(owner.claim.first())
            .cite(first.launch)
            .cite(again)
            .known_bug(&LAUNCH_FORGOTTEN, true),
    )
}
