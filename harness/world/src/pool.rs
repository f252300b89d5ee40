use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex, PoisonError},
};

use plumbline_fixtures::{Consolidate, DEFAULT_CLASS, PoolSpec, WorkloadSpec};
use plumbline_history::{Claim, Conditions, Event, keys};
use serde_json::{Value, json};

use crate::{App, Node, Nodes, Object, Result, View, World};

/// A NodePool.
pub struct Pool<'w> {
    pub object: Object<'w>,
    spec: Mutex<PoolSpec>,
}

impl World {
    pub async fn node_pool(&self, spec: PoolSpec) -> Result<Pool<'_>> {
        if spec.class == DEFAULT_CLASS {
            self.default_class().await?;
        }
        self.step(format!("create pool {}", self.scoped(spec.name)));
        let object = self.create(self.pool_manifest(&spec)).await?;
        Ok(Pool { object, spec: Mutex::new(spec) })
    }

    /// A pool of its own for a workload, named after it, and the node that the workload gets there.
    pub async fn occupied_pool(
        &self,
        pool: PoolSpec,
        app: WorkloadSpec,
    ) -> Result<(Pool<'_>, App<'_>, Node<'_>)> {
        let pool = self.node_pool(pool.named(app.name)).await?;
        let app = self.deploy(app.select(keys::NODE_POOL, pool.name())).await?;
        let node = app.ready().await?.only_node()?;
        Ok((pool, app, node))
    }

    /// Creates, by hand and with no pool, the claim that such a pool would make.
    pub async fn claim(&self, like: PoolSpec, requests: Value) -> Result<Node<'_>> {
        let mut manifest = self.pool_manifest(&like)["spec"]["template"].take();
        let name = self.scoped(like.name);
        let identity = json!({
            "apiVersion": "karpenter.sh/v1",
            "kind": "NodeClaim",
            "metadata": {"name": name},
            "spec": {"resources": {"requests": requests}},
        });
        json_patch::merge(&mut manifest, &identity);
        self.step(format!("create claim {name} by hand"));
        self.create(manifest).await?;
        Ok(self.node(&name))
    }

    pub fn pool_manifest(&self, pool: &PoolSpec) -> Value {
        self.scoped_pool(pool.name, pool.class, pool.spec_over(self.scope().node_pool.as_ref()))
    }

    /// A pool whose nodes belong to this scenario alone.
    #[doc(hidden)]
    pub fn scoped_pool(&self, name: &str, class: &str, mut spec: Value) -> Value {
        let scope = self.scope();
        spec["template"]["metadata"]["labels"][keys::SCOPE] = scope.name.as_str().into();
        let claims = &mut spec["template"]["spec"];
        claims["nodeClassRef"] = self.class_reference(class);
        if scope.shared {
            let mut taints = claims["taints"].as_array().cloned().unwrap_or_default();
            taints.push(json!({"key": keys::SCOPE, "value": scope.name, "effect": "NoSchedule"}));
            claims["taints"] = taints.into();
        }
        // A static pool takes no limit on CPUs; its replicas bound it.
        if let Some(cap) = scope.cpu_limit.filter(|_| spec["replicas"].is_null()) {
            let own = spec["limits"]["cpu"].to_string().trim_matches('"').parse().ok();
            spec["limits"]["cpu"] = cap.min(own.unwrap_or(cap)).to_string().into();
        }
        json!({
            "apiVersion": "karpenter.sh/v1",
            "kind": "NodePool",
            "metadata": {"name": self.scoped(name)},
            "spec": spec,
        })
    }
}

impl<'w> Pool<'w> {
    pub fn name(&self) -> &str {
        self.object.name()
    }

    /// `what` completes "change the pool to ...".
    pub async fn change(&self, what: &str, change: impl FnOnce(PoolSpec) -> PoolSpec) -> Result {
        let world = self.object.world;
        let mut manifest = {
            let mut spec = self.spec.lock().unwrap_or_else(PoisonError::into_inner);
            *spec = change(spec.clone());
            world.pool_manifest(&spec)
        };
        world.step(format!("change pool {} to {what}", self.name()));
        self.object.patch(json!({"spec": manifest["spec"].take()})).await
    }

