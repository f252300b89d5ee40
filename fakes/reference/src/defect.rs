//! Seeded defects. Each is one branch in the code, found by searching for its constant.

use serde::Serialize;

/// The environment variable that names the defect to carry.
pub const DEFECT_VARIABLE: &str = "PLUMBLINE_DEFECT";

/// A deliberate fault, and what must catch it. It has either a scenario or a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Defect {
    pub name: &'static str,
    pub summary: &'static str,
    pub invariant: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scenario: Option<&'static str>,
    /// The path of a fault plan in the repository.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<&'static str>,
}

pub const DEFECTS: &[Defect] = &[
    EARLY_DELETE,
    STUCK_FINALIZER,
    LEAKED_INSTANCE,
    IGNORED_INTERRUPTION,
    KEPT_UNJOINED_CLAIM,
    BUDGET_OVERRUN,
    FORGETFUL_RESTART,
];

pub(crate) const EARLY_DELETE: Defect = Defect {
    name: "early-delete",
    summary: "Deletes a drifted claim before its replacement is initialized",
    invariant: "replacement-before-drain",
    scenario: Some("replacement::slow_replacement"),
    plan: None,
};

pub(crate) const STUCK_FINALIZER: Defect = Defect {
    name: "stuck-finalizer",
    summary: "Never removes the finalizer of a deleted claim",
    invariant: "deletion-finishes",
    scenario: Some("finalizers::delete_running_claim"),
    plan: None,
};

pub(crate) const LEAKED_INSTANCE: Defect = Defect {
    name: "leaked-instance",
    summary: "Releases a deleted claim without terminating its instance",
    invariant: "instance-ends-before-claim",
    scenario: Some("finalizers::delete_running_claim"),
    plan: None,
};

pub(crate) const IGNORED_INTERRUPTION: Defect = Defect {
    name: "ignored-interruption",
    summary: "Consumes interruption messages without acting on them",
    invariant: "interruption-handled",
    scenario: Some("interruption::spot_warning"),
    plan: None,
};

pub(crate) const KEPT_UNJOINED_CLAIM: Defect = Defect {
    name: "kept-unjoined-claim",
    summary: "Keeps a claim whose instance never registers",
    invariant: "unjoined-claim-removed",
    scenario: Some("join::never_joins"),
    plan: None,
};

pub(crate) const BUDGET_OVERRUN: Defect = Defect {
    name: "budget-overrun",
    summary: "Disrupts one node more than the budget allows",
    invariant: "budget-respected",
    scenario: Some("budgets::drift_one_at_a_time"),
    plan: None,
};

pub(crate) const FORGETFUL_RESTART: Defect = Defect {
    name: "forgetful-restart",
    summary: "Forgets a launch that a crash interrupts, and never collects its instance",
    invariant: "stray-instance-collected",
    scenario: None,
    plan: Some("plans/forgetful-restart.yaml"),
};
