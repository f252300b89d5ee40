//! Steps, and all else that a run needs to take them.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use plumbline_history::{ScenarioInfo, Version};
use plumbline_invariants::Invariant;
use plumbline_runner::Runnable;
use plumbline_world::{Capability, ControllerSettings, Profile, Scenario};

use crate::{Mirror, Observations, Step, play};

/// A cluster of its own, whose cloud and controller can be made to look like the user's.
const MIRROR_NEEDS: [Capability; 4] = [
    Capability::FakeCloud,
    Capability::ApiProxy,
    Capability::OwnController,
    Capability::WholeCluster,
];

pub struct Script {
    pub summary: String,
    /// With none, the objects are made the scenario's own, so that any environment can serve it.
    pub mirror: Option<Mirror>,
    pub steps: Vec<Step>,
    /// Set if it needs a real Karpenter.
    pub since: Option<Version>,
    pub feature_gates: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub interruption_queue: bool,
    pub lifts_startup_taints: bool,
    /// For each wait until nothing more happens.
    pub timeout: Duration,
    pub exercises: Vec<Invariant>,
    pub breaks: Vec<Invariant>,
    /// Filled as it runs.
    pub observations: Arc<Mutex<Observations>>,
}

impl Script {
    pub fn new(mirror: Option<Mirror>, steps: Vec<Step>) -> Self {
        Self {
            summary: String::new(),
            mirror,
            steps,
            since: None,
            feature_gates: Vec::new(),
            variables: Vec::new(),
            interruption_queue: true,
            lifts_startup_taints: true,
            timeout: Duration::from_mins(30),
            exercises: Vec::new(),
            breaks: Vec::new(),
            observations: Arc::default(),
        }
    }

    /// `arguments` are those of `plumbline run` that choose it.
    pub fn runnable(self, name: String, arguments: Vec<String>) -> Runnable {
        let info = ScenarioInfo { name, summary: self.summary.clone(), profiles: Vec::new() };
        let (scenario, script) = (self.scenario(), Arc::new(self));
        Runnable {
            scenario,
            info,
            body: Arc::new(move |world| Box::pin(play::script(script.clone(), world))),
            arguments,
        }
    }

    /// A scenario is a constant, so its lists are leaked, once for each script.
    fn scenario(&self) -> Scenario {
        let leak = |text: &String| &*text.clone().leak();
        let mut needs = Vec::from_iter(self.steps.iter().flat_map(Step::needs));
        needs.extend(self.mirror.iter().flat_map(|_| MIRROR_NEEDS));
        let settings = ControllerSettings {
            feature_gates: Vec::from_iter(self.feature_gates.iter().map(leak)).leak(),
            variables: Vec::from_iter(
                self.variables.iter().map(|(name, value)| (leak(name), leak(value))),
            )
            .leak(),
            interruption_queue: self.interruption_queue,
            starts_older: needs.contains(&Capability::Upgrade),
            ..ControllerSettings::DEFAULT
        };
        let mut scenario = Scenario::new("", Profile::Core, "", |_| Box::pin(async { Ok(()) }))
            .needs(needs.leak())
            .controller(settings);
        scenario.since = self.since;
        match self.since.is_none() && self.feature_gates.is_empty() {
            true => scenario.also_on_reference(),
            false => scenario,
        }
    }
}
