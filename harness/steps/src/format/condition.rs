use std::{collections::BTreeMap, fmt};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Name, Role};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub enum Condition {
    /// Every replica of this workload is Ready, on a node that is not on its way out.
    Ready(Name),
    /// A pod of this workload is unschedulable.
    Pending(Name),
    /// Exactly this many such nodes are initialized, and no other is starting or leaving.
    Nodes {
        count: usize,
        #[serde(default)]
        with: NodeFilter,
    },
    /// Exactly this many nodes of the pool have drifted so far.
    Drifted { pool: Name, count: usize },
    /// The nodes that this pool had at the last action are all gone.
    Replaced(Name),
    /// The nodes that this pool had at the last action have not been tainted or deleted. It is not waited for.
    Undisturbed(Name),
    /// A NodePool or a node class reports a condition, such as `Ready`, as true or false.
    Status { object: Name, condition: String, is: bool },
    /// The API server has refused this object. It is not waited for.
    Refused(Name),
    /// The fault of this name has taken effect.
    Struck(String),
}

/// Nodes that meet all that is given.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NodeFilter {
    pub pool: Option<Name>,
    /// It holds a pod of this workload.
    pub running: Option<Name>,
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
}

impl Condition {
    pub(super) fn names(&self) -> Vec<(&Name, Role)> {
        match self {
            Self::Ready(name) | Self::Pending(name) => vec![(name, Role::Workload)],
            Self::Nodes { with, .. } => with.names(),
            Self::Drifted { pool, .. } | Self::Replaced(pool) | Self::Undisturbed(pool) => {
                vec![(pool, Role::Pool)]
            }
            Self::Status { object, .. } => vec![(object, Role::PoolOrClass)],
            Self::Refused(name) => vec![(name, Role::Any)],
            Self::Struck(_) => Vec::new(),
        }
    }
}

impl NodeFilter {
    pub(super) fn names(&self) -> Vec<(&Name, Role)> {
        let pool = self.pool.iter().map(|name| (name, Role::Pool));
        pool.chain(self.running.iter().map(|name| (name, Role::Workload))).collect()
    }
}

/// As a clause that can follow "expected that".
impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ready(name) => write!(f, "every replica of {name} is Ready"),
            Self::Pending(name) => write!(f, "a pod of {name} is unschedulable"),
            Self::Nodes { count, with } => write!(f, "the nodes{with} come to {count}"),
            Self::Drifted { pool, count } => {
                write!(f, "the drifted nodes of {pool} come to {count}")
            }
            Self::Replaced(pool) => write!(f, "the earlier nodes of {pool} are gone"),
            Self::Undisturbed(pool) => write!(f, "the nodes of {pool} are left alone"),
            Self::Status { object, condition, is } => {
                write!(f, "{object} reports {condition}={is}")
            }
            Self::Refused(name) => write!(f, "the API server refuses {name}"),
            Self::Struck(name) => write!(f, "the fault {name} takes effect"),
        }
    }
}

/// As words that can follow "the nodes".
impl fmt::Display for NodeFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pool.iter().try_for_each(|pool| write!(f, " of {pool}"))?;
        self.running.iter().try_for_each(|workload| write!(f, " running {workload}"))?;
        self.labels.iter().try_for_each(|(key, value)| write!(f, " with {key}={value}"))
    }
}
