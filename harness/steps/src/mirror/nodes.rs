//! Turns the claims and Nodes of a dump into instances and objects to start from.

use jiff::{SignedDuration, Timestamp};
use plumbline_fixtures::inventory::{Inventory, RunningInstance, Selectable};
use plumbline_history::{CapacityType, Conditions, Event, InstanceId, Offering, keys};
use serde_json::{Value, json};

use super::{Assumptions, selectors};
use crate::manifests::{Kind, Manifest, Manifests, ObjectId, only};

const CLASS_HASH: &str = "karpenter.k8s.aws/ec2nodeclass-hash";
const POOL_HASH: &str = "karpenter.sh/nodepool-hash";
const TAGGED: [&str; 2] =
    ["karpenter.k8s.aws/tagged", "compatibility.karpenter.k8s.aws/cluster-name-tagged"];
/// Taints that tell of a passing state, which the restored Node is not in.
const PASSING_TAINTS: [&str; 4] = [
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    keys::DISRUPTED_TAINT,
    keys::UNREGISTERED_TAINT,
];

#[derive(Clone, Debug)]
pub struct RestoredNode {
    pub claim: Manifest,
    pub node: Manifest,
    pub instance: RunningInstance,
}

impl RestoredNode {
    pub fn pool(&self) -> Option<&str> {
        self.claim.label(keys::NODE_POOL)
    }
}

/// Leaves only the claims that can be restored, each with an image.
pub fn prepare(start: &mut Manifests, assumptions: &mut Assumptions) {
    let claims = Vec::from_iter(start.of_kind(Kind::NodeClaim).cloned());
    let (mut passing, mut incomplete) = (Vec::new(), Vec::new());
    for (number, mut claim) in claims.into_iter().enumerate() {
        start.objects.remove(&claim.id);
        let class = claim.class_name().and_then(|name| start.named(Kind::NodeClass, name));
        if claim.text("/metadata/deletionTimestamp").is_some()
            || claim.text("/status/providerID").is_none()
            || claim.condition(Conditions::INITIALIZED).is_some_and(|status| status != "True")
        {
            passing.push(claim.id);
        } else if let Some(class) = class.filter(|_| offering(&claim).is_some()) {
            if claim.text("/status/imageID").is_none() {
                claim.merge(&json!({"status": {"imageID": likely_image(&claim, class)}}));
            }
            if has_masked_id(&claim) {
                let id = format!(
                    "aws:///{}/i-0f{number:015x}",
                    claim.label(keys::ZONE).unwrap_or_default()
                );
                claim.merge(&json!({"status": {"providerID": id}}));
            }
            start.objects.insert(claim.id.clone(), claim);
        } else {
            incomplete.push(claim.id);
        }
    }
    assumptions.make_up("Left out, since they were starting or being deleted: {}.", passing);
    let sentence =
        "Claims without their EC2NodeClass, or without labels for their type and zone: {}.";
    assumptions.leave_out(sentence, incomplete);
}

pub fn restore(
    start: &Manifests,
    inventory: &mut Inventory,
    assumptions: &mut Assumptions,
) -> Vec<RestoredNode> {
    let captured = start.collected.or_else(|| start.objects.values().filter_map(last_time).max());
    let restore = |claim: &Manifest| {
        let class = start.named(Kind::NodeClass, claim.class_name()?)?;
        let name = claim.text("/status/nodeName").unwrap_or(&claim.id.name);
        let created = claim.text("/metadata/creationTimestamp").and_then(|it| it.parse().ok());
        let age = captured.zip(created).map(|(captured, created)| captured.duration_since(created));
        let age = age.unwrap_or_default().max(SignedDuration::ZERO);
        Some(RestoredNode {
            instance: instance(claim, class, name, age, inventory)?,
            node: node(name, start.named(Kind::Node, name).unwrap_or(claim), Some(claim)),
            claim: restored_claim(claim, class, name, age, start.collected.is_some()),
        })
    };
    let nodes = Vec::from_iter(start.of_kind(Kind::NodeClaim).filter_map(restore));
    if !nodes.is_empty() {
        assumptions.made_up.extend([
            "The nodes of the dump start Ready, and the scheduler places the pods on them anew."
                .into(),
            "No object can be given an earlier creation time, so each claim's `expireAfter` is \
             shortened by its age when the dump was taken."
                .into(),
            "A node class's hash covers the cluster's CA, so the claims that matched their class \
             are given its hash here."
                .into(),
        ]);
    }
    nodes
}

