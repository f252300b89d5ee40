use std::collections::{HashMap, HashSet};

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
};

pub fn check(case: &Case, notes: &mut Notes) {
    let mut suspects = HashSet::new();
    let mut holders = HashMap::new();
    for life in &case.lives {
        let Some(bound) = life.bound() else { continue };
        if let Some(other) = holders.insert(bound.value.provider_id.as_deref(), life) {
            let (first, second, instance) = (other.name(), life.name(), life.instance_name());
            let note = Note::on(other, format!("{first} and {second} both name {instance}."));
            notes.violated(note.about(life).cite(other.bound()).cite(bound));
            suspects.extend([first, second]);
        }
    }
    for orphan in orphans(case) {
        if let Some(note) = second_launch(case, &orphan) {
            notes.violated_unless_missed(Span::around(orphan.launch.sent), &[Source::Claims], note);
            suspects.extend(orphan.owners.iter().map(|owner| owner.name()));
        }
    }
    for life in case.watched_lives().filter(|life| !suspects.contains(life.name())) {
        if let Some(bound) = life.bound() {
            let message = format!("{} has {} to itself.", life.name(), life.instance_name());
            notes.held(Note::on(life, message).cite(bound));
        }
    }
}

/// Every claim that the orphan can have been launched for ended up with another instance.
fn second_launch(case: &Case, orphan: &Orphan) -> Option<Note> {
    let launches = orphan.owners.iter().map(|owner| Some((owner.call("CreateFleet")?, *owner)));
    let launches: Vec<_> = launches.collect::<Option<_>>()?;
    let (again, owner) = launches.into_iter().max_by_key(|(call, _)| call.record)?;
    let meanwhile = Span::new(orphan.launch.sent, again.at);
    if again.record <= orphan.launch.record || case.may_have_missed_a_launch(meanwhile) {
        return None;
    }
    let message = format!(
        "{}{} was launched twice: {} and, {} later, {}.",
        owner.name(),
        if orphan.owners.len() > 1 { " or a claim beside it" } else { "" },
        orphan.life.instance_name(),
        between(orphan.launch.at, again.at),
        owner.instance_name()
    );
    let note = Note::on(owner, message).about(orphan.life).like(&LAUNCH_FORGOTTEN, true);
    Some(note.cite(orphan.launch).cite(again).cite(owner.bound()))
}
