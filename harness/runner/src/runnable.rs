use std::sync::Arc;

use futures::future::BoxFuture;
use plumbline_history::ScenarioInfo;
use plumbline_world::{Result, Scenario, World};

pub type Body = Arc<dyn for<'w> Fn(&'w World) -> BoxFuture<'w, Result> + Send + Sync>;

/// Something to run: a scenario as it is written, or a variation on it.
#[derive(Clone)]
pub struct Runnable {
    /// Gives the needs, the settings and the deadlines.
    pub scenario: Scenario,
    pub info: ScenarioInfo,
    pub body: Body,
    /// The arguments of `plumbline run` that choose it.
    pub arguments: Vec<String>,
}

impl From<Scenario> for Runnable {
    fn from(scenario: Scenario) -> Self {
        let arguments = vec![scenario.name().to_owned()];
        Self { scenario, info: scenario.info(), body: Arc::new(scenario.body), arguments }
    }
}
