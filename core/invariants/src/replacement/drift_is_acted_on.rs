use crate::{
    disruption::obstacles::{SOURCES, blockers, unsettled},
    prelude::*,
};

pub const DRIFT_IS_ACTED_ON: Invariant = Invariant {
    name: "drift-is-acted-on",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A drifted node that nothing protects is picked by a command.",
    exceptions: &[
        "A budget of zero, `do-not-disrupt`, a PodDisruptionBudget or a pod that was just bound \
         holds it back.",
        "So does any other node that is starting, not Ready, in a command or deleting.",
        "Its pods must fit somewhere. Static pools are not judged, since their limit may leave \
         no room.",
    ],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L65-L73");

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    let busy: Spans = history.timelines.iter().flat_map(unsettled).collect();
    let is_drifted =
        |it: &Claim| it.conditions.is_true(Conditions::DRIFTED) && it.meta.deleting.is_none();
    for timeline in history.timelines_with(SOURCES) {
        for span in timeline.claim.spans(is_drifted) {
            let blockers = blockers(history, timeline, DisruptionReason::Drifted);
            check_drift(history, timeline, span, &[&busy, &blockers], findings);
        }
    }
}

fn check_drift(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    span: Span,
    waits: &[&Spans],
    findings: &mut Findings,
) {
    let within = history.limits.reaction.saturating_add(DISRUPTION_POLL);
    let timing = history.timing(Work::Disruption, span.from, within, span.end(), waits, SOURCES);
    let marked = timeline.claim.at(span.from);
    let picked =
        history.commands_of(timeline).rfind(|command| command.start.at >= span.from.minus(SKEW));
    let goes_ahead = span.end().is_some() || timeline.tainted().touch(Span::instant(history.end));
    match (timing, picked) {
        (Timing::Met | Timing::NotYetDue, Some(command)) if goes_ahead => {
            let wait = between(span.from, command.start.at);
            let message = format!("{} was picked {wait} after it drifted.", timeline.name());
            findings.held(timeline.note(message).cite(marked).cite(command.start));
        }
        _ => findings.unless_met(timing, || {
            not_disrupted(timeline, span.ending_by(history.end), picked).cite(marked)
        }),
    }
}

fn not_disrupted(timeline: &NodeTimeline, drifted: Span, picked: Option<&Disruption>) -> Note {
    let (name, length) = (timeline.name(), format_duration(drifted.length()));
    let is_empty = !timeline.pods.iter().any(|pod| pod.occupies(Span::instant(drifted.to)));
    let what = if picked.is_some() {
        "no command followed the one that was abandoned"
    } else {
        "no command picked it"
    };
    let note = timeline.note(format!("{name} stayed Drifted for {length}, and {what}."));
    let note = note.cite(picked.map(|command| command.start)).cite(timeline.node.at(drifted.to));
    note.known_bug(&CANDIDATE_STAYS_MARKED, picked.is_some())
        .known_bug(&EMPTY_DRIFTED_NODE_STAYS, is_empty)
}
