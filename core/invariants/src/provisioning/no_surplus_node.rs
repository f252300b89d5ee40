use crate::prelude::*;

pub const NO_SURPLUS_NODE: Invariant = Invariant {
    name: "no-surplus-node",
    topic: super::TOPIC,
    kind: Outcome,
    statement: "A node is launched only for a pod that no other node will take, or for a replica \
                that a static pool lacks. A static pool keeps the replacement that it launched.",
    exceptions: &[
        "The pods may be deleted, or find room elsewhere, while the node starts.",
        "A capacity buffer needs no pod.",
    ],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = karpenter_docs!("concepts/nodepools.md?plain=1#L402-L414");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pods, Source::Pools];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    if !history.covers(SOURCES) {
        return;
    }
    let pending = history.pending_pods();
    let demand = Demand {
        waiting: pending.iter().map(PendingPod::span).collect(),
        moving: history.timelines.iter().flat_map(has_pods_to_move).collect(),
        pending,
    };
    let mut is_replacement = vec![false; history.timelines.len()];
    history
        .commands
        .iter()
        .flat_map(|it| &it.replacements)
        .for_each(|&it| is_replacement[it] = true);
    for (node, is_replacement) in history.timelines.iter().zip(is_replacement) {
        let Some(created) = node.claim.first().filter(|it| it.provider_id.is_none()) else {
            continue;
        };
        let Some(pool) = history.pool_of(node).filter(|_| node.launched().is_some()) else {
            continue;
        };
        let launch = Launch { history, node, created, pool };
        match (pool.find(|it| it.replicas.is_some()).is_some(), is_replacement) {
            (true, true) => launch.check_kept(findings),
            (true, false) => launch.check_replicas(findings),
            (false, true) => {}
            (false, false) => launch.check_pods(&demand, findings),
        }
    }
}

struct Demand<'a, 'h> {
    pending: Vec<PendingPod<'a, 'h>>,
    /// While some pod was pending.
    waiting: Spans,
    /// While some pod was on a node that was being taken away.
    moving: Spans,
}

fn has_pods_to_move(node: &NodeTimeline) -> Vec<Span> {
    let leaving = node.leaving();
    node.occupied().iter().flat_map(|stay| leaving.within(stay)).collect()
}

struct Launch<'a, 'h> {
    history: &'a IndexedHistory<'h>,
    node: &'a NodeTimeline<'h>,
    created: Seen<'h, Claim>,
    pool: &'a ObjectHistory<'h, Pool>,
}

impl Launch<'_, '_> {
    fn note(&self, what: &str) -> Note {
        self.node.note(format!("{} was launched {what}.", self.node.name())).cite(self.created)
    }

    /// When the controller may have read what it launched this node for.
    fn deciding(&self) -> Span {
        let read = self.history.as_read_at(self.created.at);
        Span::new(read.from.minus(self.history.limits.reaction), read.to)
    }

    fn accuse(&self, note: Note, findings: &mut Findings) {
        if self.history.clock.blocked.touch(self.deciding()) {
            return findings
                .not_shown(note, "The controller was held up, and may have decided earlier.");
        }
        findings.violated_unless_missed(self.deciding(), SOURCES, note);
    }

    fn check_pods(&self, demand: &Demand, findings: &mut Findings) {
        let (deciding, is_moving) = (self.deciding(), demand.moving.touch(self.deciding()));
        if !is_moving && !demand.waiting.touch(deciding) {
            let note = self.note("although no pod was waiting for a node");
            return match self.history.feature_gate("CapacityBuffer") {
                Some(false) => self.accuse(note, findings),
                _ => findings.not_shown(note, "It may be for a capacity buffer."),
            };
        }
        if let Some(pod) = self.node.workload_pods().next() {
            let note = self.note(&format!("while pods were waiting, and took {}", pod.name()));
            return findings.held(note.cite(pod.bound));
        }
        let now = Spans::from_iter([Span::around(self.created.at)]);
        let waiting = || demand.pending.iter().filter(|pod| now.touch(pod.span()));
        let Some(first) = waiting().next().filter(|_| waiting().all(|pod| pod.end.is_some()))
        else {
            return;
        };
        match first.node.filter(|_| !is_moving && waiting().all(|pod| self.had_a_node_coming(pod)))
        {
            Some(other) => {
                let (pod, other_name) = (first.name(), other.name());
                let note = self.note(&format!("for {pod}, which went to the earlier {other_name}"));
                self.accuse(note.cite(other.launched()).cite(first.end), findings);
            }
            None if self.node.reached(Milestone::Initialized).is_some() => findings.not_shown(
                self.note("and took no pod").cite(first.since).cite(first.end),
                "Pods were waiting at the time.",
            ),
            None => {}
        }
    }

    /// Whether it went to a node that was already starting, and that Karpenter knew to have room.
    fn had_a_node_coming(&self, pod: &PendingPod) -> bool {
        let read = self.history.as_read_at(self.created.at);
        pod.node.zip(pod.end).is_some_and(|(other, bound)| {
            let mut requests = Resources::default();
            let beside = other.pods.iter().filter(|it| it.bound.at <= bound.at.plus(SKEW));
            beside.flat_map(|it| &it.bound.value.placement).for_each(|it| requests += &it.requests);
            let is_starting = |claim: &Claim| {
                claim.provider_id.is_some()
                    && !claim.conditions.is_true(Conditions::INITIALIZED)
                    && requests.fits_in(&claim.allocatable)
            };
            !requests.is_empty()
                && other.claim.throughout(read.ending_by(self.created.at), is_starting)
        })
    }

    fn check_replicas(&self, findings: &mut Findings) {
        let wanted = self.pool.during(self.deciding()).iter().filter_map(|it| it.replicas).max();
        let Some(wanted) = wanted else { return };
        let around = Span::around(self.created.at);
        let stays = |other: &&NodeTimeline| {
            other.pool() == self.node.pool()
                && other.claim.first().is_some_and(|first| first.record < self.created.record)
                && other.when(Milestone::Deleting).is_none_or(|deleted| deleted > around.to)
                && !other.tainted().touch(around)
        };
        let others = self.history.timelines.iter().filter(stays).count();
        let note = self.note(&format!("when its pool had {others} of {wanted} replicas"));
        let note = note.cite(self.pool.at(self.created.at));
        if others < wanted as usize { findings.held(note) } else { self.accuse(note, findings) }
    }

    fn check_kept(&self, findings: &mut Findings) {
        let (Some((Cause::ScaledDown, _)), Some(deleted)) =
            (self.node.cause, self.node.reached(Milestone::Deleting))
        else {
            return;
        };
        let life = Span::new(self.deciding().from, deleted.at.plus(SKEW));
        if !self.pool.changes(life, |it| it.replicas) {
            let age = between(self.created.at, deleted.at);
            let note =
                self.note(&format!("as a replacement, and deleted as a surplus {age} later"));
            findings.violated_unless_missed(Span::around(deleted.at), SOURCES, note.cite(deleted));
        }
    }
}
