//! The EBS CSI driver's controller: it makes volumes, and attaches and detaches them.

use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::{
    core::v1::{Node, PersistentVolume, PersistentVolumeClaim},
    storage::v1::VolumeAttachment,
};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{Patch, PatchParams},
    runtime::{WatchStreamExt, watcher},
};
use plumbline_history::keys;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::time::sleep;

use crate::retry::until_answered;

const DRIVER: &str = "ebs.csi.aws.com";
const FINALIZER: &str = "external-attacher/ebs-csi-aws-com";
const PROVISIONER: &str = "volume.kubernetes.io/storage-provisioner";
const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";
/// How long EC2 takes to attach a volume, and to detach it.
const ATTACH_TIME: Duration = Duration::from_secs(5);

/// Never returns.
pub async fn run_volume_driver(client: Client) {
    tokio::join!(follow(&client, provision), follow(&client, attach_or_detach));
}

/// A step is refused only if its object has changed or gone, and then the next event follows.
async fn follow<K, Step>(client: &Client, step: impl Fn(Client, K) -> Step)
where
    K: Resource<DynamicType = ()> + Clone + DeserializeOwned + std::fmt::Debug + Send + 'static,
    Step: Future<Output = Option<()>>,
{
    let changes = watcher(Api::<K>::all(client.clone()), watcher::Config::default());
    let mut changes = std::pin::pin!(changes.default_backoff().applied_objects());
    while let Some(change) = changes.next().await {
        if let Ok(object) = change {
            step(client.clone(), object).await;
        }
    }
}

async fn provision(client: Client, claim: PersistentVolumeClaim) -> Option<()> {
    let spec = claim.spec.as_ref().filter(|spec| spec.volume_name.is_none())?;
    claim.annotations().get(PROVISIONER).filter(|name| *name == DRIVER)?;
    let (nodes, node) = (Api::<Node>::all(client.clone()), claim.annotations().get(SELECTED_NODE)?);
    let node = until_answered(|| nodes.get_metadata(node)).await.ok()?;
    let zone =
        json!({"key": keys::ZONE, "operator": "In", "values": [node.labels().get(keys::ZONE)?]});
    let name = format!("pvc-{}", claim.uid()?);
    let volume = json!({
        "metadata": {"name": name, "annotations": {"pv.kubernetes.io/provisioned-by": DRIVER}},
        "spec": {
            "capacity": spec.resources.as_ref()?.requests,
            "accessModes": spec.access_modes,
            "storageClassName": spec.storage_class_name,
            "claimRef": claim.object_ref(&()),
            "csi": {"driver": DRIVER, "volumeHandle": name},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [zone]}]}},
        },
    });
    let volume: PersistentVolume = serde_json::from_value(volume).ok()?;
    let (volumes, params) = (Api::all(client), Default::default());
    until_answered(|| volumes.create(&params, &volume)).await.ok().map(drop)
}

async fn attach_or_detach(client: Client, attachment: VolumeAttachment) -> Option<()> {
    let (api, params) = (Api::<VolumeAttachment>::all(client), PatchParams::default());
    let (name, is_held) = (attachment.name_any(), !attachment.finalizers().is_empty());
    let is_attached = attachment.status.as_ref().is_some_and(|status| status.attached);
    let is_deleting = attachment.metadata.deletion_timestamp.is_some();
    let finalizers = |all: &[&str]| Patch::Merge(json!({"metadata": {"finalizers": all}}));
    let patch = match (is_deleting, is_held) {
        _ if attachment.spec.attacher != DRIVER => return None,
        (false, false) => finalizers(&[FINALIZER]),
        (false, true) if !is_attached => {
            sleep(ATTACH_TIME).await;
            let patch = Patch::Merge(json!({"status": {"attached": true}}));
            return until_answered(|| api.patch_status(&name, &params, &patch))
                .await
                .ok()
                .map(drop);
        }
        (true, true) => {
            sleep(ATTACH_TIME).await;
            finalizers(&[])
        }
        _ => return None,
    };
    until_answered(|| api.patch(&name, &params, &patch)).await.ok().map(drop)
}
