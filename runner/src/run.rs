use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use futures::{StreamExt, stream};
use plumbline_invariants::Judgement;
use plumbline_reports::{Planned, RunFolder, ScenarioFolder};
use plumbline_world::{Environment, Progress, Scenario};
use tokio_util::sync::CancellationToken;

use crate::performance::Performance;

pub type Listener = Arc<dyn Fn(News) + Send + Sync>;

/// What a run tells as it goes.
#[derive(Clone, Copy, Debug)]
pub enum News<'a> {
    /// The environment is being brought up or removed. What concerns real resources should stay in view.
    Environment {
        line: &'a str,
        is_real: bool,
    },
    Planned {
        to_run: usize,
        skipped: usize,
    },
    Started {
        scenario: &'static str,
    },
    Step {
        scenario: &'static str,
        step: &'a str,
    },
    Finished {
        scenario: &'static str,
        judgement: &'a Judgement,
        took: Duration,
    },
    Warning(&'a str),
}

pub struct Run<'a> {
    pub scenarios: Vec<Scenario>,
    pub repeat: u32,
    pub folder: &'a RunFolder,
    /// The flags that choose the same environment and autoscaler again.
    pub rerun_flags: Vec<String>,
    pub listener: Listener,
    /// Ends the running scenarios, starts no more, and still tears down.
    pub interrupt: CancellationToken,
}

impl Run<'_> {
    /// Every result goes into the folder, a failure of the environment included.
    pub async fn on(&self, mut environment: Box<dyn Environment>) -> Result<()> {
        let listener = self.listener.clone();
        let description = environment.description();
        let is_real = !description.info.simulated;
        let progress: Progress =
            Arc::new(move |line| listener(News::Environment { line, is_real }));
        if self.scenarios.iter().all(|it| it.skip_reason(description).is_some()) {
            return self.plan(&*environment).map(drop);
        }
        let up = self.interrupt.run_until_cancelled(environment.up(&progress)).await;
        let performed = self.perform(&*environment, up).await;
        if let Err(error) = environment.down(&progress).await {
            self.fail(&error.context("cannot remove the environment"))?;
        }
        performed
    }

    async fn perform(&self, environment: &dyn Environment, up: Option<Result<()>>) -> Result<()> {
        // Only now is the version known, on which skips depend.
        let planned = self.plan(environment)?;
        match up {
            None => return Ok(()),
            Some(Err(error)) => return self.fail(&error),
            Some(Ok(())) => {}
        }
        let mut results = stream::iter(planned)
            .take_until(Box::pin(self.interrupt.cancelled()))
            .map(|(scenario, folder)| self.perform_one(environment, scenario, folder))
            .buffer_unordered(environment.description().parallelism.max(1));
        let mut outcome = Ok(());
        while let Some(result) = results.next().await {
            if let Err(error) = result {
                outcome = outcome.and(self.fail(&error));
            }
        }
        outcome
    }

    async fn perform_one(
        &self,
        environment: &dyn Environment,
        scenario: Scenario,
        folder: ScenarioFolder,
    ) -> Result<()> {
        let (name, start) = (scenario.name(), Instant::now());
        (self.listener)(News::Started { scenario: name });
        let (listener, interrupt) = (self.listener.clone(), self.interrupt.clone());
        let performance = Performance { environment, scenario, folder, listener, interrupt };
        let judgement = &performance.give().await.context(name)?;
        (self.listener)(News::Finished { scenario: name, judgement, took: start.elapsed() });
        Ok(())
    }

    /// Writes down all that should run, so that what never does is missed.
    fn plan(&self, environment: &dyn Environment) -> Result<Vec<(Scenario, ScenarioFolder)>> {
        let description = environment.description();
        let (mut to_run, mut skipped) = (Vec::new(), 0);
        for repetition in 1..=self.repeat {
            for scenario in &self.scenarios {
                let skip_reason = scenario.skip_reason(description);
                if skip_reason.is_some() && repetition > 1 {
                    continue;
                }
                let command = ["plumbline", "run", scenario.name()].map(String::from);
                let planned = Planned {
                    scenario: scenario.info(),
                    repetition,
                    skipped: skip_reason,
                    environment: description.info.clone(),
                    autoscaler: description.autoscaler.clone(),
                    rerun: [&command[..], &self.rerun_flags].concat(),
                };
                let folder = self.folder.plan(&planned)?;
                match planned.skipped {
                    Some(_) => skipped += 1,
                    None => to_run.push((*scenario, folder)),
                }
            }
        }
        (self.listener)(News::Planned { to_run: to_run.len(), skipped });
        Ok(to_run)
    }

    fn fail(&self, error: &anyhow::Error) -> Result<()> {
        Ok(self.folder.record_error(&format!("{error:#}"))?)
    }
}
