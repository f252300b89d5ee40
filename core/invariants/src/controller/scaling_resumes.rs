use crate::prelude::*;

pub const SCALING_RESUMES: Invariant = Invariant {
    name: "scaling-resumes",
    topic: super::TOPIC,
    kind: Promise,
    statement: "Provisioning and disruption stand still only while some claim has no instance.",
    exceptions: &["Only the controller's log shows a standstill, and only from v1.5."],
    since: Some(Version::new(1, 5, 0)),
    needs: &[Source::Log, Source::ApiWrites],
};

/// Where writes are not recorded, the cluster may hold claims that the history does not.
const SOURCES: &[Source] = &[Source::Claims, Source::Log, Source::ApiWrites];
/// The controller complains once it has stood still for this long.
const COMPLAINT_AFTER: SignedDuration = secs(30);

pub const CHECKS: &[Check] = &[Check::Whole(check)];

fn check(case: &Case, notes: &mut Notes) {
    if !case.covers(SOURCES) {
        return;
    }
    let patience = COMPLAINT_AFTER.saturating_add(case.limits().reaction);
    let before = |at| Span::new(case.as_read_at(at).from.minus(patience), at);
    let complaints = case.sorted.lines.iter().filter(|line| line.fact == Some(Fact::OutOfSync));
    let unexcused = complaints
        .filter(|line| {
            !case.unsynced().touch(before(line.at)) && !case.clock.hindered.touch(before(line.at))
        })
        .min_by_key(|line| case.clock.is_blurred(before(line.at), SOURCES));
    let lost = case.lives.iter().filter(|life| life.when(Milestone::Launched).is_none());
    let lost = lost.filter_map(|life| Some((life, life.claim.gone?)));

    if let Some(line) = unexcused {
        let note = Note::new(
            "The controller still waits for its cluster state, although no claim lacks an instance.",
        );
        let last_lost = lost.filter(|(_, gone)| gone.at < line.at).max_by_key(|(_, gone)| gone.at);
        let note = last_lost.into_iter().fold(note, |note, (life, gone)| {
            let hint = format!("{} went before its launch, as in core#3176.", life.name());
            note.about(life).cite(gone).adding(&hint)
        });
        return notes.violated_unless_missed(before(line.at), SOURCES, note.cite(*line));
    }
    let created = case.lives.iter().filter_map(|life| life.claim.first());
    let Some(newest) = created.max_by_key(|claim| claim.at) else { return };
    for (life, gone) in lost.filter(|(_, gone)| gone.at < newest.at) {
        let message = format!("A claim was made after {} went without an instance.", life.name());
        notes.held(Note::on(life, message).cite(gone).cite(newest));
    }
}
