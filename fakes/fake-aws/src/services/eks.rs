use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::unknown_action;
use crate::{
    Authentication,
    account::{
        Account,
        clusters::{AccessEntry, Cluster, NODE_GROUP, NODE_USERNAME},
        network::{ANYWHERE, VPC_ID},
    },
    wire::{Answer, ApiError, Call},
};

pub fn answer(account: &Account, call: &Call) -> Answer {
    call.params.allow_only(&[])?;
    let clusters = [&account.cluster, &account.other_cluster];
    let named = || cluster(account, &call.segment(1));
    let reply = match call.action.as_str() {
        "ListClusters" => json!({"clusters": clusters.map(|cluster| &cluster.name)}),
        "DescribeCluster" => json!({"cluster": describe(account, named()?)}),
        "ListAccessEntries" => {
            let entries = with_access_entries(named()?)?.access_entries.iter();
            json!({"accessEntries": entries.map(|it| &it.principal_arn).collect::<Vec<_>>()})
        }
        "DescribeAccessEntry" => {
            json!({"accessEntry": describe_entry(named()?, &call.segment(3))?})
        }
        _ => return Err(unknown_action(call)),
    };
    Ok(reply.into())
}

fn describe(account: &Account, cluster: &Cluster) -> Value {
    let Account { settings, network, .. } = account;
    let subnets = network.standard_subnets();
    json!({
        "name": cluster.name,
        "arn": cluster.arn(),
        "status": "ACTIVE",
        "version": settings.minor_version(),
        "endpoint": cluster.endpoint,
        "certificateAuthority": {"data": BASE64_STANDARD.encode(&cluster.ca)},
        "kubernetesNetworkConfig": {"ipFamily": "ipv4", "serviceIpv4Cidr": settings.service_cidr},
        "accessConfig": {"authenticationMode": cluster.authentication.to_string()},
        "zonalShiftConfig": {"enabled": true},
        "resourcesVpcConfig": {
            "vpcId": VPC_ID,
            "subnetIds": subnets.map(|subnet| &subnet.id).collect::<Vec<_>>(),
            "clusterSecurityGroupId": network.cluster_group_id,
            "securityGroupIds": [],
            "endpointPrivateAccess": true,
            "endpointPublicAccess": true,
            "publicAccessCidrs": [ANYWHERE.to_string()],
        },
    })
}

fn with_access_entries(cluster: &Cluster) -> Result<&Cluster, ApiError> {
    if cluster.authentication == Authentication::ConfigMap {
        let message = "The cluster's authentication mode must be API or API_AND_CONFIG_MAP.";
        return Err(ApiError::new("InvalidRequestException", message));
    }
    Ok(cluster)
}

pub fn cluster<'a>(account: &'a Account, name: &str) -> Result<&'a Cluster, ApiError> {
    let found = [&account.cluster, &account.other_cluster].into_iter().find(|it| it.name == name);
    found.ok_or_else(|| not_found(&format!("No cluster found for name: {name}.")))
}

pub fn access_entry<'a>(cluster: &'a Cluster, arn: &str) -> Result<&'a AccessEntry, ApiError> {
    let mut entries = with_access_entries(cluster)?.access_entries.iter();
    let entry = entries.find(|entry| entry.principal_arn == arn);
    entry.ok_or_else(|| not_found("The specified principalArn could not be found."))
}

fn describe_entry(cluster: &Cluster, principal: &str) -> Result<Value, ApiError> {
    let entry = access_entry(cluster, principal)?;
    let (username, groups) =
        if entry.is_for_nodes { (NODE_USERNAME, vec![NODE_GROUP]) } else { (principal, vec![]) };
    Ok(json!({
        "clusterName": cluster.name,
        "principalArn": principal,
        "type": entry.kind(),
        "username": username,
        "kubernetesGroups": groups,
    }))
}

fn not_found(message: &str) -> ApiError {
    ApiError::new("ResourceNotFoundException", message).with_status(404)
}
