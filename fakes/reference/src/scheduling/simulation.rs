//! First-fit packing of pods, onto the machines that there are and then onto new ones.

use std::{cmp::Reverse, sync::Arc};

use k8s_openapi::api::core::v1::{Pod, PodSpec, Taint};
use kube::ResourceExt;
use plumbline_history::Offering;

use super::{
    offers::{Offer, offers},
    pods,
};
use crate::model::{
    Claim, InstanceType, Labels, Object, Pool, Requirement, Resources, View, all_met,
    conditions::{INITIALIZED, READY},
    nodes,
};

pub struct Simulation<'a> {
    view: &'a View,
    nodes: Vec<ExistingNode<'a>>,
    /// Heaviest first.
    pools: Vec<PoolOffers<'a>>,
    pub new_claims: Vec<NewClaim<'a>>,
}

/// A claim that is there to stay.
struct ExistingNode<'a> {
    claim: &'a Claim,
    labels: &'a Labels,
    taints: &'a [Taint],
    allocatable: Resources,
    load: Load<'a>,
}

/// A pool that can launch.
struct PoolOffers<'a> {
    pool: &'a Pool,
    offers: Vec<Offer<'a>>,
    /// What its limits leave.
    headroom: Resources,
}

pub struct NewClaim<'a> {
    pub pool: &'a Pool,
    /// The pool's, and those of its pods.
    pub requirements: Vec<Requirement>,
    pub offers: Vec<Offer<'a>>,
    load: Load<'a>,
}

struct Load<'a> {
    pods: Vec<&'a Pod>,
    requests: Resources,
}

impl<'a> Simulation<'a> {
    /// `leaving` claims take no pods.
    pub fn new(
        view: &'a View,
        catalog: &'a [InstanceType],
        avoided: impl Fn(&Offering) -> bool,
        leaving: impl Fn(&Claim) -> bool,
    ) -> Self {
        let staying = view.claims.iter().filter(|claim| !leaving(claim));
        let nodes = staying.map(|claim| ExistingNode::new(view, claim)).collect();
        let mut pools: Vec<_> =
            view.pools.iter().filter_map(|pool| PoolOffers::new(view, catalog, pool)).collect();
        pools.iter_mut().for_each(|pool| pool.offers.retain(|it| !avoided(&it.offering)));
        pools.sort_by_key(|it| Reverse(it.pool.spec.weight));
        Self { view, nodes, pools, new_claims: Vec::new() }
    }

    /// Places the largest first, and tells whether all found room.
    pub fn place(&mut self, pods: impl IntoIterator<Item = &'a Arc<Pod>>) -> bool {
        let mut pods: Vec<_> =
            pods.into_iter().filter_map(|pod| Some((&**pod, pod.spec.as_ref()?))).collect();
        pods.sort_by_cached_key(|(_, spec)| Reverse(pods::requests(spec)));
        let mut all_placed = true;
        for (pod, spec) in pods {
            let pending = PendingPod {
                pod,
                spec,
                requests: pods::requests(spec),
                requirements: pods::requirements(spec),
            };
            all_placed &= self.nodes.iter_mut().any(|node| node.take(&pending))
                || self.new_claims.iter_mut().any(|claim| claim.take(&pending))
                || self.open_claim(&pending);
        }
        all_placed
    }

    /// From now on, pods go only to machines that already work or to new ones.
    pub fn forget_uninitialized(&mut self) {
        self.nodes.retain(|node| node.claim.is(INITIALIZED));
    }

    fn open_claim(&mut self, pending: &PendingPod<'a>) -> bool {
        for candidate in &mut self.pools {
            let template = &candidate.pool.spec.template.spec;
            let affordable = |it: &&Offer| it.instance_type.capacity.fits_in(candidate.headroom);
            let mut claim = NewClaim {
                pool: candidate.pool,
                requirements: template.requirements.clone(),
                offers: candidate.offers.iter().filter(affordable).cloned().collect(),
                load: Load::of_daemons(self.view, &template.taints, &candidate.pool.claim_labels()),
            };
            if claim.take(pending) {
                // EC2 chooses among the offers, so the limit has to bear the largest.
                let sizes = claim.offers.iter().map(|it| it.instance_type.capacity);
                candidate.headroom =
                    candidate.headroom.less(sizes.fold(Resources::default(), Resources::at_least));
                self.new_claims.push(claim);
                return true;
            }
        }
        false
    }
}

