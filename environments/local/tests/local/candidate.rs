//! Stands in for a controller that elects a leader, which `reference` does not.

use std::{env, path::PathBuf, time::Duration};

use anyhow::{Context, Result};
use k8s_openapi::api::coordination::v1::Lease;
use kube::{
    Api, Client,
    api::{ApiResource, DynamicObject, GroupVersionKind},
};
use serde_json::json;

pub const MARKER: &str = "--become-candidate";
pub const LEASE: &str = "leader";

pub fn leases(client: Client) -> Api<Lease> {
    Api::namespaced(client, "kube-system")
}

/// Whoever creates the Lease leads, and logs so under the name of its kubeconfig.
pub async fn run() -> Result<()> {
    let kubeconfig = PathBuf::from(env::var("KUBECONFIG")?);
    let name = kubeconfig.file_stem().context("no name")?.display();
    let mut config = kube::Config::infer().await?;
    config.proxy_url = None;
    let client = Client::try_from(config)?;
    let claims = ApiResource::from_gvk(&GroupVersionKind::gvk("karpenter.sh", "v1", "NodeClaim"));
    let claims = Api::<DynamicObject>::all_with(client.clone(), &claims);
    let _watch = claims.watch(&Default::default(), "0").await?;
    let lease = serde_json::from_value(json!({"metadata": {"name": LEASE}}))?;
    while leases(client.clone()).create(&Default::default(), &lease).await.is_err() {
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    println!("{}", json!({"level": "INFO", "message": format!("{name} leads")}));
    std::future::pending().await
}
