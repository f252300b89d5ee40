use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
};

use plumbline_fixtures::{WorkloadKind, WorkloadSpec};
use plumbline_history::{Cluster, Milestone, Pod, keys};
use serde_json::{Value, json};

use crate::{Node, Nodes, Object, Resource, Result, View, World};

/// A workload and its pods.
pub struct App<'w> {
    object: Object<'w>,
    spec: WorkloadSpec,
    replicas: AtomicU32,
}

impl World {
    pub async fn deploy(&self, spec: WorkloadSpec) -> Result<App<'_>> {
        let scope = &self.scope().name;
        let spec = spec.label(keys::SCOPE, scope).select(keys::SCOPE, scope).tolerate(keys::SCOPE);
        self.step(match spec.kind {
            WorkloadKind::DaemonSet => format!("deploy {} on every node", spec.name),
            _ => format!("deploy {} x {}", spec.name, spec.replicas),
        });
        let object = self.create(spec.manifest()).await?;
        Ok(App { object, replicas: AtomicU32::new(spec.replicas), spec })
    }
}

impl<'w> App<'w> {
    pub fn name(&self) -> &'static str {
        self.spec.name
    }

    /// Waits until every replica is Ready on an initialized node that is not on its way out.
    pub async fn ready(&self) -> Result<Nodes<'w>> {
        self.ready_excluding(None).await
    }

    /// As [`App::ready`], with no replica left on `old`.
    pub async fn ready_besides(&self, old: &Node<'_>) -> Result<Nodes<'w>> {
        self.ready_excluding(Some(old.claim_name())).await
    }

    async fn ready_excluding(&self, excluded: Option<&str>) -> Result<Nodes<'w>> {
        let world = self.object.world;
        let replicas = self.replicas.load(Ordering::Relaxed) as usize;
        let what = format!("{replicas} of {} to be Ready", self.name());
        let claims = world.until(&what, |view| {
            let pods = view.pods_of(self.name());
            let claims: Vec<_> = pods
                .filter_map(|pod| serving_claim(view, pod))
                .filter(|claim| Some(*claim) != excluded)
                .collect();
            (claims.len() == replicas)
                .then(|| claims.into_iter().map(str::to_owned).collect::<BTreeSet<_>>())
        });
        Ok(world.nodes(claims.await?))
    }

    pub async fn unschedulable(&self) -> Result {
        let what = format!("a pod of {} to be unschedulable", self.name());
        let world = self.object.world;
        world.until_true(&what, |view| view.pods_of(self.name()).any(|pod| pod.unschedulable)).await
    }

    /// A pool that is made after this finds all the replicas in one batch.
    pub async fn all_unschedulable(&self) -> Result {
        let replicas = self.replicas.load(Ordering::Relaxed) as usize;
        let what = format!("{replicas} of {} to be unschedulable", self.name());
        let count = |view: &View| view.pods_of(self.name()).filter(|it| it.unschedulable).count();
        self.object.world.until_true(&what, |view| count(view) == replicas).await
    }

    /// Waits until every replica has a node, and demands that. Call it once the nodes are there.
    pub async fn must_be_scheduled(&self) -> Result {
        let (world, name) = (self.object.world, self.name());
        let replicas = self.replicas.load(Ordering::Relaxed) as usize;
        let is_bound = |pod: &&Arc<Pod>| pod.node.is_some() && pod.meta.deleting.is_none();
        let what = format!("{replicas} of {name} to be scheduled");
        let bound =
            world.until_true(&what, |view| view.pods_of(name).filter(is_bound).count() == replicas);
        world.must_of(&[name], &format!("every pod of {name} fits on a node"), bound).await
    }

    /// As [`App::stopping`], and demands that.
    pub async fn must_stop(&self, why: &str) -> Result<jiff::Timestamp> {
        let what = format!("a pod of {} is stopped {why}", self.name());
        self.object.world.must_of(&[self.name()], &what, self.stopping()).await
    }

    /// Waits until one of its pods has begun to stop, and says when that was.
    pub async fn stopping(&self) -> Result<jiff::Timestamp> {
        let what = format!("a pod of {} to be told to stop", self.name());
        self.object.world.until(&what, |view| view.first_stop_of(self.name())).await
    }

    /// Checks that none of its pods has been told to stop so far.
    pub fn check_undisturbed(&self, why: &str) {
        let world = self.object.world;
        let stop = world.look(|view| view.first_stop_of(self.name()));
        let what = format!("no pod of {} is stopped {why}", self.name());
        world.check_of(&[self.name()], &what, stop.is_none(), stop);
    }

    /// How many of its pods were serving at the worst moment since then.
    pub fn fewest_serving_since(&self, since: jiff::Timestamp) -> usize {
        let mut cluster = Cluster::default();
        let is_serving = |pod: &&Arc<Pod>| {
            pod.meta.label(keys::WORKLOAD) == Some(self.name()) && pod.is_serving()
        };
        self.object.world.look(|view| {
            let counts = view.history.records.iter().filter_map(|record| {
                cluster.apply(&record.event);
                (record.at >= since).then(|| cluster.pods.values().filter(is_serving).count())
            });
            counts.min().unwrap_or_default()
        })
    }

    pub fn pods(&self) -> Vec<Arc<Pod>> {
        self.object.world.look(|view| view.pods_of(self.name()).cloned().collect())
    }

    pub async fn scale(&self, replicas: u32) -> Result {
        self.object.world.step(format!("scale {} to {replicas}", self.name()));
        self.replicas.store(replicas, Ordering::Relaxed);
        self.object.patch(json!({"spec": {"replicas": replicas}})).await
    }

    pub async fn delete(&self) -> Result {
        self.object.delete().await
    }

    pub async fn delete_pods(&self) -> Result {
        for pod in self.pod_objects() {
            pod.delete().await?;
        }
        Ok(())
    }

    /// Puts `do-not-disrupt` on those of its pods that run on this node.
    pub async fn protect_on(&self, node: &Node<'_>) -> Result {
        let (world, name) = (self.object.world, node.name().await?);
        world.step(format!("put do-not-disrupt on {} on {name}", self.name()));
        let patch = json!({"metadata": {"annotations": {keys::DO_NOT_DISRUPT: "true"}}});
        for pod in self.pods().iter().filter(|pod| pod.node.as_ref() == Some(&name)) {
            world
                .object(Resource::pods(world.scope()), &pod.meta.name)
                .patch(patch.clone())
                .await?;
        }
        Ok(())
    }

    /// Takes `do-not-disrupt` off the pods that exist now.
    pub async fn unprotect(&self) -> Result {
        self.object.world.step(format!("take do-not-disrupt off {}", self.name()));
        for pod in self.pod_objects() {
            pod.patch(json!({"metadata": {"annotations": {keys::DO_NOT_DISRUPT: null}}})).await?;
        }
        Ok(())
    }

    /// Gives it a PodDisruptionBudget, and waits until that allows `count` evictions.
    pub async fn allow_unavailable(&self, count: i32) -> Result<Object<'w>> {
        self.pod_budget(self.name(), json!({"maxUnavailable": count}), count).await
    }

    /// As [`App::allow_unavailable`], for a budget with this name and `spec`.
    pub async fn pod_budget(&self, name: &str, spec: Value, allows: i32) -> Result<Object<'w>> {
        let world = self.object.world;
        world.step(format!("allow {allows} of {} to be down", self.name()));
        let budget = world.create(self.spec.pod_budget(name, spec)).await?;
        let name = format!("{}/{name}", world.scope().name);
        let is_counted = |view: &View| {
            view.cluster.pod_budgets.get(&name).is_some_and(|it| it.disruptions_allowed == allows)
        };
        world.until_true(&format!("budget {name} to take effect"), is_counted).await?;
        Ok(budget)
    }

    pub fn pod_objects(&self) -> Vec<Object<'w>> {
        let world = self.object.world;
        let object = |pod: &Arc<Pod>| world.object(Resource::pods(world.scope()), &pod.meta.name);
        self.pods().iter().map(object).collect()
    }
}

fn serving_claim<'v>(view: &'v View, pod: &Pod) -> Option<&'v str> {
    let lifecycle = view.lives.of_node(pod.node.as_deref().filter(|_| pod.is_serving())?)?;
    lifecycle.reached(Milestone::Initialized)?;
    lifecycle.claim.as_deref().filter(|_| lifecycle.reached(Milestone::Deleting).is_none())
}
