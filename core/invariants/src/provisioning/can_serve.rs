//! When a pool could certainly have launched a node for a pod. Where that is in doubt, it could not.

use std::collections::BTreeMap;

use crate::prelude::*;

pub struct Servable<'h> {
    pub pool: Seen<'h, Pool>,
    pub instance_type: &'h str,
    pub span: Span,
}

pub fn servable<'h>(history: &IndexedHistory<'h>, pod: &PendingPod) -> Vec<Servable<'h>> {
    let Some(placement) = pod.since.placement.as_deref().filter(|it| !it.has_other_demands) else {
        return Vec::new();
    };
    let size = needed_capacity(history, placement);
    let mut found = Vec::new();
    for (pool, span) in history.all.pools.iter().flat_map(ObjectHistory::periods) {
        let Some(template) = pool.value.template.as_ref() else { continue };
        if !is_open_to(&pool, template, placement) {
            continue;
        }
        let used = peak_usage(history, &pool, pod.span());
        let classes = history.all.node_classes.named(&template.node_class);
        for (class, while_so) in classes.flat_map(ObjectHistory::periods) {
            let suits = |offered: &&OfferedType| {
                let node = NewNode { pool: &pool, template, class: &class, offered };
                size.fits_in(&offered.capacity)
                    && leaves_room(&pool.limits, &used, &offered.capacity)
                    && placement.terms.iter().any(|term| node.can_meet(term))
            };
            let is_ready =
                class.meta.deleting.is_none() && class.conditions.is_true(Conditions::READY);
            let offered = history.header.instance_types.iter().find(suits).filter(|_| is_ready);
            let span = Span::new(span.from.max(while_so.from), span.to.min(while_so.to));
            found.extend(offered.map(|it| Servable { pool, instance_type: &it.name, span }));
        }
    }
    found
}

fn is_open_to(pool: &Pool, template: &NodeTemplate, placement: &Placement) -> bool {
    pool.replicas.is_none()
        && pool.meta.deleting.is_none()
        && pool.conditions.get(Conditions::READY).is_none_or(|it| it.status == Status::True)
        && !template.has_min_values
        && template.taints.iter().all(|taint| placement.tolerates(taint))
}

/// Twice what the pod and all daemons ask for, since what a kubelet reserves is not recorded.
fn needed_capacity(history: &IndexedHistory, placement: &Placement) -> Resources {
    let pods = history.all.pods.iter().filter_map(ObjectHistory::first);
    let daemons = pods.filter(|pod| pod.is_owned_by("DaemonSet")).filter_map(|pod| {
        let Pod { meta, placement, .. } = pod.value;
        Some(((meta.namespace(), &meta.owners.first()?.name), &placement.as_ref()?.requests))
    });
    let mut sum = placement.requests.clone();
    BTreeMap::from_iter(daemons).into_values().for_each(|requests| sum += requests);
    sum.iter().map(|(resource, amount)| (resource, amount.saturating_mul(2))).collect()
}

/// As if all the claims that the pool had during `window` had been there at once.
fn peak_usage(history: &IndexedHistory, pool: &Pool, window: Span) -> Resources {
    let own = history.timelines.iter().filter(|it| it.pool() == Some(&pool.meta.name));
    let mut used = Resources::default();
    for claim in own.filter_map(|it| it.claim.during(window).last()) {
        used += &claim.capacity;
        used += &Resources::from_iter([(Resources::NODES, 1)]);
    }
    used
}

fn leaves_room(limits: &Resources, used: &Resources, capacity: &Resources) -> bool {
    limits.iter().all(|(resource, &limit)| {
        let added = capacity.get(resource).copied();
        let added = added.or((resource == Resources::NODES).then_some(1));
        added.is_some_and(|added| used.amount(resource).saturating_add(added) <= limit)
    })
}

struct NewNode<'a> {
    pool: &'a Pool,
    template: &'a NodeTemplate,
    class: &'a NodeClass,
    offered: &'a OfferedType,
}

impl NewNode<'_> {
    fn can_meet(&self, term: &[NodeRequirement]) -> bool {
        let all = || term.iter().chain(&self.template.requirements).chain(&self.class.requirements);
        all().all(|NodeRequirement { key, .. }| {
            let on_key = || all().filter(|it| it.key == *key);
            self.choices(key).into_iter().any(|value| on_key().all(|it| it.allows(value)))
        })
    }

    /// The values that it could have for a label. There are none where they are not known.
    fn choices(&self, key: &str) -> Vec<Option<&str>> {
        let name = self.offered.name.as_str();
        let known = match key {
            keys::NODE_POOL => vec![self.pool.meta.name.as_str()],
            keys::INSTANCE_TYPE => vec![name],
            keys::INSTANCE_CATEGORY => name.split(|c: char| c.is_ascii_digit()).take(1).collect(),
            keys::ARCHITECTURE => vec![self.offered.architecture.as_str()],
            keys::ZONE => self.offered.spot_prices.keys().map(String::as_str).collect(),
            keys::CAPACITY_TYPE => vec![CapacityType::OnDemand.name(), CapacityType::Spot.name()],
            "kubernetes.io/os" => vec!["linux"],
            _ if is_set_by_others(key) => Vec::new(),
            _ => return self.custom_choices(key),
        };
        let stated = self.template.labels.get(key);
        known.into_iter().filter(|value| stated.is_none_or(|it| it == value)).map(Some).collect()
    }

    fn custom_choices(&self, key: &str) -> Vec<Option<&str>> {
        if let Some(value) = self.template.labels.get(key) {
            return vec![Some(value)];
        }
        match self.template.requirements.iter().find(|it| it.key == key) {
            Some(required) if required.operator == NodeOperator::In => {
                required.values.iter().map(|value| Some(value.as_str())).collect()
            }
            Some(_) => Vec::new(),
            None => vec![None],
        }
    }
}

fn is_set_by_others(key: &str) -> bool {
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    ["kubernetes.io", "k8s.io", "karpenter.sh", "k8s.aws", "aws.com", "amazonaws.com"]
        .iter()
        .any(|owner| domain.ends_with(owner))
}
