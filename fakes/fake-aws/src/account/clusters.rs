//! EKS clusters, and which roles they accept as nodes.

use base64::prelude::{BASE64_STANDARD, Engine};
use plumbline_diagnosis::Bootstrap;

use super::identities::{Identities, Mapping, Role};
use crate::{ACCOUNT_ID, Authentication, REGION, Settings};

pub const NODE_USERNAME: &str = "system:node:{{EC2PrivateDNSName}}";
pub const NODE_GROUP: &str = "system:nodes";
const BOOTSTRAP_GROUP: &str = "system:bootstrappers";
/// A second cluster, which nothing can reach.
const OTHER_CLUSTER: &str = "staging";

pub struct Cluster {
    pub name: String,
    pub endpoint: String,
    /// As PEM.
    pub ca: String,
    pub authentication: Authentication,
    pub access_entries: Vec<AccessEntry>,
    pub aws_auth: Vec<RoleMapping>,
}

pub struct AccessEntry {
    pub principal_arn: String,
    pub is_for_nodes: bool,
}

impl AccessEntry {
    pub fn kind(&self) -> &'static str {
        if self.is_for_nodes { "EC2_LINUX" } else { "STANDARD" }
    }
}

/// An element of `mapRoles` in the ConfigMap `aws-auth`.
pub struct RoleMapping {
    pub role_arn: String,
    pub groups: Vec<&'static str>,
}

impl Cluster {
    pub fn under_test(settings: &Settings, identities: &Identities) -> Self {
        let mut cluster = Self {
            name: settings.cluster_name.clone(),
            endpoint: settings.cluster_endpoint.clone(),
            ca: settings.cluster_ca.clone(),
            authentication: settings.authentication,
            access_entries: Vec::new(),
            aws_auth: Vec::new(),
        };
        identities.roles.iter().for_each(|role| cluster.map(role));
        cluster
    }

    pub fn other(settings: &Settings, identities: &Identities) -> Self {
        let roles = identities.roles.iter().filter(|role| role.mapping == Mapping::OtherCluster);
        let entries = roles.map(|it| AccessEntry { principal_arn: it.arn(), is_for_nodes: true });
        Self {
            name: format!("{}-{OTHER_CLUSTER}", settings.cluster_name),
            endpoint: format!("https://{OTHER_CLUSTER}.eks.fake.invalid"),
            ca: String::new(),
            authentication: Authentication::Api,
            access_entries: entries.collect(),
            aws_auth: Vec::new(),
        }
    }

    fn map(&mut self, role: &Role) {
        let both_groups = || vec![BOOTSTRAP_GROUP, NODE_GROUP];
        let (role_arn, groups) = match role.mapping {
            Mapping::Nowhere | Mapping::OtherCluster => return,
            Mapping::NodeEntry | Mapping::StandardEntry => {
                let is_for_nodes = role.mapping == Mapping::NodeEntry;
                self.access_entries.push(AccessEntry { principal_arn: role.arn(), is_for_nodes });
                return;
            }
            Mapping::AwsAuth => (role.arn(), both_groups()),
            Mapping::AwsAuthByProfile => {
                (role.arn().replacen(":role/", ":instance-profile/", 1), both_groups())
            }
            Mapping::AwsAuthWithoutNodeGroup => (role.arn(), vec![BOOTSTRAP_GROUP]),
        };
        self.aws_auth.push(RoleMapping { role_arn, groups });
    }

    pub fn arn(&self) -> String {
        format!("arn:aws:eks:{REGION}:{ACCOUNT_ID}:cluster/{}", self.name)
    }

    /// An access entry overrules `aws-auth`, which sees a role's ARN without its path.
    pub fn accepts_as_node(&self, role: &Role) -> bool {
        let entry = self.access_entries.iter().find(|entry| entry.principal_arn == role.arn());
        let pathless = format!("arn:aws:iam::{ACCOUNT_ID}:role/{}", role.name);
        let maps = |it: &RoleMapping| it.role_arn == pathless && it.groups.contains(&NODE_GROUP);
        match (self.authentication, entry) {
            (Authentication::Api, None) => false,
            (Authentication::Api | Authentication::ApiAndConfigMap, Some(entry)) => {
                entry.is_for_nodes
            }
            _ => self.aws_auth.iter().any(maps),
        }
    }

    /// What the user data leaves out cannot disagree, and neither can a cluster that has no CA.
    pub fn is_named_by(&self, bootstrap: &Bootstrap) -> bool {
        let same_url = |url: &str| {
            url.trim_end_matches('/').eq_ignore_ascii_case(self.endpoint.trim_end_matches('/'))
        };
        let holds_ca = |encoded: &str| {
            let bundle = BASE64_STANDARD.decode(encoded).unwrap_or_default();
            String::from_utf8_lossy(&bundle).contains(self.ca.trim())
        };
        literal(bootstrap.cluster_name).is_none_or(|name| name == self.name)
            && literal(bootstrap.endpoint).is_none_or(same_url)
            && literal(bootstrap.certificate_authority).is_none_or(holds_ca)
    }

    /// The value of `mapRoles`.
    pub fn map_roles(&self) -> String {
        let element = |RoleMapping { role_arn, groups }: &RoleMapping| {
            let groups: String = groups.iter().map(|group| format!("  - {group}\n")).collect();
            format!("- rolearn: {role_arn}\n  username: {NODE_USERNAME}\n  groups:\n{groups}")
        };
        self.aws_auth.iter().map(element).collect()
    }
}

/// Leaves out what is a flag, a shell variable or the start of a YAML block.
fn literal(value: Option<&str>) -> Option<&str> {
    Some(value?.trim_end_matches('}')).filter(|it| !it.starts_with(['-', '$', '|', '>']))
}
