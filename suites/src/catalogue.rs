//! Gathers the scenarios, so that a new one needs only its file and its `mod` line.

use plumbline_world::Scenario;

/// It leads, so that the first verdict comes soon.
const SIMPLEST: &str = "join::one_node";

/// Those that wait longest come first, so that a run does not end on one of them alone.
const SUITE_ORDER: &[&str] = &[
    "api_faults",
    "budgets",
    "consolidation",
    "chaos",
    "collection",
    "controller",
    "upgrade",
    "static_pools",
    "replacement",
    "drift",
    "termination",
    "expiration",
    "repair",
    "cloud_faults",
    "diagnosis",
    "interruption",
    "finalizers",
    "join",
    "storage",
    "claims",
    "provisioning",
    "images",
    "scale",
    "known_issues",
];

pub(crate) struct Registered(pub &'static Scenario);

inventory::collect!(Registered);

/// Declares the file's `SCENARIO`, whose body is its `run`, and puts it in the catalogue.
macro_rules! register {
    ($profile:ident, $summary:literal) => {{
        inventory::submit!($crate::catalogue::Registered(&SCENARIO));
        plumbline_world::scenario!($profile, $summary)
    }};
}
pub(crate) use register;

/// Every scenario, in the order in which a run starts them.
pub fn catalogue() -> Vec<Scenario> {
    let mut scenarios: Vec<_> = inventory::iter::<Registered>().map(|it| *it.0).collect();
    scenarios.sort_by_key(|scenario| {
        let name = scenario.name();
        let suite = SUITE_ORDER.iter().position(|&suite| name.split("::").next() == Some(suite));
        (name != SIMPLEST, suite, name)
    });
    scenarios
}
