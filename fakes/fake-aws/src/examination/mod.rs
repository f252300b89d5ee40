//! Supplies a diagnosis with facts. It asks the same API as the SDK would, and so never learns an
//! instance's [`crate::Obstacle`].

mod asking;
mod items;

use std::sync::Arc;

use anyhow::{Context, Result};
use asking::{Element, by_ids};
use async_trait::async_trait;
use kube::{
    api::{Patch, PatchParams},
    core::Request,
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use plumbline_diagnosis::{Examiner, Fact, Gap, cloud::*};
use serde_json::Value;

use crate::FakeAws;

impl FakeAws {
    /// Its calls are neither recorded nor disturbed by faults.
    pub fn examiner(&self, client: kube::Client) -> Examiner {
        Examiner {
            cloud: Arc::new(self.clone()),
            kubernetes: Arc::new(client),
            cluster: self.settings().cluster_name.clone(),
        }
    }

    /// Puts [`Self::aws_auth`] into a cluster.
    pub async fn apply_aws_auth(&self, client: &kube::Client) -> Result<()> {
        let maps = Request::new("/api/v1/namespaces/kube-system/configmaps");
        let params = PatchParams::apply("plumbline").force();
        let request = maps.patch("aws-auth", &params, &Patch::Apply(self.aws_auth()))?;
        client.request::<Value>(request).await.map(drop).context("cannot write aws-auth")
    }
}

#[async_trait]
impl Cloud for FakeAws {
    async fn cluster_names(&self) -> Fact<Vec<String>> {
        Ok(items::texts(&self.eks("ListClusters", "")?["clusters"]))
    }

    async fn cluster(&self, name: &str) -> Fact<Cluster> {
        Ok(items::cluster(&self.eks("DescribeCluster", &format!("/{name}"))?["cluster"]))
    }

    async fn access_entry_type(&self, cluster: &str, role_arn: &str) -> Fact<String> {
        let principal = utf8_percent_encode(role_arn, NON_ALPHANUMERIC);
        let path = format!("/{cluster}/access-entries/{principal}");
        Ok(items::text(&self.eks("DescribeAccessEntry", &path)?["accessEntry"]["type"]))
    }

    async fn instance(&self, id: &str) -> Fact<Instance> {
        let read = |reply: Element| {
            reply.all("reservationSet/item/instancesSet/item").pop().map(items::instance)
        };
        let found = self.ec2("DescribeInstances", &[("InstanceId.1", id)], read)?;
        found.ok_or_else(|| Gap::no_such("instance", id))
    }

    async fn user_data(&self, instance: &str) -> Fact<String> {
        let params = [("InstanceId", instance), ("Attribute", "userData")];
        self.ec2("DescribeInstanceAttribute", &params, |it| it.text("userData/value"))
    }

    async fn console(&self, instance: &str) -> Fact<String> {
        self.ec2("GetConsoleOutput", &[("InstanceId", instance)], |it| it.text("output"))
    }

    async fn image_name(&self, id: &str) -> Fact<String> {
        self.ec2("DescribeImages", &[("ImageId.1", id)], |it| it.text("imagesSet/item/name"))
    }

    async fn role_in_profile(&self, profile: &str) -> Fact<Option<Role>> {
        self.form("iam", "GetInstanceProfile", &[("InstanceProfileName", profile)], |reply| {
            let role = reply.all("InstanceProfile/Roles/member").pop()?;
            Some(Role { name: role.text("RoleName"), arn: role.text("Arn") })
        })
    }

    async fn attached_policies(&self, role: &str) -> Fact<Vec<String>> {
        let read = |reply: Element| reply.texts("AttachedPolicies/member/PolicyArn");
        self.form("iam", "ListAttachedRolePolicies", &[("RoleName", role)], read)
    }

    async fn inline_policies(&self, role: &str) -> Fact<Vec<String>> {
        let read = |reply: Element| reply.texts("PolicyNames/member");
        self.form("iam", "ListRolePolicies", &[("RoleName", role)], read)
    }

    async fn subnets(&self, ids: &[String]) -> Fact<Vec<Subnet>> {
        let subnets = self.list("DescribeSubnets", by_ids("subnet-id", ids), items::subnet)?;
        Ok(subnets.into_iter().flatten().collect())
    }

    async fn security_groups(&self, ids: &[String]) -> Fact<Vec<SecurityGroup>> {
        self.list("DescribeSecurityGroups", by_ids("group-id", ids), items::security_group)
    }

    async fn route_tables(&self, vpc: &str) -> Fact<Vec<RouteTable>> {
        self.list("DescribeRouteTables", by_ids("vpc-id", &[vpc]), items::route_table)
    }

    async fn nat_gateways(&self, vpc: &str) -> Fact<Vec<NatGateway>> {
        self.list("DescribeNatGateways", by_ids("vpc-id", &[vpc]), items::nat_gateway)
    }

    async fn endpoints(&self, vpc: &str) -> Fact<Vec<Endpoint>> {
        self.list("DescribeVpcEndpoints", by_ids("vpc-id", &[vpc]), items::endpoint)
    }

    async fn acls(&self, vpc: &str) -> Fact<Vec<Acl>> {
        self.list("DescribeNetworkAcls", by_ids("vpc-id", &[vpc]), items::acl)
    }

    async fn dns_switch(&self, vpc: &str, switch: DnsSwitch) -> Fact<bool> {
        let params = [("VpcId", vpc), ("Attribute", switch.name())];
        self.ec2("DescribeVpcAttribute", &params, |it| it.flag("*/value"))
    }

    async fn dhcp_options_id(&self, vpc: &str) -> Fact<String> {
        self.ec2("DescribeVpcs", &[("VpcId.1", vpc)], |it| it.text("vpcSet/item/dhcpOptionsId"))
    }

    async fn dhcp_options(&self, id: &str) -> Fact<DhcpOptions> {
        self.ec2("DescribeDhcpOptions", &[("DhcpOptionsId.1", id)], items::dhcp_options)
    }

    async fn encrypts_by_default(&self) -> Fact<bool> {
        self.ec2("GetEbsEncryptionByDefault", &[], |it| it.flag("ebsEncryptionByDefault"))
    }

    async fn default_key(&self) -> Fact<String> {
        self.ec2("GetEbsDefaultKmsKeyId", &[], |it| it.text("kmsKeyId"))
    }

    async fn key(&self, name: &str) -> Fact<Key> {
        let key = &self.kms("DescribeKey", name)?["KeyMetadata"];
        Ok(Key {
            arn: items::text(&key["Arn"]),
            state: items::text(&key["KeyState"]),
            is_managed_by_aws: key["KeyManager"] == "AWS",
        })
    }

    async fn key_policy(&self, arn: &str) -> Fact<String> {
        Ok(items::text(&self.kms("GetKeyPolicy", arn)?["Policy"]))
    }
}
