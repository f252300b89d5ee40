//! IAM roles and instance profiles.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::Tags;
use crate::{ACCOUNT_ID, Authentication, Settings};

pub const WORKER_POLICY: &str = "AmazonEKSWorkerNodePolicy";
const NODE_POLICIES: &[&str] =
    &[WORKER_POLICY, "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryPullOnly"];

/// The roles beside the usual one: name, path, mapping and policies.
const OTHER_ROLES: [(&str, &str, Mapping, &[&str]); 9] = [
    ("spare", "/", Mapping::NodeEntry, NODE_POLICIES),
    ("aws-auth", "/", Mapping::AwsAuth, NODE_POLICIES),
    ("unmapped", "/", Mapping::Nowhere, NODE_POLICIES),
    ("other-cluster", "/", Mapping::OtherCluster, NODE_POLICIES),
    ("standard-entry", "/", Mapping::StandardEntry, NODE_POLICIES),
    ("aws-auth-path", "/nodes/", Mapping::AwsAuth, NODE_POLICIES),
    ("aws-auth-profile", "/", Mapping::AwsAuthByProfile, NODE_POLICIES),
    ("aws-auth-groups", "/", Mapping::AwsAuthWithoutNodeGroup, NODE_POLICIES),
    ("no-policies", "/", Mapping::NodeEntry, &[]),
];

/// How a role was made known to a cluster, rightly or wrongly.
#[derive(Clone, Copy, PartialEq)]
pub enum Mapping {
    NodeEntry,
    StandardEntry,
    AwsAuth,
    AwsAuthByProfile,
    AwsAuthWithoutNodeGroup,
    OtherCluster,
    Nowhere,
}

pub struct Role {
    pub name: String,
    pub path: &'static str,
    pub mapping: Mapping,
    /// The names of AWS's managed policies.
    pub policies: &'static [&'static str],
}

impl Role {
    pub fn arn(&self) -> String {
        format!("arn:aws:iam::{ACCOUNT_ID}:role{}{}", self.path, self.name)
    }
}

pub struct Profile {
    pub name: String,
    pub path: String,
    pub role: Option<String>,
    pub created: Timestamp,
    pub tags: Tags,
    pub built_in: bool,
}

impl Profile {
    pub fn arn(&self) -> String {
        format!("arn:aws:iam::{ACCOUNT_ID}:instance-profile{}{}", self.path, self.name)
    }
}

pub struct Identities {
    pub roles: Vec<Role>,
    pub profiles: BTreeMap<String, Profile>,
}

impl Identities {
    pub fn new(settings: &Settings) -> Self {
        let mapping = match settings.authentication {
            Authentication::ConfigMap => Mapping::AwsAuth,
            Authentication::Api | Authentication::ApiAndConfigMap => Mapping::NodeEntry,
        };
        let usual = settings.node_role();
        let roles = [(usual.as_str(), "/", mapping, NODE_POLICIES)].into_iter().chain(OTHER_ROLES);
        let roles: Vec<_> = roles
            .map(|(name, path, mapping, policies)| Role {
                name: name.into(),
                path,
                mapping,
                policies,
            })
            .collect();
        let profile = |role: &Role| Profile {
            name: role.name.clone(),
            path: "/".into(),
            role: Some(role.name.clone()),
            created: Timestamp::UNIX_EPOCH,
            tags: Tags::new(),
            built_in: true,
        };
        let profiles = roles.iter().map(|role| (role.name.clone(), profile(role))).collect();
        Self { roles, profiles }
    }

    pub fn role(&self, name: &str) -> Option<&Role> {
        self.roles.iter().find(|role| role.name == name)
    }
}

pub fn policy_arn(name: &str) -> String {
    format!("arn:aws:iam::aws:policy/{name}")
}
