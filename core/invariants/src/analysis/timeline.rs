//! All that a history says about one claim, its Node and its instance.

use jiff::Timestamp;
use plumbline_history::*;

use super::{BoundPod, Cause, ObjectHistory, Seen};
use crate::time::{Shift, Span, Spans};

#[derive(Default)]
pub struct NodeTimeline<'h> {
    pub lifecycle: Lifecycle,
    /// Nothing but Kubernetes Events names it.
    pub event_only: bool,
    pub claim: ObjectHistory<'h, Claim>,
    pub node: ObjectHistory<'h, Node>,
    pub instance: ObjectHistory<'h, Instance>,
    /// Those that were bound to the Node, in the order of first sight.
    pub pods: Vec<BoundPod<'h>>,
    pub volumes: Vec<ObjectHistory<'h, VolumeAttachment>>,
    pub lines: Vec<Seen<'h, LogLine>>,
    /// The last line of any kind that shows it to be there. Only for logs and dumps.
    pub last_mention: Option<Seen<'h, LogLine>>,
    pub events: Vec<Seen<'h, KubeEvent>>,
    /// The autoscaler's writes to the claim and the Node.
    pub writes: Vec<Seen<'h, ApiWrite>>,
    /// The autoscaler's calls that name the instance.
    pub calls: Vec<Seen<'h, CloudCall>>,
    pub notices: Vec<Seen<'h, Notice>>,
    /// What the scenario did to the claim, the Node or the instance.
    pub script: Vec<Seen<'h, Script>>,
    /// The commands that picked it, as indices into [`super::IndexedHistory::commands`], in order.
    pub commands: Vec<usize>,
    /// Why it was deleted and the record that shows it, if it was and a reason shows.
    pub cause: Option<(Cause, Moment)>,
}

impl<'h> NodeTimeline<'h> {
    /// The claim's name, or else the best that there is.
    pub fn name(&self) -> &str {
        self.lifecycle.names().next().unwrap_or_default()
    }

    pub fn node_name(&self) -> &str {
        self.lifecycle.node.as_deref().unwrap_or(self.name())
    }

    pub fn instance_name(&self) -> &str {
        self.lifecycle.instance.as_ref().map_or("its instance", |id| &id.0)
    }

    pub fn reached(&self, milestone: Milestone) -> Option<Moment> {
        self.lifecycle.reached(milestone)
    }

    pub fn when(&self, milestone: Milestone) -> Option<Timestamp> {
        self.reached(milestone).map(|moment| moment.at)
    }

