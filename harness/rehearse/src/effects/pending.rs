//! The workloads that get no node.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use plumbline_history::{Event, History, Pod};
use plumbline_reports::rehearsal::Pending;
use plumbline_steps::{unplaced_pods, workload_of};
use plumbline_troubles::{Trouble, TroubleKind, troubles};

use super::Phase;

impl Phase<'_> {
    pub(super) fn pending(&self) -> Vec<Pending> {
        // A pod that waits for its turn in a fleet that never came to rest is not known to be stuck.
        let Some(trial) = self.trial else { return Vec::new() };
        let mut by_workload = BTreeMap::<_, Vec<_>>::new();
        let stuck = BTreeSet::from_iter(unplaced_pods(&self.settled).map(|pod| workload_of(pod)));
        // Any other pod only happens to be on the move.
        let counts = |pod: &&Arc<Pod>| trial.has(pod) || stuck.contains(&workload_of(pod));
        for pod in unplaced_pods(&self.tried).filter(counts) {
            let pool = trial
                .copies
                .iter()
                .find(|(_, copy)| pod.meta.name.rsplit('/').next() == Some(copy));
            let workload = pool.map_or_else(
                || workload_of(pod),
                |(pool, _)| format!("any pod of NodePool/{pool}"),
            );
            by_workload.entry(workload).or_default().push(pod);
        }
        if by_workload.is_empty() {
            return Vec::new();
        }
        let troubles = troubles(&History {
            header: self.history.header.clone(),
            records: self.until_tried().into(),
        });
        let entry = |(workload, pods): (String, Vec<&Arc<Pod>>)| {
            let mut reason = self.reason(pods[0], &troubles);
            for (pool, copy) in &trial.copies {
                reason = reason.replace(&format!("NodePool {copy}:"), &format!("NodePool {pool}:"));
            }
            if trial.woken.contains(&workload) {
                reason = format!("it has no replicas now, and one would get no node. {reason}");
            }
            Pending { workload, pods: pods.len(), reason }
        };
        by_workload.into_iter().map(entry).collect()
    }

    fn reason(&self, pod: &Pod, troubles: &[Trouble]) -> String {
        let name = &pod.meta.name;
        let is_its_own = |it: &&Trouble| it.lasting && it.subjects.contains(name);
        if let Some(trouble) = troubles.iter().find(is_its_own) {
            // The first line names the pods, and each other one a pool.
            let pools = trouble.message.lines().skip(1);
            let own_pool = name.rsplit('/').next().filter(|it| self.tried.pools.contains_key(*it));
            let is_relevant = |line: &&str| match own_pool {
                Some(pool) => {
                    line.contains(pool)
                        || !line.starts_with("NodePool ") && !line.contains("tolerate")
                }
                None => {
                    !line.contains(plumbline_steps::TRIAL_LABEL)
                        && !line.starts_with("NodePool trial-")
                }
            };
            let pools = Vec::from_iter(pools.filter(is_relevant));
            return if pools.is_empty() { trouble.message.clone() } else { pools.join(" ") };
        }
        let said = self.until_tried().iter().rev().find_map(|record| match &record.event {
            Event::KubeEvent(it) if it.object == *name && it.reason == "FailedScheduling" => {
                Some(it.message.clone())
            }
            _ => None,
        });
        let general = || {
            if self.refused_claim().is_some() {
                return Some("the API server refuses the NodeClaim that is made for it".into());
            }
            let has_no_pod =
                |it: &&Trouble| it.needs_attention() && it.kind != TroubleKind::DisruptionBlocked;
            troubles.iter().find(has_no_pod).map(|it| it.message.replace('\n', " "))
        };
        said.or_else(general)
            .unwrap_or("the controller launches no node for it, and does not say why".into())
    }
}
