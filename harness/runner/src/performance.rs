//! One scenario, from an empty stage to a complete history.

use std::{panic::AssertUnwindSafe, sync::Arc};

use anyhow::{Context, Result, anyhow};
use futures::FutureExt;
use plumbline_history::{Ending, Event, Header, Recorder, Script};
use plumbline_invariants::{Judgement, Verdict, judge};
use plumbline_reports::ScenarioFolder;
use plumbline_world::{Environment, Observer, Stage, StageRequest, Stop, World};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use crate::{
    Listener, News, Part,
    sentries::{self, Diagnoses},
    watch,
};

pub struct Performance<'a> {
    pub environment: &'a dyn Environment,
    pub part: &'a Part,
    pub folder: ScenarioFolder,
    pub listener: Listener,
    pub interrupt: CancellationToken,
}

impl Performance<'_> {
    /// Fails for what a history cannot hold: its own loss, or a failed clean-up.
    pub async fn give(self) -> Result<Judgement> {
        let header = self.header();
        let path = self.folder.history();
        let unwritable = || format!("cannot write {}", path.display());
        let recorder = Recorder::create(&path, &header).with_context(unwritable)?;
        let observer = Observer::new(&recorder, &header);
        self.announce_steps(&recorder);
        let _stalls =
            AbortOnDropHandle::new(tokio::spawn(sentries::record_stalls(recorder.clone())));

        let end = |ending| recorder.record(Event::Script(Script::End(ending)));
        let request = StageRequest {
            recorder: recorder.clone(),
            folder: self.folder.path().to_owned(),
            settings: self.part.scenario.settings,
        };
        match self.interrupt.run_until_cancelled(self.environment.stage(request)).await {
            None => end(Ending::Interrupted),
            Some(Err(error)) => end(failure(error)),
            Some(Ok(stage)) => {
                let stage = Arc::<dyn Stage>::from(stage);
                let mut diagnoses = Diagnoses::new(stage.examiner(), observer.clone());
                let ending = tokio::select! {
                    ending = self.play(&stage, &recorder, &observer) => ending,
                    never = diagnoses.take_in_time(&recorder) => match never {},
                };
                stage.last_records().await;
                // The clean-up is the harness's doing, so the history ends before it.
                end(ending.unwrap_or_else(failure));
                self.attach(diagnoses).await;
                self.clear(&*stage, &observer).await?;
            }
        }
        if let Some(cause) = recorder.failure() {
            return Err(anyhow!(cause).context(unwritable()));
        }
        Ok(observer.look(|view| judge(&view.history)))
    }

    async fn attach(&self, diagnoses: Diagnoses) {
        let text = self.interrupt.run_until_cancelled(diagnoses.of_unexpected_failures()).await;
        let path = self.folder.path().join("diagnosis.txt");
        if let Some(text) = text.filter(|text| !text.is_empty())
            && let Err(error) = std::fs::write(&path, text)
        {
            (self.listener)(News::Warning(&format!("cannot write {}: {error}", path.display())));
        }
    }

    async fn clear(&self, stage: &dyn Stage, observer: &Observer) -> Result<()> {
        if observer.look(|view| judge(&view.history).verdict) != Verdict::Held
            && let Err(error) = stage.keep_evidence().await
        {
            let name = &self.part.info.name;
            (self.listener)(News::Warning(&format!(
                "cannot keep the evidence of {name}: {error:#}"
            )));
        }
        stage.close().await.context("cannot clean up")
    }

    async fn play(
        &self,
        stage: &Arc<dyn Stage>,
        recorder: &Recorder,
        observer: &Observer,
    ) -> Result<Ending> {
        let _watches =
            watch::record_objects(&stage.client(), stage.scope(), recorder, observer).await?;
        let deadlines = self.part.scenario.deadlines(self.environment.description());
        let world = World::new(stage.clone(), observer.clone(), deadlines);
        let script = AssertUnwindSafe(async {
            (self.part.body)(&world).await?;
            world.settle().await?;
            sentries::linger_if_undecided(&world).await;
            Ok(())
        });
        tokio::select! {
            biased;
            () = self.interrupt.cancelled() => Ok(Ending::Interrupted),
            error = stage.broken() => Err(error),
            outcome = script.catch_unwind() => match outcome {
                Ok(Ok(())) => Ok(Ending::Completed),
                Ok(Err(Stop::GaveUp { waiting_for })) => Ok(Ending::GaveUp { waiting_for }),
                Ok(Err(Stop::Failed(error))) => Err(error),
                Err(_) => Err(anyhow!("the scenario panicked, which is a bug in Plumbline")),
            },
            never = sentries::shorten_lost_waits(&world) => match never {},
        }
    }

    fn header(&self) -> Header {
        let description = self.environment.description();
        Header {
            scenario: Some(self.part.info.clone()),
            environment: Some(description.info.clone()),
            autoscaler: description.autoscaler.clone(),
            coverage: &description.coverage | &watch::coverage(),
            clockless: false,
            limits: self.part.scenario.deadlines(description).limits,
        }
    }

    fn announce_steps(&self, recorder: &Recorder) {
        let (listener, scenario) = (self.listener.clone(), self.part.info.name.clone());
        recorder.listen(move |record| {
            if let Event::Script(Script::Step(step)) = &record.event {
                listener(News::Step { scenario: &scenario, step });
            }
        });
    }
}

fn failure(error: anyhow::Error) -> Ending {
    Ending::Error { message: format!("{error:#}") }
}
