//! Removes a run through AWS alone, so that it works when the cluster is dead, and proves it gone.

use std::{collections::BTreeSet, convert::Infallible, time::Duration};

use anyhow::{Result, anyhow};
use plumbline_eks_settings::Intervals;
use plumbline_world::Progress;
use tokio::time::{sleep, timeout};

use crate::{
    account::Account,
    error::{AwsError, AwsResult},
    inventory::{Inventory, Kind, Owner, Resource},
    run::RunId,
    stack::Stack,
};

/// A deletion can fail on something that the one before it set free, and once more on a controller
/// that was still launching.
const ATTEMPTS: u32 = 3;
/// Metal instances take the longest to terminate.
const TERMINATION: Duration = Duration::from_secs(20 * 60);

pub(crate) struct Teardown<'a> {
    pub account: &'a Account,
    pub run: &'a RunId,
    pub intervals: Intervals,
    pub progress: &'a Progress,
}

/// Why the latest attempt left something behind.
type Blockers = BTreeSet<String>;

impl Teardown<'_> {
    /// Succeeds once two listings in a row, some time apart, find nothing.
    pub async fn finish(&self) -> Result<()> {
        let mut found = self.inventory().await?;
        for attempt in 1.. {
            let blockers = self.attempt(found).await?;
            let seemed_gone = is_empty(&self.inventory().await?);
            (self.progress)(&format!("checking again in {}", self.intervals.recheck));
            sleep(self.intervals.recheck.0).await;
            found = self.inventory().await?;
            if is_empty(&found) && seemed_gone {
                break;
            }
            if !is_empty(&found) && attempt >= ATTEMPTS {
                return Err(leak(self.run, &found, blockers));
            }
        }
        (self.progress)(&format!("nothing of {} remains", self.run));
        Ok(())
    }

    async fn attempt(&self, found: Inventory) -> AwsResult<Blockers> {
        let has_stack = found.has(Kind::Stack);
        let mut blockers = self.remove_standalone(found).await?;
        if has_stack {
            let Self { account, run, progress, .. } = *self;
            let stack = Stack { account, run, poll: self.intervals.poll.0, progress };
            tokio::select! {
                deleted = stack.delete() => blockers.extend(deleted.err().map(|it| format!("{it:#}"))),
                Err(error) = self.keep_removing_standalone() => return Err(error),
            }
        }
        Ok(blockers)
    }

    /// CloudFormation spends many minutes on a blocked subnet, so it pays to unblock it meanwhile.
    async fn keep_removing_standalone(&self) -> AwsResult<Infallible> {
        loop {
            sleep(self.intervals.recheck.0).await;
            self.remove_standalone(self.inventory().await?).await?;
        }
    }

    /// Instances go first, since they hold volumes and interfaces.
    async fn remove_standalone(&self, found: Inventory) -> AwsResult<Blockers> {
        let blockers = self.remove_each(&found).await?;
        let instances = removable(&found).filter(|it| it.kind == Kind::Instance);
        let instances: BTreeSet<_> = instances.map(|instance| instance.id.as_str()).collect();
        if instances.is_empty() || !blockers.is_empty() {
            return Ok(blockers);
        }
        // One that outlasts the wait is found again, and listed if it never goes.
        let _ = timeout(TERMINATION, self.until_terminated(instances)).await;
        self.remove_each(&self.inventory().await?).await
    }

    async fn until_terminated(&self, instances: BTreeSet<&str>) {
        loop {
            sleep(self.intervals.poll.0).await;
            let live = Inventory::of_instances(self.account, self.run).await.resources;
            if !live.iter().any(|instance| instances.contains(instance.id.as_str())) {
                return;
            }
        }
    }

    async fn remove_each(&self, found: &Inventory) -> AwsResult<Blockers> {
        let mut blockers = Blockers::new();
        for resource in removable(found).filter(|resource| !resource.busy) {
            (self.progress)(&format!("removing {resource}"));
            match resource.remove(self.account).await {
                Err(error) if error.is_about_credentials() => return Err(error),
                other => blockers.extend(other.err().map(|error| format!("{resource}: {error}"))),
            }
        }
        Ok(blockers)
    }

    async fn inventory(&self) -> AwsResult<Inventory> {
        let mut found = Inventory::take(self.account, Owner::Run(self.run)).await;
        match found.failures.iter().position(AwsError::is_about_credentials) {
            Some(index) => Err(found.failures.swap_remove(index)),
            None => Ok(found),
        }
    }
}

fn removable(found: &Inventory) -> impl Iterator<Item = &Resource> {
    let has_cluster = found.has(Kind::Cluster);
    found.resources.iter().filter(move |it| it.is_standalone() && !(has_cluster && it.is_managed()))
}

fn is_empty(found: &Inventory) -> bool {
    found.resources.is_empty() && found.failures.is_empty()
}

fn leak(run: &RunId, found: &Inventory, mut blockers: Blockers) -> anyhow::Error {
    blockers.extend(found.failures.iter().map(ToString::to_string));
    let headline = if found.resources.is_empty() {
        format!("cannot verify that {run} is gone")
    } else {
        format!("{run} leaked:")
    };
    let leaked = found.resources.iter().map(|resource| format!("\n  {resource}"));
    let reasons = blockers.iter().map(|blocker| format!("\nbecause {blocker}"));
    anyhow!("{headline}{}", leaked.chain(reasons).collect::<String>())
}