    pub async fn require_category(&self, category: &str) -> Result {
        self.change(&format!("instance category {category}"), |pool| pool.category(category)).await
    }

    /// Drifts all of its nodes, in a way that every provider understands.
    pub async fn drift(&self) -> Result {
        let revision = self.object.world.now().as_millisecond().to_string();
        self.change("a new template", |pool| pool.label("plumbline.test/revision", &revision)).await
    }

    pub async fn consolidate(&self) -> Result {
        self.change("consolidate", |pool| pool.consolidate(Consolidate::WhenEmptyOrUnderutilized))
            .await
    }

    pub async fn set_budget(&self, nodes: &str) -> Result {
        self.change(&format!("a budget of {nodes}"), |pool| pool.budget(nodes)).await
    }

    pub async fn delete(&self) -> Result {
        self.object.delete().await
    }

    /// All the claims that it ever had, oldest first.
    pub fn claims_made(&self) -> Nodes<'w> {
        let world = self.object.world;
        world.nodes(world.look(|view| self.claims_in(view)))
    }

    /// Waits until it has made at least this many claims in all, and demands that.
    pub async fn must_make_claims(&self, count: usize) -> Result<Nodes<'w>> {
        let (world, name) = (self.object.world, self.name());
        let what = format!("claim {count} of pool {name}");
        let made = world.until_true(&what, |view| self.claims_in(view).len() >= count);
        world.must(&format!("pool {name} makes claim number {count}"), made).await?;
        Ok(self.claims_made())
    }

    pub fn check_claims_made(&self, count: usize, why: &str) {
        let what = format!("the claims of pool {} come to {count} {why}", self.name());
        self.object.world.check_eq(&what, self.claims_made().len(), count);
    }

    fn claims_in(&self, view: &View) -> Vec<String> {
        let own: BTreeSet<_> = (view.events())
            .filter_map(|event| match event {
                Event::Claim(change) => Some(&change.object().meta),
                _ => None,
            })
            .filter(|meta| meta.pool() == Some(self.name()))
            .map(|meta| meta.name.as_str())
            .collect();
        view.claims_ever().filter(|name| own.contains(name)).map(str::to_owned).collect()
    }

    /// As [`Pool::has_nodes`], and demands that it keeps just this many claims.
    pub async fn must_have_nodes(&self, count: usize) -> Result<Nodes<'w>> {
        let (world, name) = (self.object.world, self.name());
        let what = format!("pool {name} to keep {count} claims");
        let is_kept = |it: &&Arc<Claim>| it.meta.pool() == Some(name) && it.meta.deleting.is_none();
        let kept = |view: &View| view.cluster.claims.values().filter(is_kept).count();
        let matches = world.until_true(&what, |view| kept(view) == count);
        world.must(&format!("pool {name} keeps {count} claims"), matches).await?;
        self.has_nodes(count).await
    }

    /// Waits until it has exactly this many claims, all initialized and none being deleted.
    pub async fn has_nodes(&self, count: usize) -> Result<Nodes<'w>> {
        let world = self.object.world;
        let what = format!("pool {} to have {count} nodes", self.name());
        let names = world.until(&what, |view| {
            let claims = view.cluster.claims.values();
            let claims: Vec<_> = claims.filter(|it| it.meta.pool() == Some(self.name())).collect();
            let are_working = claims.iter().all(|claim| {
                claim.conditions.is_true(Conditions::INITIALIZED) && claim.meta.deleting.is_none()
            });
            (claims.len() == count && are_working)
                .then(|| claims.iter().map(|claim| claim.meta.name.clone()).collect::<Vec<_>>())
        });
        Ok(world.nodes(names.await?))
    }
}
