//! Takes out of the manifests what the fake cloud cannot stand in for, and says so.

use std::collections::BTreeSet;

use plumbline_history::keys;
use serde_json::{Value, json};

use super::Assumptions;
use crate::manifests::{Kind, Manifest, Manifests, ObjectId};

const CLASS_FIELDS: [(&str, &str); 3] = [
    ("capacityReservationSelectorTerms", "Capacity reservations"),
    ("placementGroupSelector", "Placement groups"),
    ("networkInterfaces", "Extra network interfaces"),
];
/// No instance type of the fake cloud has these.
const DEVICES: [&str; 3] = ["amd.com/gpu", "habana.ai/gaudi", "vpc.amazonaws.com/efa"];
const OTHER_NODES: [&str; 3] = [
    "eks.amazonaws.com/nodegroup",
    "eks.amazonaws.com/compute-type",
    "alpha.eksctl.io/nodegroup-name",
];

pub struct Limits {
    has_other_nodes: bool,
    windows_classes: BTreeSet<String>,
    lost_pools: BTreeSet<String>,
}

impl Limits {
    pub fn of(start: &Manifests) -> Self {
        let has_other_nodes =
            start.of_kind(Kind::Node).any(|it| it.label(keys::NODE_POOL).is_none());
        Self { has_other_nodes, windows_classes: BTreeSet::new(), lost_pools: BTreeSet::new() }
    }

    pub fn leave_out(&mut self, manifests: &mut Manifests, assumptions: &mut Assumptions) {
        let windows = manifests.of_kind(Kind::NodeClass).filter(|it| is_windows_class(it));
        self.windows_classes.extend(windows.map(|it| it.id.name.clone()));

        let windows = take(manifests, |it| self.is_for_windows(it));
        let foreign = take(manifests, has_foreign_class);
        let pools = windows.iter().chain(&foreign).filter(|id| id.kind == Kind::NodePool);
        self.lost_pools.extend(pools.map(|id| id.name.clone()));
        assumptions.leave_out("Windows. Left out: {}.", windows);
        assumptions.leave_out("Node classes other than EC2NodeClass. Left out: {}.", foreign);
        let homeless = take(manifests, |it| self.needs_a_lost_pool(it));
        assumptions.leave_out("Workloads of pools that are left out: {}.", homeless);
        let reserved = take(manifests, |it| {
            it.id.kind == Kind::NodeClaim && it.label(keys::CAPACITY_TYPE) == Some("reserved")
        });
        assumptions.leave_out("Nodes in capacity reservations. Left out: {}.", reserved);
        let devices = take(manifests, needs_other_devices);
        assumptions.leave_out("AMD GPUs, Gaudi, EFA and resource claims. Left out: {}.", devices);

        for (field, what) in CLASS_FIELDS {
            let classes = manifests.objects.values_mut().filter(|it| it.id.kind == Kind::NodeClass);
            let stripped = classes.filter(|it| !it.body["spec"][field].is_null()).map(|class| {
                class.merge(&json!({"spec": {field: null}}));
                class.id.clone()
            });
            assumptions.leave_out(&format!("{what}. `{field}` is taken out of {{}}."), stripped);
        }

        let elsewhere = take(manifests, |it| !self.has_other_nodes && avoids_karpenter(it));
        let sentence = "Left out, since they run on nodes that are not Karpenter's: {}.";
        assumptions.make_up(sentence, elsewhere);
        let all = manifests.objects.values();
        assumptions.make_up(
            "Pods run without their volumes, so no volume ties these to a zone or delays their move: {}.",
            all.filter(|it| it.annotation(Manifest::HAD_VOLUMES).is_some()).map(|it| &it.id),
        );
    }

    fn is_for_windows(&self, manifest: &Manifest) -> bool {
        match manifest.id.kind {
            Kind::NodeClass => self.windows_classes.contains(&manifest.id.name),
            Kind::NodePool | Kind::NodeClaim => {
                manifest.class_name().is_some_and(|class| self.windows_classes.contains(class))
            }
            _ => {
                wants_nodes(manifest)
                    && manifest.pod_spec()["nodeSelector"]["kubernetes.io/os"] == "windows"
            }
        }
    }

    fn needs_a_lost_pool(&self, manifest: &Manifest) -> bool {
        let pool = manifest.pod_spec()["nodeSelector"][keys::NODE_POOL].as_str();
        wants_nodes(manifest) && pool.is_some_and(|pool| self.lost_pools.contains(pool))
    }
}

fn take(manifests: &mut Manifests, test: impl Fn(&Manifest) -> bool) -> Vec<ObjectId> {
    manifests.objects.extract_if(.., |_, it| test(it)).map(|(id, _)| id).collect()
}

fn is_windows_class(class: &Manifest) -> bool {
    let aliases =
        class.items("/spec/amiSelectorTerms").iter().filter_map(|it| it["alias"].as_str());
    aliases.chain(class.text("/spec/amiFamily")).any(|it| it.to_lowercase().starts_with("windows"))
}

fn has_foreign_class(manifest: &Manifest) -> bool {
    let kind = manifest.text("/spec/template/spec/nodeClassRef/kind");
    let kind = kind.or(manifest.text("/spec/nodeClassRef/kind"));
    kind.is_some_and(|kind| kind.ends_with("NodeClass") && Kind::named(kind).is_none())
}

fn wants_nodes(manifest: &Manifest) -> bool {
    matches!(manifest.id.kind, Kind::Deployment | Kind::StatefulSet | Kind::Pod)
        && manifest.body["spec"]["replicas"] != 0
}

fn needs_other_devices(manifest: &Manifest) -> bool {
    let containers = manifest.pod_spec()["containers"].as_array().into_iter().flatten();
    let mut amounts =
        containers.flat_map(|it| ["requests", "limits"].map(|key| &it["resources"][key]));
    wants_nodes(manifest)
        && (manifest.annotation(Manifest::HAD_DEVICES).is_some()
            || amounts.any(|it| DEVICES.iter().any(|device| !it[device].is_null())))
}

fn avoids_karpenter(manifest: &Manifest) -> bool {
    let pod = manifest.pod_spec();
    let avoids = |it: &Value| match (it["key"].as_str(), it["operator"].as_str()) {
        (Some(keys::NODE_POOL), Some("DoesNotExist")) => true,
        (Some(key), Some("In" | "Exists")) => OTHER_NODES.contains(&key),
        _ => false,
    };
    let term_avoids =
        |it: &Value| it["matchExpressions"].as_array().into_iter().flatten().any(avoids);
    let required =
        &pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
    let terms = required["nodeSelectorTerms"].as_array().filter(|terms| !terms.is_empty());
    wants_nodes(manifest)
        && (OTHER_NODES.iter().any(|key| !pod["nodeSelector"][key].is_null())
            || terms.is_some_and(|terms| terms.iter().all(term_avoids)))
}
