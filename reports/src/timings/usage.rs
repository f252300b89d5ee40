use std::collections::BTreeMap;

use plumbline_history::{ControllerEvent, Source};
use plumbline_invariants::analysis::IndexedHistory;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ControllerUsage {
    /// Summed over replicas and restarts.
    pub cpu_seconds: f64,
    /// The most that one process held.
    pub peak_memory_bytes: u64,
}

impl ControllerUsage {
    pub(super) fn of(history: &IndexedHistory) -> Option<Self> {
        let mut total: Option<Self> = None;
        let mut counted = BTreeMap::new();
        for event in &history.all.controller {
            match event.value {
                ControllerEvent::Started { replica, .. } => {
                    counted.remove(replica);
                }
                ControllerEvent::Usage { replica, cpu, peak_memory_bytes } => {
                    let (total, cpu) = (total.get_or_insert_default(), cpu.as_secs_f64());
                    total.cpu_seconds += cpu - counted.insert(replica, cpu).unwrap_or(0.0);
                    total.peak_memory_bytes = total.peak_memory_bytes.max(*peak_memory_bytes);
                }
                _ => {}
            }
        }
        total
    }
}

pub(super) fn aws_calls(history: &IndexedHistory) -> Option<BTreeMap<String, u64>> {
    let mut calls = BTreeMap::new();
    for call in &history.all.calls {
        *calls.entry(format!("{}:{}", call.service, call.action)).or_default() += 1;
    }
    history.covers(&[Source::CloudCalls]).then_some(calls)
}
