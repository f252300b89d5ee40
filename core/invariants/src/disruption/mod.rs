//! Which nodes a command may pick.

pub mod budget_respected;
pub mod budgets;
pub mod only_eligible_disrupted;
pub mod protected_node_spared;
pub mod protected_pod_spares_node;

use crate::prelude::*;

const TOPIC: &str = "disruption";

/// The first stretch, long enough for a pass of the controller, in which a command could have
/// wanted the node but `protected` applied and none picked it.
fn spared(case: &Case, life: &Life, protected: &Spans) -> Option<Span> {
    let mut stretches =
        life.eligible().flat_map(|eligible| protected.within(eligible.ending_by(case.end)));
    stretches.find(|span| {
        let first_pass = Span::new(span.from, span.from.plus(DISRUPTION_POLL));
        first_pass.to <= span.to && !life.tainted().touch(first_pass)
    })
}
