//! A run's CloudFormation stack.

mod events;
mod inputs;
mod outputs;

use std::time::Duration;

use anyhow::{Context, Result, bail};
use aws_sdk_cloudformation::types::{Capability, StackStatus, Tag};
use plumbline_world::Progress;
use tokio::time::{sleep, timeout};

use self::events::Events;
pub(crate) use self::{inputs::Inputs, outputs::Outputs};
use crate::{
    account::Account,
    error::{AwsResult, Called},
    run::RunId,
};

pub(crate) const TEMPLATE: &str = include_str!("../../templates/cluster.yaml");

/// CloudFormation gives up on a creation after this long, even if this process has died.
const CREATE_MINUTES: i32 = 45;
/// How long to wait for a stack to leave a status that ends in `IN_PROGRESS`.
const TIMEOUT: Duration = Duration::from_secs(60 * 60);

type Description = aws_sdk_cloudformation::types::Stack;

pub(crate) struct Stack<'a> {
    pub account: &'a Account,
    pub run: &'a RunId,
    pub poll: Duration,
    pub progress: &'a Progress,
}

impl Stack<'_> {
    pub async fn create(&self, template: &str, inputs: &Inputs<'_>) -> Result<()> {
        let tag = |(key, value)| Tag::builder().key(key).value(value).build();
        let created = (self.account.cloudformation.create_stack())
            .stack_name(self.run.as_str())
            .template_body(template)
            .set_parameters(Some(inputs.parameters()))
            .set_tags(Some(inputs.run.tags().into_iter().map(tag).collect()))
            .capabilities(Capability::CapabilityNamedIam)
            .timeout_in_minutes(CREATE_MINUTES)
            .send()
            .await;
        match created.called("cloudformation:CreateStack") {
            // The name is random, so this is our own request, retried after its reply was lost.
            Err(error) if error.is("AlreadyExistsException") => {}
            other => drop(other?),
        }
        let stack = describe(self.account, self.run.as_str()).await?;
        let id = stack.and_then(|stack| stack.stack_id).context("the new stack has vanished")?;
        let mut events = Events::new(self.account, &id);
        let stack = self.follow(&mut events, StackStatus::CreateInProgress).await?;
        if stack.as_ref().and_then(Description::stack_status) == Some(&StackStatus::CreateComplete)
        {
            return Ok(());
        }
        bail!("the stack {} could not be created: {}", self.run, events.first_failure())
    }

    /// Never forces a deletion or retains a resource, since either would hide a leak.
    pub async fn delete(&self) -> Result<()> {
        let stack = describe(self.account, self.run.as_str()).await?;
        let Some(Description { stack_id: Some(id), stack_status, .. }) = stack else {
            return Ok(());
        };
        let mut events = Events::new(self.account, &id);
        events.skip_earlier().await?;
        if stack_status == Some(StackStatus::RollbackInProgress) {
            self.follow(&mut events, StackStatus::RollbackInProgress).await?;
            events.skip_earlier().await?;
        }
        let deleted = self.account.cloudformation.delete_stack().stack_name(&id).send().await;
        deleted.called("cloudformation:DeleteStack")?;
        // The status can lag behind the request, and would then read as a failure.
        sleep(self.poll).await;
        let stack = self.follow(&mut events, StackStatus::DeleteInProgress).await?;
        match stack.as_ref().and_then(Description::stack_status) {
            None | Some(StackStatus::DeleteComplete) => Ok(()),
            Some(_) => bail!("the stack could not be deleted: {}", events.first_failure()),
        }
    }

    /// Shows the stack's events for as long as it has this status.
    async fn follow(
        &self,
        events: &mut Events<'_>,
        status: StackStatus,
    ) -> Result<Option<Description>> {
        let following = async {
            loop {
                let stack = describe(self.account, events.stack_id).await?;
                events.show(self.progress).await?;
                if stack.as_ref().and_then(Description::stack_status) != Some(&status) {
                    return Ok(stack);
                }
                sleep(self.poll).await;
            }
        };
        let overdue = || format!("the stack {} is still {status} after an hour", self.run);
        timeout(TIMEOUT, following).await.with_context(overdue)?
    }
}

/// A deleted stack is still described by its id, but not by its name.
pub(crate) async fn describe(account: &Account, stack: &str) -> AwsResult<Option<Description>> {
    let answer = account.cloudformation.describe_stacks().stack_name(stack).send().await;
    match answer.called("cloudformation:DescribeStacks") {
        Err(error) if error.is("ValidationError") && error.says("does not exist") => Ok(None),
        other => Ok(other?.stacks.unwrap_or_default().pop()),
    }
}
