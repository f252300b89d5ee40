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

pub const ALL: &[PastBug] = &[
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

#[test]
fn each_is_named_and_is_all_that_is_red_on_the_broken_release() {
    for bug in ALL {
        let findings = violations(recorded(&format!("{}/{}", bug.broken, bug.scenario)));
        let names_it =
            |it: &Finding| it.invariant == bug.caught_by.name && it.message.contains(bug.upstream);
        assert!(!findings.is_empty() && findings.iter().all(names_it), "{findings:#?}");
    }
}

#[test]
fn each_is_green_on_the_fixed_release() {
    for bug in ALL {
        let history = recorded(&format!("{}/{}", bug.fixed, bug.scenario));
        assert_eq!(judge(history).verdict, Verdict::Held, "{}", bug.upstream);
    }
}

#[test]
fn the_manual_lists_each() {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/reference/past-bugs.md");
    let page = fs::read_to_string(page).unwrap();
    for PastBug { upstream, caught_by, scenario, broken, fixed } in ALL {
        let cells = [upstream, caught_by.name, &scenario.replace('.', "::"), broken, fixed];
        let has_all = |row: &str| cells.iter().all(|cell| row.contains(cell));
        assert!(page.lines().any(has_all), "docs/reference/past-bugs.md has no row with {cells:?}");
    }
}
