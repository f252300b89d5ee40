use DisruptionReason::{Drifted, Empty, Underutilized};
use foldhash::HashMap;

use super::obstacles::{SOURCES, blocked_for, blockers, unsettled};
use crate::prelude::*;

pub const NOTHING_STARVES: Invariant = Invariant {
    name: "nothing-starves",
    topic: super::TOPIC,
    kind: Outcome,
    statement: "A drifted or empty node that nothing protects is picked in time, whatever other \
                pools go through. A node that can be consolidated does not wait in a cluster \
                where nothing changes.",
    exceptions: &[
        "All that holds a drift back applies, but only a node of its own pool may be starting, \
         not Ready, in a command or deleting.",
        "That a node could have been consolidated shows only once it is, and only with the fake \
         cloud, whose prices do not move.",
    ],
    since: Some(Version::new(1, 0, 0)),
    needs: &[],
};

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L14-L27");

/// How long Karpenter does not repeat that a node is nominated, and one more nomination.
const NOMINATED: SignedDuration = secs(120 + 20);

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    let mut by_pool = HashMap::<_, Vec<_>>::default();
    for node in history.timelines_with(SOURCES) {
        by_pool.entry(node.pool()).or_default().extend(unsettled(node));
    }
    let busy: HashMap<_, Spans> =
        by_pool.into_iter().map(|(pool, spans)| (pool, spans.into_iter().collect())).collect();
    let is = |kind| move |it: &Claim| it.conditions.is_true(kind) && it.meta.deleting.is_none();
    for node in history.timelines_with(SOURCES).filter(|it| it.pool().is_some()) {
        let wait = Wait { history, node, own_pool: &busy[&node.pool()] };
        let trouble = |span: Span| {
            let others = busy.iter().filter(|(pool, it)| **pool != node.pool() && it.touch(span));
            others.filter_map(|(pool, _)| *pool).min()
        };
        for span in node.claim.spans(is(Conditions::DRIFTED)) {
            // With no other pool at work, this is `drift-is-acted-on`.
            if let Some(other) = trouble(span) {
                wait.check(
                    Drifted,
                    span,
                    &format!("Drifted while pool {other} was busy"),
                    findings,
                );
            }
        }
        let consolidatable = node.claim.spans(is(Conditions::CONSOLIDATABLE));
        for span in node.occupied().complement().iter().flat_map(|it| consolidatable.within(it)) {
            wait.check(Empty, span, "empty", findings);
        }
        wait.check_consolidation(findings);
    }
}

struct Wait<'a, 'h> {
    history: &'a IndexedHistory<'h>,
    node: &'a NodeTimeline<'h>,
    own_pool: &'a Spans,
}

impl Wait<'_, '_> {
    fn timing(&self, reason: DisruptionReason, span: Span) -> Timing {
        let validation = if reason == Drifted { secs(0) } else { VALIDATION };
        let within = self.history.limits.reaction.saturating_add(DISRUPTION_POLL + validation);
        let nominated = blocked_for(self.node, "is nominated", NOMINATED).collect();
        let waits = [self.own_pool, &blockers(self.history, self.node, reason), &nominated];
        self.history.timing(Work::Disruption, span.from, within, span.end(), &waits, SOURCES)
    }

    fn check(&self, reason: DisruptionReason, span: Span, state: &str, findings: &mut Findings) {
        let (history, node, name) = (self.history, self.node, self.node.name());
        let marked = node.claim.at(span.from);
        let pick = history.commands_of(node).find(|it| {
            it.reason == Some(reason)
                && Span::new(span.from.minus(SKEW), span.to).contains(it.start.at)
        });
        let length = between(span.from, pick.map_or(span.to.min(history.end), |it| it.start.at));
        let note = |then| {
            let note = node.note(format!("{name} was {state} for {length}, and {then} picked."));
            note.cite(marked).cite(pick.map(|it| it.start))
        };
        match (self.timing(reason, span), pick) {
            (Timing::Met | Timing::NotYetDue, Some(_)) => findings.held(note("then")),
            (Timing::NotYetDue, None) => {}
            (timing, Some(_)) => findings.unless_met(timing, || note("only then")),
            (timing, None) => findings.unless_met(timing, || note("not")),
        }
    }

    /// A pick after a long rest shows that the same pick was possible all along.
    fn check_consolidation(&self, findings: &mut Findings) {
        let (history, node) = (self.history, self.node);
        let picks = history.commands_of(node).filter(|it| it.reason == Some(Underutilized));
        let sees_prices = !history.header.instance_types.is_empty()
            && history.feature_gate("NodeOverlay") == Some(false);
        for pick in picks.filter(|_| sees_prices).map(|it| it.start) {
            // The line of the decision can be read later than the taint that follows it.
            let mut earlier = history.records[..pick.record].iter().enumerate().rev();
            let Some((record, last)) = earlier
                .find(|(_, it)| it.at < pick.at.minus(SKEW) && changes_a_decision(&it.event))
            else {
                continue;
            };
            let rest = Span::new(last.at, pick.at);
            let timing = self.timing(Underutilized, rest);
            if timing != Timing::Met && !history.blocked_offerings().touch(rest) {
                let (name, length) = (node.name(), format_duration(rest.length()));
                let message =
                    format!("{name} was consolidated {length} after the cluster last changed.");
                let note = node.note(message).cite(Moment { at: last.at, record }).cite(pick);
                findings.unless_met(timing, || note);
            }
        }
    }
}

fn changes_a_decision(event: &Event) -> bool {
    use Event::*;
    matches!(
        event,
        Claim(_) | Node(_) | Pod(_) | Pool(_) | NodeClass(_) | PodBudget(_) | VolumeAttachment(_)
    )
}
