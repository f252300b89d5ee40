use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Basis, Owner, Phase, Span};

/// The spans of one phase and one basis, in seconds. Each percentile is one of the samples.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PhaseSummary {
    pub phase: Phase,
    pub owner: Owner,
    pub basis: Basis,
    #[schemars(range(min = 1))]
    pub samples: usize,
    pub min: f64,
    pub p50: f64,
    pub p90: f64,
    pub p99: f64,
    pub max: f64,
}

impl PhaseSummary {
    pub(crate) fn all<'a>(spans: impl IntoIterator<Item = &'a Span>) -> Vec<Self> {
        let summary = |((phase, basis), samples): ((Phase, Basis), Samples)| Self {
            phase,
            owner: phase.owner(),
            basis,
            samples: samples.values().len(),
            min: samples.percentile(0),
            p50: samples.median(),
            p90: samples.percentile(90),
            p99: samples.percentile(99),
            max: samples.percentile(100),
        };
        Samples::by_phase(spans).into_iter().map(summary).collect()
    }
}

/// Sorted, and never empty.
#[derive(Clone, Debug)]
pub(crate) struct Samples(Vec<f64>);

impl Samples {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<_> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        (!values.is_empty()).then_some(Self(values))
    }

    pub fn by_phase<'a>(
        spans: impl IntoIterator<Item = &'a Span>,
    ) -> BTreeMap<(Phase, Basis), Self> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for span in spans {
            groups.entry((span.phase, span.basis)).or_default().push(span.seconds);
        }
        groups.into_iter().filter_map(|(key, values)| Some((key, Self::of(values)?))).collect()
    }

    pub fn values(&self) -> &[f64] {
        &self.0
    }

    /// By nearest rank: the smallest sample that at least `percent` of them do not exceed.
    pub fn percentile(&self, percent: usize) -> f64 {
        self.0[(self.0.len() * percent).div_ceil(100).max(1) - 1]
    }

    pub fn median(&self) -> f64 {
        self.percentile(50)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_samples_and_no_samples_have_none() {
        let samples = Samples::of([50.0, 15.0, 40.0, 20.0, 35.0]).unwrap();
        let percentiles = [0, 20, 21, 50, 90, 100].map(|percent| samples.percentile(percent));
        assert_eq!(percentiles, [15.0, 15.0, 20.0, 35.0, 50.0, 50.0]);
        assert!(Samples::of([]).is_none());
    }
}
