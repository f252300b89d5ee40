use crate::prelude::*;

pub const ONLY_ELIGIBLE_DISRUPTED: Invariant = Invariant {
    name: "only-eligible-disrupted",
    topic: super::TOPIC,
    kind: Promise,
    statement: "Drift picks only Drifted claims, and consolidation only Consolidatable ones. A \
                node is removed as empty only if it is, and a `WhenEmpty` pool loses no other.",
    exceptions: &[
        "The condition or the policy may change while the command is being chosen.",
        "A pod may bind at the last moment.",
        "DaemonSet pods, static pods and those that cost nothing to evict leave a node empty.",
    ],
    since: Some(Version::new(1, 0, 0)),
    needs: &[],
};

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pods, Source::Pools];

pub const CHECKS: &[Check] = &[Check::WithPods(SOURCES, check)];

fn check(case: &Case, life: &Life, pods: &[Tenant], notes: &mut Notes) {
    for command in case.commands_of(life) {
        let Some(reason) = command.reason else { continue };
        let (name, at) = (life.name(), command.start.at);
        let note = |message| Note::on(life, message).cite(life.claim.at(at)).cite(command.start);
        match flaw(case, life, pods, reason, at) {
            Some(flaw) => {
                let note = note(format!("{name} was picked as {reason:?}, although {flaw}."));
                notes.violated_unless_missed(Span::around(at), SOURCES, note);
            }
            None => {
                notes.held(note(format!("{name} was eligible when it was picked as {reason:?}.")))
            }
        }
    }
}

fn flaw(
    case: &Case,
    life: &Life,
    pods: &[Tenant],
    reason: DisruptionReason,
    at: Timestamp,
) -> Option<String> {
    let last_check = case.as_read_at(at);
    let deciding = Span::new(last_check.from.minus(LONGEST_DECISION), last_check.to);
    let lacks = |kind| {
        (!life.claim.ever(deciding, |claim| claim.conditions.is_true(kind)))
            .then(|| format!("it was not {kind}"))
    };
    let policy = |is_set: fn(&Pool) -> bool, says: &str| {
        case.pool_of(life)
            .filter(|pool| !pool.ever(deciding, |it| !is_set(it)))
            .map(|_| format!("its pool {says}"))
    };
    let consolidation = || {
        lacks(Conditions::CONSOLIDATABLE)
            .or_else(|| policy(|it| it.consolidate_after.is_none(), "never consolidates"))
    };
    match reason {
        DisruptionReason::Drifted => lacks(Conditions::DRIFTED),
        DisruptionReason::Underutilized => consolidation()
            .or_else(|| policy(|it| it.consolidates_only_empty, "consolidates only empty nodes")),
        DisruptionReason::Empty => consolidation().or_else(|| {
            let until_picked = Span::new(last_check.from, at);
            pods.iter()
                .find(|pod| pod.occupies(until_picked))
                .map(|pod| format!("{} ran on it", pod.name()))
        }),
        DisruptionReason::Expired => None,
    }
}