pub fn others(start: &Manifests) -> Vec<Manifest> {
    let others = start.of_kind(Kind::Node).filter(|it| it.label(keys::NODE_POOL).is_none());
    others.map(|it| node(&it.id.name, it, None)).collect()
}

/// A history holds no id that looks redacted, such as one of zeros.
fn has_masked_id(claim: &Manifest) -> bool {
    let recorded = plumbline_evidence::snapshot(plumbline_history::Kind::Claim, &claim.body, false);
    matches!(recorded, Ok(Event::Claim(it)) if it.object().provider_id.is_none())
}

fn offering(claim: &Manifest) -> Option<Offering> {
    let is_spot = claim.label(keys::CAPACITY_TYPE) == Some(CapacityType::Spot.name());
    Some(Offering {
        instance_type: claim.label(keys::INSTANCE_TYPE)?.into(),
        zone: claim.label(keys::ZONE)?.into(),
        capacity_type: if is_spot { CapacityType::Spot } else { CapacityType::OnDemand },
    })
}

fn likely_image(claim: &Manifest, class: &Manifest) -> String {
    let architecture = claim.label(keys::ARCHITECTURE).unwrap_or("amd64");
    let suits = |image: &&Value| {
        image["requirements"]
            .as_array()
            .into_iter()
            .flatten()
            .any(|it| it["values"][0] == architecture)
    };
    let images = class.items("/status/amis").iter().filter(suits);
    let mut ids =
        images.chain(class.items("/spec/amiSelectorTerms")).filter_map(|it| it["id"].as_str());
    ids.next().map_or_else(|| format!("ami-0{architecture}"), str::to_owned)
}

/// A dump does not say when it was taken, but it was not before any time in it.
fn last_time(manifest: &Manifest) -> Option<Timestamp> {
    let conditions = manifest.items("/status/conditions").iter();
    let times = conditions.flat_map(|it| [&it["lastHeartbeatTime"], &it["lastTransitionTime"]]);
    let times = times.chain([&manifest.body["metadata"]["creationTimestamp"]]);
    times.filter_map(|time| time.as_str()?.parse().ok()).max()
}

fn instance(
    claim: &Manifest,
    class: &Manifest,
    node: &str,
    age: SignedDuration,
    inventory: &mut Inventory,
) -> Option<RunningInstance> {
    let (offering, image) = (offering(claim)?, claim.text("/status/imageID")?);
    inventory.images.entry(image.into()).or_insert_with(|| selectors::image_of(claim));
    let mut subnets = selectors::selected(inventory, class, Selectable::Subnet).into_iter();
    let subnet = subnets.find(|id| inventory.subnets.get(id) == Some(&offering.zone));
    // Its class has no subnet in its zone any more.
    let subnet = subnet.unwrap_or_else(|| format!("subnet-earlier-{}", offering.zone));
    inventory.subnets.insert(subnet.clone(), offering.zone.clone());
    let tags = [
        (keys::NODE_POOL, claim.label(keys::NODE_POOL).unwrap_or_default()),
        (keys::NODE_CLASS, &class.id.name),
        (keys::NODE_CLAIM, &claim.id.name),
    ];
    Some(RunningInstance {
        id: InstanceId::from_provider_id(claim.text("/status/providerID")?)?,
        image: image.into(),
        security_groups: selectors::selected(inventory, class, Selectable::SecurityGroup)
            .into_iter()
            .collect(),
        launched: Timestamp::now().checked_sub(age).ok()?,
        private_dns_name: node.into(),
        tags: tags.map(|(key, value)| (key.into(), value.into())).into(),
        offering,
        subnet,
    })
}