struct PendingPod<'a> {
    pod: &'a Pod,
    spec: &'a PodSpec,
    requests: Resources,
    requirements: Vec<Requirement>,
}

impl<'a> ExistingNode<'a> {
    fn new(view: &'a View, claim: &'a Claim) -> Self {
        let node = view.node_of(claim);
        // Until then the Node lacks labels, and has taints that will go.
        let working = node.filter(|_| claim.is(INITIALIZED));
        let labels = working.map_or(claim.labels(), |node| node.labels());
        let taints = working.map_or(&claim.spec.taints[..], |node| nodes::taints(node));
        let reported = working.and_then(|node| node.status.as_ref()?.allocatable.as_ref());
        let mut load = Load::of_daemons(view, taints, labels);
        for pod in node.map(|node| view.pods_on(node)).unwrap_or_default() {
            if let Some(spec) = pod.spec.as_ref().filter(|_| pods::is_reschedulable(pod)) {
                load.add(pod, pods::requests(spec));
            }
        }
        let allocatable = Resources::of(reported.unwrap_or(&claim.status.allocatable));
        Self { claim, labels, taints, allocatable, load }
    }

    fn take(&mut self, pending: &PendingPod<'a>) -> bool {
        let suits = (self.load.requests + pending.requests).fits_in(self.allocatable)
            && all_met(&pending.requirements, self.labels)
            && self.load.accepts(pending, self.taints);
        if suits {
            self.load.add(pending.pod, pending.requests);
        }
        suits
    }
}

impl<'a> PoolOffers<'a> {
    fn new(view: &'a View, catalog: &'a [InstanceType], pool: &'a Pool) -> Option<Self> {
        let template = &pool.spec.template.spec;
        let class = view.class(&template.node_class_ref.name)?;
        if pool.is_deleting() || class.is_deleting() || !class.status.conditions.is_true(READY) {
            return None;
        }
        let mut offers = offers(catalog, class, &pool.claim_labels());
        offers.retain(|offer| all_met(&template.requirements, &offer.labels));
        let held = view.claims_of(pool).filter(|claim| !claim.is_deleting());
        let used = held.map(|claim| Resources::of(&claim.status.capacity)).sum();
        Some(Self { pool, offers, headroom: Resources::of_limits(&pool.spec.limits).less(used) })
    }
}

impl<'a> NewClaim<'a> {
    pub fn requests(&self) -> Resources {
        self.load.requests
    }

    fn take(&mut self, pending: &PendingPod<'a>) -> bool {
        let requests = self.load.requests + pending.requests;
        let serves = |offer: &Offer| {
            requests.fits_in(offer.instance_type.allocatable())
                && all_met(&pending.requirements, &offer.labels)
        };
        let suits = self.load.accepts(pending, &self.pool.spec.template.spec.taints)
            && self.offers.iter().any(serves);
        if suits {
            self.offers.retain(serves);
            self.load.add(pending.pod, pending.requests);
            for requirement in &pending.requirements {
                if !self.requirements.contains(requirement) {
                    self.requirements.push(requirement.clone());
                }
            }
        }
        suits
    }
}

impl<'a> Load<'a> {
    /// A daemon is counted unless a label that is already known rules it out.
    fn of_daemons(view: &View, taints: &[Taint], labels: &Labels) -> Self {
        let specs =
            view.daemon_sets.iter().filter_map(|it| it.spec.as_ref()?.template.spec.as_ref());
        let is_scheduled = |spec: &&PodSpec| {
            let mut requirements = pods::requirements(spec);
            requirements.retain(|it| labels.contains_key(&it.key));
            pods::tolerates(spec, taints) && all_met(&requirements, labels)
        };
        Self { pods: Vec::new(), requests: specs.filter(is_scheduled).map(pods::requests).sum() }
    }

    fn accepts(&self, pending: &PendingPod, taints: &[Taint]) -> bool {
        let conflicts = |other: &&Pod| {
            pods::has_anti_affinity(pending.pod, other)
                || pods::has_anti_affinity(other, pending.pod)
        };
        pods::tolerates(pending.spec, taints) && !self.pods.iter().any(conflicts)
    }

    fn add(&mut self, pod: &'a Pod, requests: Resources) {
        self.pods.push(pod);
        self.requests = self.requests + requests;
    }
}
