//! The list of invariants. A new one needs its file and a line here.

use crate::{Invariant, check::Check};

macro_rules! catalog {
    ($($topic:ident::$file:ident::$name:ident,)*) => {
        $(pub use crate::$topic::$file::$name;)*

        /// Every invariant, by topic.
        pub fn all() -> &'static [Invariant] {
            &[$($name),*]
        }

        /// In the order of [`all`].
        pub(crate) const CHECKS: &[&[Check]] = &[$(crate::$topic::$file::CHECKS),*];
    };
}

catalog! {
    join::instance_joins::INSTANCE_JOINS,
    join::node_initializes::NODE_INITIALIZES,
    join::unjoined_claim_removed::UNJOINED_CLAIM_REMOVED,
    join::conditions_in_order::CONDITIONS_IN_ORDER,
    join::progress_is_kept::PROGRESS_IS_KEPT,
    join::one_instance_per_claim::ONE_INSTANCE_PER_CLAIM,
    join::node_synced_at_registration::NODE_SYNCED_AT_REGISTRATION,
    join::initialized_only_when_ready::INITIALIZED_ONLY_WHEN_READY,
    replacement::replacement_before_drain::REPLACEMENT_BEFORE_DRAIN,
    replacement::replacement_ready_at_eviction::REPLACEMENT_READY_AT_EVICTION,
    replacement::failed_command_spares_node::FAILED_COMMAND_SPARES_NODE,
    replacement::drift_is_acted_on::DRIFT_IS_ACTED_ON,
    replacement::taint_kept_while_deleting::TAINT_KEPT_WHILE_DELETING,
    finalizers::finalizer_before_launch::FINALIZER_BEFORE_LAUNCH,
    finalizers::instance_ends_before_claim::INSTANCE_ENDS_BEFORE_CLAIM,
    finalizers::released_in_order::RELEASED_IN_ORDER,
    finalizers::deletion_finishes::DELETION_FINISHES,
    finalizers::deletion_completes::DELETION_COMPLETES,
    finalizers::deletion_has_cause::DELETION_HAS_CAUSE,
    finalizers::nothing_leaks::NOTHING_LEAKS,
    interruption::interruption_handled::INTERRUPTION_HANDLED,
    interruption::interrupted_offering_avoided::INTERRUPTED_OFFERING_AVOIDED,
    termination::evicts_only_from_tainted_node::EVICTS_ONLY_FROM_TAINTED_NODE,
    termination::drain_tiers_in_order::DRAIN_TIERS_IN_ORDER,
    termination::protected_pod_not_evicted::PROTECTED_POD_NOT_EVICTED,
    termination::forced_delete_keeps_grace::FORCED_DELETE_KEEPS_GRACE,
    termination::drained_before_terminate::DRAINED_BEFORE_TERMINATE,
    termination::terminates_only_released::TERMINATES_ONLY_RELEASED,
    disruption::budget_respected::BUDGET_RESPECTED,
    disruption::protected_node_spared::PROTECTED_NODE_SPARED,
    disruption::protected_pod_spares_node::PROTECTED_POD_SPARES_NODE,
    disruption::only_eligible_disrupted::ONLY_ELIGIBLE_DISRUPTED,
    collection::expired_claim_deleted::EXPIRED_CLAIM_DELETED,
    collection::dead_instance_claim_collected::DEAD_INSTANCE_CLAIM_COLLECTED,
    collection::stray_instance_collected::STRAY_INSTANCE_COLLECTED,
    controller::controller_stays_up::CONTROLLER_STAYS_UP,
    controller::scaling_resumes::SCALING_RESUMES,
    controller::upgrade_leaves_nodes_alone::UPGRADE_LEAVES_NODES_ALONE,
    controller::scenario_checks::SCENARIO_CHECKS,
}
