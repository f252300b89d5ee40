//! What each type of resource brings into the account, and what keeps it from being deleted.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use plumbline_history::{Action, InstanceId, InstanceState, keys::CLUSTER_TAG};
use tokio::time::sleep;

use super::{template::Resource, work::StackWorker};
use crate::{
    Kind, TaggedResource,
    cluster::{Cluster, SystemNodes},
    tagged::{self, Tags},
};

const NODE_GROUP_TAG: &str = "eks:nodegroup-name";
const EKS_TAG: &str = "aws:eks:cluster-name";

impl StackWorker {
    pub(super) async fn create(&self, resource: &Resource) -> Result<()> {
        let (stack, vpc) = self.stack(|stack| (stack.name.clone(), stack.vpc.clone()));
        let owned = |kind| {
            let stack_tag = [("aws:cloudformation:stack-name", &stack)];
            TaggedResource::new(kind)
                .named(self.physical_name(resource))
                .tagged(self.tags())
                .tagged(stack_tag)
        };
        let created = match resource.kind.as_str() {
            "AWS::EC2::VPC" => owned(Kind::Vpc),
            "AWS::EC2::LaunchTemplate" => {
                let template =
                    TaggedResource::new(Kind::LaunchTemplate).named(self.physical_name(resource));
                template.tagged(resource.own_tags.clone()).tagged(self.tags())
            }
            "AWS::IAM::Role" => owned(Kind::Role),
            "AWS::SQS::Queue" => owned(Kind::Queue),
            "AWS::EKS::Cluster" => {
                let cluster = Cluster::start(&stack, &self.aws).await?;
                self.account.lock().clusters.insert(stack.clone(), cluster);
                let group =
                    TaggedResource::new(Kind::SecurityGroup).named(self.physical_name(resource));
                group.inside(&vpc).tagged([(EKS_TAG, &stack)])
            }
            "AWS::EKS::Nodegroup" => {
                self.start_system_nodes(&stack).await?;
                let tags = [(NODE_GROUP_TAG, "system"), (EKS_TAG, &stack)];
                TaggedResource::new(Kind::Instance).tagged(self.tags()).tagged(tags)
            }
            _ => return Ok(()),
        };
        tagged::create(&self.aws, &self.account, created)?;
        Ok(())
    }

    pub(super) async fn delete(&self, resource: &Resource) -> Result<()> {
        let (stack, vpc) = self.stack(|stack| (stack.name.clone(), stack.vpc.clone()));
        let name = self.physical_name(resource);
        let holds = |kinds: &[Kind]| {
            let state = self.account.lock();
            state
                .resources
                .values()
                .any(|it| it.vpc.as_ref() == Some(&vpc) && kinds.contains(&it.kind))
        };
        match resource.kind.as_str() {
            "AWS::EC2::VPC" => ensure!(!holds(&[Kind::SecurityGroup]), "{vpc} has dependencies"),
            "AWS::EC2::Subnet" => {
                let is_used = holds(&[Kind::NetworkInterface, Kind::VpcEndpoint])
                    || !self.live_instances(CLUSTER_TAG, &stack).is_empty();
                ensure!(!is_used, "The subnet has dependencies and cannot be deleted");
            }
            "AWS::IAM::Role" if resource.name == "NodeRole" => {
                let is_held = self.aws.instance_profiles().iter().any(|it| it.starts_with(&stack));
                ensure!(
                    !is_held,
                    "Cannot delete entity, must remove roles from instance profile first"
                );
            }
            // CloudFormation takes a resource that is already gone as deleted.
            "AWS::EC2::LaunchTemplate" => drop(tagged::delete_template(&self.aws, &name)),
            "AWS::EKS::Cluster" => drop(self.account.lock().clusters.remove(&stack)),
            "AWS::EKS::Nodegroup" => self.stop_system_nodes(&stack).await?,
            _ => {}
        }
        self.account.lock().resources.remove(&name);
        Ok(())
    }

    async fn start_system_nodes(&self, stack: &str) -> Result<()> {
        let plane = self.account.lock().clusters.get(stack).and_then(Cluster::plane);
        let plane = plane.context("The cluster does not answer")?;
        let nodes = SystemNodes::start(plane, &self.aws, self.account.controller.clone()).await?;
        self.account
            .lock()
            .clusters
            .entry(stack.into())
            .and_modify(|it| it.system_nodes = Some(nodes));
        Ok(())
    }

    async fn stop_system_nodes(&self, stack: &str) -> Result<()> {
        self.account.lock().clusters.entry(stack.into()).and_modify(|it| it.system_nodes = None);
        let members = self.live_instances(EKS_TAG, stack);
        // A real group would have replaced its instances, and so undone the teardown.
        ensure!(!members.is_empty(), "The node group's instances were terminated from outside");
        let has_template = self.aws.launch_templates().iter().any(|it| it.starts_with(stack));
        ensure!(has_template, "The node group's launch template was deleted from outside");
        for id in members {
            self.aws.perform(&Action::TerminateInstance(id))?;
        }
        while !self.live_instances(EKS_TAG, stack).is_empty() {
            sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    }

    fn live_instances(&self, tag: &str, value: &str) -> Vec<InstanceId> {
        let live =
            self.aws.instances().into_iter().filter(|it| it.state != InstanceState::Terminated);
        live.filter(|it| it.tags.get(tag).is_some_and(|it| it == value))
            .map(|it| it.id.clone())
            .collect()
    }

    fn tags(&self) -> Tags {
        self.stack(|stack| stack.tags.clone())
    }

    fn physical_name(&self, resource: &Resource) -> String {
        self.stack(|stack| match resource.kind.as_str() {
            "AWS::EC2::VPC" => stack.vpc.clone(),
            _ => format!("{}-{}", stack.name, resource.name),
        })
    }
}