    pub fn pool(&self) -> Option<&'h str> {
        self.claim.last()?.value.meta.pool()
    }

    pub fn logged(&self, test: impl Fn(&Fact) -> bool) -> Option<Seen<'h, LogLine>> {
        self.lines.iter().copied().find(|line| line.fact.as_ref().is_some_and(&test))
    }

    /// The last of the events that pass `test`, and the time for which they kept coming.
    pub fn repeated(
        &self,
        test: impl Fn(&KubeEvent) -> bool,
    ) -> Option<(Seen<'h, KubeEvent>, Span)> {
        let events = self.events.iter().filter(|event| test(event));
        let first = events.clone().map(|event| event.first_seen.unwrap_or(event.at)).min()?;
        let last = *events.last()?;
        Some((last, Span::new(first, last.at)))
    }

    /// Whether it is known when this condition turned True. A table's row does not say.
    pub fn is_timed(&self, kind: &str) -> bool {
        let state = self.claim.find(|claim| claim.conditions.is_true(kind));
        let is_stated = |claim: Seen<Claim>| {
            is_complete(&claim) || claim.conditions.get(kind).is_some_and(|it| it.since.is_some())
        };
        let by_log = || {
            self.claim.states.is_empty()
                && !self.lines.iter().any(|it| it.untimed && it.fact.is_some())
        };
        state.map_or_else(by_log, is_stated)
    }

    /// When the condition turned True, or else the claim's creation.
    pub fn stated_time(&self, kind: &str, reached: Moment) -> Timestamp {
        self.when(Milestone::Created).filter(|_| !self.is_timed(kind)).unwrap_or(reached.at)
    }

    /// When the claim itself, as opposed to its Node, was first seen deleting or gone.
    pub fn claim_deleted(&self) -> Option<Moment> {
        let deleting = self.claim.find(|claim| claim.meta.deleting.is_some());
        deleting.map(|state| state.moment()).or(self.claim.gone)
    }

    /// When the claim first named its instance.
    pub fn launched(&self) -> Option<Seen<'h, Claim>> {
        self.claim.find(|claim| claim.provider_id.is_some())
    }

    /// While the claim had no instance, which pauses all provisioning and disruption.
    pub fn unlaunched(&self) -> Spans {
        self.claim.spans(|claim| claim.provider_id.is_none())
    }

    /// The first call of this action that took effect on the instance.
    pub fn call(&self, action: &str) -> Option<Seen<'h, CloudCall>> {
        self.calls.iter().copied().find(|call| {
            call.action == action
                && matches!(call.outcome, CallOutcome::Answered | CallOutcome::ReplyLost)
        })
    }

    pub fn terminate_call(&self) -> Option<Seen<'h, CloudCall>> {
        self.call("TerminateInstances")
    }

    /// The autoscaler's successful writes to `nodeclaims` or `nodes`.
    pub fn writes_to(&self, resource: &str) -> impl Iterator<Item = Seen<'h, ApiWrite>> {
        self.writes
            .iter()
            .copied()
            .filter(move |write| write.resource == resource && write.succeeded())
    }

    /// The earliest time after which the drain was to wait for nothing.
    pub fn deadline(&self) -> Option<Timestamp> {
        self.claim.states.iter().filter_map(|claim| deadline_of(claim)).min()
    }

    pub fn has_termination_grace(&self) -> bool {
        self.claim.last().is_some_and(|claim| claim.termination_grace.is_some())
    }

    /// Only then does a deletion go by way of the Node and its drain.
    pub fn was_deleted_once_registered(&self) -> bool {
        let moments = self.reached(Milestone::Registered).zip(self.reached(Milestone::Deleting));
        moments.is_some_and(|(registered, deleted)| registered < deleted)
    }

    /// While the Node had the taint of a disruption.
    pub fn tainted(&self) -> Spans {
        self.node.spans(|node| node.has_taint(keys::DISRUPTED_TAINT))
    }

    /// While it was picked by a command or being deleted.
    pub(crate) fn leaving(&self) -> Spans {
        let deleted = self.when(Milestone::Deleting).map(|from| Span::until(from, None));
        self.tainted().into_iter().chain(deleted).collect()
    }

    /// While a command could have wanted the node.
    pub fn eligible(&self) -> impl Iterator<Item = Span> {
        let eligible = self.claim.spans(|claim| {
            claim.meta.deleting.is_none()
                && claim.conditions.is_true(Conditions::INITIALIZED)
                && (claim.conditions.is_true(Conditions::DRIFTED)
                    || claim.conditions.is_true(Conditions::CONSOLIDATABLE))
        });
        eligible.into_iter()
    }

    /// While the Node had `do-not-disrupt`.
    pub fn do_not_disrupt(&self) -> Spans {
        self.node.spans(|node| node.meta.annotation(keys::DO_NOT_DISRUPT) == Some("true"))
    }
}

pub fn deadline_of(claim: &Claim) -> Option<Timestamp> {
    claim
        .termination_deadline()
        .or_else(|| Some(claim.meta.deleting?.plus(claim.termination_grace?)))
}

/// A table's row or a fragment has no UID, and what it lacks was merely not shown.
pub fn is_complete(claim: &Claim) -> bool {
    !claim.meta.uid.is_empty()
}

/// Whether the object itself was given, perhaps trimmed, and not just its row or its conditions.
pub fn is_manifest(claim: &Claim) -> bool {
    is_complete(claim) || claim.node_class.is_some()
}

pub fn names_no_node(line: &LogLine) -> bool {
    line.claim.is_none() && line.node.is_none()
}
