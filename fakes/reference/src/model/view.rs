use std::{collections::HashMap, sync::Arc};

use k8s_openapi::api::{
    apps::v1::DaemonSet,
    core::v1::{Node, Pod},
    policy::v1::PodDisruptionBudget,
};
use kube::ResourceExt;
use plumbline_history::keys;

use super::{Claim, Class, Object, Pool, nodes};

/// The cluster at one moment, with every write that we had finished by then. Lists are oldest first.
#[derive(Default)]
pub struct View {
    pub pools: Vec<Arc<Pool>>,
    pub classes: Vec<Arc<Class>>,
    pub claims: Vec<Arc<Claim>>,
    pub daemon_sets: Vec<Arc<DaemonSet>>,
    pub pod_budgets: Vec<Arc<PodDisruptionBudget>>,
    pub nodes_by_provider_id: HashMap<String, Arc<Node>>,
    pub pods_by_node: HashMap<Option<String>, Vec<Arc<Pod>>>,
}

impl View {
    pub fn claim(&self, name: &str) -> Option<&Arc<Claim>> {
        named(&self.claims, name)
    }

    pub fn class(&self, name: &str) -> Option<&Arc<Class>> {
        named(&self.classes, name)
    }

    pub fn pool_of(&self, claim: &Claim) -> Option<&Arc<Pool>> {
        named(&self.pools, claim.label(keys::NODE_POOL)?)
    }

    pub fn claims_of(&self, pool: &Pool) -> impl Iterator<Item = &Arc<Claim>> {
        let name = pool.metadata.name.clone();
        self.claims.iter().filter(move |claim| claim.label(keys::NODE_POOL) == name.as_deref())
    }

    pub fn node_of(&self, claim: &Claim) -> Option<&Arc<Node>> {
        self.nodes_by_provider_id.get(claim.status.provider_id.as_ref()?)
    }

    pub fn claim_of(&self, node: &Node) -> Option<&Arc<Claim>> {
        let id = nodes::provider_id(node)?;
        self.claims.iter().find(|claim| claim.status.provider_id.as_deref() == Some(id))
    }

    pub fn pods_on(&self, node: &Node) -> &[Arc<Pod>] {
        self.pods_by_node.get(&Some(node.name_any())).map_or(&[], Vec::as_slice)
    }

    pub fn unbound_pods(&self) -> &[Arc<Pod>] {
        self.pods_by_node.get(&None).map_or(&[], Vec::as_slice)
    }

    /// Whether the claim or its Node is deleting.
    pub fn is_terminating(&self, claim: &Claim) -> bool {
        claim.is_deleting() || self.node_of(claim).is_some_and(|node| node.is_deleting())
    }

    /// Until then the size of some machine is unknown, and nothing can be planned.
    pub fn all_launched(&self) -> bool {
        self.claims.iter().all(|claim| claim.status.provider_id.is_some() || claim.is_deleting())
    }
}

fn named<'a, K: Object>(objects: &'a [Arc<K>], name: &str) -> Option<&'a Arc<K>> {
    objects.iter().find(|object| object.meta().name.as_deref() == Some(name))
}
