//! Supplies a diagnosis with facts from the AWS SDK.

mod error;
mod items;

use async_trait::async_trait;
use aws_config::SdkConfig;
use aws_sdk_ec2::types::{Filter, InstanceAttributeName, VpcAttributeName};
use aws_sdk_kms::types::KeyManagerType;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use error::IntoFact;
use plumbline_diagnosis::{Fact, Gap, cloud::*};

pub struct SdkCloud {
    ec2: aws_sdk_ec2::Client,
    eks: aws_sdk_eks::Client,
    iam: aws_sdk_iam::Client,
    kms: aws_sdk_kms::Client,
}

impl SdkCloud {
    pub fn new(config: &SdkConfig) -> Self {
        Self {
            ec2: aws_sdk_ec2::Client::new(config),
            eks: aws_sdk_eks::Client::new(config),
            iam: aws_sdk_iam::Client::new(config),
            kms: aws_sdk_kms::Client::new(config),
        }
    }
}

/// The items of every page. The SDK's paginators share no trait.
macro_rules! all_pages {
    ($request:expr, $action:literal) => {
        $request.into_paginator().items().send().try_collect().await.into_fact($action)?
    };
}

#[async_trait]
impl Cloud for SdkCloud {
    async fn cluster_names(&self) -> Fact<Vec<String>> {
        Ok(all_pages!(self.eks.list_clusters(), "eks:ListClusters"))
    }

    async fn cluster(&self, name: &str) -> Fact<Cluster> {
        let reply = self.eks.describe_cluster().name(name).send().await;
        let cluster = reply.into_fact("eks:DescribeCluster")?.cluster;
        cluster.as_ref().and_then(items::cluster).ok_or_else(|| Gap::no_such("cluster", name))
    }

