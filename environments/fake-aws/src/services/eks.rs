use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::unknown_action;
use crate::{
    ACCOUNT_ID, REGION,
    account::Account,
    wire::{Answer, ApiError, Call},
};

pub fn answer(account: &Account, call: &Call) -> Answer {
    if call.action != "DescribeCluster" {
        return Err(unknown_action(call));
    }
    let name = call.segment(1);
    if name != account.settings.cluster_name {
        let message = format!("No cluster found for name: {name}.");
        return Err(ApiError::new("ResourceNotFoundException", message).with_status(404));
    }
    Ok(json!({"cluster": cluster(account)}).into())
}

pub fn cluster_arn(name: &str) -> String {
    format!("arn:aws:eks:{REGION}:{ACCOUNT_ID}:cluster/{name}")
}

fn cluster(account: &Account) -> Value {
    let settings = &account.settings;
    let name = &settings.cluster_name;
    json!({
        "name": name,
        "arn": cluster_arn(name),
        "status": "ACTIVE",
        "version": settings.minor_version(),
        "endpoint": settings.cluster_endpoint,
        "certificateAuthority": {"data": BASE64_STANDARD.encode(&settings.cluster_ca)},
        "kubernetesNetworkConfig": {"ipFamily": "ipv4", "serviceIpv4Cidr": settings.service_cidr},
    })
}
