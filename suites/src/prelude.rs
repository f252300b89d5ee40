//! What every scenario has at hand.

pub use futures::future::try_join_all;
pub use plumbline_fixtures::{
    self as fixtures, Consolidate, PoolSpec, WorkloadKind, WorkloadSpec, expression, mins, secs,
};
pub use plumbline_history::{
    Action, Boot, CallOutcome, CapacityType, Conditions, Fault, FaultEffect, InstanceId,
    InstanceState, Milestone, Notice, Status, Verb, keys,
};
pub use plumbline_invariants::*;
pub use plumbline_world::{Capability::*, *};
pub use serde_json::json;

pub(crate) use crate::{arrange, catalogue::register as scenario};

/// Longer than one round of the disruption loop, which runs every 10 s.
pub const DRIFT_ROUND: jiff::SignedDuration = secs(13);
/// As [`DRIFT_ROUND`], with the 15 s for which consolidation holds a decision before it acts.
pub const CONSOLIDATION_ROUND: jiff::SignedDuration = secs(29);
/// Longer than the 20 s for which a node is left alone after a pod was meant for it.
pub const NOMINATION: jiff::SignedDuration = secs(21);

/// Reasons for [`Scenario::because`] that several scenarios share.
pub const EXACT_PRICES: &str =
    "it relies on exact prices, which a real one sets by region and changes";
pub const EXACT_FIT: &str =
    "it fills a node exactly, and a real node's image and daemons take a share that varies";
