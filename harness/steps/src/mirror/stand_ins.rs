//! Makes up the objects that the given ones need, and that were not given.

use std::collections::{BTreeMap, BTreeSet};

use plumbline_history::keys;
use serde_json::{Value, json};

use super::Assumptions;
use crate::manifests::{Kind, Manifest, Manifests, ObjectId, only};

const TEMPLATE_HASH: &str = "pod-template-hash";
const STAND_IN: &str = "plumbline.test/stands-in-for";

/// A pod with an owner is made by that owner. Where that was not given, a workload stands in for it.
pub fn for_pods(start: &mut Manifests, assumptions: &mut Assumptions) {
    let claims = start.of_kind(Kind::NodeClaim).filter_map(|it| it.text("/status/nodeName"));
    let others = start.of_kind(Kind::Node).filter(|it| it.label(keys::NODE_POOL).is_none());
    let nodes = BTreeSet::from_iter(claims.chain(others.map(|it| &*it.id.name)).map(str::to_owned));

    let mut owned = BTreeMap::<_, Vec<_>>::new();
    for (id, mut pod) in Vec::from_iter(start.objects.extract_if(.., |id, _| id.kind == Kind::Pod))
    {
        let is_over = matches!(pod.text("/status/phase"), Some("Succeeded" | "Failed"))
            || pod.text("/metadata/deletionTimestamp").is_some();
        let owner = owner(&pod);
        if owner.is_some() || pod.text("/spec/nodeName").is_some_and(|it| !nodes.contains(it)) {
            pod.merge(&json!({"spec": {"nodeName": null}}));
        }
        match owner {
            _ if is_over => {}
            None => drop(start.objects.insert(id, pod)),
            Some(owner) if owner.kind == Kind::Node || start.objects.contains_key(&owner) => {}
            Some(owner) => owned.entry(owner).or_default().push(pod),
        }
    }
    owned.retain(|owner, _| !start.objects.contains_key(owner));
    let sentence =
        "Only pods were given of {}, so a workload with as many replicas stands in for each.";
    assumptions.make_up(sentence, owned.keys());
    start.objects.extend(owned.into_iter().map(|(id, pods)| (id.clone(), workload(id, &pods))));
}

fn owner(pod: &Manifest) -> Option<ObjectId> {
    let name = pod.text("/metadata/ownerReferences/0/name")?;
    let kind =
        Kind::named(pod.text("/metadata/ownerReferences/0/kind")?).unwrap_or(Kind::Deployment);
    let hash = pod.label(TEMPLATE_HASH);
    let name = hash.and_then(|hash| name.strip_suffix(hash)?.strip_suffix('-')).unwrap_or(name);
    Some(ObjectId::new(kind, pod.id.namespace.as_deref(), name))
}

fn workload(id: ObjectId, pods: &[Manifest]) -> Manifest {
    let pod = &pods[0];
    // The value of a label is limited to 63 characters.
    let own = json!({STAND_IN: format!("{:.62}x", id.name)});
    let mut spec = json!({
        "selector": {"matchLabels": own},
        "template": {"metadata": only(&pod.body["metadata"], &["labels", "annotations"]), "spec": pod.body["spec"]},
    });
    json_patch::merge(&mut spec["template"], &json!({"metadata": {"labels": own}}));
    let changes = match id.kind {
        // Each of its pods is tied to one Node.
        Kind::DaemonSet => json!({"template": {"spec": {"affinity": null}}}),
        _ => {
            json!({"replicas": pods.len(), "template": {"metadata": {"labels": {TEMPLATE_HASH: null}}}})
        }
    };
    json_patch::merge(&mut spec, &changes);
    made_up(id, &pod.origin, json!({"spec": spec}))
}

/// The API server refuses a pod whose class is missing.
pub fn for_priority_classes(
    start: &mut Manifests,
    later: &[&mut Manifests],
    assumptions: &mut Assumptions,
) {
    let all = || start.objects.values().chain(later.iter().flat_map(|it| it.objects.values()));
    let given = BTreeSet::from_iter(all().map(|it| &it.id));
    let wanted = all().filter_map(|it| it.pod_spec()["priorityClassName"].as_str());
    let wanted =
        wanted.filter(|it| !it.is_empty()).map(|it| ObjectId::new(Kind::PriorityClass, None, it));
    let missing = BTreeSet::from_iter(wanted.filter(|id| !given.contains(id) && !is_built_in(id)));
    assumptions.make_up("Not given, and so made with a priority of 0: {}.", &missing);
    start.objects.retain(|id, _| !is_built_in(id));
    for id in missing {
        start
            .objects
            .insert(id.clone(), made_up(id, "a pod's priorityClassName", json!({"value": 0})));
    }
}

fn is_built_in(id: &ObjectId) -> bool {
    id.kind == Kind::PriorityClass && id.name.starts_with("system-")
}

fn made_up(id: ObjectId, origin: &str, mut body: Value) -> Manifest {
    body["apiVersion"] = id.kind.api_version().into();
    body["kind"] = id.kind.to_string().into();
    body["metadata"] = json!({"name": id.name});
    Manifest { id, origin: origin.to_owned(), body }
}
