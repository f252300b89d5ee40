use crate::prelude::*;

pub const DRAIN_TIERS_IN_ORDER: Invariant = Invariant {
    name: "drain-tiers-in-order",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A drain evicts ordinary pods, then ordinary DaemonSet pods, then critical pods, \
                then critical DaemonSet pods, each once the tiers before have gone.",
    exceptions: &[
        "A pod that is deleted for the deadline ignores the tiers.",
        "Pods that are never awaited, or that bound after the drain began, hold nothing back.",
        "In v1.0 a `do-not-disrupt` pod holds nothing back.",
    ],
    since: Some(Version::new(1, 0, 0)),
    needs: &[],
};

pub const CHECKS: &[Check] = &[Check::WithPods(&[Source::Nodes, Source::Pods], check)];

fn check(case: &Case, life: &Life, pods: &[Tenant], notes: &mut Notes) {
    let Some(draining) = life.reached(Milestone::Draining) else { return };
    let start = case.as_read_at(draining.at);
    let evicted = pods.iter().filter(|pod| pod.tier() > 0);
    let evictions =
        evicted.filter_map(|pod| Some((pod, pod.eviction(case).filter(|it| it.at >= start.from)?)));
    let residents = pods.iter().map(|pod| (pod, pod.awaited()));
    let residents: Vec<_> = residents.filter(|(_, awaited)| awaited.touch(start)).collect();
    let mut pairs = evictions
        .flat_map(|(later, eviction)| {
            let earlier = residents.iter().filter(move |(pod, _)| pod.tier() < later.tier());
            earlier.map(move |(earlier, awaited)| Pair { earlier, awaited, later, eviction })
        })
        .peekable();
    let first = pairs.peek().copied();
    if let Some(pair) =
        pairs.find(|pair| pair.earlier.bound.at <= start.from && pair.overlaps(case))
    {
        let (earlier, later, node) = (pair.earlier.name(), pair.later.name(), life.node_name());
        let message = format!(
            "{later} was evicted while {earlier}, of an earlier tier, was still on {node}."
        );
        let note = pair.note(life, message).cite(pair.earlier.track.at(pair.eviction.at));
        notes.violated_unless_missed(
            pair.window(),
            &[Source::Pods],
            note.like(&TIERS_OVERLAP, true),
        );
    } else if let Some(pair) = first {
        let message =
            format!("{} was evicted only after {}.", pair.later.name(), pair.earlier.name());
        notes.held(pair.note(life, message));
    }
}

/// An evicted pod, and one that had to go before it.
#[derive(Clone, Copy)]
struct Pair<'a> {
    earlier: &'a Tenant<'a>,
    awaited: &'a Spans,
    later: &'a Tenant<'a>,
    eviction: Moment,
}

impl Pair<'_> {
    fn window(&self) -> Span {
        Span::new(self.eviction.at, self.eviction.at.plus(SKEW))
    }

    fn overlaps(&self, case: &Case) -> bool {
        self.awaited.cover(self.window())
            && (case.runs_at_least(1, self.eviction.at)
                || !self.earlier.opted_out().touch(self.window()))
    }

    fn note(&self, life: &Life, message: String) -> Note {
        let note = Note::on(life, message).naming(self.earlier.name()).naming(self.later.name());
        note.cite(self.earlier.track.gone).cite(self.eviction)
    }
}
