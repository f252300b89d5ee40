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

pub const CHECKS: &[Check] = &[Check::Whole(check)];

fn check(case: &Case, notes: &mut Notes) {
    let mut suspects = HashSet::default();
    let mut holders = HashMap::default();
    for life in &case.lives {
        let Some(bound) = life.bound() else { continue };
        if let Some(other) = holders.insert(bound.value.provider_id.as_deref(), life) {
            let (first, second, instance) = (other.name(), life.name(), life.instance_name());
            let note = Note::on(other, format!("{first} and {second} both name {instance}."));
            notes.violated(note.about(life).cite(other.bound()).cite(bound));
            suspects.extend([first, second]);
        }
    }
    let mut by_owners = BTreeMap::<Vec<_>, Vec<_>>::new();
    for orphan in orphans(case) {
        let owners = orphan.owners.iter().map(|owner| owner.name()).collect();
        by_owners.entry(owners).or_default().push(orphan);
    }
    for (names, orphans) in &by_owners {
        let first = &orphans[0];
        if let Some(note) = second_launch(case, orphans) {
            notes.violated_unless_missed(Span::around(first.launch.sent), &[Source::Claims], note);
            suspects.extend(names);
        } else if let ([owner], 1) = (&first.owners[..], orphans.len())
            && owner.bound().is_none()
        {
            notes.held(launched_once(owner, first.life).cite(first.launch));
        }
    }
    for life in
        case.lives_if_covered(&[Source::Claims]).filter(|life| !suspects.contains(life.name()))
    {
        if let Some(bound) = life.bound() {
            notes.held(launched_once(life, life).cite(bound));
        }
    }
}

fn launched_once(owner: &Life, instance: &Life) -> Note {
    let message = format!("{} had {} to itself.", owner.name(), instance.instance_name());
    Note::on(owner, message).about(instance)
}

/// The claims that these orphans can have been launched for are too few to account for them.
fn second_launch(case: &Case, orphans: &[Orphan]) -> Option<Note> {
    let first = orphans.iter().min_by_key(|orphan| orphan.launch.record)?;
    let (bound, unbound): (Vec<&Life>, Vec<_>) =
        first.owners.iter().partition(|owner| owner.bound().is_some());
    if orphans.len() <= unbound.len() {
        return None;
    }
    let launches = bound.into_iter().chain(orphans.iter().map(|orphan| orphan.life));
    let launches = launches.filter_map(|life| Some((life.call("CreateFleet")?, life)));
    let (again, second) = launches.max_by_key(|(call, _)| call.record)?;
    let meanwhile = Span::new(first.launch.sent, again.at);
    if again.record == first.launch.record || case.may_have_missed_a_launch(meanwhile) {
        return None;
    }
    let owner = if second.bound().is_some() { second } else { first.owners.first()? };
    let message = format!(
        "{}{} was launched twice: {} and, {} later, {}.",
        owner.name(),
        if first.owners.len() > 1 { " or a claim beside it" } else { "" },
        first.life.instance_name(),
        format_duration(meanwhile.length()),
        second.instance_name()
    );
    let note = Note::on(owner, message).about(first.life).about(second);
    Some(
        note.cite(owner.claim.first()).cite(first.launch).cite(again).like(&LAUNCH_FORGOTTEN, true),
    )
}
