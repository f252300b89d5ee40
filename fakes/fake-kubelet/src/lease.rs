use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta, OwnerReference},
};
use kube::{Api, Client, api::PostParams};

use crate::retry::until_answered;

const RENEWAL: Duration = Duration::from_secs(5);
const DURATION_SECONDS: i32 = 40;

/// Renews the Node's Lease for as long as it is polled.
pub async fn heartbeat(client: Client, node: &OwnerReference) {
    let leases = Api::<Lease>::namespaced(client, "kube-node-lease");
    let name = &node.name;
    let params = PostParams::default();
    let mut version = None;
    loop {
        // A PUT creates a missing Lease, and costs the API server less than a patch.
        let renew = || async { leases.replace(name, &params, &lease(node, version.clone())).await };
        let (stored, pause) = match until_answered(renew).await {
            Ok(renewed) => (Some(renewed), RENEWAL),
            Err(_) => (until_answered(|| leases.get(name)).await.ok(), RENEWAL / 10),
        };
        version = stored.and_then(|lease| lease.metadata.resource_version);
        tokio::time::sleep(pause).await;
    }
}

fn lease(node: &OwnerReference, resource_version: Option<String>) -> Lease {
    Lease {
        metadata: ObjectMeta {
            name: Some(node.name.clone()),
            // Karpenter v1.0 deletes a Lease that has no owner.
            owner_references: Some(vec![node.clone()]),
            resource_version,
            ..ObjectMeta::default()
        },
        spec: Some(LeaseSpec {
            holder_identity: Some(node.name.clone()),
            lease_duration_seconds: Some(DURATION_SECONDS),
            renew_time: Some(MicroTime(Timestamp::now())),
            ..LeaseSpec::default()
        }),
    }
}
