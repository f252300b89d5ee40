//! Finds and removes runs by their tags alone, for when the machine that made them is gone.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use futures::future::join_all;
use jiff::Timestamp;
use plumbline_eks_settings::Intervals;
use plumbline_world::Progress;

use crate::{
    account::Account,
    inventory::{Inventory, Owner, Resource},
    run::{EXPIRES_TAG, RUN_TAG, RunId},
    teardown::Teardown,
};

pub struct Sweep {
    /// Empty for the region of the credential chain.
    pub regions: Vec<String>,
    /// A run to take whether or not it has expired, in place of the expired ones.
    pub only: Option<RunId>,
    /// Without this, runs are only listed.
    pub delete: bool,
    pub pace: Intervals,
    pub progress: Progress,
}

/// A run that still has resources.
struct FoundRun {
    id: RunId,
    /// The latest expiry on its resources. Absent if any has none that can be read.
    expires: Option<Timestamp>,
    resources: Vec<Resource>,
}

impl FoundRun {
    fn has_expired(&self, now: Timestamp) -> bool {
        self.expires.is_some_and(|expires| expires <= now)
    }

    fn listing(&self, now: Timestamp) -> String {
        let expiry = match self.expires {
            Some(time) if self.has_expired(now) => format!("expired at {time:.0}"),
            Some(time) => format!("expires at {time:.0}"),
            None => "has no readable expiry, so only --run removes it".to_owned(),
        };
        let resources: String = self.resources.iter().map(|it| format!("\n  {it}")).collect();
        format!("{} {expiry}{resources}", self.id)
    }
}

impl Sweep {
    /// A region or a run that fails does not keep the others from being swept.
    pub async fn run(&self) -> Result<()> {
        let mut regions: Vec<_> = self.regions.iter().map(|name| Some(name.as_str())).collect();
        if regions.is_empty() {
            regions.push(None);
        }
        let mut failures = Vec::new();
        for region in regions {
            match Account::sign_in(region).await {
                Ok(account) => failures.extend(self.sweep(&account).await),
                Err(error) => failures.push(error),
            }
        }
        let failures: Vec<_> = failures.iter().map(|error| format!("{error:#}")).collect();
        ensure!(failures.is_empty(), failures.join("\n"));
        Ok(())
    }

    async fn sweep(&self, account: &Account) -> Vec<anyhow::Error> {
        let Self { only, pace, progress, .. } = self;
        let Inventory { resources, failures } = Inventory::take(account, Owner::AnyRun).await;
        let mut runs = group(resources);
        runs.retain(|run| only.as_ref().is_none_or(|id| *id == run.id));
        progress(&format!("runs in account {} in {}: {}", account.id, account.region, runs.len()));
        let now = Timestamp::now();
        runs.iter().for_each(|run| progress(&run.listing(now)));

        runs.retain(|run| only.is_some() || run.has_expired(now));
        if !self.delete && !runs.is_empty() {
            progress(&format!("nothing was changed; --delete would remove {} of them", runs.len()));
            runs.clear();
        }
        let removals = runs.iter().map(|run| async {
            Teardown { account, run: &run.id, intervals: *pace, progress }.finish().await
        });
        let leaks = join_all(removals).await.into_iter().filter_map(Result::err);
        failures.into_iter().map(Into::into).chain(leaks).collect()
    }
}

fn group(resources: Vec<Resource>) -> Vec<FoundRun> {
    let mut runs = BTreeMap::<RunId, Vec<Resource>>::new();
    for resource in resources {
        if let Some(id) = resource.tags.get(RUN_TAG).and_then(|id| id.parse().ok()) {
            runs.entry(id).or_default().push(resource);
        }
    }
    let found = runs.into_iter().map(|(id, resources)| {
        let expiries = resources.iter().map(|it| it.tags.get(EXPIRES_TAG)?.parse().ok());
        let expiries: Option<Vec<Timestamp>> = expiries.collect();
        let expires = expiries.and_then(|all| all.into_iter().max());
        FoundRun { id, expires, resources }
    });
    found.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inventory::Kind;

    const RUN: &str = "plumbline-3k9x0q7m2b";
    const PAST: &str = "2001-01-01T00:00:00Z";

    fn expired(tags: &[(&str, &str)]) -> Vec<bool> {
        let volume = |&(run, expires): &(&str, &str)| Resource {
            kind: Kind::Volume,
            id: "vol-1".into(),
            tags: [(RUN_TAG.into(), run.into()), (EXPIRES_TAG.into(), expires.into())].into(),
            busy: false,
        };
        let runs = group(tags.iter().map(volume).collect());
        runs.iter().map(|run| run.has_expired(Timestamp::now())).collect()
    }

    #[test]
    fn a_run_expires_only_when_all_its_resources_say_so() {
        assert_eq!(expired(&[(RUN, PAST), (RUN, PAST)]), [true]);
        assert_eq!(expired(&[(RUN, PAST), (RUN, "2999-01-01T00:00:00Z")]), [false]);
        assert_eq!(expired(&[(RUN, PAST), (RUN, "never")]), [false]);
    }

    #[test]
    fn a_tag_that_holds_no_id_of_ours_makes_no_run() {
        assert_eq!(expired(&[("production", PAST), ("plumbline-*", PAST)]), [false; 0]);
    }
}
