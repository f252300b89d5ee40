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

pub const LINK: Option<&str> = core_source!("state/cluster.go#L128-L134");

/// Where writes are not recorded, the cluster may hold claims that the history does not.
const SOURCES: &[Source] = &[Source::Claims, Source::Log, Source::ApiWrites];
/// The controller warns once it has stood still for this long.
const WARNS_AFTER: SignedDuration = secs(30);

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    if !history.covers(SOURCES) {
        return;
    }
    let allowed = WARNS_AFTER.saturating_add(history.limits.reaction);
    let before = |at| Span::new(history.as_read_at(at).from.minus(allowed), at);
    let warnings = history.all.lines.iter().filter(|line| line.fact == Some(Fact::OutOfSync));
    let unexplained = warnings
        .filter(|line| {
            !history.unsynced.touch(before(line.at))
                && !history.clock.blocked.touch(before(line.at))
        })
        .min_by_key(|line| history.clock.is_uncertain(before(line.at), SOURCES));
    let lost =
        history.timelines.iter().filter(|timeline| timeline.when(Milestone::Launched).is_none());
    let lost = lost.filter_map(|timeline| Some((timeline, timeline.claim.gone?)));

    if let Some(line) = unexplained {
        let note = Note::new(
            "The controller still waits for its cluster state, although no claim lacks an instance.",
        );
        let last_lost = lost.filter(|(_, gone)| gone.at < line.at).max_by_key(|(_, gone)| gone.at);
        let note = last_lost.into_iter().fold(note, |note, (timeline, gone)| {
            let hint = format!("{} went before its launch, as in core#3176.", timeline.name());
            note.about(timeline).cite(gone).adding(&hint)
        });
        return findings.violated_unless_missed(before(line.at), SOURCES, note.cite(*line));
    }
    let created = history.timelines.iter().filter_map(|timeline| timeline.claim.first());
    let Some(newest) = created.max_by_key(|claim| claim.at) else { return };
    for (timeline, gone) in lost.filter(|(_, gone)| gone.at < newest.at) {
        let message =
            format!("A claim was made after {} went without an instance.", timeline.name());
        findings.held(timeline.note(message).cite(gone).cite(newest));
    }
}
