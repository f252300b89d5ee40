use std::{iter::Sum, time::Duration};

/// What a scenario is expected to take on a real cloud.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// Its clean-up included.
    pub time: Duration,
    /// The most that it holds at once.
    pub on_demand_vcpus: u32,
    pub spot_vcpus: u32,
    /// For its instances, at on-demand list prices.
    pub dollars: f64,
}

/// Of scenarios that run one after the other.
impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(scenarios: I) -> Self {
        scenarios.fold(Self::default(), |sum, next| Self {
            time: sum.time + next.time,
            on_demand_vcpus: sum.on_demand_vcpus.max(next.on_demand_vcpus),
            spot_vcpus: sum.spot_vcpus.max(next.spot_vcpus),
            dollars: sum.dollars + next.dollars,
        })
    }
}
