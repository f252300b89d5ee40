use jiff::{SignedDuration, Timestamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use plumbline_history::Status;
use serde::{Deserialize, Serialize};

pub const READY: &str = "Ready";
pub const LAUNCHED: &str = "Launched";
pub const REGISTERED: &str = "Registered";
pub const INITIALIZED: &str = "Initialized";
pub const DRIFTED: &str = "Drifted";
pub const DISRUPTION_REASON: &str = "DisruptionReason";
pub const DRAINED: &str = "Drained";
pub const INSTANCE_TERMINATING: &str = "InstanceTerminating";
/// What a claim goes through before it is ready.
pub const STAGES: [&str; 3] = [LAUNCHED, REGISTERED, INITIALIZED];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conditions(Vec<Condition>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    kind: String,
    pub status: Status,
    #[serde(default)]
    reason: String,
    #[serde(default)]
    message: String,
    last_transition_time: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
}

impl Conditions {
    pub fn get(&self, kind: &str) -> Option<&Condition> {
        self.0.iter().find(|condition| condition.kind == kind)
    }

    pub fn is_true(&self, kind: &str) -> bool {
        self.get(kind).is_some_and(|condition| condition.status == Status::True)
    }

    /// Whether the condition has been short of True for this long, by its `lastTransitionTime`.
    pub fn has_waited(&self, kind: &str, time: SignedDuration) -> bool {
        self.get(kind).is_some_and(|condition| {
            let waited = Timestamp::now().duration_since(condition.last_transition_time.0);
            condition.status != Status::True && waited >= time
        })
    }

    /// Only a new status moves `lastTransitionTime`.
    pub fn set(&mut self, kind: &str, status: Status, reason: &str, message: &str) {
        let mut condition = Condition {
            kind: kind.into(),
            status,
            reason: reason.into(),
            message: message.into(),
            last_transition_time: Time(Timestamp::now()),
            observed_generation: None,
        };
        let Some(earlier) = self.0.iter_mut().find(|earlier| earlier.kind == kind) else {
            return self.0.push(condition);
        };
        if earlier.status == status {
            condition.last_transition_time = earlier.last_transition_time.clone();
        }
        *earlier = condition;
    }

    pub fn set_true(&mut self, kind: &str) {
        self.set(kind, Status::True, kind, "");
    }

    pub fn set_waiting(&mut self, kind: &str, reason: &str) {
        self.set(kind, Status::Unknown, reason, "");
    }

    pub fn remove(&mut self, kind: &str) {
        self.0.retain(|condition| condition.kind != kind);
    }

    /// Sets `Ready` to the worst of its `parts`.
    pub fn set_ready_from(&mut self, parts: &[&str]) {
        let is_false = |part: &&str| self.get(part).is_some_and(|it| it.status == Status::False);
        if parts.iter().any(is_false) {
            self.set(READY, Status::False, "UnhealthyDependents", "");
        } else if parts.iter().all(|part| self.is_true(part)) {
            self.set_true(READY);
        } else {
            self.set_waiting(READY, "ReconcilingDependents");
        }
    }

    pub fn observe(&mut self, generation: Option<i64>) {
        self.0.iter_mut().for_each(|condition| condition.observed_generation = generation);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_back_dated_wait_survives_a_new_reason_and_ends_with_the_condition() {
        let stored = json!([
            {"type": REGISTERED, "status": "Unknown", "lastTransitionTime": "2020-01-01T00:00:00Z"},
        ]);
        let mut conditions: Conditions = serde_json::from_value(stored).unwrap();
        conditions.set_waiting(REGISTERED, "NodeNotFound");
        assert!(conditions.has_waited(REGISTERED, SignedDuration::from_mins(15)));
        conditions.set_true(REGISTERED);
        assert!(!conditions.has_waited(REGISTERED, SignedDuration::ZERO));
    }
}
