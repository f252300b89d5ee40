//! Fills in what `plumbline collect` leaves out of pools and classes, since it may be secret.

use plumbline_evidence::is_kept_annotation;
use serde_json::json;

use super::Assumptions;
use crate::manifests::{Kind, Manifests, only};

const CLASS_FIELDS: [&str; 4] = ["userData", "tags", "detailedMonitoring", "context"];

/// From the later manifests, which would otherwise seem to add it all and drift every node.
pub fn complete(start: &mut Manifests, later: &[&mut Manifests], assumptions: &mut Assumptions) {
    if start.collected.is_none() {
        return;
    }
    for object in start.objects.values_mut() {
        let next =
            later.iter().find_map(|it| it.objects.get(&object.id)).map(|it| &it.body["spec"]);
        match (object.id.kind, next) {
            (Kind::NodeClass, _) => {
                // A collection has only a mark in its place.
                object.merge(&json!({"spec": {"userData": null}}));
                next.iter()
                    .for_each(|next| object.merge(&json!({"spec": only(next, &CLASS_FIELDS)})));
            }
            (Kind::NodePool, Some(next)) => {
                let annotations =
                    next["template"]["metadata"]["annotations"].as_object().into_iter().flatten();
                for (key, value) in annotations.filter(|(key, _)| !is_kept_annotation(key)) {
                    object.merge(
                        &json!({"spec": {"template": {"metadata": {"annotations": {key: value}}}}}),
                    );
                }
            }
            _ => {}
        }
    }
    assumptions.made_up.extend([
        "A collection holds only the pods that wait or that block a node, so most nodes start empty. \
         Add `kubectl get deploy,sts,ds,pdb -A -o yaml` to rehearse the workloads too."
            .into(),
        format!(
            "A collection lacks a class's {} and a pool's annotations, so an edit of those is not seen.",
            CLASS_FIELDS.join(", ")
        ),
    ]);
}
