//! First-fit packing of pods, onto the machines that there are and then onto new ones.

use std::{cmp::Reverse, sync::Arc};

use k8s_openapi::api::core::v1::{Pod, PodSpec, Taint};
use kube::ResourceExt;
use plumbline_history::{Offering, keys};

use super::{Offer, Requirement, Resources, all_met, offers, pods};
use crate::{
    aws::InstanceType,
    cluster::{
        Claim, Labels, Object, Pool, View,
        conditions::{INITIALIZED, READY},
        nodes,
    },
};

pub struct Simulation<'a> {
    view: &'a View,
    machines: Vec<Machine<'a>>,
    /// Heaviest first.
    sources: Vec<Source<'a>>,
    pub new_claims: Vec<NewClaim<'a>>,
}

/// A claim that is there to stay.
struct Machine<'a> {
    claim: &'a Claim,
    labels: &'a Labels,
    taints: &'a [Taint],
    allocatable: Resources,
    load: Load<'a>,
}

/// A pool that can launch.
struct Source<'a> {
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
        let machines = staying.map(|claim| Machine::new(view, claim)).collect();
        let mut sources: Vec<_> =
            view.pools.iter().filter_map(|pool| Source::new(view, catalog, pool)).collect();
        sources.iter_mut().for_each(|source| source.offers.retain(|it| !avoided(&it.offering)));
        sources.sort_by_key(|source| Reverse(source.pool.spec.weight));
        Self { view, machines, sources, new_claims: Vec::new() }
    }

    /// Places the largest first, and tells whether all found room.
    pub fn place(&mut self, pods: impl IntoIterator<Item = &'a Arc<Pod>>) -> bool {
        let mut pods: Vec<_> =
            pods.into_iter().filter_map(|pod| Some((&**pod, pod.spec.as_ref()?))).collect();
        pods.sort_by_cached_key(|(_, spec)| Reverse(pods::requests(spec)));
        let mut all_placed = true;
        for (pod, spec) in pods {
            let wish = Wish {
                pod,
                spec,
                requests: pods::requests(spec),
                requirements: pods::requirements(spec),
            };
            all_placed &= self.machines.iter_mut().any(|machine| machine.take(&wish))
                || self.new_claims.iter_mut().any(|claim| claim.take(&wish))
                || self.open_claim(&wish);
        }
        all_placed
    }

    /// From now on, pods go only to machines that already work or to new ones.
    pub fn forget_uninitialized(&mut self) {
        self.machines.retain(|machine| machine.claim.is(INITIALIZED));
    }

    fn open_claim(&mut self, wish: &Wish<'a>) -> bool {
        for source in &mut self.sources {
            let template = &source.pool.spec.template.spec;
            let affordable = |it: &&Offer| it.instance_type.capacity.fits_in(source.headroom);
            let mut claim = NewClaim {
                pool: source.pool,
                requirements: template.requirements.clone(),
                offers: source.offers.iter().filter(affordable).cloned().collect(),
                load: Load::of_daemons(self.view, &template.taints, &source.pool.claim_labels()),
            };
            if claim.take(wish) {
                // EC2 chooses among the offers, so the limit has to bear the largest.
                let sizes = claim.offers.iter().map(|it| it.instance_type.capacity);
                source.headroom =
                    source.headroom.less(sizes.fold(Resources::default(), Resources::at_least));
                self.new_claims.push(claim);
                return true;
            }
        }
        false
    }
}

struct Wish<'a> {
    pod: &'a Pod,
    spec: &'a PodSpec,
    requests: Resources,
    requirements: Vec<Requirement>,
}

impl<'a> Machine<'a> {
    fn new(view: &'a View, claim: &'a Claim) -> Self {
        let node = view.node_of(claim);
        // Until then the Node lacks labels, and has taints that will go.
        let working = node.filter(|_| claim.is(INITIALIZED));
        let labels = working.map_or(claim.labels(), |node| node.labels());
        let taints = working.map_or(&claim.spec.taints[..], |node| nodes::taints(node));
        let reported = working.and_then(|node| node.status.as_ref()?.allocatable.as_ref());
        let mut load = Load::of_daemons(view, taints, labels);
        for pod in node.map(|node| view.pods_on(node)).unwrap_or_default() {
            if let Some(spec) = pod.spec.as_ref().filter(|_| pods::is_movable(pod)) {
                load.add(pod, pods::requests(spec));
            }
        }
        let allocatable = Resources::of(reported.unwrap_or(&claim.status.allocatable));
        Self { claim, labels, taints, allocatable, load }
    }

    fn take(&mut self, wish: &Wish<'a>) -> bool {
        let suits = (self.load.requests + wish.requests).fits_in(self.allocatable)
            && all_met(&wish.requirements, self.labels)
            && self.load.welcomes(wish, self.taints);
        if suits {
            self.load.add(wish.pod, wish.requests);
        }
        suits
    }
}

impl<'a> Source<'a> {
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

    fn take(&mut self, wish: &Wish<'a>) -> bool {
        let requests = self.load.requests + wish.requests;
        let serves = |offer: &Offer| {
            requests.fits_in(offer.instance_type.allocatable())
                && all_met(&wish.requirements, &offer.labels)
        };
        let suits = self.load.welcomes(wish, &self.pool.spec.template.spec.taints)
            && self.offers.iter().any(serves);
        if suits {
            self.offers.retain(serves);
            self.load.add(wish.pod, wish.requests);
            for requirement in &wish.requirements {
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
        let lands = |spec: &&PodSpec| {
            let mut requirements = pods::requirements(spec);
            requirements.retain(|it| labels.contains_key(&it.key));
            pods::tolerates(spec, taints) && all_met(&requirements, labels)
        };
        Self { pods: Vec::new(), requests: specs.filter(lands).map(pods::requests).sum() }
    }

    fn welcomes(&self, wish: &Wish, taints: &[Taint]) -> bool {
        let clashes = |other: &&Pod| pods::shuns(wish.pod, other) || pods::shuns(other, wish.pod);
        pods::tolerates(wish.spec, taints) && !self.pods.iter().any(clashes)
    }

    fn add(&mut self, pod: &'a Pod, requests: Resources) {
        self.pods.push(pod);
        self.requests = self.requests + requests;
    }
}

impl Pool {
    /// The labels that its claims start with.
    pub fn claim_labels(&self) -> Labels {
        let template = &self.spec.template;
        let mut labels = template.metadata.labels.clone().unwrap_or_default();
        labels.insert(keys::NODE_POOL.into(), self.name_any());
        labels.insert(keys::NODE_CLASS.into(), template.spec.node_class_ref.name.clone());
        labels
    }
}
