//! A launch as Karpenter makes it: a template, and then a fleet.

use base64::prelude::{BASE64_STANDARD, Engine};
use plumbline_history::InstanceId;

use crate::client::{Aws, Response};

pub const AL2023: &str = "ami-00000000000000301";
pub const AL2: &str = "ami-00000000000000306";
pub const BOTTLEROCKET: &str = "ami-00000000000000309";

#[derive(Clone, Debug)]
pub struct LaunchSpec {
    pub image: &'static str,
    pub user_data: String,
    pub profile: &'static str,
    /// Variants.
    pub group: &'static str,
    pub subnets: &'static str,
    pub types: &'static [&'static str],
    pub capacity_type: &'static str,
    pub count: u32,
    /// More parameters.
    pub template: &'static str,
    pub fleet: &'static str,
}

pub fn usual() -> LaunchSpec {
    LaunchSpec {
        image: AL2023,
        user_data: node_config(),
        profile: "KarpenterNodeRole-plumbline",
        group: "standard",
        subnets: "standard",
        types: &["m5.large"],
        capacity_type: "on-demand",
        count: 1,
        template: "",
        fleet: "",
    }
}

pub fn encoded_ca() -> String {
    BASE64_STANDARD.encode(crate::client::settings().cluster_ca)
}

pub fn node_config() -> String {
    format!(
        "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  cluster:\n    \
         apiServerEndpoint: https://127.0.0.1:6443\n    certificateAuthority: {}\n    \
         name: plumbline\n",
        encoded_ca()
    )
}

pub fn variant(name: &str) -> String {
    format!("Filter.1.Name=tag:plumbline.test/variant&Filter.1.Value.1={name}")
}

impl LaunchSpec {
    /// Makes the template, and gives the parameters of the fleet.
    pub async fn prepare(&self, aws: &Aws) -> String {
        let Self { image, profile, capacity_type, count, template, fleet, .. } = self;
        let groups = aws.ec2("DescribeSecurityGroups", &variant(self.group)).await;
        let group = groups.one("securityGroupInfo/item/groupId");
        let name = format!("template-{}", aws.fake.launch_templates().len());
        let user_data = BASE64_STANDARD.encode(&self.user_data);
        let data = format!(
            "ImageId={image}&UserData={user_data}&IamInstanceProfile.Name={profile}&\
             NetworkInterface.1.SecurityGroupId.1={group}&{template}"
        );
        let data = nested("LaunchTemplateData", &data);
        let made =
            aws.ec2("CreateLaunchTemplate", &format!("LaunchTemplateName={name}{data}")).await;
        assert_eq!(made.one("launchTemplateName"), name);

        let subnets = aws.ec2("DescribeSubnets", &variant(self.subnets)).await.all("subnetId");
        let pools = self.types.iter().flat_map(|kind| subnets.iter().map(move |id| (kind, id)));
        let overrides = pools.zip(1..).map(|((kind, subnet), n)| {
            let pool = format!("InstanceType={kind}&SubnetId={subnet}&Priority={n}");
            nested(&format!("LaunchTemplateConfigs.1.Overrides.{n}"), &pool)
        });
        format!(
            "Type=instant&TargetCapacitySpecification.TotalTargetCapacity={count}&\
             TargetCapacitySpecification.DefaultTargetCapacityType={capacity_type}&\
             LaunchTemplateConfigs.1.LaunchTemplateSpecification.LaunchTemplateName={name}{}&{fleet}",
            overrides.collect::<String>()
        )
    }

    pub async fn create_fleet(&self, aws: &Aws) -> Response {
        aws.ec2("CreateFleet", &self.prepare(aws).await).await
    }

    pub async fn launch(&self, aws: &Aws) -> InstanceId {
        InstanceId(self.create_fleet(aws).await.one("instanceIds/item"))
    }
}

fn nested(prefix: &str, parameters: &str) -> String {
    parameters.split_terminator('&').map(|pair| format!("&{prefix}.{pair}")).collect()
}
