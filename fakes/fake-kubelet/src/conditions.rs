//! The conditions that a kubelet reports on its Node.

use std::collections::BTreeMap;

use jiff::Timestamp;
use k8s_openapi::{api::core::v1::NodeCondition, apimachinery::pkg::apis::meta::v1::Time};
use plumbline_history::Status;

const READY: &str = plumbline_history::Conditions::READY;

#[derive(Clone, Debug)]
pub struct Conditions(BTreeMap<String, Condition>);

#[derive(Clone, Debug)]
struct Condition {
    status: Status,
    reason: &'static str,
    /// Set when a scenario forced the condition, to when it is said to have changed.
    forced: Option<Timestamp>,
}

impl Conditions {
    pub fn starting() -> Self {
        let all_false = [
            ("MemoryPressure", "KubeletHasSufficientMemory"),
            ("DiskPressure", "KubeletHasNoDiskPressure"),
            ("PIDPressure", "KubeletHasSufficientPID"),
            (READY, "KubeletNotReady"),
        ]
        .map(|(name, reason)| {
            (name.into(), Condition { status: Status::False, reason, forced: None })
        });
        Self(all_false.into())
    }

    /// Leaves a forced `Ready` as it is.
    pub fn finish_booting(&mut self) {
        if let Some(ready) = self.0.get_mut(READY).filter(|ready| ready.forced.is_none()) {
            *ready = Condition { status: Status::True, reason: "KubeletReady", forced: None };
        }
    }

    pub fn force(&mut self, name: &str, status: Status, since: Timestamp) {
        self.0.insert(
            name.to_owned(),
            Condition { status, reason: "ReportedOnDemand", forced: Some(since) },
        );
    }

    /// Whether the Node says otherwise, as it does once the node controller has missed heartbeats.
    pub fn differ_from(&self, stored: &[NodeCondition]) -> bool {
        self.0.iter().any(|(name, condition)| !condition.is_among(name, stored))
    }

    /// What to write over the `stored` ones.
    pub fn to_report(&self, stored: &[NodeCondition]) -> Vec<NodeCondition> {
        let now = Timestamp::now();
        let changed =
            self.0.iter().filter(|(name, it)| it.forced.is_some() || !it.is_among(name, stored));
        changed
            .map(|(name, condition)| NodeCondition {
                type_: name.clone(),
                status: name_of(condition.status).into(),
                reason: Some(condition.reason.into()),
                message: Some("reported by a fake kubelet".into()),
                last_heartbeat_time: Some(Time(now)),
                last_transition_time: Some(Time(condition.forced.unwrap_or(now))),
            })
            .collect()
    }
}

impl Condition {
    fn is_among(&self, name: &str, stored: &[NodeCondition]) -> bool {
        stored.iter().any(|it| it.type_ == name && it.status == name_of(self.status))
    }
}

pub fn is_ready(stored: &[NodeCondition]) -> bool {
    stored.iter().any(|it| it.type_ == READY && it.status == name_of(Status::True))
}

fn name_of(status: Status) -> &'static str {
    match status {
        Status::True => "True",
        Status::False => "False",
        Status::Unknown => "Unknown",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forced_not_ready_outlasts_the_boot_and_keeps_its_age() {
        let mut conditions = Conditions::starting();
        let stored = conditions.to_report(&[]);
        conditions.force(READY, Status::False, Timestamp::UNIX_EPOCH);
        conditions.finish_booting();

        let [ready] = &conditions.to_report(&stored)[..] else { panic!("only Ready has changed") };
        assert_eq!(ready.status, "False");
        assert_eq!(ready.last_transition_time, Some(Time(Timestamp::UNIX_EPOCH)));
    }

    #[test]
    fn a_node_marked_unknown_differs_from_what_the_kubelet_reports() {
        let mut conditions = Conditions::starting();
        conditions.finish_booting();
        let mut stored = conditions.to_report(&[]);
        assert!(!conditions.differ_from(&stored));
        stored.iter_mut().for_each(|it| it.status = "Unknown".into());
        assert!(conditions.differ_from(&stored));
        assert!(is_ready(&conditions.to_report(&stored)));
    }
}
