//! A stack's events, as progress and as the reason for a failure.

use aws_sdk_cloudformation::types::StackEvent;
use plumbline_world::Progress;

use crate::{
    account::Account,
    error::{AwsResult, Called},
};

pub(super) struct Events<'a> {
    account: &'a Account,
    pub stack_id: &'a str,
    newest_id: Option<String>,
    /// Those shown, oldest first.
    shown: Vec<StackEvent>,
}

impl<'a> Events<'a> {
    pub fn new(account: &'a Account, stack_id: &'a str) -> Self {
        Self { account, stack_id, newest_id: None, shown: Vec::new() }
    }

    /// Keeps an earlier operation's failure from being blamed for the next one's.
    pub async fn skip_earlier(&mut self) -> AwsResult<()> {
        self.shown.clear();
        self.fetch().await.map(drop)
    }

    pub async fn show(&mut self, progress: &Progress) -> AwsResult<()> {
        for event in self.fetch().await? {
            progress(&line(&event));
            self.shown.push(event);
        }
        Ok(())
    }

    pub fn first_failure(&self) -> String {
        first_failure(&self.shown).map_or_else(|| "CloudFormation gave no reason".into(), line)
    }

    /// The events since the last fetch, oldest first. CloudFormation lists the newest first.
    async fn fetch(&mut self) -> AwsResult<Vec<StackEvent>> {
        let request = self.account.cloudformation.describe_stack_events().stack_name(self.stack_id);
        let mut listing = request.into_paginator().items().send();
        let mut fresh = Vec::new();
        while let Some(event) =
            listing.try_next().await.called("cloudformation:DescribeStackEvents")?
        {
            if event.event_id == self.newest_id {
                break;
            }
            fresh.push(event);
        }
        if let Some(newest) = fresh.first() {
            self.newest_id = newest.event_id.clone();
        }
        fresh.reverse();
        Ok(fresh)
    }
}

fn status(event: &StackEvent) -> &str {
    event.resource_status().map_or("", |status| status.as_str())
}

/// One failure cancels whatever else is under way. After a timeout, only the stack has a reason.
fn first_failure(events: &[StackEvent]) -> Option<&StackEvent> {
    let is_cancelled = |event: &StackEvent| {
        event.resource_status_reason().is_some_and(|reason| reason.ends_with("cancelled"))
    };
    let failed =
        events.iter().find(|event| status(event).ends_with("FAILED") && !is_cancelled(event));
    failed.or_else(|| events.iter().rfind(|event| status(event) == "ROLLBACK_IN_PROGRESS"))
}

fn line(event: &StackEvent) -> String {
    let name = event.logical_resource_id().unwrap_or_default();
    let kind = event.resource_type().unwrap_or_default();
    let reason = event.resource_status_reason().map(|reason| format!(": {reason}"));
    format!("{} {name} ({kind}){}", status(event), reason.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blamed(events: &[(&str, &str, &str)]) -> Option<String> {
        let event = |&(name, status, reason): &(&str, &str, &str)| {
            let event = StackEvent::builder().logical_resource_id(name);
            event.resource_status(status.into()).resource_status_reason(reason).build()
        };
        let events: Vec<_> = events.iter().map(event).collect();
        first_failure(&events)?.logical_resource_id.clone()
    }

    #[test]
    fn a_cancelled_resource_is_not_blamed() {
        let events = [
            ("Vpc", "CREATE_FAILED", "Resource creation cancelled"),
            ("Cluster", "CREATE_FAILED", "No capacity"),
            ("Stack", "ROLLBACK_IN_PROGRESS", "The following resource(s) failed to create"),
        ];
        assert_eq!(blamed(&events).as_deref(), Some("Cluster"));
    }

    #[test]
    fn a_timeout_is_explained_by_the_stack_itself() {
        let events = [
            ("SystemNodes", "CREATE_FAILED", "Resource creation cancelled"),
            ("Stack", "ROLLBACK_IN_PROGRESS", "Stack creation time exceeded the timeout"),
        ];
        assert_eq!(blamed(&events).as_deref(), Some("Stack"));
    }
}
