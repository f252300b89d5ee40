//! Kubernetes manifests into the snapshots that a history holds.

mod bootstrap;
mod event;
mod json;
mod meta;
mod nodes;
mod scheduling;
mod workloads;

pub use event::kube_event;
pub(crate) use json::Lenient;
pub(crate) use meta::full_name;
pub use meta::is_kept_annotation;
use plumbline_history::{Change, Event, Kind};
use serde_json::Value;

#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    #[error("the {0:?} has no metadata.name; give the whole object")]
    Unnamed(Kind),
    #[error("the Event has neither an object nor a reason; give the whole object")]
    NotAnEvent,
}

/// One state of an object, from its manifest. `kind` and `apiVersion` may be missing from it.
pub fn snapshot(kind: Kind, manifest: &Value, gone: bool) -> Result<Event, ManifestError> {
    fn change<T>(object: T, gone: bool) -> Change<T> {
        if gone { Change::gone(object) } else { Change::seen(object) }
    }
    let meta = meta::meta(kind, &manifest["metadata"]).ok_or(ManifestError::Unnamed(kind))?;
    let (spec, status) = (&manifest["spec"], &manifest["status"]);
    Ok(match kind {
        Kind::Claim => Event::Claim(change(nodes::claim(meta, spec, status), gone)),
        Kind::Node => Event::Node(change(nodes::node(meta, spec, status), gone)),
        Kind::Pool => Event::Pool(change(nodes::pool(meta, manifest), gone)),
        Kind::NodeClass => Event::NodeClass(change(nodes::node_class(meta, manifest), gone)),
        Kind::Pod => Event::Pod(change(workloads::pod(meta, manifest), gone)),
        Kind::Workload => Event::Workload(change(workloads::workload(meta, spec), gone)),
        Kind::PodBudget => Event::PodBudget(change(workloads::budget(meta, spec, status), gone)),
        Kind::VolumeAttachment => {
            Event::VolumeAttachment(change(workloads::attachment(meta, spec), gone))
        }
    })
}

/// The kind that a manifest or a kubectl command names, in any case, singular or plural.
pub(crate) fn kind_named(name: &str) -> Option<Kind> {
    let name = name.split('.').next().unwrap_or_default().to_ascii_lowercase();
    Some(match name.as_str() {
        "nodeclaim" | "nodeclaims" | "machine" | "machines" => Kind::Claim,
        "node" | "nodes" | "no" => Kind::Node,
        "pod" | "pods" => Kind::Pod,
        "nodepool" | "nodepools" => Kind::Pool,
        "ec2nodeclass" | "ec2nodeclasses" | "aksnodeclass" => Kind::NodeClass,
        "awsnodetemplate" | "awsnodetemplates" => Kind::NodeClass,
        "deployment" | "deployments" | "statefulset" | "statefulsets" => Kind::Workload,
        "poddisruptionbudget" | "poddisruptionbudgets" => Kind::PodBudget,
        "volumeattachment" | "volumeattachments" => Kind::VolumeAttachment,
        _ => return None,
    })
}
