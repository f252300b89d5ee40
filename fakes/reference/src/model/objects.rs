//! The fields of NodePool, NodeClaim and EC2NodeClass that this autoscaler uses.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    fmt::Debug,
    hash::{DefaultHasher, Hash, Hasher},
};

use k8s_openapi::{
    ClusterResourceScope, api::core::v1::Taint, apimachinery::pkg::apis::meta::v1::ObjectMeta,
};
use kube::{Resource, ResourceExt};
use plumbline_history::{InstanceId, keys};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    conditions::{Conditions, STAGES},
    requirement::{Labels, Requirement},
    resources::{Limit, Quantities},
};

pub const POOL_HASH: &str = "karpenter.sh/nodepool-hash";
pub const POOL_HASH_VERSION: &str = "karpenter.sh/nodepool-hash-version";

pub trait Object:
    Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static
{
    fn is_deleting(&self) -> bool {
        self.meta().deletion_timestamp.is_some()
    }

    fn label(&self, key: &str) -> Option<&str> {
        self.labels().get(key).map(String::as_str)
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations().get(key).map(String::as_str)
    }

    fn has_finalizer(&self, finalizer: &str) -> bool {
        self.finalizers().iter().any(|it| it == finalizer)
    }
}

impl<K> Object for K where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static
{
}

macro_rules! custom_resource {
    ($name:ident, $spec:ty, $status:ty, $group:literal, $kind:literal, $plural:literal) => {
        #[derive(Clone, Debug, Default, Deserialize)]
        #[serde(default)]
        pub struct $name {
            pub metadata: ObjectMeta,
            pub spec: $spec,
            pub status: $status,
        }

        impl Resource for $name {
            type DynamicType = ();
            type Scope = ClusterResourceScope;

            fn kind((): &()) -> Cow<'_, str> {
                $kind.into()
            }
            fn group((): &()) -> Cow<'_, str> {
                $group.into()
            }
            fn version((): &()) -> Cow<'_, str> {
                "v1".into()
            }
            fn plural((): &()) -> Cow<'_, str> {
                $plural.into()
            }
            fn meta(&self) -> &ObjectMeta {
                &self.metadata
            }
            fn meta_mut(&mut self) -> &mut ObjectMeta {
                &mut self.metadata
            }
        }
    };
}

custom_resource!(Pool, PoolSpec, PoolStatus, "karpenter.sh", "NodePool", "nodepools");
custom_resource!(Claim, ClaimSpec, ClaimStatus, "karpenter.sh", "NodeClaim", "nodeclaims");
custom_resource!(
    Class,
    ClassSpec,
    ClassStatus,
    "karpenter.k8s.aws",
    "EC2NodeClass",
    "ec2nodeclasses"
);

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct PoolSpec {
    pub template: Template,
    pub disruption: Disruption,
    pub limits: BTreeMap<String, Limit>,
    pub weight: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Template {
    pub metadata: ObjectMeta,
    pub spec: ClaimSpec,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Disruption {
    pub budgets: Option<Vec<Budget>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Budget {
    pub nodes: Option<String>,
    pub reasons: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct PoolStatus {
    pub conditions: Conditions,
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

    /// Leaves out the requirements, which drift a claim only if it no longer meets them.
    pub fn hash(&self) -> String {
        let mut template = self.spec.template.clone();
        template.spec.requirements.clear();
        digest(&serde_json::json!(template).to_string())
    }
}

pub fn digest(value: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish().to_string()
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimSpec {
    pub node_class_ref: ClassReference,
    pub requirements: Vec<Requirement>,
    pub resources: ClaimResources,
    pub taints: Vec<Taint>,
    pub startup_taints: Vec<Taint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expire_after: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub termination_grace_period: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ClassReference {
    pub group: String,
    pub kind: String,
    pub name: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ClaimResources {
    pub requests: Quantities,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimStatus {
    pub conditions: Conditions,
    #[serde(rename = "providerID")]
    pub provider_id: Option<String>,
    pub node_name: Option<String>,
    pub capacity: Quantities,
    pub allocatable: Quantities,
}

impl Claim {
    pub fn is(&self, condition: &str) -> bool {
        self.status.conditions.is_true(condition)
    }

    pub fn conditions_after(&self, stage: &str) -> Conditions {
        let mut conditions = self.status.conditions.clone();
        conditions.set_true(stage);
        conditions.set_ready_from(&STAGES);
        conditions
    }

    pub fn instance(&self) -> Option<InstanceId> {
        InstanceId::from_provider_id(self.status.provider_id.as_deref()?)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClassSpec {
    pub role: Option<String>,
    pub instance_profile: Option<String>,
    pub ami_selector_terms: Vec<SelectorTerm>,
    pub subnet_selector_terms: Vec<SelectorTerm>,
    pub security_group_selector_terms: Vec<SelectorTerm>,
    pub tags: Labels,
    pub user_data: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct SelectorTerm {
    pub id: Option<String>,
    pub alias: Option<String>,
    pub tags: Labels,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClassStatus {
    pub conditions: Conditions,
    pub subnets: Vec<Subnet>,
    pub security_groups: Vec<SecurityGroup>,
    pub amis: Vec<Image>,
    pub instance_profile: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subnet {
    #[serde(alias = "subnetId")]
    pub id: String,
    #[serde(alias = "availabilityZone")]
    pub zone: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SecurityGroup {
    #[serde(alias = "groupId")]
    pub id: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub id: String,
    /// What an instance type must be to run it.
    pub requirements: Vec<Requirement>,
}