fn restored_claim(
    dumped: &Manifest,
    class: &Manifest,
    node: &str,
    age: SignedDuration,
    is_collected: bool,
) -> Manifest {
    let mut claim = dumped.clone();
    let lifetime = claim.text("/spec/expireAfter").and_then(|it| it.parse::<SignedDuration>().ok());
    if let Some(left) = lifetime.map(|lifetime| lifetime.saturating_sub(age).as_secs().max(1)) {
        claim.merge(&json!({"spec": {"expireAfter": format!("{left}s")}}));
    }

    // Its instance has its tags, and the controller would add them to only one a second.
    for tagged in TAGGED {
        claim.merge(&json!({"metadata": {"annotations": {tagged: "true"}}}));
    }

    // A claim with no hash version is given its owner's hash, as after an upgrade. A collection
    // lacks fields that a pool's hash covers.
    let matches_class =
        class.annotation(CLASS_HASH).is_none_or(|it| dumped.annotation(CLASS_HASH) == Some(it));
    for (hash, is_renewed) in [(CLASS_HASH, matches_class), (POOL_HASH, is_collected)] {
        if is_renewed {
            claim.merge(&json!({"metadata": {"annotations": {format!("{hash}-version"): null}}}));
        }
    }

    let stages =
        [Conditions::LAUNCHED, Conditions::REGISTERED, Conditions::INITIALIZED, Conditions::READY];
    let now = format!("{:.0}", Timestamp::now());
    let reached = |kind: &str| {
        let stated = dumped.items("/status/conditions").iter().find(|it| it["type"] == kind);
        let since = stated.and_then(|it| it["lastTransitionTime"].as_str()).unwrap_or(&now);
        let reason = stated.and_then(|it| it["reason"].as_str()).unwrap_or(kind);
        json!({"type": kind, "status": "True", "reason": reason, "message": "", "lastTransitionTime": since})
    };
    let drifted =
        (dumped.condition(Conditions::DRIFTED) == Some("True")).then_some(Conditions::DRIFTED);
    let conditions = Value::from_iter(stages.into_iter().chain(drifted).map(reached));
    claim.merge(&json!({"status": {"nodeName": node, "conditions": conditions}}));
    claim
}

/// From the Node of the dump, or else from its claim.
fn node(name: &str, dumped: &Manifest, claim: Option<&Manifest>) -> Manifest {
    let is_lasting = |taint: &&Value| {
        !PASSING_TAINTS
            .iter()
            .any(|it| taint["key"].as_str().is_some_and(|key| key.starts_with(it)))
    };
    let resources = |of: &Manifest| only(&of.body["status"], &["capacity", "allocatable"]);
    let mut body = json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {keys::HOSTNAME: name, "kubernetes.io/os": "linux"}},
        "spec": {"taints": Value::from_iter(dumped.items("/spec/taints").iter().filter(is_lasting).cloned())},
    });
    for source in claim.into_iter().chain([dumped]) {
        let metadata = only(&source.body["metadata"], &["labels", "annotations"]);
        json_patch::merge(&mut body, &json!({"metadata": metadata, "status": resources(source)}));
    }
    json_patch::merge(&mut body, &json!({"spec": only(&dumped.body["spec"], &["unschedulable"])}));
    if let Some(claim) = claim {
        let labels = json!({keys::REGISTERED: "true", keys::INITIALIZED: "true"});
        let spec = json!({"providerID": claim.text("/status/providerID")});
        json_patch::merge(&mut body, &json!({"metadata": {"labels": labels}, "spec": spec}));
    }
    Manifest { id: ObjectId::new(Kind::Node, None, name), origin: dumped.origin.clone(), body }
}
