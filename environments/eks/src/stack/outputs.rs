use anyhow::{Context, Result};
use aws_sdk_cloudformation::types::StackStatus;

use crate::{account::Account, run::RunId};

/// The template's outputs.
#[derive(Clone, Debug)]
pub(crate) struct Outputs {
    pub subnets: Vec<String>,
    pub security_group: String,
    pub node_role: String,
    pub queue_name: String,
    pub queue_url: String,
    pub witness_queue_url: String,
    pub experiment_role: String,
}

impl Outputs {
    /// Absent unless the stack is complete.
    pub async fn of(account: &Account, run: &RunId) -> Result<Option<Self>> {
        let stack = super::describe(account, run.as_str()).await?;
        let Some(stack) = stack.filter(|it| it.stack_status == Some(StackStatus::CreateComplete))
        else {
            return Ok(None);
        };
        let output = |key: &str| {
            let output = stack.outputs().iter().find(|output| output.output_key() == Some(key));
            let value = output.and_then(|output| output.output_value.clone());
            value.with_context(|| format!("the stack {run} has no output {key}"))
        };
        Ok(Some(Self {
            subnets: output("SubnetIds")?.split(',').map(String::from).collect(),
            security_group: output("SecurityGroupId")?,
            node_role: output("NodeRoleName")?,
            queue_name: output("QueueName")?,
            queue_url: output("QueueUrl")?,
            witness_queue_url: output("WitnessQueueUrl")?,
            experiment_role: output("ExperimentRoleArn")?,
        }))
    }
}
