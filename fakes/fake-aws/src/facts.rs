//! Supplies a diagnosis with facts. It reads only what the API shows, with the API's errors, and
//! never an instance's [`crate::JoinFailure`].

use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use kube::{
    api::{Patch, PatchParams},
    core::Request,
};
use plumbline_diagnosis::{Fact, FactCollector, Gap, cloud::*};
use plumbline_history::{InstanceId, InstanceState};
use serde_json::Value;

use crate::{
    Dns, FakeAws,
    account::{
        Account,
        identities::policy_arn,
        keys::AWS_MANAGED,
        network::{ANYWHERE, DHCP_OPTIONS_ID, Network, VPC_ID},
    },
    services::{ec2, eks, iam, kms},
    wire::ApiError,
};

impl FakeAws {
    /// Its reads are neither recorded nor disturbed by faults.
    pub fn fact_collector(&self, client: kube::Client) -> FactCollector {
        FactCollector {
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

    /// `action` is the call that `read` stands for, named as in an IAM policy.
    fn fact<T>(&self, action: &str, read: impl FnOnce(&Account) -> Result<T, ApiError>) -> Fact<T> {
        read(&self.0.cloud.read()).map_err(|it| Gap::of_aws_error(action, &it.code, &it.message))
    }

    fn list_in<T: Clone>(&self, vpc: &str, list: fn(&Network) -> &[T]) -> Fact<Vec<T>> {
        Ok(if vpc == VPC_ID { list(&self.0.cloud.read().network).to_vec() } else { Vec::new() })
    }
}

#[async_trait]
impl Cloud for FakeAws {
    async fn cluster_names(&self) -> Fact<Vec<String>> {
        let account = self.0.cloud.read();
        Ok(vec![account.cluster.name.clone(), account.other_cluster.name.clone()])
    }

    async fn cluster(&self, name: &str) -> Fact<Cluster> {
        self.fact("eks:DescribeCluster", |account| {
            let cluster = eks::cluster(account, name)?;
            Ok(Cluster {
                name: cluster.name.clone(),
                version: account.settings.minor_version(),
                endpoint: cluster.endpoint.clone(),
                certificate_authority: BASE64_STANDARD.encode(&cluster.ca),
                authentication: Authentication::named(Some(&cluster.authentication.to_string())),
                vpc: VPC_ID.into(),
                subnets: account.network.standard_subnets().map(|it| it.id.clone()).collect(),
                groups: vec![account.network.cluster_group_id.clone()],
                has_private_endpoint: true,
                public_ranges: vec![ANYWHERE],
            })
        })
    }

    async fn access_entry_type(&self, cluster: &str, role_arn: &str) -> Fact<String> {
        self.fact("eks:DescribeAccessEntry", |account| {
            Ok(eks::access_entry(eks::cluster(account, cluster)?, role_arn)?.kind().into())
        })
    }

    async fn instance(&self, id: &str) -> Fact<Instance> {
        self.fact("ec2:DescribeInstances", |account| {
            let host = ec2::visible(account, &InstanceId(id.into()))?;
            let state = host.instance.state;
            let attachments = (state != InstanceState::Terminated).then(|| Attachments {
                subnet: host.launch.subnet.id.clone(),
                private_ip: Some(host.private_ip.into()),
                public_ip: host.public_ip().map(Into::into),
                groups: host.groups.iter().map(|(id, _)| id.clone()).collect(),
                profile_arn: host.profile_arn.clone(),
            });
            let state_reason = host.instance.state_reason.clone();
            Ok(Instance { state, state_reason, image: host.launch.image.id.clone(), attachments })
        })
    }

    async fn user_data(&self, instance: &str) -> Fact<String> {
        self.fact("ec2:DescribeInstanceAttribute", |account| {
            let host = ec2::visible(account, &InstanceId(instance.into()))?;
            Ok(BASE64_STANDARD.encode(&host.launch.template.user_data))
        })
    }

    async fn console(&self, instance: &str) -> Fact<String> {
        self.fact("ec2:GetConsoleOutput", |account| {
            Ok(BASE64_STANDARD
                .encode(&ec2::visible(account, &InstanceId(instance.into()))?.console))
        })
    }

    async fn image_name(&self, id: &str) -> Fact<String> {
        self.fact("ec2:DescribeImages", |account| {
            let name = account.images.get(id).map(|image| image.name.clone());
            name.ok_or_else(|| ec2::not_found("InvalidAMIID.NotFound", id))
        })
    }

    async fn role_in_profile(&self, name: &str) -> Fact<Option<Role>> {
        self.fact("iam:GetInstanceProfile", |Account { identities, .. }| {
            let profile = identities.profiles.get(name).ok_or_else(|| iam::no_profile(name))?;
            let role = profile.role.as_ref().and_then(|name| identities.role(name));
            Ok(role.map(|role| Role { name: role.name.clone(), arn: role.arn() }))
        })
    }

    async fn attached_policies(&self, role: &str) -> Fact<Vec<String>> {
        self.fact("iam:ListAttachedRolePolicies", |account| {
            let role = account.identities.role(role).ok_or_else(|| iam::no_role(role))?;
            Ok(role.policies.iter().copied().map(policy_arn).collect())
        })
    }

    async fn inline_policies(&self, role: &str) -> Fact<Vec<String>> {
        self.fact("iam:ListRolePolicies", |account| {
            account.identities.role(role).map(|_| Vec::new()).ok_or_else(|| iam::no_role(role))
        })
    }

    async fn subnets(&self, ids: &[String]) -> Fact<Vec<Subnet>> {
        let account = self.0.cloud.read();
        let found = account.network.subnets.iter().filter(|it| ids.contains(&it.id));
        Ok(Vec::from_iter(found.map(|it| Subnet {
            id: it.id.clone(),
            vpc: VPC_ID.into(),
            range: it.range,
            gives_public_ips: it.gives_public_ips,
        })))
    }

    async fn security_groups(&self, ids: &[String]) -> Fact<Vec<SecurityGroup>> {
        let account = self.0.cloud.read();
        let found = account.network.groups.iter().filter(|it| ids.contains(&it.id));
        Ok(Vec::from_iter(found.map(|it| SecurityGroup {
            id: it.id.clone(),
            inbound: it.inbound.clone(),
            outbound: it.outbound.clone(),
        })))
    }

    async fn route_tables(&self, vpc: &str) -> Fact<Vec<RouteTable>> {
        self.list_in(vpc, |network| &network.route_tables)
    }

    async fn nat_gateways(&self, vpc: &str) -> Fact<Vec<NatGateway>> {
        self.list_in(vpc, |network| &network.nat_gateways)
    }

    async fn endpoints(&self, vpc: &str) -> Fact<Vec<Endpoint>> {
        self.list_in(vpc, |network| &network.endpoints)
    }

    async fn acls(&self, vpc: &str) -> Fact<Vec<Acl>> {
        self.list_in(vpc, |network| &network.acls)
    }

    async fn dns_switch(&self, vpc: &str, attribute: DnsAttribute) -> Fact<bool> {
        only(VPC_ID, vpc, "ec2:DescribeVpcAttribute")?;
        Ok(match attribute {
            DnsAttribute::Support => self.settings().dns != Dns::NoResolver,
            DnsAttribute::Hostnames => self.settings().dns != Dns::NoHostnames,
        })
    }

    async fn dhcp_options_id(&self, vpc: &str) -> Fact<String> {
        only(VPC_ID, vpc, "ec2:DescribeVpcs").map(|()| DHCP_OPTIONS_ID.into())
    }

    async fn dhcp_options(&self, id: &str) -> Fact<DhcpOptions> {
        only(DHCP_OPTIONS_ID, id, "ec2:DescribeDhcpOptions")?;
        let domain = (self.settings().dns != Dns::NoDomainName).then(|| "ec2.internal".into());
        let name_servers = vec!["AmazonProvidedDNS".into()];
        Ok(DhcpOptions { domain_names: Vec::from_iter(domain), name_servers })
    }

    async fn encrypts_by_default(&self) -> Fact<bool> {
        Ok(self.settings().default_ebs_key.is_some())
    }

    async fn default_key(&self) -> Fact<String> {
        Ok(self.settings().default_ebs_key.as_deref().unwrap_or(AWS_MANAGED).into())
    }

    async fn key(&self, name: &str) -> Fact<Key> {
        let key = self.fact("kms:DescribeKey", |_| kms::key(name, true))?;
        let is_managed_by_aws = key.alias == AWS_MANAGED;
        Ok(Key { arn: key.arn(), state: key.state.to_string(), is_managed_by_aws })
    }

    async fn key_policy(&self, arn: &str) -> Fact<String> {
        self.fact("kms:GetKeyPolicy", |_| Ok(kms::policy(&kms::key(arn, false)?).to_string()))
    }
}

/// For a kind of resource of which the account has just one.
fn only(existing: &str, id: &str, action: &str) -> Fact<()> {
    let error = ec2::not_found("NotFound", id);
    if id == existing {
        Ok(())
    } else {
        Err(Gap::of_aws_error(action, &error.code, &error.message))
    }
}
