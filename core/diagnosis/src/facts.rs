//! All that is known of one claim or one node class.

use std::sync::Arc;

use plumbline_history::Claim;

pub use crate::deprecated::in_facts::*;
use crate::{
    Fact, Gap, Subject, UserData,
    cloud::*,
    kubernetes::{AwsAuth, NodeClass},
};

#[derive(Clone, Debug, PartialEq)]
pub struct Facts {
    pub subject: Subject,
    pub claim: Option<Claim>,
    /// None for a node class, and for a claim that has no instance yet.
    pub launch: Option<Launch>,
    pub cluster: Fact<Cluster>,
    pub class: Fact<NodeClass>,
    pub images: Fact<Vec<Image>>,
    pub user_data: Fact<UserData>,
    /// What Karpenter's Deployment says of the cluster, if Karpenter is yet to write the user data.
    pub controller: Option<Fact<UserData>>,
    /// None if the instance has no profile, or the profile no role.
    pub identity: Fact<Option<Identity>>,
    pub network: Fact<Network>,
    pub keys: Fact<Vec<VolumeKey>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub instance: Fact<Instance>,
    /// It can hold secrets, so no finding quotes it.
    pub console: Fact<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub id: String,
    pub name: Fact<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    pub role: Role,
    pub attached_policies: Fact<Vec<String>>,
    pub inline_policies: Fact<Vec<String>>,
    pub access_entry_type: Fact<String>,
    pub aws_auth: Fact<AwsAuth>,
    /// Other clusters that have an access entry for the role, as far as they could be read.
    pub known_to: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    /// The instance's one, or all that the class offers.
    pub places: Vec<Placement>,
    /// The ids of the node's own groups.
    pub own_groups: Fact<Vec<String>>,
    /// The node's, the control plane's and those of EC2's endpoint.
    pub groups: Fact<Vec<SecurityGroup>>,
    /// The control plane's and those of EC2's endpoint.
    pub far_subnets: Fact<Vec<Subnet>>,
}

/// Where a node is, or would be.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub subnet: Subnet,
    /// The node's private address, or else the subnet's range.
    pub address: Ipv4Net,
    pub has_public_ip: bool,
    pub public_ip: Option<Ipv4Net>,
    pub vpc: Arc<Vpc>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Vpc {
    pub id: String,
    pub route_tables: Fact<Vec<RouteTable>>,
    pub nat_gateways: Fact<Vec<NatGateway>>,
    pub endpoints: Fact<Vec<Endpoint>>,
    pub acls: Fact<Vec<Acl>>,
    pub has_dns_support: Fact<bool>,
    pub has_dns_hostnames: Fact<bool>,
    pub dhcp_options: Fact<DhcpOptions>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct VolumeKey {
    pub name: String,
    /// It is the account's default, and the class does not name it.
    pub is_default: bool,
    pub key: Fact<Key>,
    pub policy: Fact<String>,
}

impl Facts {
    /// None if nothing was launched.
    pub(crate) fn instance(&self) -> Option<&Fact<Instance>> {
        self.launch.as_ref().map(|launch| &launch.instance)
    }
}

impl Vpc {
    /// A subnet that no table names uses the main one.
    pub(crate) fn table_of(&self, subnet: &str) -> Fact<&RouteTable> {
        let tables = self.route_tables.as_ref()?;
        let own = tables.iter().find(|table| table.subnets.iter().any(|id| id == subnet));
        let table = own.or_else(|| tables.iter().find(|table| table.is_main));
        table.ok_or_else(|| Gap::no_such("route table for", subnet))
    }

    pub(crate) fn acl_of(&self, subnet: &str) -> Fact<&Acl> {
        let acl = self.acls.as_ref()?.iter().find(|acl| acl.subnets.iter().any(|id| id == subnet));
        acl.ok_or_else(|| Gap::no_such("network ACL for", subnet))
    }

    /// The available endpoints of a service, such as `ecr.api`.
    pub(crate) fn endpoints_of(&self, service: &str) -> Fact<Vec<&Endpoint>> {
        let (suffix, all) = (format!(".{service}"), self.endpoints.as_ref()?.iter());
        Ok(all.filter(|it| it.is_available && it.service.ends_with(&suffix)).collect())
    }

    /// The endpoint to which the name of EC2's API resolves, whatever the routes say.
    pub(crate) fn ec2_endpoint(&self) -> Fact<Option<&Endpoint>> {
        Ok(self.endpoints_of("ec2")?.into_iter().find(|it| it.has_private_dns))
    }
}
