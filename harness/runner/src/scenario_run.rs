//! One scenario, from an empty sandbox to a complete history.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use plumbline_evidence::redact;
use plumbline_history::{Ending, Event, Header, Recorder, Script};
use plumbline_invariants::{Judgement, Verdict, judge};
use plumbline_reports::ScenarioFolder;
use plumbline_world::{Environment, Observer, Sandbox, SandboxRequest, Stop, World};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use crate::{
    Listener, RunEvent, Runnable,
    monitors::{self, Diagnoses},
    panics::catch_panic,
    watch,
};

pub struct ScenarioRun<'a> {
    pub environment: &'a dyn Environment,
    pub runnable: &'a Runnable,
    pub folder: ScenarioFolder,
    pub listener: Listener,
    pub interrupt: CancellationToken,
}

impl ScenarioRun<'_> {
    /// Fails for what a history cannot hold: its own loss, or a failed clean-up.
    pub async fn execute(self) -> Result<Judgement> {
        let header = self.header();
        let path = self.folder.history();
        let unwritable = || format!("cannot write {}", path.display());
        let recorder = Recorder::create(&path, &header).with_context(unwritable)?;
        let observer = Observer::new(&recorder, &header);
        self.report_steps(&recorder);
        let _stalls =
            AbortOnDropHandle::new(tokio::spawn(monitors::record_stalls(recorder.clone())));

        let end = |ending| recorder.record(Event::Script(Script::End(ending)));
        let request = SandboxRequest {
            recorder: recorder.clone(),
            folder: self.folder.path().to_owned(),
            settings: self.runnable.scenario.settings,
        };
        let start = catch_panic(async {
            self.show("starting the cluster and the controller");
            self.environment.stage(request).await
        });
        match self.interrupt.run_until_cancelled(start).await {
            None => end(Ending::Interrupted),
            Some(Err(error)) => end(failure(error)),
            Some(Ok(sandbox)) => {
                let sandbox = Arc::<dyn Sandbox>::from(sandbox);
                let recorded = catch_panic(async {
                    let mut diagnoses = Diagnoses::new(sandbox.examiner(), observer.clone());
                    let ending = tokio::select! {
                        ending = catch_panic(self.run_script(&sandbox, &recorder, &observer)) => ending,
                        never = diagnoses.take_when_due(&recorder) => match never {},
                    };
                    sandbox.last_records().await;
                    // The clean-up is the harness's doing, so the history ends before it.
                    end(ending.unwrap_or_else(failure));
                    self.show("cleaning up");
                    self.write_diagnoses(diagnoses).await;
                    self.keep_evidence(&*sandbox, &observer).await;
                    Ok(())
                });
                let recorded = recorded.await;
                sandbox.close().await.context("cannot clean up").and(recorded)?;
            }
        }
        if let Some(cause) = recorder.failure() {
            return Err(anyhow!(cause).context(unwritable()));
        }
        Ok(observer.look(|view| judge(&view.history)))
    }

    async fn write_diagnoses(&self, diagnoses: Diagnoses) {
        let text = self.interrupt.run_until_cancelled(diagnoses.of_unexpected_failures()).await;
        let path = self.folder.path().join("diagnosis.txt");
        if let Some(text) = text.filter(|text| !text.is_empty())
            && let Err(error) = std::fs::write(&path, redact(&text))
        {
            (self.listener)(RunEvent::Warning(&format!(
                "cannot write {}: {error}",
                path.display()
            )));
        }
    }

    async fn keep_evidence(&self, sandbox: &dyn Sandbox, observer: &Observer) {
        if observer.look(|view| judge(&view.history).verdict) != Verdict::Held
            && let Err(error) = sandbox.keep_evidence().await
        {
            let name = &self.runnable.info.name;
            (self.listener)(RunEvent::Warning(&format!(
                "cannot keep the evidence of {name}: {error:#}"
            )));
        }
    }

    async fn run_script(
        &self,
        sandbox: &Arc<dyn Sandbox>,
        recorder: &Recorder,
        observer: &Observer,
    ) -> Result<Ending> {
        let _watches =
            watch::record_objects(&sandbox.client(), sandbox.scope(), recorder, observer).await?;
        let deadlines = self.runnable.scenario.deadlines(self.environment.description());
        let world = World::new(sandbox.clone(), observer.clone(), deadlines);
        let script = async {
            (self.runnable.body)(&world).await?;
            world.settle().await?;
            monitors::wait_if_inconclusive(&world).await;
            Ok(())
        };
        tokio::select! {
            biased;
            () = self.interrupt.cancelled() => Ok(Ending::Interrupted),
            error = sandbox.broken() => Err(error),
            outcome = script => match outcome {
                Ok(()) => Ok(Ending::Completed),
                Err(Stop::GaveUp { waiting_for }) => Ok(Ending::GaveUp { waiting_for }),
                Err(Stop::Failed(error)) => Err(error),
            },
            never = monitors::show_waits(&world, |step| self.show(step)) => match never {},
            never = monitors::shorten_waits_on_violation(&world) => match never {},
        }
    }

    fn header(&self) -> Header {
        let description = self.environment.description();
        Header {
            scenario: Some(self.runnable.info.clone()),
            environment: Some(description.info.clone()),
            autoscaler: description.autoscaler.clone(),
            coverage: &description.coverage | &watch::coverage(),
            clockless: false,
            unread: Vec::new(),
            limits: self.runnable.scenario.deadlines(description).limits,
            watch: false,
            controller: self.environment.controller_config(&self.runnable.scenario.settings),
            instance_types: self.environment.instance_types(),
        }
    }

    fn show(&self, step: &str) {
        (self.listener)(RunEvent::Step { scenario: &self.runnable.info.name, step });
    }

    fn report_steps(&self, recorder: &Recorder) {
        let (listener, scenario) = (self.listener.clone(), self.runnable.info.name.clone());
        recorder.listen(move |record| {
            if let Event::Script(Script::Step(step)) = &record.event {
                listener(RunEvent::Step { scenario: &scenario, step });
            }
        });
    }
}

fn failure(error: anyhow::Error) -> Ending {
    Ending::Error { message: redact(&format!("{error:#}")) }
}
