//! Karpenter's own timers, none of which can be configured.

use jiff::SignedDuration;

use crate::time::{mins, secs};

pub const LAUNCH_TIMEOUT: SignedDuration = mins(5);
pub const REGISTRATION_TIMEOUT: SignedDuration = mins(15);
/// The longest wait between two tries at a launch.
pub const LAUNCH_BACKOFF: SignedDuration = mins(1);

/// The default of the longest time for which pending pods are gathered.
pub const LONGEST_BATCH: SignedDuration = secs(10);
/// The longest that kube-scheduler waits before it tries a pod again.
pub const SCHEDULER_BACKOFF: SignedDuration = secs(10);

pub const DISRUPTION_POLL: SignedDuration = secs(10);
/// How long a node is left alone after a pod was meant for it.
pub const NOMINATION: SignedDuration = secs(20);
/// How long consolidation holds a decision before it checks it again.
pub const VALIDATION: SignedDuration = secs(15);
/// From choosing candidates to starting the command: the longest search, then validation.
pub const LONGEST_DECISION: SignedDuration = secs(3 * 60 + 15);

/// The shortest drain, and one poll of the instance each for the Node and the claim.
pub const TERMINATION_POLLS: SignedDuration = secs(15);
/// How long after its `deletionTimestamp` a pod is still awaited.
pub const STUCK_POD: SignedDuration = mins(1);

pub const COLLECTION_POLL: SignedDuration = mins(2);
/// The age below which an instance without a claim is taken for a launch in flight.
pub const STRAY_AGE: SignedDuration = secs(30);

pub const MESSAGE_VISIBILITY: SignedDuration = secs(20);
pub const OFFERING_BLOCK: SignedDuration = mins(3);

/// Starting up, or waiting out the last leader's lease.
pub const TAKEOVER: SignedDuration = secs(20);
pub const ZONAL_SHIFT_POLL: SignedDuration = secs(30);

/// How long node repair takes to look again at a node whose pool was too unhealthy.
pub const REPAIR_RETRY: SignedDuration = mins(5);

/// How long node repair tolerates a condition that is not True, if it ever acts on it.
pub fn repair_toleration(condition: &str) -> Option<SignedDuration> {
    match condition {
        "AcceleratedHardwareReady" => Some(mins(10)),
        "Ready" | "StorageReady" | "NetworkingReady" | "KernelReady" | "ContainerRuntimeReady" => {
            Some(mins(30))
        }
        _ => None,
    }
}
