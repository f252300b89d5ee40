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

const SOURCES: &[Source] = &[Source::Claims, Source::Instances];

pub const CHECKS: &[Check] = &[Check::EachLife(&[], check)];

fn check(case: &Case, life: &Life, notes: &mut Notes) {
    let Some(tagged) = life.instance.find(|it| has_our_tags(it) && !it.state.is_terminating())
    else {
        return;
    };
    if case.covers(SOURCES) {
        judge_stray(case, life, tagged, notes);
    } else if !case.is_live() && life.cycle.claim.is_none() {
        let message = format!(
            "{} has Karpenter's tags, and no claim in the input names it. \
             If {GET_CLAIMS} does not either, it has leaked.",
            life.name()
        );
        notes.inconclusive(Note::on(life, message).cite(tagged));
    }
}

fn has_our_tags(instance: &Instance) -> bool {
    let mut tags = instance.tags.keys();
    instance.tags.contains_key(keys::NODE_POOL)
        && instance.tags.contains_key(keys::NODE_CLASS)
        && tags.any(|key| key == keys::CLUSTER_TAG || key.starts_with("kubernetes.io/cluster/"))
}

fn judge_stray(case: &Case, life: &Life, tagged: Seen<Instance>, notes: &mut Notes) {
    let unclaimed = if life.bound().is_some() { life.claim.gone } else { Some(tagged.moment()) };
    let Some(unclaimed) = unclaimed else { return };
    let ended = life.reached(Milestone::InstanceTerminating);
    let done = ended.map(|ended| ended.at);
    if life.bound().is_some() && done.is_some_and(|at| at <= unclaimed.at.plus(case.cloud_lag())) {
        return;
    }
    let from = unclaimed.at.max(tagged.launched.unwrap_or(tagged.at).plus(STRAY_AGE));
    let within = COLLECTION_POLL.saturating_add(case.limits().reaction);
    let timing = case.clock.timing(&Duty {
        from,
        within,
        done,
        seen_until: case.end,
        waits: &[],
        sources: SOURCES,
    });
    let (instance, age) = (life.instance_name(), between(unclaimed.at, done.unwrap_or(case.end)));
    let note = |state| {
        let note = Note::on(life, format!("{instance} was {state} after {age} without a claim."));
        note.cite(tagged).cite(unclaimed).cite(ended)
    };
    if timing == Timing::Kept
        && (life.terminate_call().is_some() || !case.covers(&[Source::CloudCalls]))
    {
        notes.held(note("collected"));
    }
    notes.unless_kept(timing, || note("still there"));
}