    async fn access_entry_type(&self, cluster: &str, role_arn: &str) -> Fact<String> {
        let request =
            self.eks.describe_access_entry().cluster_name(cluster).principal_arn(role_arn);
        let entry = request.send().await.into_fact("eks:DescribeAccessEntry")?.access_entry;
        entry.and_then(|it| it.r#type).ok_or_else(|| Gap::no_such("access entry for", role_arn))
    }

    async fn instance(&self, id: &str) -> Fact<Instance> {
        let reply = self.ec2.describe_instances().instance_ids(id).send().await;
        let reply = reply.into_fact("ec2:DescribeInstances")?;
        let instance = reply.reservations().iter().flat_map(|it| it.instances()).next();
        instance.map(items::instance).ok_or_else(|| Gap::no_such("instance", id))
    }

    async fn user_data(&self, instance: &str) -> Fact<String> {
        let request = self.ec2.describe_instance_attribute().instance_id(instance);
        let reply = request.attribute(InstanceAttributeName::UserData).send().await;
        let attribute = reply.into_fact("ec2:DescribeInstanceAttribute")?.user_data;
        Ok(attribute.and_then(|it| it.value).unwrap_or_default())
    }

    async fn console(&self, instance: &str) -> Fact<String> {
        let ask =
            |latest| self.ec2.get_console_output().instance_id(instance).latest(latest).send();
        let reply = match ask(true).await {
            // Only Nitro instances give their latest output.
            Err(error) if error.code() == Some("UnsupportedOperation") => ask(false).await,
            reply => reply,
        };
        Ok(reply.into_fact("ec2:GetConsoleOutput")?.output.unwrap_or_default())
    }

    async fn image_name(&self, id: &str) -> Fact<String> {
        let reply = self.ec2.describe_images().image_ids(id).include_deprecated(true).send().await;
        let image = reply.into_fact("ec2:DescribeImages")?.images.unwrap_or_default().pop();
        image.and_then(|it| it.name).ok_or_else(|| Gap::no_such("image", id))
    }

    async fn role_in_profile(&self, profile: &str) -> Fact<Option<Role>> {
        let reply = self.iam.get_instance_profile().instance_profile_name(profile).send().await;
        let profile = reply.into_fact("iam:GetInstanceProfile")?.instance_profile;
        let role = profile.and_then(|mut it| it.roles.pop());
        Ok(role.map(|it| Role { name: it.role_name, arn: it.arn }))
    }

    async fn attached_policies(&self, role: &str) -> Fact<Vec<String>> {
        let request = self.iam.list_attached_role_policies().role_name(role);
        let policies = all_pages!(request, "iam:ListAttachedRolePolicies");
        Ok(policies.into_iter().filter_map(|it| it.policy_arn).collect())
    }

    async fn inline_policies(&self, role: &str) -> Fact<Vec<String>> {
        Ok(all_pages!(self.iam.list_role_policies().role_name(role), "iam:ListRolePolicies"))
    }

    async fn subnets(&self, ids: &[String]) -> Fact<Vec<Subnet>> {
        let request = self.ec2.describe_subnets().filters(filter("subnet-id", ids));
        Ok(all_pages!(request, "ec2:DescribeSubnets").iter().filter_map(items::subnet).collect())
    }

    async fn security_groups(&self, ids: &[String]) -> Fact<Vec<SecurityGroup>> {
        let request = self.ec2.describe_security_groups().filters(filter("group-id", ids));
        Ok(all_pages!(request, "ec2:DescribeSecurityGroups").iter().map(items::group).collect())
    }

    async fn route_tables(&self, vpc: &str) -> Fact<Vec<RouteTable>> {
        let request = self.ec2.describe_route_tables().filters(in_vpc(vpc));
        Ok(all_pages!(request, "ec2:DescribeRouteTables").iter().map(items::table).collect())
    }

    async fn nat_gateways(&self, vpc: &str) -> Fact<Vec<NatGateway>> {
        let request = self.ec2.describe_nat_gateways().filter(in_vpc(vpc));
        Ok(all_pages!(request, "ec2:DescribeNatGateways").iter().map(items::gateway).collect())
    }

    async fn endpoints(&self, vpc: &str) -> Fact<Vec<Endpoint>> {
        let request = self.ec2.describe_vpc_endpoints().filters(in_vpc(vpc));
        Ok(all_pages!(request, "ec2:DescribeVpcEndpoints").iter().map(items::endpoint).collect())
    }

    async fn acls(&self, vpc: &str) -> Fact<Vec<Acl>> {
        let request = self.ec2.describe_network_acls().filters(in_vpc(vpc));
        Ok(all_pages!(request, "ec2:DescribeNetworkAcls").iter().map(items::acl).collect())
    }

    async fn dns_switch(&self, vpc: &str, switch: DnsAttribute) -> Fact<bool> {
        let request = self.ec2.describe_vpc_attribute().vpc_id(vpc);
        let reply = request.attribute(VpcAttributeName::from(switch.name())).send().await;
        let reply = reply.into_fact("ec2:DescribeVpcAttribute")?;
        let attribute = match switch {
            DnsAttribute::Support => reply.enable_dns_support,
            DnsAttribute::Hostnames => reply.enable_dns_hostnames,
        };
        attribute.and_then(|it| it.value).ok_or_else(|| Gap::no_such("attribute", switch.name()))
    }

    async fn dhcp_options_id(&self, vpc: &str) -> Fact<String> {
        let reply = self.ec2.describe_vpcs().vpc_ids(vpc).send().await;
        let found = reply.into_fact("ec2:DescribeVpcs")?.vpcs.unwrap_or_default().pop();
        found.and_then(|it| it.dhcp_options_id).ok_or_else(|| Gap::no_such("VPC", vpc))
    }

    async fn dhcp_options(&self, id: &str) -> Fact<DhcpOptions> {
        let reply = self.ec2.describe_dhcp_options().dhcp_options_ids(id).send().await;
        let reply = reply.into_fact("ec2:DescribeDhcpOptions")?;
        let options = reply.dhcp_options().first().map(items::dhcp_options);
        options.ok_or_else(|| Gap::no_such("set of DHCP options", id))
    }

    async fn encrypts_by_default(&self) -> Fact<bool> {
        let reply = self.ec2.get_ebs_encryption_by_default().send().await;
        Ok(reply.into_fact("ec2:GetEbsEncryptionByDefault")?.ebs_encryption_by_default
            == Some(true))
    }

    async fn default_key(&self) -> Fact<String> {
        let reply = self.ec2.get_ebs_default_kms_key_id().send().await;
        let key = reply.into_fact("ec2:GetEbsDefaultKmsKeyId")?.kms_key_id;
        key.ok_or_else(|| Gap::no_such("default key for", "EBS"))
    }

    async fn key(&self, name: &str) -> Fact<Key> {
        let reply = self.kms.describe_key().key_id(name).send().await;
        let key = reply.into_fact("kms:DescribeKey")?.key_metadata;
        let key = key.ok_or_else(|| Gap::no_such("key", name))?;
        Ok(Key {
            arn: key.arn.unwrap_or_default(),
            state: key.key_state.map(|it| it.to_string()).unwrap_or_default(),
            is_managed_by_aws: key.key_manager == Some(KeyManagerType::Aws),
        })
    }

    async fn key_policy(&self, arn: &str) -> Fact<String> {
        let reply = self.kms.get_key_policy().key_id(arn).policy_name("default").send().await;
        Ok(reply.into_fact("kms:GetKeyPolicy")?.policy.unwrap_or_default())
    }
}

fn filter(name: &str, values: &[String]) -> Filter {
    Filter::builder().name(name).set_values(Some(values.to_vec())).build()
}

fn in_vpc(id: &str) -> Filter {
    filter("vpc-id", &[id.to_owned()])
}
