use jiff::Timestamp;
use plumbline_history::{Source, Version};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

/// In rising order of weight, so that the greatest of several is their roll-up.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    /// Only a scenario can be skipped.
    Skipped,
    Held,
    Inconclusive,
    /// The harness or the environment failed. No finding has this verdict.
    Error,
    Violated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum InvariantKind {
    /// Something that Karpenter guarantees.
    Promise,
    /// Something that its user wants.
    Outcome,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub invariant: String,
    /// The name of the suite that it belongs to.
    pub topic: String,
    pub kind: InvariantKind,
    pub verdict: Verdict,
    /// The scenario broke this outcome on purpose, so the finding does not count against it.
    #[serde(default)]
    pub expected: bool,
    /// The names of the objects concerned.
    pub subjects: Vec<String>,
    pub message: String,
    /// In time order.
    pub evidence: Vec<Evidence>,
}

/// A record of the history that a finding rests on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub at: Timestamp,
    /// Its index among the history's records.
    pub record: usize,
    pub what: String,
}

/// What the invariants make of one history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Judgement {
    pub verdict: Verdict,
    /// Why the verdict is an error or inconclusive, where no finding says so.
    pub reason: Option<String>,
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub not_shown: Vec<NotShown>,
    /// Why a violated history would be inconclusive without its violations, as when it gave up.
    #[serde(default)]
    pub outweighed: Option<String>,
}

/// A subject that is neither proved nor breached, since only an exception or a tolerance saves it.
/// It changes no verdict by itself, and does not count as exercising the invariant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NotShown {
    pub invariant: String,
    /// Empty where the environment cannot show the invariant for any subject.
    pub subjects: Vec<String>,
    pub reason: String,
    /// In time order.
    pub evidence: Vec<Evidence>,
}

/// What an invariant demands, for people to read.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Invariant {
    pub name: &'static str,
    pub topic: &'static str,
    pub kind: InvariantKind,
    pub statement: &'static str,
    pub exceptions: &'static [&'static str],
    /// The first release that keeps it, or none for all.
    pub since: Option<Version>,
    /// What a live run must record, besides Kubernetes objects, for it to be judged at all.
    pub needs: &'static [Source],
}
