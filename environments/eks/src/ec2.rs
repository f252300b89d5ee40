//! Filters and tags of EC2, and its calls about instances.

use aws_sdk_ec2::types::{Filter, Instance, Tag};
use base64::{Engine, engine::general_purpose::STANDARD};

use crate::{
    account::Account,
    error::{AwsResult, Called, unless_gone},
    run::Tags,
};

/// Every state but `terminated`, in which an instance stays listed for about an hour.
const LIVE_STATES: [&str; 5] = ["pending", "running", "stopping", "stopped", "shutting-down"];

/// Without a page size, EC2 tries to answer in one page and can time out in a large account.
pub(crate) const PAGE: i32 = 200;

pub(crate) fn filter(name: &str, value: &str) -> Filter {
    Filter::builder().name(name).values(value).build()
}

pub(crate) fn tagged(key: &str, value: &str) -> Filter {
    filter(&format!("tag:{key}"), value)
}

pub(crate) fn tags(tags: &[Tag]) -> Tags {
    tags.iter().filter_map(|tag| Some((tag.key()?.to_owned(), tag.value()?.to_owned()))).collect()
}

impl Account {
    pub async fn instances(&self, filters: Vec<Filter>) -> AwsResult<Vec<Instance>> {
        let request = self.ec2.describe_instances().set_filters(Some(filters));
        let pages = request.into_paginator().page_size(PAGE).items().send();
        let reservations = pages.try_collect().await.called("ec2:DescribeInstances")?;
        Ok(reservations.into_iter().flat_map(|one| one.instances.unwrap_or_default()).collect())
    }

    pub async fn live_instances(&self, owner: Filter) -> AwsResult<Vec<Instance>> {
        let states = LIVE_STATES.map(String::from).to_vec();
        let live = Filter::builder().name("instance-state-name").set_values(Some(states));
        self.instances(vec![owner, live.build()]).await
    }

    pub async fn stop(&self, instance: &str) -> AwsResult<()> {
        let answer = self.ec2.stop_instances().instance_ids(instance).send().await;
        answer.called("ec2:StopInstances").map(drop)
    }

    /// Absent if the instance has printed nothing, or is long gone.
    pub async fn console_output(&self, instance: &str) -> AwsResult<Option<String>> {
        let ask = |latest| async move {
            let request = self.ec2.get_console_output().instance_id(instance).latest(latest);
            request.send().await.called("ec2:GetConsoleOutput")
        };
        let answer = match ask(true).await {
            // Only Nitro instances have the latest output.
            Err(error) if error.is("UnsupportedOperation") => ask(false).await,
            answer => answer,
        };
        let bytes = unless_gone(answer)?.and_then(|answer| STANDARD.decode(answer.output?).ok());
        Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// Takes one instance at a time, since one unknown id would fail a whole batch.
    pub async fn terminate(&self, instance: &str) -> AwsResult<()> {
        let answer = self.ec2.terminate_instances().instance_ids(instance).send().await;
        unless_gone(answer.called("ec2:TerminateInstances")).map(drop)
    }
}
