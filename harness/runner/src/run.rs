use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use futures::{StreamExt, stream};
use plumbline_evidence::redact;
use plumbline_invariants::Judgement;
use plumbline_reports::{Planned, RunFolder, ScenarioFolder};
use plumbline_world::{Environment, Progress};
use tokio_util::sync::CancellationToken;

use crate::{
    Runnable,
    panics::{catch_panic, ignoring_panics},
    scenario_run::ScenarioRun,
};

pub type Listener = Arc<dyn Fn(RunEvent) + Send + Sync>;

/// The progress of a run.
#[derive(Clone, Copy, Debug)]
pub enum RunEvent<'a> {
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
        scenario: &'a str,
    },
    Step {
        scenario: &'a str,
        step: &'a str,
    },
    Finished {
        scenario: &'a str,
        judgement: &'a Judgement,
        took: Duration,
    },
    Warning(&'a str),
}

pub struct Run<'a> {
    pub parts: Vec<Runnable>,
    pub repeat: u32,
    pub folder: &'a RunFolder,
    /// The flags that choose the same environment and autoscaler again.
    pub rerun_flags: Vec<String>,
    pub listener: Listener,
    /// Ends the running scenarios, starts no more, and still tears down.
    pub interrupt: CancellationToken,
}

impl Run<'_> {
    /// Every result goes into the folder, a failure of the environment and a panic included.
    pub async fn on(&self, mut environment: Box<dyn Environment>) -> Result<()> {
        let listener = ignoring_panics(&self.listener);
        let description = environment.description();
        let is_real = !description.info.simulated;
        let progress: Progress =
            Arc::new(move |line| listener(RunEvent::Environment { line, is_real }));
        if self.parts.iter().all(|it| it.scenario.skip_reason(description).is_some()) {
            return self.plan(&*environment).map(drop);
        }
        let outcome = catch_panic(async {
            let up = catch_panic(environment.up(&progress));
            match self.interrupt.run_until_cancelled(up).await {
                Some(Ok(())) | None => self.within(&*environment).await.map(drop),
                Some(Err(error)) => self.plan(&*environment).and(self.fail(&error)),
            }
        });
        let outcome = outcome.await;
        if let Err(error) = catch_panic(environment.down(&progress)).await {
            self.fail(&error.context("cannot remove the environment"))?;
        }
        outcome
    }

    /// Runs in an environment that is already up, and gives the judgements in the order of finishing.
    pub async fn within(&self, environment: &dyn Environment) -> Result<Vec<Judgement>> {
        let mut results = stream::iter(self.plan(environment)?)
            .map(|(runnable, folder)| self.execute(environment, runnable, folder))
            .buffer_unordered(environment.description().parallelism.max(1));
        let (mut judgements, mut recorded) = (Vec::new(), Ok(()));
        while let Some(result) = results.next().await {
            match result {
                Ok(judgement) => judgements.push(judgement),
                Err(error) => recorded = recorded.and(self.fail(&error)),
            }
        }
        recorded.map(|()| judgements)
    }

    async fn execute(
        &self,
        environment: &dyn Environment,
        runnable: &Runnable,
        folder: ScenarioFolder,
    ) -> Result<Judgement> {
        let (scenario, start) = (&runnable.info.name, Instant::now());
        // One that is still queued at an interrupt only gets a history that says so.
        let listener: Listener = match self.interrupt.is_cancelled() {
            true => Arc::new(|_| {}),
            false => ignoring_panics(&self.listener),
        };
        listener(RunEvent::Started { scenario });
        let interrupt = self.interrupt.clone();
        let run =
            ScenarioRun { environment, runnable, folder, listener: listener.clone(), interrupt };
        let judgement = catch_panic(run.execute()).await.with_context(|| scenario.clone())?;
        listener(RunEvent::Finished { scenario, judgement: &judgement, took: start.elapsed() });
        Ok(judgement)
    }

    /// Writes down all that should run, so that what never does is missed. It comes after `up`,
    /// which may only then learn the version on which skips depend.
    fn plan(&self, environment: &dyn Environment) -> Result<Vec<(&Runnable, ScenarioFolder)>> {
        let description = environment.description();
        let (mut runnables, mut plans) = (Vec::new(), Vec::new());
        for repetition in 1..=self.repeat {
            for runnable in &self.parts {
                let skip_reason = runnable.scenario.skip_reason(description);
                if skip_reason.is_some() && repetition > 1 {
                    continue;
                }
                let command = ["plumbline", "run"].map(String::from);
                runnables.push(runnable);
                plans.push(Planned {
                    scenario: runnable.info.clone(),
                    repetition,
                    skipped: skip_reason,
                    environment: description.info.clone(),
                    autoscaler: description.autoscaler.clone(),
                    rerun: [&command[..], &runnable.arguments, &self.rerun_flags].concat(),
                });
            }
        }
        let all = runnables.into_iter().zip(self.folder.plan_all(&plans)?).zip(&plans);
        let to_run: Vec<_> =
            all.filter_map(|(due, planned)| planned.skipped.is_none().then_some(due)).collect();
        let skipped = plans.len() - to_run.len();
        ignoring_panics(&self.listener)(RunEvent::Planned { to_run: to_run.len(), skipped });
        Ok(to_run)
    }

    fn fail(&self, error: &anyhow::Error) -> Result<()> {
        Ok(self.folder.record_error(redact(&format!("{error:#}")))?)
    }
}
