//! What a history does not hold, noted as a script runs.

use std::collections::BTreeMap;

use jiff::Timestamp;
use plumbline_history::Offering;
use plumbline_world::Result;
use serde_json::Value;

use super::{Player, Refusal, Trial};
use crate::{Assumptions, manifests::ObjectId};

#[derive(Clone, Debug, Default)]
pub struct Observations {
    /// When the cluster was as the manifests have it, and the controller started on it.
    pub restored: Option<Timestamp>,
    /// One for each [`crate::Step::Observe`].
    pub states: Vec<Observation>,
    /// One for each [`crate::Step::TryPools`].
    pub trials: Vec<Trial>,
    /// The state in which a wait ran out, if one did.
    pub last: Option<Observation>,
    pub assumptions: Assumptions,
    pub price_source: &'static str,
}

#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// How many records the history had.
    pub records: usize,
    pub refusals: Vec<Refusal>,
    /// Those of pools and classes, with the API server's defaults.
    pub specs: BTreeMap<ObjectId, Value>,
    /// Those of the running instances, in US dollars an hour.
    pub prices: BTreeMap<Offering, f64>,
}

impl Player<'_> {
    pub(super) fn observe(&self) -> Result<Observation> {
        let simulation = self.world.simulation()?;
        let offerings = self
            .world
            .look(|view| Vec::from_iter(view.live_instances().map(|it| it.offering.clone())));
        let priced =
            offerings.into_iter().filter_map(|it| simulation.price(&it).map(|price| (it, price)));
        self.observations().price_source = simulation.price_source();
        Ok(Observation {
            records: self.records(),
            refusals: self.refusals.values().cloned().collect(),
            specs: self
                .stored
                .iter()
                .map(|(id, stored)| (id.clone(), stored["spec"].clone()))
                .collect(),
            prices: priced.collect(),
        })
    }
}
