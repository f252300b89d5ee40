//! Asks the API server beforehand, since a user who may create but not delete would leak nodes.

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec,
};
use kube::{
    Api, Client,
    api::{ApiResource, PostParams},
};
use plumbline_shared_cluster::with_timeout;

const READ: &[&str] = &["list", "watch"];
const MANAGE: &[&str] = &["list", "watch", "create", "patch", "delete"];

/// A scenario's namespace has a new name each time, so all are needed across the cluster.
const NEEDS: [(&str, &str, &[&str]); 10] = [
    ("", "namespaces", &["list", "create", "delete"]),
    ("", "nodes", &["list", "watch", "patch", "delete"]),
    ("", "pods", &["list", "watch", "create", "patch", "delete", "deletecollection"]),
    ("", "events", READ),
    ("apps", "deployments", MANAGE),
    ("policy", "poddisruptionbudgets", MANAGE),
    ("storage.k8s.io", "volumeattachments", READ),
    ("coordination.k8s.io", "leases", &["get", "create", "update", "delete"]),
    ("karpenter.sh", "nodepools", MANAGE),
    ("karpenter.sh", "nodeclaims", MANAGE),
];

pub async fn check(client: &Client, class: &ApiResource) -> Result<()> {
    let mut reviews = Vec::new();
    for (group, resource, verbs) in
        NEEDS.into_iter().chain([(&*class.group, &*class.plural, MANAGE)])
    {
        for verb in verbs {
            reviews.push(refusal(client, group, resource, verb));
        }
    }
    let refusals = try_join_all(reviews).await.context("cannot ask what this user may do")?;
    let refusals: Vec<_> = refusals.into_iter().flatten().collect();
    ensure!(refusals.is_empty(), "this user may not {}", refusals.join(", "));
    Ok(())
}

async fn refusal(
    client: &Client,
    group: &str,
    resource: &str,
    verb: &str,
) -> Result<Option<String>> {
    let attributes = ResourceAttributes {
        group: Some(group.into()),
        resource: Some(resource.into()),
        verb: Some(verb.into()),
        namespace: (resource == "leases").then(|| "default".into()),
        ..ResourceAttributes::default()
    };
    let spec =
        SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes), ..Default::default() };
    let review = SelfSubjectAccessReview { spec, ..Default::default() };
    let answer =
        with_timeout(Api::all(client.clone()).create(&PostParams::default(), &review)).await?;
    let allowed = answer.status.is_some_and(|status| status.allowed);
    Ok((!allowed).then(|| format!("{verb} {resource}")))
}
