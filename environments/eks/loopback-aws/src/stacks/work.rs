//! Takes a stack through its statuses.

use std::{sync::Arc, time::Duration};

use anyhow::{Result, anyhow};
use plumbline_fake_aws::FakeAws;
use tokio::time::sleep;

use super::{Stack, StackEvent, Status, template::Resource};
use crate::account::Account;

const STEP: Duration = Duration::from_millis(10);

/// Creates and deletes the resources of one stack.
pub(super) struct StackWorker {
    pub account: Arc<Account>,
    pub aws: FakeAws,
    index: usize,
}

pub(crate) fn start_creation(account: &Arc<Account>, aws: &FakeAws, index: usize) {
    let worker = StackWorker { account: account.clone(), aws: aws.clone(), index };
    tokio::spawn(account.closed.clone().run_until_cancelled_owned(worker.build()));
}

pub(crate) fn start_deletion(account: &Arc<Account>, aws: &FakeAws, index: usize) {
    let worker = StackWorker { account: account.clone(), aws: aws.clone(), index };
    tokio::spawn(account.closed.clone().run_until_cancelled_owned(async move {
        let mut built = worker.stack(|stack| stack.built.clone()).lock_owned().await;
        worker.delete_resources(&mut built, Status::DeleteComplete, Status::DeleteFailed).await;
    }));
}

impl StackWorker {
    pub fn stack<T>(&self, visit: impl FnOnce(&mut Stack) -> T) -> T {
        visit(&mut self.account.lock().stacks[self.index])
    }

    /// Stops early if the stack is deleted meanwhile.
    async fn build(self) {
        let mut built = self.stack(|stack| stack.built.clone()).lock_owned().await;
        for resource in self.stack(|stack| stack.template.resources.clone()) {
            if !self.begin(&resource, Status::CreateInProgress).await {
                return;
            }
            if let Err(error) = self.create_unless_failing(&resource).await {
                self.report(&resource, Status::CreateFailed, Some(format!("{error:#}")));
                let reason =
                    format!("The following resource(s) failed to create: [{}].", resource.name);
                if self.finish_creation(Status::RollbackInProgress, Some(reason)) {
                    self.delete_resources(
                        &mut built,
                        Status::RollbackComplete,
                        Status::RollbackFailed,
                    )
                    .await;
                }
                return;
            }
            *built += 1;
            self.report(&resource, Status::CreateComplete, None);
        }
        self.finish_creation(Status::CreateComplete, None);
    }

    async fn create_unless_failing(&self, resource: &Resource) -> Result<()> {
        if self.account.lock().faults.failing == Some(&resource.name) {
            return Err(anyhow!("The account's quota is used up"));
        }
        self.create(resource).await
    }

    /// False if a deletion has taken over.
    fn finish_creation(&self, status: Status, reason: Option<String>) -> bool {
        self.stack(|stack| {
            let is_creating = stack.status == Status::CreateInProgress;
            if is_creating {
                stack.enter(status, reason);
            }
            is_creating
        })
    }

    async fn delete_resources(&self, built: &mut usize, complete: Status, failed: Status) {
        while *built > 0 {
            let resource = self.stack(|stack| stack.template.resources[*built - 1].clone());
            self.begin(&resource, Status::DeleteInProgress).await;
            if let Err(error) = self.delete(&resource).await {
                self.report(&resource, Status::DeleteFailed, Some(format!("{error:#}")));
                let reason =
                    format!("The following resource(s) failed to delete: [{}].", resource.name);
                return self.stack(|stack| stack.enter(failed, Some(reason)));
            }
            *built -= 1;
            self.report(&resource, Status::DeleteComplete, None);
        }
        self.stack(|stack| stack.enter(complete, None));
    }

    /// Waits while the resource is stalled. False if a creation is overtaken by a deletion.
    async fn begin(&self, resource: &Resource, status: Status) -> bool {
        self.report(resource, status, None);
        loop {
            sleep(STEP).await;
            if status == Status::CreateInProgress && self.stack(|stack| stack.status) != status {
                self.report(
                    resource,
                    Status::CreateFailed,
                    Some("Resource creation cancelled".into()),
                );
                return false;
            }
            if self.account.lock().faults.stalled != Some(&resource.name) {
                return true;
            }
        }
    }

    fn report(&self, resource: &Resource, status: Status, reason: Option<String>) {
        let Resource { name, kind, .. } = resource.clone();
        self.stack(|stack| stack.events.push(StackEvent { name, kind, status, reason }));
    }
}
