//! One file for each kind of trouble. The wordings are those of Karpenter v0.32 to v1.14.

mod access_denied;
mod churn;
mod class_not_ready;
mod cluster_sync;
mod controller_crash;
mod disruption_blocked;
mod drift_reason;
mod known_crashes;
mod limit_reached;
mod no_capacity;
mod routine;
mod scheduling_error;
mod unknown_error;
mod unschedulable;

use crate::{Trouble, fold::Context};

/// What the file of a kind starts from.
mod prelude {
    pub use jiff::SignedDuration;
    pub use plumbline_history::*;

    pub(crate) use crate::{
        Trouble, TroubleKind,
        fold::{Context, Explanation, Group, PASSING, Resolution},
        recovery::RETRIED_WITHIN,
        symptom::{Origin, Symptom},
        text::*,
    };
}

pub fn all(context: &Context) -> Vec<Trouble> {
    let kinds = [
        controller_crash::find,
        cluster_sync::find,
        access_denied::find,
        class_not_ready::find,
        no_capacity::find,
        limit_reached::find,
        unschedulable::find,
        churn::find,
        disruption_blocked::find,
        drift_reason::find,
        // Last, since it takes what the others have left.
        unknown_error::find,
    ];
    kinds.into_iter().flat_map(|find| find(context)).collect()
}
