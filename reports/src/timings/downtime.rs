//! How long each workload was short of replicas.

use jiff::Timestamp;
use plumbline_invariants::analysis::{Availability, AvailabilityPeriod, IndexedHistory};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::seconds_between;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WorkloadTimings {
    pub name: String,
    /// Time below its desired replicas, not counting its start or a scale-up. Absent if it never
    /// reached them.
    pub downtime_seconds: Option<f64>,
    /// The part of that time in which no replica served.
    pub outage_seconds: Option<f64>,
}

impl WorkloadTimings {
    /// Those of every workload, leaving out the time before `since`.
    pub(crate) fn since(history: &IndexedHistory, since: Timestamp) -> Vec<Self> {
        let timings = |(name, periods): (&String, &Vec<AvailabilityPeriod>)| {
            let was_up = periods.iter().any(|each| each.availability == Availability::Full);
            let time_in = |states: &[Availability]| {
                let ends = periods.iter().skip(1).map(|next| next.from).chain([history.end]);
                (periods.iter().zip(ends))
                    .filter(|(period, _)| states.contains(&period.availability))
                    .fold(0.0, |total, (period, end)| {
                        total + seconds_between(period.from.max(since), end.max(since))
                    })
            };
            WorkloadTimings {
                name: name.clone(),
                downtime_seconds: was_up
                    .then(|| time_in(&[Availability::Degraded, Availability::Down])),
                outage_seconds: was_up.then(|| time_in(&[Availability::Down])),
            }
        };
        history.availability().iter().map(timings).collect()
    }
}
