//! Folders that `collect` wrote.

use std::fs;

use plumbline_evidence::{Evidence, EvidenceError, Options};
use plumbline_history::History;
use serde_json::json;

use crate::{finish, time};

/// Two folders, of which only the first is a collection.
fn read(version: u32) -> Result<History, EvidenceError> {
    let root = tempfile::tempdir().unwrap();
    for (folder, created) in [("a", "2026-01-05T10:00:09Z"), ("b", "2026-01-05T08:00:00Z")] {
        let metadata = json!({"name": folder, "uid": folder, "creationTimestamp": created});
        fs::create_dir(root.path().join(folder)).unwrap();
        let node = json!({"kind": "Node", "metadata": metadata}).to_string();
        fs::write(root.path().join(folder).join("nodes.jsonl"), node).unwrap();
    }
    let collection = json!({
        "format": "plumbline-collection", "version": version, "captured": "2026-01-05T10:00:00Z",
        "since": "PT2H", "karpenter": "v1.14.0", "kubernetes": "v1.34.3", "anonymized": false,
        "unread": ["no permission to list pods"], "files": ["nodes.jsonl"],
    });
    fs::write(root.path().join("a/collection.json"), collection.to_string()).unwrap();
    let mut evidence = Evidence::default();
    evidence.add_path(root.path())?;
    Ok(finish(evidence, &Options::default())?.0)
}

#[test]
fn a_collection_dates_its_own_files_even_if_a_clock_in_them_is_ahead() {
    let history = read(1).unwrap();
    let times = Vec::from_iter(history.records.iter().map(|record| record.at));
    assert_eq!(times, ["2026-01-05T08:00:00Z", "2026-01-05T10:00:00Z"].map(time));
    assert_eq!(history.header.autoscaler.to_string(), "Karpenter v1.14.0");
    assert_eq!(history.header.unread, ["no permission to list pods"]);
}

#[test]
fn a_newer_collection_is_refused_by_name() {
    let error = read(2).unwrap_err().to_string();
    assert!(error.contains("a/collection.json") && error.contains("upgrade Plumbline"), "{error}");
}
