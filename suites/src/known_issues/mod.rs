//! Bugs that are open in a release. Each scenario says what its user wants, and is red until the fix.

use plumbline_history::Version;

mod claim_deleted_during_create;
mod consolidation_abandoned;
mod consolidation_stalls;
mod daemon_term_dropped;
mod deleting_replacement_counts;
mod eviction_conflict;
mod impossible_zone;
mod initialization_undone;
mod node_limit_overrun;
mod occupied_node_is_empty;
mod pool_starves_another;
mod reclaimed_node_lingers;
mod repair_missed;
mod savings_overestimated;
mod spot_warning_lost;
mod static_drift_loses_room;
mod static_pool_crash;
mod static_replacement_deleted;

/// The release on which every scenario of this suite is red.
#[doc(hidden)]
pub const KNOWN_ISSUES_RELEASE: Version = Version::new(1, 14, 0);
