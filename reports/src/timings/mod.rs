//! How long things took, read from a history.

mod downtime;
mod node;
mod phase;
mod removal;
mod summary;
mod usage;

use std::collections::BTreeMap;

use jiff::Timestamp;
use plumbline_history::History;
use plumbline_invariants::analysis::IndexedHistory;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use downtime::WorkloadTimings;
pub use phase::{Owner, Phase};
pub use removal::Removal;
pub use summary::PhaseSummary;
pub(crate) use summary::Samples;
pub use usage::ControllerUsage;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Timings {
    pub nodes: Vec<NodeTimings>,
    pub workloads: Vec<WorkloadTimings>,
    /// The autoscaler's calls by `service:Action`. Absent where calls cannot be seen.
    pub aws_calls: Option<BTreeMap<String, u64>>,
    /// Absent unless the controller ran as a process of Plumbline's.
    pub controller: Option<ControllerUsage>,
}

/// One claim, its Node and its instance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NodeTimings {
    pub claim: Option<String>,
    pub node: Option<String>,
    pub instance: Option<String>,
    /// Why it was removed, where the history tells.
    pub removal: Option<Removal>,
    /// Only phases with both ends in the history.
    pub spans: Vec<Span>,
    /// What was left of a spot warning's two minutes once the node was drained. Negative if late.
    pub spot_margin_seconds: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Span {
    pub phase: Phase,
    pub start: Timestamp,
    pub seconds: f64,
    pub basis: Basis,
}

/// How far a span can be believed. Spans of different bases are never pooled or compared.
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
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Basis {
    Real,
    /// It includes time made up by the fake cloud or a fake kubelet.
    Simulated,
    /// An injected fault, a stopped controller or a gap in the history falls within it.
    Disturbed,
    /// The scenario moved one of the node's timestamps back to cut a timer short.
    Backdated,
}

impl Basis {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether it shows how fast things go when left alone.
    pub(crate) fn is_typical(self) -> bool {
        matches!(self, Self::Real | Self::Simulated)
    }
}

impl Timings {
    pub fn of(history: &History) -> Self {
        Self::of_indexed(&IndexedHistory::of(history))
    }

    /// `nodes` follows the order of the timelines.
    pub(crate) fn of_indexed(history: &IndexedHistory) -> Self {
        Self {
            nodes: node::time_all(history),
            workloads: WorkloadTimings::since(history, Timestamp::MIN),
            aws_calls: usage::aws_calls(history),
            controller: ControllerUsage::of(history),
        }
    }

    pub fn spans(&self) -> impl Iterator<Item = &Span> {
        self.nodes.iter().flat_map(|node| &node.spans)
    }
}

impl NodeTimings {
    pub(crate) fn name(&self) -> &str {
        self.claim.as_deref().or(self.node.as_deref()).or(self.instance.as_deref()).unwrap_or("")
    }
}
