//! What pods ask for and what pools can give.

use std::{
    collections::BTreeMap,
    ops::{AddAssign, Deref},
};

use serde::{Deserialize, Serialize};

use crate::{CapacityType, Shared, Taint, TaintEffect};

/// Amounts by resource. `cpu` is in millicores, and any other in whole units such as bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Resources(pub Shared<BTreeMap<String, u64>>);

impl Resources {
    pub const CPU: &str = "cpu";
    pub const MEMORY: &str = "memory";
    pub const PODS: &str = "pods";
    /// Only a pool's limits have this.
    pub const NODES: &str = "nodes";

    pub fn amount(&self, resource: &str) -> u64 {
        self.get(resource).copied().unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn fits_in(&self, room: &Self) -> bool {
        self.iter().all(|(resource, &amount)| amount <= room.amount(resource))
    }

    /// Raises each amount to at least the other's.
    pub fn raise_to(&mut self, other: &Self) {
        self.combine(other, u64::max);
    }

    fn combine(&mut self, other: &Self, combine: fn(u64, u64) -> u64) {
        for (resource, &amount) in other.iter() {
            let own = self.0.entry(resource.clone()).or_default();
            *own = combine(*own, amount);
        }
    }
}

impl Deref for Resources {
    type Target = BTreeMap<String, u64>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl AddAssign<&Self> for Resources {
    fn add_assign(&mut self, other: &Self) {
        self.combine(other, u64::saturating_add);
    }
}

impl<Name: Into<String>> FromIterator<(Name, u64)> for Resources {
    fn from_iter<I: IntoIterator<Item = (Name, u64)>>(amounts: I) -> Self {
        Self(amounts.into_iter().map(|(resource, amount)| (resource.into(), amount)).collect())
    }
}

/// A demand on one label of a node.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NodeRequirement {
    pub key: String,
    pub operator: NodeOperator,
    #[serde(default)]
    pub values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum NodeOperator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Gte,
    Lt,
    Lte,
}

impl NodeRequirement {
    pub fn equal_to(key: &str, value: &str) -> Self {
        Self { key: key.into(), operator: NodeOperator::In, values: vec![value.into()] }
    }

    /// Whether a node whose label has this value, or is missing, meets it.
    pub fn allows(&self, value: Option<&str>) -> bool {
        let is_listed = || self.values.iter().any(|listed| Some(listed.as_str()) == value);
        let order = || Some(value?.parse::<i64>().ok()?.cmp(&self.values.first()?.parse().ok()?));
        match self.operator {
            NodeOperator::In => is_listed(),
            NodeOperator::NotIn => !is_listed(),
            NodeOperator::Exists => value.is_some(),
            NodeOperator::DoesNotExist => value.is_none(),
            NodeOperator::Gt => order().is_some_and(|it| it.is_gt()),
            NodeOperator::Gte => order().is_some_and(|it| it.is_ge()),
            NodeOperator::Lt => order().is_some_and(|it| it.is_lt()),
            NodeOperator::Lte => order().is_some_and(|it| it.is_le()),
        }
    }
}

/// An absent field matches any taint's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct TaintToleration {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<TaintEffect>,
}

/// What a pod needs of a node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Placement {
    /// As the scheduler counts them: with sidecars, init containers and overhead, and one of `pods`.
    pub requests: Resources,
    /// The terms of its node affinity, each with its node selector. One of them must be met.
    pub terms: Vec<Vec<NodeRequirement>>,
    pub tolerations: Vec<TaintToleration>,
    /// It has demands that a new node of the right labels and size may still not meet: volumes,
    /// devices, host ports, a spread over zones, or affinity to other pods.
    pub has_other_demands: bool,
}

impl Placement {
    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.tolerations.iter().any(|it| {
            it.key.as_ref().is_none_or(|key| *key == taint.key)
                && it.value.as_ref().is_none_or(|value| *value == taint.value)
                && it.effect.is_none_or(|effect| effect == taint.effect)
        })
    }
}

/// The nodes that a pool makes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NodeTemplate {
    pub labels: BTreeMap<String, String>,
    pub requirements: Vec<NodeRequirement>,
    /// A requirement has `minValues`, so one suitable instance type may not be enough.
    pub has_min_values: bool,
    pub taints: Vec<Taint>,
    pub node_class: String,
}

/// An instance type that the cloud sells. Prices are in millionths of a dollar an hour.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OfferedType {
    pub name: String,
    /// As in the label [`crate::keys::ARCHITECTURE`].
    pub architecture: String,
    pub capacity: Resources,
    pub on_demand_price: u64,
    /// By zone, for each zone that has the type.
    pub spot_prices: BTreeMap<String, u64>,
}

impl OfferedType {
    pub fn price(&self, capacity_type: CapacityType, zone: &str) -> Option<u64> {
        match capacity_type {
            CapacityType::OnDemand => Some(self.on_demand_price),
            CapacityType::Spot => self.spot_prices.get(zone).copied(),
        }
    }
}
