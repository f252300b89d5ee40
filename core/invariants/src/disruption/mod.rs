//! Which nodes a command may pick, and what that does to workloads and to the bill.

pub(crate) mod budgets;
pub(crate) mod obstacles;

use crate::prelude::*;

const TOPIC: &str = "disruption";

crate::catalog::invariants! {
    budget_respected::BUDGET_RESPECTED,
    protected_node_spared::PROTECTED_NODE_SPARED,
    protected_pod_spares_node::PROTECTED_POD_SPARES_NODE,
    only_eligible_disrupted::ONLY_ELIGIBLE_DISRUPTED,
    workloads_stay_up::WORKLOADS_STAY_UP,
    consolidation_saves::CONSOLIDATION_SAVES,
    nothing_starves::NOTHING_STARVES,
}

/// The first span, long enough for a pass of the controller, in which a command could have
/// wanted the node but `protected` applied and none picked it.
fn left_alone(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    protected: &Spans,
) -> Option<Span> {
    let mut spans =
        timeline.eligible().flat_map(|eligible| protected.within(eligible.ending_by(history.end)));
    spans.find(|span| {
        let first_pass = Span::new(span.from, span.from.plus(DISRUPTION_POLL));
        first_pass.to <= span.to && !timeline.tainted().touch(first_pass)
    })
}
