use aws_sdk_iam::types::InstanceProfile;

use super::{Kind, Resource};
use crate::{
    account::Account,
    error::{AwsResult, Called, unless_gone},
};

impl Resource {
    /// Whether it can be removed by itself. The rest goes with the stack.
    pub fn is_standalone(&self) -> bool {
        self.kind < Kind::Stack
    }

    /// Asks for the removal of a standalone resource. One that is already gone is no error.
    pub async fn remove(&self, account: &Account) -> AwsResult<()> {
        let Account { ec2, fis, .. } = account;
        let id = self.id.as_str();
        let removed = match self.kind {
            Kind::Experiment => {
                fis.stop_experiment().id(id).send().await.called("fis:StopExperiment").map(drop)
            }
            Kind::ExperimentTemplate => {
                let answer = fis.delete_experiment_template().id(id).send().await;
                answer.called("fis:DeleteExperimentTemplate").map(drop)
            }
            Kind::Instance => account.terminate(id).await,
            Kind::LaunchTemplate => {
                let answer = ec2.delete_launch_template().launch_template_id(id).send().await;
                answer.called("ec2:DeleteLaunchTemplate").map(drop)
            }
            Kind::InstanceProfile => account.delete_instance_profile(id).await,
            Kind::VpcEndpoint => {
                let answer = ec2.delete_vpc_endpoints().vpc_endpoint_ids(id).send().await;
                answer.called("ec2:DeleteVpcEndpoints").map(drop)
            }
            Kind::NetworkInterface => {
                let answer = ec2.delete_network_interface().network_interface_id(id).send().await;
                answer.called("ec2:DeleteNetworkInterface").map(drop)
            }
            Kind::Volume => {
                ec2.delete_volume().volume_id(id).send().await.called("ec2:DeleteVolume").map(drop)
            }
            Kind::SecurityGroup => {
                let answer = ec2.delete_security_group().group_id(id).send().await;
                answer.called("ec2:DeleteSecurityGroup").map(drop)
            }
            Kind::Stack | Kind::Cluster | Kind::Queue | Kind::Role | Kind::Vpc => Ok(()),
        };
        unless_gone(removed).map(drop)
    }
}

impl Account {
    pub(super) async fn instance_profile(&self, name: &str) -> AwsResult<Option<InstanceProfile>> {
        let answer = self.iam.get_instance_profile().instance_profile_name(name).send().await;
        let answer = unless_gone(answer.called("iam:GetInstanceProfile"))?;
        Ok(answer.and_then(|answer| answer.instance_profile))
    }

    async fn delete_instance_profile(&self, name: &str) -> AwsResult<()> {
        for role in self.instance_profile(name).await?.iter().flat_map(InstanceProfile::roles) {
            let request = self.iam.remove_role_from_instance_profile().instance_profile_name(name);
            let answer = request.role_name(role.role_name()).send().await;
            unless_gone(answer.called("iam:RemoveRoleFromInstanceProfile"))?;
        }
        let answer = self.iam.delete_instance_profile().instance_profile_name(name).send().await;
        answer.called("iam:DeleteInstanceProfile").map(drop)
    }
}
