//! Kubelets for Nodes that a provider creates by itself, as kwok's does.

use std::{net::Ipv4Addr, sync::Arc};

use k8s_openapi::{api::core::v1::Node, apimachinery::pkg::apis::meta::v1::OwnerReference};
use kube::{
    Api,
    api::{Patch, PatchParams},
};
use serde_json::json;

use crate::{
    Kubelets, Shared, conditions::Conditions, host::Host, node::ATTACH_DETACH,
    retry::until_answered,
};

/// From the range for documentation, since such a Node has no machine.
const ADDRESS: Ipv4Addr = Ipv4Addr::new(192, 0, 2, 1);

/// Makes the Node Ready, and runs its pods for as long as it exists.
pub fn adopt(shared: &Arc<Shared>, node: OwnerReference) -> Arc<Host> {
    let host = shared.add(Host::new(node.name.clone(), ADDRESS, shared.stop.child_token()));
    host.conditions.send_modify(Conditions::finish_booting);
    let (owner, adopted) = (shared.clone(), host.clone());
    shared.spawn(async move {
        let (nodes, params) = (Api::<Node>::all(owner.client.clone()), PatchParams::default());
        let patch = Patch::Merge(json!({"metadata": {"annotations": {ATTACH_DETACH: "true"}}}));
        // It is refused only if the Node has gone, which ends `maintain_node` too.
        let _ = until_answered(|| nodes.patch(&adopted.node_name, &params, &patch)).await;
        adopted.maintain_node(&owner.client, &node).await;
        adopted.stopped.cancel();
        owner.hosts().remove(&adopted.node_name);
    });
    host
}

impl Kubelets {
    /// Plays the kubelet of a Node that has just been created, and has no pods yet.
    #[doc(hidden)]
    pub fn adopt(&self, name: &str, uid: &str) {
        let (api_version, kind, name, uid) = ("v1".into(), "Node".into(), name.into(), uid.into());
        adopt(&self.shared, OwnerReference { api_version, kind, name, uid, ..Default::default() });
    }
}
