use base64::prelude::{BASE64_STANDARD, Engine};
use plumbline_fake_aws::{
    ACCOUNT_ID, REGION,
    wire::{Answer, Call},
};
use serde_json::{Value, json};

use super::{last_segment, not_found, page};
use crate::{account::Account, cluster::Cluster};

/// EKS promises no order.
const VERSIONS: [(&str, &str); 6] = [
    ("1.36", "STANDARD_SUPPORT"),
    ("1.34", "EXTENDED_SUPPORT"),
    ("1.37", "STANDARD_SUPPORT"),
    ("1.35", "STANDARD_SUPPORT"),
    ("1.31", "EXTENDED_SUPPORT"),
    ("1.25", "UNSUPPORTED"),
];

pub fn answer(account: &Account, call: &Call, action: &str) -> Option<Answer> {
    match action {
        "DescribeClusterVersions" => {
            let versions = VERSIONS
                .map(|(name, status)| json!({"clusterVersion": name, "versionStatus": status}));
            let (versions, next) = page(versions, call.params.text("nextToken"));
            Some(Ok(json!({"clusterVersions": versions, "nextToken": next}).into()))
        }
        "DescribeCluster" => {
            let name = last_segment(&call.path);
            let described = account.lock().clusters.get(name).map(describe);
            Some(described.map(Into::into).ok_or_else(|| not_found(name)))
        }
        _ => None,
    }
}

fn describe(cluster: &Cluster) -> Value {
    json!({"cluster": {
        "name": cluster.name,
        "arn": format!("arn:aws:eks:{REGION}:{ACCOUNT_ID}:cluster/{}", cluster.name),
        "status": "ACTIVE",
        "version": "1.34",
        "endpoint": cluster.url,
        "certificateAuthority": {"data": BASE64_STANDARD.encode(&cluster.ca_pem)},
        "kubernetesNetworkConfig": {"ipFamily": "ipv4", "serviceIpv4Cidr": "10.100.0.0/16"},
    }})
}
