//! Has the controller launch and drain a node from a copy of each pool and class. A fleet at rest
//! asks neither of it, and so shows nothing of the calls, the claims and the metrics that they take.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use plumbline_fixtures::IMAGE;
use plumbline_history::{Claim, Cluster, Conditions, NodeClass, Pod, keys};
use plumbline_invariants::analysis::belongs_to_its_node;
use plumbline_world::{Object, Resource, Result, View};
use serde_json::{Value, json};

use super::{
    Player,
    apply::put,
    conditions::is_working,
    settle::{Outlook, has_crashed, outlook, workload_of},
};
use crate::manifests::{Kind, ObjectId, only};

/// The label, and the taint, of a trial's nodes.
pub const TRIAL_LABEL: &str = "plumbline.test/trial";

#[derive(Clone, Debug, Default)]
pub struct Trial {
    /// How many records the history had when each pod had a node, or was not going to get one.
    pub records: usize,
    /// The name of each pool's copy, by that of the pool. The copy's pod has the same name.
    pub copies: BTreeMap<String, String>,
    /// The workloads that had no replica, as `namespace/name`.
    pub woken: BTreeSet<String>,
    /// How many nodes it launched and drained.
    pub nodes: usize,
    /// What the controller served at `/metrics` afterwards.
    pub metrics: Option<String>,
}

/// What a trial has made, and has to remove again.
#[derive(Default)]
struct Copies<'w> {
    classes: BTreeMap<String, Object<'w>>,
    pools: Vec<Object<'w>>,
    /// One for each pool, which can run nowhere else.
    pods: Vec<Value>,
}

impl<'a> Player<'a> {
    pub(super) async fn try_pools(&self, wakes_workloads: bool) -> Result {
        let (world, mut trial) = (self.world, Trial::default());
        if world.look(has_crashed) {
            trial.records = self.records();
        } else {
            world.step("try a new node from a copy of each pool");
            let earlier =
                world.look(|view| BTreeSet::from_iter(view.cluster.claims.keys().cloned()));
            let copies = self.copy_pools(&mut trial).await?;
            let asleep = Vec::from_iter(
                self.given.keys().filter(|id| wakes_workloads && self.is_asleep(id)),
            );
            trial.woken = asleep.iter().map(|id| self.recorded_name(id)).collect();
            let woken = Vec::from_iter(asleep.iter().map(|id| self.object(id)));

            let mut pods = Vec::new();
            for pod in &copies.pods {
                pods.push(world.create(pod.clone()).await?);
            }
            scale(&woken, 1).await?;
            self.until_done("the new nodes", |cluster| {
                let serving =
                    cluster.pods.values().filter(|pod| trial.has(pod) && pod.is_serving());
                serving.count() == pods.len() + woken.len()
                    && cluster
                        .claims
                        .values()
                        .all(|it| earlier.contains(&it.meta.name) || is_working(it))
            })
            .await?;
            trial.records = self.records();

            // Without its pool a pod is evicted in a drain, and gets no second node.
            delete(&copies.pools).await?;
            scale(&woken, 0).await?;
            trial.nodes = self.remove_nodes(&trial, &earlier).await?;
            delete(&pods).await?;
            delete(&Vec::from_iter(copies.classes.into_values())).await?;
            let is_a_copy = |it: &Arc<NodeClass>| it.meta.label(TRIAL_LABEL).is_some();
            self.until_done("the copies to go", |cluster| {
                !cluster.node_classes.values().any(is_a_copy)
            })
            .await?;
        }
        trial.metrics = world.simulation()?.metrics().await?;
        self.observations().trials.push(trial);
        Ok(())
    }

    /// Or until nothing more is going to happen.
    async fn until_done(&self, what: &str, is_done: impl Fn(&Cluster) -> bool) -> Result {
        let outlook = |view: &View| {
            if is_done(&view.cluster) { Outlook::Done } else { outlook(view, self.world.now()) }
        };
        self.until_quiet(what, outlook).await
    }

    fn is_asleep(&self, id: &ObjectId) -> bool {
        id.kind.makes_pods()
            && self.given[id].body["spec"]["replicas"] == 0
            && !self.refusals.contains_key(id)
    }

