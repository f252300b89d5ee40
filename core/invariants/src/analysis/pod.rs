//! A pod on a node, as a drain sees it.

use jiff::{SignedDuration, Timestamp};
use plumbline_history::*;

use super::{IndexedHistory, ObjectHistories, ObjectHistory, Seen, sent};
use crate::{time::*, timers::STUCK_POD};

pub struct BoundPod<'h> {
    /// Its first state on the node.
    pub bound: Seen<'h, Pod>,
    pub object: ObjectHistory<'h, Pod>,
    /// The autoscaler's evictions and deletes of it, refused ones too.
    pub writes: Vec<Seen<'h, ApiWrite>>,
}

impl<'h> BoundPod<'h> {
    pub fn name(&self) -> &'h str {
        &self.bound.value.meta.name
    }

    /// Its eviction. Where requests are not recorded, anyone could have asked for it.
    pub fn eviction(&self, history: &IndexedHistory) -> Option<Moment> {
        if history.covers(&[Source::ApiWrites]) {
            let write =
                self.writes.iter().find(|it| it.resource == "pods/eviction" && it.succeeded())?;
            return Some(sent(*write));
        }
        let evicted = |pod: &Pod| pod.disruption_reason.as_deref() == Some("EvictionByEvictionAPI");
        // The time of one that a watch did not see happen is unknown.
        let state = if history.is_watch() {
            self.object.turned(evicted)
        } else {
            self.object.find(evicted)
        };
        state.map(|state| state.moment())
    }

    /// The state that a request to evict or delete it caused, whose place among other changes is
    /// exact. It is the request itself if the pod was already on its way out.
    pub fn effect_of(&self, request: Moment) -> Moment {
        let deleting = self.object.find(|pod| pod.meta.deleting.is_some()).map(|it| it.moment());
        let caused = Span::new(request.at, request.at.plus(SKEW));
        deleting.or(self.object.gone).filter(|it| caused.contains(it.at)).unwrap_or(request)
    }

    /// The autoscaler's deletes, which bypass the Eviction API.
    pub fn deletes(&self) -> impl Iterator<Item = Seen<'h, ApiWrite>> {
        self.writes.iter().copied().filter(|write| write.verb == Verb::Delete && !write.injected)
    }

    /// A drain takes tier 0 first and tier 3 last.
    pub fn tier(&self) -> u8 {
        let critical = matches!(
            self.bound.priority_class.as_deref(),
            Some("system-cluster-critical" | "system-node-critical")
        );
        2 * u8::from(critical) + u8::from(self.bound.is_owned_by("DaemonSet"))
    }

    /// When it was first found unschedulable. No node is launched for a DaemonSet's pod.
    pub fn unschedulable_at(&self) -> Option<Timestamp> {
        let waits =
            |pod: &Pod| pod.node.is_none() && pod.unschedulable && !pod.is_owned_by("DaemonSet");
        Some(self.object.find(waits)?.at)
    }

    pub fn ready_at(&self) -> Option<Timestamp> {
        Some(self.object.find(|pod| pod.node.is_some() && pod.ready)?.at)
    }

    /// When its deletion began, unless it had finished by then or a drain leaves it alone.
    pub fn deleted_at(&self) -> Option<Timestamp> {
        let deleting = self.object.find(|pod| pod.meta.deleting.is_some());
        let deleted = deleting.map(|it| it.moment()).or(self.object.gone)?;
        let was_running = self.ended().is_none_or(|ended| deleted.record <= ended.record);
        (was_running && !self.bound.tolerates_disruption).then_some(deleted.at)
    }

    /// When it finished or was gone.
    pub fn ended(&self) -> Option<Moment> {
        self.object.find(Pod::is_terminal).map(|it| it.moment()).or(self.object.gone)
    }

    /// While a drain would wait for it.
    pub fn awaited(&self) -> Spans {
        let given_up =
            |pod: &Pod| pod.meta.deleting.map_or(Timestamp::MAX, |end| end.plus(STUCK_POD));
        let periods = self.object.periods().filter(|(pod, _)| is_drainable(pod));
        periods.map(|(pod, span)| span.ending_by(given_up(&pod))).collect()
    }

    /// While it ran with an active `do-not-disrupt`.
    pub fn do_not_disrupt(&self) -> Spans {
        let periods = self.object.periods().filter(|(pod, _)| is_active(pod));
        periods
            .filter_map(|(pod, span)| Some(span.ending_by(do_not_disrupt_until(&pod)?)))
            .collect()
    }

    /// While it could have been evicted but for a PodDisruptionBudget that allowed nothing.
    pub fn held_by_budget(&self, budgets: &ObjectHistories<PodBudget>) -> Spans {
        let mut held = Vec::new();
        for budget in self.in_namespace(budgets) {
            for (pod, span) in self.object.periods() {
                if is_active(&pod) && is_drainable(&pod) {
                    let forbids = budget.spans(|budget| {
                        budget.selects(&pod) == Some(true)
                            && budget.disruptions_allowed == 0
                            && (pod.ready || !budget.always_allows_unready)
                    });
                    held.extend(forbids.within(span));
                }
            }
        }
        held.into_iter().collect()
    }

    /// While an eviction may have been ruled out: by `do-not-disrupt`, by a budget that allowed
    /// nothing, or for being under two.
    pub fn may_refuse_eviction(
        &self,
        history: &IndexedHistory,
    ) -> impl Iterator<Item = Span> + use<> {
        let budgets = &history.all.pod_budgets;
        let may_select = |budget: &PodBudget| {
            self.object.find(|pod| budget.selects(pod) != Some(false)).is_some()
        };
        let own: Vec<_> =
            self.in_namespace(budgets).filter(|it| it.find(may_select).is_some()).collect();
        let refuses = |budget: &PodBudget| own.len() > 1 || budget.disruptions_allowed == 0;
        let by_budget: Spans = own.iter().flat_map(|budget| budget.spans(refuses)).collect();
        let present = Span::until(self.bound.at, self.object.gone.map(|gone| gone.at));
        Vec::from_iter(by_budget.within(present).chain(self.do_not_disrupt())).into_iter()
    }

    fn in_namespace<'a, 'b>(
        &'a self,
        budgets: &'a ObjectHistories<'b, PodBudget>,
    ) -> impl Iterator<Item = &'a ObjectHistory<'b, PodBudget>> {
        let namespace = self.bound.meta.namespace();
        budgets.iter().filter(move |budget| budget.states[0].meta.namespace() == namespace)
    }

    /// Whether it kept the node from being empty for the whole of `window`.
    pub fn occupies(&self, window: Span) -> bool {
        self.object.throughout(window, |pod| {
            is_active(pod)
                && !pod.is_owned_by("DaemonSet")
                && !pod.is_owned_by("Node")
                && eviction_cost(pod) > 0.0
        })
    }
}

pub fn is_drainable(pod: &Pod) -> bool {
    pod.node.is_some()
        && !pod.is_terminal()
        && !pod.tolerates_disruption
        && !pod.is_owned_by("Node")
}

fn is_active(pod: &Pod) -> bool {
    pod.node.is_some() && !pod.is_terminal() && pod.meta.deleting.is_none()
}

pub fn do_not_disrupt_until(pod: &Pod) -> Option<Timestamp> {
    match pod.meta.annotation(keys::DO_NOT_DISRUPT)? {
        "true" => Some(Timestamp::MAX),
        text => {
            let length = text.parse::<SignedDuration>().ok().filter(SignedDuration::is_positive)?;
            Some(pod.started.map_or(Timestamp::MAX, |started| started.plus(length)))
        }
    }
}

fn eviction_cost(pod: &Pod) -> f64 {
    let stated = pod.meta.annotation("controller.kubernetes.io/pod-deletion-cost");
    let stated: f64 = stated.and_then(|cost| cost.parse().ok()).unwrap_or_default();
    1.0 + stated / 2f64.powi(27) + f64::from(pod.priority) / 2f64.powi(25)
}
