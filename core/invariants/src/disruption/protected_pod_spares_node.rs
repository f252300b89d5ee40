use super::left_alone;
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

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L376-L409");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pods];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines_with(SOURCES).for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    if timeline.commands.is_empty() && timeline.eligible().next().is_none() {
        return;
    }
    let protections: Vec<_> = timeline
        .pods
        .iter()
        .flat_map(|pod| {
            let by_budget = pod.held_by_budget(&history.all.pod_budgets);
            [
                (pod, "has do-not-disrupt", pod.do_not_disrupt()),
                (pod, "has a budget that allows nothing", by_budget),
            ]
        })
        .collect();
    let has_deadline = timeline.has_termination_grace();
    let is_bound = |command: &&Disruption| {
        !has_deadline || command.reason.is_some_and(|it| it != DisruptionReason::Drifted)
    };
    let picks = history.commands_of(timeline).flat_map(|command| {
        let window = history.as_read_at(command.start.at);
        let broken = protections.iter().filter(|it| it.2.touch(Span::instant(command.start.at)));
        broken.map(move |(pod, why, spans)| (command, window, pod, why, spans.cover(window)))
    });
    let node = timeline.node_name();
    if let Some((command, window, pod, why, is_certain)) =
        picks.min_by_key(|it| (!is_bound(&it.0), !it.4))
    {
        let note =
            timeline.note(format!("A command picked {node}, although {} {why}.", pod.name()));
        let note =
            note.naming(pod.name()).cite(pod.object.at(command.start.at)).cite(command.start);
        if !is_bound(&command) {
            findings.not_shown(note, "Drift may do that to a claim with a terminationGracePeriod.");
        } else if is_certain {
            findings.violated_unless_missed(window, &[Source::Pods, Source::PodBudgets], note);
        } else {
            findings.too_close(note);
        }
    } else if let Some((pod, why, span)) = protections
        .iter()
        .find_map(|(pod, why, spans)| Some((pod, why, left_alone(history, timeline, spans)?)))
    {
        let message = format!(
            "{} {why}, and {node} was left alone for {}.",
            pod.name(),
            format_duration(span.length())
        );
        findings.held(
            timeline
                .note(message)
                .naming(pod.name())
                .cite(pod.object.at(span.from))
                .cite(timeline.claim.at(span.from)),
        );
    }
}
