use crate::prelude::*;

pub const DEAD_INSTANCE_CLAIM_COLLECTED: Invariant = Invariant {
    name: "dead-instance-claim-collected",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A registered claim whose instance has ended is deleted within 2 minutes of its \
                Node being not Ready or absent.",
    exceptions: &[
        "A stopped instance has not ended.",
        "A claim that never registered waits for its timeout.",
    ],
    since: Some(Version::new(1, 0, 0)),
    needs: &[Source::Instances],
};

pub const LINK: Option<&str> = core_source!("nodeclaim/garbagecollection/controller.go#L64-L122");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Instances];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines_with(SOURCES).for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some(registered) = timeline.reached(Milestone::Registered) else { return };
    let Some(ended) = timeline.reached(Milestone::InstanceTerminating) else { return };
    let deleted = timeline.claim_deleted();
    let by_controller = timeline.terminate_call().is_some_and(|call| call.record < ended.record);
    if by_controller || deleted.is_some_and(|deleted| deleted.record < ended.record) {
        return;
    }
    let done = deleted.map(|deleted| deleted.at);
    let within = COLLECTION_POLL.saturating_add(history.limits.reaction);
    let waits = [&timeline.node.spans(Node::is_ready)];
    let timing = history.timing(
        Work::Collection(timeline),
        ended.at.max(registered.at),
        within,
        done,
        &waits,
        SOURCES,
    );
    let until = done.unwrap_or(history.end);
    let note = |state| {
        let (name, age, instance) =
            (timeline.name(), between(ended.at, until), timeline.instance_name());
        let note = timeline.note(format!("{name} was {state} {age} after {instance} ended."));
        note.cite(ended).cite(timeline.node.at(until)).cite(deleted)
    };
    if timing == Timing::Met {
        findings.held(note("deleted"));
    }
    findings.unless_met(timing, || note("not deleting"));
}
