//! What a diagnosis asks of AWS.

mod network;

use async_trait::async_trait;
pub use network::*;
use plumbline_history::InstanceState;

use crate::Fact;
pub use crate::deprecated::in_cloud::*;

/// Each method is one read-only action, with all its pages. A list leaves out unknown ids.
#[async_trait]
pub trait Cloud: Send + Sync {
    async fn cluster_names(&self) -> Fact<Vec<String>>;
    async fn cluster(&self, name: &str) -> Fact<Cluster>;
    /// Such as `EC2_LINUX`.
    async fn access_entry_type(&self, cluster: &str, role_arn: &str) -> Fact<String>;

    async fn instance(&self, id: &str) -> Fact<Instance>;
    /// In Base64.
    async fn user_data(&self, instance: &str) -> Fact<String>;
    /// In Base64.
    async fn console(&self, instance: &str) -> Fact<String>;
    async fn image_name(&self, id: &str) -> Fact<String>;

    async fn role_in_profile(&self, profile: &str) -> Fact<Option<Role>>;
    /// The ARNs.
    async fn attached_policies(&self, role: &str) -> Fact<Vec<String>>;
    /// The names.
    async fn inline_policies(&self, role: &str) -> Fact<Vec<String>>;

    async fn subnets(&self, ids: &[String]) -> Fact<Vec<Subnet>>;
    async fn security_groups(&self, ids: &[String]) -> Fact<Vec<SecurityGroup>>;
    async fn route_tables(&self, vpc: &str) -> Fact<Vec<RouteTable>>;
    async fn nat_gateways(&self, vpc: &str) -> Fact<Vec<NatGateway>>;
    async fn endpoints(&self, vpc: &str) -> Fact<Vec<Endpoint>>;
    async fn acls(&self, vpc: &str) -> Fact<Vec<Acl>>;
    async fn dns_switch(&self, vpc: &str, switch: DnsAttribute) -> Fact<bool>;
    /// EC2 says `default` for a VPC that has none.
    async fn dhcp_options_id(&self, vpc: &str) -> Fact<String>;
    async fn dhcp_options(&self, id: &str) -> Fact<DhcpOptions>;

    async fn encrypts_by_default(&self) -> Fact<bool>;
    async fn default_key(&self) -> Fact<String>;
    /// By id, alias or ARN.
    async fn key(&self, name: &str) -> Fact<Key>;
    /// The JSON document.
    async fn key_policy(&self, arn: &str) -> Fact<String>;
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cluster {
    pub name: String,
    pub version: String,
    pub endpoint: String,
    /// In Base64.
    pub certificate_authority: String,
    pub authentication: Authentication,
    pub vpc: String,
    pub subnets: Vec<String>,
    /// Those of the control plane's interfaces.
    pub groups: Vec<String>,
    pub has_private_endpoint: bool,
    /// Who may use the public endpoint.
    pub public_ranges: Vec<Ipv4Net>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Authentication {
    Api,
    ApiAndConfigMap,
    #[default]
    ConfigMap,
}

impl Authentication {
    /// A cluster from before access entries names no mode.
    pub fn named(mode: Option<&str>) -> Self {
        match mode {
            Some("API") => Self::Api,
            Some("API_AND_CONFIG_MAP") => Self::ApiAndConfigMap,
            _ => Self::ConfigMap,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instance {
    pub state: InstanceState,
    /// Such as `Client.InvalidKMSKey.InvalidState`.
    pub state_reason: Option<String>,
    pub image: String,
    /// EC2 stops telling once the instance is terminated.
    pub attachments: Option<Attachments>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attachments {
    pub subnet: String,
    pub private_ip: Option<Ipv4Net>,
    pub public_ip: Option<Ipv4Net>,
    pub groups: Vec<String>,
    pub profile_arn: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Role {
    pub name: String,
    pub arn: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    pub arn: String,
    /// Such as `Enabled` or `PendingDeletion`.
    pub state: String,
    pub is_managed_by_aws: bool,
}
