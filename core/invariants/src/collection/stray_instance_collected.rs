use crate::prelude::*;

pub const STRAY_INSTANCE_COLLECTED: Invariant = Invariant {
    name: "stray-instance-collected",
    topic: super::TOPIC,
    kind: Promise,
    statement: "An instance that has Karpenter's tags and no claim is terminated within 2 \
                minutes of being 30 seconds old.",
    exceptions: &[
        "It must have the pool, class and cluster tags.",
        "Every launch is without a claim for a moment.",
    ],
    since: None,
    needs: &[Source::Instances],
};

pub const LINK: Option<&str> = Some(
    "https://github.com/aws/karpenter-provider-aws/blob/v1.14.0/pkg/controllers/nodeclaim/garbagecollection/controller.go#L55-L91",
);

const SOURCES: &[Source] = &[Source::Claims, Source::Instances];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines.iter().for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some(tagged) = timeline.instance.find(|it| has_our_tags(it) && !it.state.is_terminating())
    else {
        return;
    };
    if history.covers(SOURCES) {
        check_stray(history, timeline, tagged, findings);
    } else if !history.is_live() && timeline.lifecycle.claim.is_none() {
        let unless = match history.advice().has_manifests {
            true => "Unless the input leaves some out".into(),
            false => format!("If {} does not either", history.advice().get_claims()),
        };
        let message = format!(
            "{} has Karpenter's tags, and no claim in the input names it. {unless}, it has leaked.",
            timeline.name()
        );
        findings.inconclusive(timeline.note(message).cite(tagged));
    }
}

fn has_our_tags(instance: &Instance) -> bool {
    let mut tags = instance.tags.keys();
    instance.tags.contains_key(keys::NODE_POOL)
        && instance.tags.contains_key(keys::NODE_CLASS)
        && tags.any(|key| key == keys::CLUSTER_TAG || key.starts_with("kubernetes.io/cluster/"))
}

fn check_stray(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    tagged: Seen<Instance>,
    findings: &mut Findings,
) {
    let unclaimed =
        if timeline.launched().is_some() { timeline.claim.gone } else { Some(tagged.moment()) };
    let Some(unclaimed) = unclaimed else { return };
    let ended = timeline.reached(Milestone::InstanceTerminating);
    let done = ended.map(|ended| ended.at);
    if timeline.launched().is_some()
        && done.is_some_and(|at| at <= unclaimed.at.plus(history.cloud_lag()))
    {
        return;
    }
    let from = unclaimed.at.max(tagged.launched.unwrap_or(tagged.at).plus(STRAY_AGE));
    let within = COLLECTION_POLL.saturating_add(history.limits.reaction);
    let timing = history.timing(Work::Collection(timeline), from, within, done, &[], SOURCES);
    let (instance, age) =
        (timeline.instance_name(), between(unclaimed.at, done.unwrap_or(history.end)));
    let note = |state| {
        let note = timeline.note(format!("{instance} was {state} after {age} without a claim."));
        note.cite(tagged).cite(unclaimed).cite(ended)
    };
    if timing == Timing::Met
        && (timeline.terminate_call().is_some() || !history.covers(&[Source::CloudCalls]))
    {
        findings.held(note("collected"));
    }
    findings.unless_met(timing, || note("still there"));
}
