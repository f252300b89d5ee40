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

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Instances];

pub const CHECKS: &[Check] = &[Check::EachLife(SOURCES, check)];

fn check(case: &Case, life: &Life, notes: &mut Notes) {
    let Some(registered) = life.reached(Milestone::Registered) else { return };
    let Some(ended) = life.reached(Milestone::InstanceTerminating) else { return };
    let deleted = life.claim_deleted();
    let is_own_doing = life.terminate_call().is_some_and(|call| call.record < ended.record);
    if is_own_doing || deleted.is_some_and(|deleted| deleted.record < ended.record) {
        return;
    }
    let done = deleted.map(|deleted| deleted.at);
    let timing = case.clock.timing(&Duty {
        from: ended.at.max(registered.at),
        within: COLLECTION_POLL.saturating_add(case.limits().reaction),
        done,
        seen_until: case.end,
        waits: &[&life.node.spans(Node::is_ready)],
        sources: SOURCES,
    });
    let until = done.unwrap_or(case.end);
    let note = |state| {
        let (name, age, instance) = (life.name(), between(ended.at, until), life.instance_name());
        let note = Note::on(life, format!("{name} was {state} {age} after {instance} ended."));
        note.cite(ended).cite(life.node.at(until)).cite(deleted)
    };
    if timing == Timing::Kept {
        notes.held(note("deleted"));
    }
    notes.unless_kept(timing, || note("not deleting"));
}
