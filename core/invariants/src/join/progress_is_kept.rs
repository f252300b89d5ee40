use crate::prelude::*;

pub const PROGRESS_IS_KEPT: Invariant = Invariant {
    name: "progress-is-kept",
    topic: super::TOPIC,
    kind: Promise,
    statement: "Launched, Registered and Initialized never leave True, and a claim keeps the \
                instance and the Node that it has named.",
    exceptions: &[
        "A stale write may undo a step for a moment, if it is put right within the reaction \
         limit.",
    ],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = core_source!("nodeclaim/lifecycle/launch.go#L47-L56");

type Progress = fn(&Claim) -> Option<&str>;

const PROGRESS: [(&str, Progress); 5] = [
    ("Launched", |claim| step(claim, Conditions::LAUNCHED)),
    ("Registered", |claim| step(claim, Conditions::REGISTERED)),
    ("Initialized", |claim| step(claim, Conditions::INITIALIZED)),
    ("the instance that it had named", |claim| claim.provider_id.as_deref()),
    ("the Node that it had named", |claim| claim.node.as_deref()),
];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    let timelines = history.timelines_with(&[Source::Claims]);
    timelines.for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some(bound) = timeline.launched() else { return };
    let mut kept = true;
    for (what, value) in PROGRESS {
        let Some(gained) = timeline.claim.find(|claim| value(claim).is_some()) else { continue };
        let periods = timeline.claim.periods().filter(|(it, _)| it.record > gained.record);
        let losses = periods.filter(|(it, _)| value(it) != value(&gained)).map(|(_, span)| span);
        for loss in Spans::from_iter(losses) {
            kept = false;
            let note = timeline.note(format!("{} lost {what}.", timeline.name()));
            let note = note.cite(gained).cite(timeline.claim.at(loss.from));
            match history.claim_timing(timeline, loss.from, history.limits.reaction, loss.end()) {
                Timing::Met => findings.not_shown(note, "That did not last."),
                timing => findings.unless_met(timing, || note),
            }
        }
    }
    if kept {
        findings.held(timeline.note(format!("{} kept its progress.", timeline.name())).cite(bound));
    }
}

fn step(claim: &Claim, kind: &'static str) -> Option<&'static str> {
    claim.conditions.is_true(kind).then_some(kind)
}
