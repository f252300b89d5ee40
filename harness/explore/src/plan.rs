use std::{fmt, path::Path, sync::Arc};

use anyhow::{Context, Result, bail};
use futures::future::join_all;
use plumbline_history::ScenarioInfo;
use plumbline_runner::Runnable;
use plumbline_settings::{FormatVersion, suggestion};
use plumbline_world::{Capability, Profile, Scenario, Stop, World};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::{
    actions::{self, PlanAction},
    fault::PlannedFault,
    files::scenario_name,
};

const NEEDS: &[Capability] =
    &[Capability::ApiProxy, Capability::FakeCloud, Capability::OwnController];

/// A script, which is a scenario or a list of actions, and the faults to inject into it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    #[serde(default)]
    pub(crate) version: FormatVersion,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) scenario: Option<String>,
    #[serde(default, alias = "moves", skip_serializing_if = "Vec::is_empty")]
    pub(crate) actions: Vec<PlanAction>,
    #[serde(default)]
    pub(crate) faults: Vec<PlannedFault>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) found: Option<Found>,
}

/// What came of a plan when it was saved. A replay does not depend on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Found {
    pub autoscaler: String,
    pub breaks: String,
    pub reproduced: u32,
    pub replays: u32,
}

impl Plan {
    pub fn read(path: &Path, catalogue: &[Scenario]) -> Result<Self> {
        let plan: Self = plumbline_settings::read(path)?;
        plan.base(catalogue).with_context(|| path.display().to_string())?;
        Ok(plan)
    }

    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        let text = serde_saphyr::to_string(self)?;
        std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
    }

    /// `path` is where the plan is kept, which names it.
    pub fn runnable(&self, path: &Path, catalogue: &[Scenario]) -> Result<Runnable> {
        let base = self.base(catalogue)?;
        let script = Scenario::new("", Profile::Faults, "", |_| Box::pin(async { Ok(()) }))
            .also_on_reference();
        let scenario = base.unwrap_or(script).needs(NEEDS);
        let name = scenario_name(&path.file_stem().unwrap_or_default().to_string_lossy());
        let plan = Arc::new(self.clone());
        Ok(Runnable {
            scenario,
            info: ScenarioInfo { name, summary: self.to_string(), profiles: Vec::new() },
            body: Arc::new(move |world| Box::pin(plan.clone().execute(base, world))),
            arguments: vec!["--plan".to_owned(), path.display().to_string()],
        })
    }

    fn base(&self, catalogue: &[Scenario]) -> Result<Option<Scenario>> {
        let Some(name) = &self.scenario else { return Ok(None) };
        if !self.actions.is_empty() {
            bail!("a plan has either `scenario` or `actions`; remove one of them");
        }
        let found = catalogue.iter().find(|it| it.name() == name).copied();
        let hint = || suggestion(name, catalogue.iter().map(Scenario::name));
        found.map(Some).with_context(|| format!("`scenario`: there is no {name:?}; {}", hint()))
    }

    async fn execute(
        self: Arc<Self>,
        base: Option<Scenario>,
        world: &World,
    ) -> plumbline_world::Result {
        world.waive_expectations();
        world.step(self.to_string());
        let mut injections = Vec::new();
        for fault in &self.faults {
            injections.push((fault, fault.inject(world).await?));
        }
        let (script_done, restarts) = (CancellationToken::new(), tokio::sync::Mutex::new(()));
        let script = async {
            let _on_leaving = script_done.drop_guard_ref();
            match base {
                Some(scenario) => (scenario.body)(world).await,
                None => actions::execute(world, &self.actions).await,
            }
        };
        let faults = injections
            .into_iter()
            .map(|(fault, injected)| fault.trigger(world, injected, &script_done, &restarts));
        let (script, faults) = tokio::join!(script, join_all(faults));
        let outcome = faults.into_iter().fold(script, plumbline_world::Result::and);
        if let Err(Stop::GaveUp { .. }) = outcome {
            // The script cannot go on, but what it has left behind can still be judged.
            world.settle().await?;
        }
        outcome
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let actions = self.actions.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
        f.write_str(self.scenario.as_deref().unwrap_or(if actions.is_empty() {
            "two spot nodes"
        } else {
            &actions
        }))?;
        self.faults.iter().try_for_each(|fault| write!(f, ", {fault}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Plan> {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, text)?;
        let scenario = Scenario::new("suites::join::one_node", Profile::Core, "", |_| {
            Box::pin(async { Ok(()) })
        });
        Plan::read(file.path(), &[scenario])
    }

    #[test]
    fn every_random_plan_is_read_back_as_saved() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for number in 0..200 {
            let plan = crate::random::plan(7, number, &crate::FaultKind::ALL);
            plan.save(file.path()).unwrap();
            assert_eq!(Plan::read(file.path(), &[]).unwrap(), plan);
        }
    }

    #[test]
    fn the_older_keys_mean_the_same() {
        let old = "moves: [drift]\nfaults: [{upset: stall, write: CreateFleet, occasion: 2}]";
        let new = "actions: [drift]\nfaults: [{fault: stall, write: CreateFleet, occurrence: 2}]";
        assert_eq!(read(old).unwrap(), read(new).unwrap());
        assert_eq!(read(old).unwrap().to_string(), "drift, stall at CreateFleet #2");
    }

    #[test]
    fn a_mistake_is_named_with_its_cure() {
        for (text, hint) in [
            ("scenario: join::one_nod", "join::one_node"),
            ("scenario: join::one_node\nactions: [drift]", "remove one"),
            ("faults: [{fault: error, write: get pods, occurrence: 1}]", "patch nodeclaims/status"),
            ("faults: [{fault: eror, write: CreateFleet, occurrence: 1}]", "error"),
            ("version: 99", "99"),
        ] {
            let error = format!("{:#}", read(text).unwrap_err());
            assert!(error.contains(hint), "{text}: {error}");
        }
    }
}
