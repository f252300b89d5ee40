use super::spared;
use crate::prelude::*;

pub const PROTECTED_POD_SPARES_NODE: Invariant = Invariant {
    name: "protected-pod-spares-node",
    topic: super::TOPIC,
    kind: Promise,
    statement: "No command picks a node whose pod has an active `do-not-disrupt`, or a \
                PodDisruptionBudget that allows nothing.",
    exceptions: &[
        "Drift may, if the claim has a `terminationGracePeriod`.",
        "The pod or its budget may change after the last check.",
        "Finished and terminating pods protect nothing, nor does an unready one under \
         `AlwaysAllow`.",
    ],
    since: Some(Version::new(0, 37, 0)),
    needs: &[],
};

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pods];

pub const CHECKS: &[Check] = &[Check::WithPods(SOURCES, check)];

fn check(case: &Case, life: &Life, pods: &[Tenant], notes: &mut Notes) {
    if life.commands.is_empty() && life.eligible().next().is_none() {
        return;
    }
    let protections: Vec<_> = pods
        .iter()
        .flat_map(|pod| {
            let by_budget = pod.held_by_budget(&case.sorted.pod_budgets);
            [
                (pod, "has do-not-disrupt", pod.opted_out()),
                (pod, "has a budget that allows nothing", by_budget),
            ]
        })
        .collect();
    let has_deadline = life.has_termination_grace();
    let is_bound = |command: &&Disruption| {
        !has_deadline || command.reason.is_some_and(|it| it != DisruptionReason::Drifted)
    };
    let breach = case.commands_of(life).filter(is_bound).find_map(|command| {
        let window = case.as_read_at(command.start.at);
        Some((command, window, protections.iter().find(|(_, _, spans)| spans.cover(window))?))
    });
    let node = life.node_name();
    if let Some((command, window, (pod, why, _))) = breach {
        let note =
            Note::on(life, format!("A command picked {node}, although {} {why}.", pod.name()))
                .naming(pod.name());
        let note = note.cite(pod.track.at(window.from)).cite(command.start);
        notes.violated_unless_missed(window, &[Source::Pods, Source::PodBudgets], note);
    } else if let Some((pod, why, span)) = protections
        .iter()
        .find_map(|(pod, why, spans)| Some((pod, why, spared(case, life, spans)?)))
    {
        let message = format!(
            "{} {why}, and {node} was left alone for {}.",
            pod.name(),
            format_duration(span.length())
        );
        notes.held(
            Note::on(life, message)
                .naming(pod.name())
                .cite(pod.track.at(span.from))
                .cite(life.claim.at(span.from)),
        );
    }
}