    /// Those that are Ready. What new CRDs refuse is noted of the pool or the class itself.
    async fn copy_pools(&self, trial: &mut Trial) -> Result<Copies<'a>> {
        let (mut copies, number) = (Copies::default(), self.observations().trials.len() + 1);
        let pools = Vec::from_iter(self.stored.iter().filter(|(id, _)| id.kind == Kind::NodePool));
        for (position, (id, pool)) in pools.into_iter().enumerate() {
            let class = pool["spec"]["template"]["spec"]["nodeClassRef"]["name"]
                .as_str()
                .unwrap_or_default();
            let stored_class = self.stored.get(&ObjectId::new(Kind::NodeClass, None, class));
            let Some(stored_class) =
                stored_class.filter(|_| self.world.look(|view| is_ready(&view.cluster, &id.name)))
            else {
                continue;
            };
            let name = format!("trial-{number}-{position}-{:.40}", id.name);
            let name = name.trim_end_matches(['-', '.']);
            if !copies.classes.contains_key(class) {
                let copy = self.put_copy(stored_class, name, stored_class["spec"].clone()).await?;
                copies.classes.extend(copy.map(|copy| (class.to_owned(), copy)));
            }
            let Some(class) = copies.classes.get(class) else { continue };
            let spec = pool_spec(pool, class.name());
            let pod = pod(name, &spec);
            if let Some(copy) = self.put_copy(pool, name, spec).await? {
                trial.copies.insert(id.name.clone(), name.to_owned());
                copies.pools.push(copy);
                copies.pods.push(pod);
            }
        }
        self.until_done("the copies to be Ready", |cluster| {
            trial.copies.values().all(|it| is_ready(cluster, it))
        })
        .await?;
        Ok(copies)
    }

    async fn put_copy(
        &self,
        original: &Value,
        name: &str,
        spec: Value,
    ) -> Result<Option<Object<'a>>> {
        let mut copy = only(original, &["apiVersion", "kind"]);
        copy["metadata"] = json!({"name": name, "labels": {TRIAL_LABEL: "true"}});
        copy["spec"] = spec;
        let resource = Resource::of(&copy, self.world.scope())?;
        Ok(put(self.world, &copy).await?.is_ok().then(|| self.world.object(resource, name)))
    }

    /// The new ones that hold nothing but the trial's pods. It gives their number.
    async fn remove_nodes(&self, trial: &Trial, earlier: &BTreeSet<String>) -> Result<usize> {
        let spare = self.world.look(|View { cluster, .. }| {
            let is_spare = |claim: &&Arc<Claim>| {
                let mut pods = claim.node.iter().flat_map(|node| cluster.pods_on(node));
                !earlier.contains(&claim.meta.name)
                    && pods.all(|pod| trial.has(pod) || belongs_to_its_node(pod))
            };
            Vec::from_iter(cluster.claims.values().filter(is_spare).map(|it| it.meta.name.clone()))
        });
        for claim in &spare {
            self.world.node(claim).delete_claim().await?;
        }
        let are_gone = |cluster: &Cluster| !spare.iter().any(|it| cluster.claims.contains_key(it));
        self.until_done("the new nodes to go again", are_gone).await?;
        Ok(spare.len())
    }
}

impl Trial {
    /// Whether the pod is there only for the trial.
    pub fn has(&self, pod: &Pod) -> bool {
        pod.meta.label(TRIAL_LABEL).is_some() || self.woken.contains(&workload_of(pod))
    }
}

fn is_ready(cluster: &Cluster, pool: &str) -> bool {
    cluster.pools.get(pool).is_some_and(|it| it.conditions.is_true(Conditions::READY))
}

/// With no limits, replicas or weight, and a taint that keeps the user's pods off.
fn pool_spec(original: &Value, class: &str) -> Value {
    let mut template = original["spec"]["template"].clone();
    let mut taints = template["spec"]["taints"].as_array().cloned().unwrap_or_default();
    taints.push(json!({"key": TRIAL_LABEL, "effect": "NoSchedule"}));
    let own = json!({
        "metadata": {"labels": {TRIAL_LABEL: "true"}},
        "spec": {"taints": taints, "nodeClassRef": {"name": class}},
    });
    json_patch::merge(&mut template, &own);
    json!({"template": template, "disruption": {"consolidateAfter": "Never"}})
}

fn pod(pool: &str, spec: &Value) -> Value {
    let taints = spec["template"]["spec"]["taints"].as_array().into_iter().flatten();
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": pool, "labels": {TRIAL_LABEL: "true"}},
        "spec": {
            "containers": [{"name": "main", "image": IMAGE}],
            "nodeSelector": {keys::NODE_POOL: pool},
            "tolerations": Value::from_iter(taints.map(|it| json!({"key": it["key"], "operator": "Exists"}))),
        },
    })
}

async fn scale(workloads: &[Object<'_>], replicas: u32) -> Result {
    for workload in workloads {
        workload.patch(json!({"spec": {"replicas": replicas}})).await?;
    }
    Ok(())
}

async fn delete(objects: &[Object<'_>]) -> Result {
    for object in objects {
        object.delete().await?;
    }
    Ok(())
}
