//! Histories of real releases.

use std::{collections::BTreeSet, fs, path::Path};

use plumbline_history::{Event, Header, Source};

use crate::*;

/// What these scenarios provoke, some only on the release with their bug. No other has a trouble,
/// other than the note of a drift.
const PROVOKED: &[(&str, &[TroubleKind])] = &[
    ("api_faults.replacement_refused", &[UnknownError]),
    ("api_faults.status_writes_fail", &[ClusterSync, UnknownError]),
    ("claims.class_made_again", &[ClassNotReady]),
    ("claims.node_without_provider_id", &[UnknownError]),
    ("claims.node_without_taint", &[UnknownError]),
    ("claims.too_few_types", &[ClusterSync, NoCapacity, UnknownError]),
    ("cloud_faults.no_capacity_respelled", &[NoCapacity, Unschedulable]),
    ("known_issues.claim_deleted_during_create", &[ClusterSync]),
    ("known_issues.pool_starves_another", &[Churn, UnknownError]),
    ("known_issues.static_pool_crash", &[ControllerCrash, UnknownError]),
    ("provisioning.daemon_host_port", &[Unschedulable]),
    ("provisioning.overlay_beside_broken_pool", &[ClassNotReady, Unschedulable, UnknownError]),
    ("provisioning.preferred_host", &[Unschedulable]),
    // Its pod comes a moment before its pool is Ready, and the log alone does not show that end.
    ("provisioning.soft_eviction", &[ClassNotReady, Unschedulable]),
    ("repair.not_ready", &[DisruptionBlocked]),
    ("storage.spread_forbids_zone", &[Unschedulable]),
    ("storage.volume_claim_deleting", &[Unschedulable]),
    ("storage.volume_taken", &[Unschedulable]),
];

#[test]
fn only_a_scenario_that_provokes_a_trouble_has_one() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/histories");
    let releases = fs::read_dir(root).unwrap().flat_map(|it| fs::read_dir(it.unwrap().path()));
    let mut seen = BTreeSet::new();
    for path in releases.flatten().map(|it| it.unwrap().path()) {
        let whole = History::open(&path).unwrap();
        let lines = whole.records.iter().filter(|it| matches!(it.event, Event::Log(_)));
        let header = Header { coverage: [Source::Log].into(), ..Header::default() };
        let log = History { header, records: lines.cloned().collect() };
        let name = path.file_name().unwrap().to_str().unwrap().trim_end_matches(".jsonl.gz");
        let kinds = [whole, log].map(|it| troubles(&it)).concat().into_iter().map(|it| it.kind);
        seen.extend(kinds.filter(|kind| *kind != DriftReason).map(|kind| (name.to_owned(), kind)));
    }
    let expected =
        PROVOKED.iter().flat_map(|(name, kinds)| kinds.iter().map(|it| (name.to_string(), *it)));
    assert_eq!(seen, expected.collect());
}
