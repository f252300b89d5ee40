//! What else runs in a kind cluster.

use anyhow::{Context, Result, bail};
use k8s_openapi::api::apps::v1::DaemonSet;
use kube::{
    Api, Client, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams},
};
use plumbline_history::keys;
use plumbline_shared_cluster::{ControllerPods, with_timeout};
use serde_json::json;

const KINDS_DAEMONS: [&str; 2] = ["kindnet", "kube-proxy"];

/// They tolerate every taint, so they would take room on fake nodes and join in their drains.
pub async fn keep_daemons_off_fake_nodes(client: &Client) -> Result<()> {
    let real_nodes =
        json!({"matchExpressions": [{"key": keys::SCOPE, "operator": "DoesNotExist"}]});
    let patch = Patch::Merge(json!({"spec": {"template": {"spec": {"affinity": {"nodeAffinity": {
        "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [real_nodes]},
    }}}}}}));
    let daemons = Api::<DaemonSet>::namespaced(client.clone(), "kube-system");
    for name in KINDS_DAEMONS {
        if with_timeout(daemons.get_metadata_opt(name)).await?.is_some() {
            let patched =
                with_timeout(daemons.patch_metadata(name, &PatchParams::default(), &patch)).await;
            patched.with_context(|| format!("cannot keep the DaemonSet {name} off fake nodes"))?;
        }
    }
    Ok(())
}

/// Each scenario replaces Karpenter's CRDs and starts a controller, which would harm the user's own.
pub async fn refuse_another_karpenter(client: &Client) -> Result<()> {
    let kind = GroupVersionKind::gvk("karpenter.sh", "v1", "NodePool");
    let pools = Api::<DynamicObject>::all_with(client.clone(), &ApiResource::from_gvk(&kind));
    let theirs = ListParams::default().labels(&format!("!{}", keys::SCOPE));
    let pools = match pools.list_metadata(&theirs).await {
        Err(kube::Error::Api(status)) if status.code == 404 => Vec::new(),
        listed => listed.context("cannot list NodePools")?.items,
    };
    let mut their_pods = ControllerPods::default();
    their_pods.selector += &format!(",!{}", keys::SCOPE);
    let found = match pools.first() {
        Some(pool) => format!("the NodePool {}", pool.name_any()),
        None if their_pods.exist(client).await? => "a Karpenter".into(),
        None => return Ok(()),
    };
    bail!("the cluster has {found} of its own; test that with --env existing")
}
