use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Node;
use kube::{
    Api, Client,
    api::{Patch, PatchParams},
};
use plumbline_history::Status;
use serde_json::json;

use crate::with_timeout;

/// A kubelet writes these anew within seconds, and leaves all others as they are.
const THE_KUBELETS: [&str; 4] = ["Ready", "MemoryPressure", "DiskPressure", "PIDPressure"];

/// Writes a Node's condition as a monitoring agent would, as having changed `age` ago.
pub async fn report_condition(
    client: Client,
    node: &str,
    (condition, status): (&str, Status),
    age: SignedDuration,
) -> Result<()> {
    ensure!(
        !THE_KUBELETS.contains(&condition),
        "only a fake kubelet can be told to report {condition}"
    );
    let since = Timestamp::now().checked_sub(age).context("the age is out of range")?;
    let reported = json!({
        "type": condition,
        "status": format!("{status:?}"),
        "reason": "Plumbline",
        "lastTransitionTime": format!("{since:.0}"),
    });
    let patch = Patch::Strategic(json!({"status": {"conditions": [reported]}}));
    let (nodes, params) = (Api::<Node>::all(client), PatchParams::default());
    let patched = with_timeout(nodes.patch_status(node, &params, &patch)).await;
    patched.map(drop).with_context(|| format!("cannot report {condition} on {node}"))
}
