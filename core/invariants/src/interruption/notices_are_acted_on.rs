use crate::prelude::*;

pub const NOTICES_ARE_ACTED_ON: Invariant = Invariant {
    name: "notices-are-acted-on",
    topic: super::TOPIC,
    kind: Outcome,
    statement: "The pods of a node with a spot warning are evicted before EC2 takes it, two \
                minutes later. A node whose instance is taken from it is gone within 2 minutes of \
                being not Ready, whatever its pods were waiting for.",
    exceptions: &["DaemonSet pods, and pods that tolerate the disruption taint, may stay."],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L217-L232");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pods];
const SPOT_WARNING: SignedDuration = mins(2);

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    for node in history.timelines_with(SOURCES).filter(|it| it.claim.first().is_some()) {
        let warning = node.notices.iter().find(|it| matches!(it.value, Notice::SpotWarning(_)));
        warning.iter().for_each(|warning| check_drain(history, node, **warning, findings));
        check_removal(history, node, findings);
    }
}

fn check_drain(
    history: &IndexedHistory,
    node: &NodeTimeline,
    warning: Seen<Notice>,
    findings: &mut Findings,
) {
    let window = Span::new(warning.at, warning.at.plus(SPOT_WARNING));
    let is_running = |pod: &Pod| is_drainable(pod) && pod.meta.deleting.is_none();
    let stays = node.workload_pods().flat_map(|pod| {
        Vec::from_iter(pod.object.spans(is_running).within(window).map(|stay| (stay.to, pod)))
    });
    let Some((left, pod)) = stays.max_by_key(|(left, _)| *left) else { return };
    let ended = node.reached(Milestone::InstanceTerminating).filter(|it| it.at < left);
    let (name, length) = (node.node_name(), between(warning.at, left.min(history.end)));
    let note = |what| {
        let note = node.note(format!("{length} after its spot warning, {name} {what}."));
        note.naming(pod.name()).cite(warning).cite(pod.object.at(left.min(history.end)))
    };
    let still_ran = || note(format!("still ran {}", pod.name())).cite(ended);
    match ended {
        Some(ended) if ended.at < window.to.minus(SKEW) => {
            findings.not_shown(still_ran(), "Its instance ended before the two minutes were up.");
        }
        _ if history.end < left => findings.unfinished(still_ran()),
        None if left < window.to => findings.held(note("had told its last pod to stop".into())),
        _ => findings.violated_unless_missed(window, SOURCES, still_ran()),
    }
}

fn check_removal(history: &IndexedHistory, node: &NodeTimeline, findings: &mut Findings) {
    let Some(ended) = node.reached(Milestone::InstanceTerminated) else { return };
    let is_controllers = match history.covers(&[Source::CloudCalls]) {
        true => node.terminate_call().is_some_and(|call| call.record < ended.record),
        false => {
            node.claim.find(|it| it.conditions.is_true(Conditions::INSTANCE_TERMINATING)).is_some()
        }
    };
    let gone = node.node.gone;
    let was_told = node.notices.iter().any(|it| is_actionable(it));
    if is_controllers
        || !was_told
        || node.node.first().is_none()
        || gone.is_some_and(|it| it < ended)
    {
        return;
    }
    let (within, done) =
        (COLLECTION_POLL.saturating_add(history.limits.reaction), gone.map(|it| it.at));
    let waits = [&node.node.spans(Node::is_ready)];
    let timing = history.timing(Work::Deleting(node), ended.at, within, done, &waits, SOURCES);
    let until = done.unwrap_or(history.end);
    let note = |state| {
        let (name, age, instance) =
            (node.node_name(), between(ended.at, until), node.instance_name());
        let note = node.note(format!("{name} was {state} {age} after {instance} was terminated."));
        note.cite(ended).cite(node.node.at(until))
    };
    if timing == Timing::Met {
        findings.held(note("gone"));
    }
    findings.unless_met(timing, || note("still there"));
}
