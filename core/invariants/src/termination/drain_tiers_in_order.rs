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

pub const LINK: Option<&str> = core_source!("node/termination/terminator/terminator.go#L96-L138");

const SOURCES: &[Source] = &[Source::Nodes, Source::Pods];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines_with(SOURCES).for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some(draining) = timeline.reached(Milestone::Draining) else { return };
    let start = history.as_read_at(draining.at);
    let evicted = timeline.pods.iter().filter(|pod| pod.tier() > 0);
    let evictions = evicted
        .filter_map(|pod| Some((pod, pod.eviction(history).filter(|it| it.at >= start.from)?)));
    let present = timeline.pods.iter().map(|pod| (pod, pod.awaited()));
    let present: Vec<_> = present.filter(|(_, awaited)| awaited.touch(start)).collect();
    let mut pairs = evictions
        .flat_map(|(later, eviction)| {
            let earlier = present.iter().filter(move |(pod, _)| pod.tier() < later.tier());
            earlier.map(move |(earlier, awaited)| Pair { earlier, awaited, later, eviction })
        })
        .peekable();
    let Some(first) = pairs.peek().copied() else { return };
    let overlap =
        pairs.filter(Pair::overlaps).min_by_key(|pair| pair.excuse(history, start).is_some());
    let Some(pair) = overlap else {
        let message =
            format!("{} was evicted only after {}.", first.later.name(), first.earlier.name());
        return findings.held(first.note(timeline, message));
    };
    let (earlier, later, node) = (pair.earlier.name(), pair.later.name(), timeline.node_name());
    let message =
        format!("{later} was evicted while {earlier}, of an earlier tier, was still on {node}.");
    let note = pair.note(timeline, message).cite(pair.earlier.object.at(pair.eviction.at));
    match pair.excuse(history, start) {
        Some(excuse) => findings.not_shown(note, excuse),
        None => {
            let ended = pair.earlier.ended();
            let order = ended.map_or(Order::After, |it| history.order(it, pair.effect()));
            findings.out_of_order(
                order,
                pair.window(),
                &[Source::Pods],
                note.known_bug(&TIERS_OVERLAP, true).doubted_in_a_watch(BY_HAND),
            );
        }
    }
}

/// An evicted pod, and one that had to go before it.
#[derive(Clone, Copy)]
struct Pair<'a> {
    earlier: &'a BoundPod<'a>,
    awaited: &'a Spans,
    later: &'a BoundPod<'a>,
    eviction: Moment,
}

impl Pair<'_> {
    fn window(&self) -> Span {
        Span::new(self.eviction.at, self.eviction.at.plus(SKEW))
    }

    fn effect(&self) -> Moment {
        self.later.effect_of(self.eviction)
    }

    fn overlaps(&self) -> bool {
        let effect = self.effect();
        self.awaited.touch(Span::instant(effect.at))
            && self.earlier.ended().is_none_or(|ended| ended > effect)
    }

    fn excuse(&self, history: &IndexedHistory, start: Span) -> Option<&'static str> {
        let is_protected = self.earlier.do_not_disrupt().touch(self.window());
        // However new a pod is, the controller knows of it if it has asked to evict it, or a pod
        // that the same watch showed it later.
        let is_known = self.earlier.writes.iter().any(|it| it.sent <= self.eviction.at)
            || self.earlier.bound.record < self.later.bound.record
                && !history.clock.has_gap(start, &[Source::Pods]);
        if self.earlier.bound.at > start.from && !is_known {
            Some("It was bound only as the drain began.")
        } else if is_protected && !history.runs_at_least(1, self.eviction.at) {
            Some("In v1.0 a do-not-disrupt pod holds nothing back.")
        } else {
            None
        }
    }

    fn note(&self, timeline: &NodeTimeline, message: String) -> Note {
        let note = timeline.note(message).naming(self.earlier.name()).naming(self.later.name());
        note.cite(self.earlier.object.gone).cite(self.eviction)
    }
}
