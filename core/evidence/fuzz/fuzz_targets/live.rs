//! The readers that a live run uses never panic.

#![no_main]

use plumbline_evidence::{kube_event, log_line, snapshot};
use plumbline_history::Kind::*;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    log_line(&String::from_utf8_lossy(bytes));
    let Ok(manifest) = serde_json::from_slice(bytes) else { return };
    let _ = kube_event(&manifest);
    for kind in [Claim, Node, Pod, Pool, NodeClass, Workload, PodBudget, VolumeAttachment] {
        let _ = snapshot(kind, &manifest, false);
    }
});
