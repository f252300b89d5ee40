//! Fixed bugs of Karpenter: red on a release that had them, and green on one that does not.

use super::*;

pub struct PastBug {
    upstream: &'static str,
    pub caught_by: Invariant,
    scenario: &'static str,
    broken: &'static str,
    fixed: &'static str,
}

const fn bug(
    upstream: &'static str,
    caught_by: Invariant,
    scenario: &'static str,
    [broken, fixed]: [&'static str; 2],
) -> PastBug {
    PastBug { upstream, caught_by, scenario, broken, fixed }
}

/// The finding names these.
const NAMED: &[PastBug] = &[
    bug("core#1578", DELETION_FINISHES, "finalizers.respelled_quantity", ["v1.0.3", "v1.0.4"]),
    bug("core#1578", DELETION_FINISHES, "cloud_faults.no_capacity_respelled", ["v1.0.3", "v1.0.4"]),
    bug(
        "core#1721",
        INSTANCE_ENDS_BEFORE_CLAIM,
        "finalizers.delete_during_launch",
        ["v1.0.4", "v1.14.0"],
    ),
    bug("core#2300", DRIFT_IS_ACTED_ON, "api_faults.replacement_refused", ["v1.4.0", "v1.14.0"]),
    bug("core#2423", DRIFT_IS_ACTED_ON, "drift.empty_node", ["v1.6.2", "v1.14.0"]),
    bug("core#2316", DELETION_FINISHES, "termination.pod_already_stopping", ["v1.0.4", "v1.14.0"]),
    bug("core#1478", DRAIN_TIERS_IN_ORDER, "termination.drain_tiers", ["v1.0.4", "v1.14.0"]),
    bug("core#1991", CONDITIONS_IN_ORDER, "claims.node_without_taint", ["v1.0.4", "v1.14.0"]),
    bug(
        "core#2307",
        ONE_INSTANCE_PER_CLAIM,
        "api_faults.status_writes_fail",
        ["v1.4.0", "v1.14.0"],
    ),
    bug(
        "core#1370",
        TAINT_KEPT_WHILE_DELETING,
        "api_faults.node_delete_stalls",
        ["v1.0.4", "v1.14.0"],
    ),
    bug("core#2507", DELETION_HAS_CAUSE, "claims.node_without_provider_id", ["v1.0.4", "v1.14.0"]),
    bug("core#3038", FORCED_DELETE_KEEPS_GRACE, "repair.not_ready", ["v1.12.1", "v1.14.0"]),
];

/// Nothing in a history tells these from another bug with the same symptom.
const UNNAMED: &[PastBug] = &[
    bug("core#1727", SCENARIO_CHECKS, "provisioning.daemon_terms", ["v1.0.4", "v1.14.0"]),
    bug("core#2033", SCENARIO_CHECKS, "termination.no_room_for_blocked_pod", ["v1.0.4", "v1.14.0"]),
    bug("core#2102", SCENARIO_CHECKS, "provisioning.daemon_host_port", ["v1.0.4", "v1.14.0"]),
    bug("core#2182", POD_GETS_NODE, "provisioning.preferred_host", ["v1.4.0", "v1.14.0"]),
    bug("aws#8074", SCENARIO_CHECKS, "claims.class_made_again", ["v1.4.0", "v1.14.0"]),
    bug("core#2379", SCENARIO_CHECKS, "drift.two_pod_budgets", ["v1.4.0", "v1.14.0"]),
    bug("core#2487", SCENARIO_CHECKS, "storage.volume_taken", ["v1.4.0", "v1.14.0"]),
    bug("core#2488", SCENARIO_CHECKS, "storage.volume_claim_deleting", ["v1.4.0", "v1.14.0"]),
    bug("core#2780", SCENARIO_CHECKS, "storage.spread_forbids_zone", ["v1.8.6", "v1.14.0"]),
    bug("aws#8565", POD_GETS_NODE, "provisioning.soft_eviction", ["v1.8.6", "v1.14.0"]),
    bug("core#2840", SCENARIO_CHECKS, "static_pools.deleted_in_foreground", ["v1.8.6", "v1.14.0"]),
    bug(
        "core#3002",
        POD_GETS_NODE,
        "provisioning.overlay_beside_broken_pool",
        ["v1.12.1", "v1.14.0"],
    ),
    bug("core#3022", SCENARIO_CHECKS, "provisioning.host_port_burst", ["v1.12.1", "v1.14.0"]),
    bug("aws#9170", POD_GETS_NODE, "claims.too_few_types", ["v1.12.1", "v1.14.0"]),
    bug(
        "core#2161",
        SCENARIO_CHECKS,
        "provisioning.daemon_for_joined_nodes",
        ["v1.12.1", "v1.14.0"],
    ),
];

pub fn all() -> impl Iterator<Item = &'static PastBug> {
    NAMED.iter().chain(UNNAMED)
}

#[test]
fn an_unnamed_bug_is_red_by_its_invariant_and_no_other_general_one() {
    for bug in UNNAMED {
        let findings = violations(recorded(&format!("{}/{}", bug.broken, bug.scenario)));
        let is_its = |it: &Finding| it.invariant == bug.caught_by.name;
        let is_general = |it: &&Finding| it.invariant != SCENARIO_CHECKS.name;
        assert!(findings.iter().any(is_its), "{}: {findings:#?}", bug.upstream);
        assert!(findings.iter().filter(is_general).all(is_its), "{findings:#?}");
    }
}

#[test]
fn a_named_bug_is_all_that_is_red_on_the_broken_release() {
    for bug in NAMED {
        let findings = violations(recorded(&format!("{}/{}", bug.broken, bug.scenario)));
        let names_it =
            |it: &Finding| it.invariant == bug.caught_by.name && it.message.contains(bug.upstream);
        assert!(!findings.is_empty() && findings.iter().all(names_it), "{findings:#?}");
    }
}

#[test]
fn each_is_green_on_the_fixed_release() {
    for bug in all() {
        let history = recorded(&format!("{}/{}", bug.fixed, bug.scenario));
        assert_eq!(judge(history).verdict, Verdict::Held, "{}", bug.upstream);
    }
}

#[test]
fn the_manual_lists_each() {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/reference/past-bugs.md");
    let page = fs::read_to_string(page).unwrap();
    for PastBug { upstream, caught_by, scenario, broken, fixed } in all() {
        let cells = [upstream, caught_by.name, &scenario.replace('.', "::"), broken, fixed];
        let has_all = |row: &str| cells.iter().all(|cell| row.contains(cell));
        assert!(page.lines().any(has_all), "docs/reference/past-bugs.md has no row with {cells:?}");
    }
}
