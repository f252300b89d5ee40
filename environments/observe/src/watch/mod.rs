//! Records a cluster into a run folder until it is told to stop.

mod announce;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, ResourceExt, api::LogParams};
use plumbline_evidence::redact;
use plumbline_history::*;
use plumbline_invariants::Finding;
use plumbline_reports::{Planned, RunFolder, ScenarioFolder};
use plumbline_runner::{Watched, record_cluster, record_stalls};
use plumbline_shared_cluster::{ControllerPods, PodFollower, container_of, with_timeout};
use plumbline_troubles::Trouble;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use crate::{
    Cluster, clock,
    cluster::{Controller, is_refusal, missing, missing_log},
};

const DISK_CHECK_PERIOD: Duration = Duration::from_secs(1);

pub enum WatchEvent<'a> {
    /// Something cannot be read, so less is judged.
    Unread(&'a str),
    /// Everything is listed, and its changes are being recorded.
    Began(&'a Autoscaler),
    Finding(&'a Finding),
    Trouble(&'a Trouble),
    Ended,
}

type Listener = Arc<dyn Fn(WatchEvent) + Send + Sync>;

pub struct Watch {
    pub cluster: Cluster,
    pub limits: Limits,
    /// Absent for a watch that lasts until `stop`.
    pub length: Option<Duration>,
    pub stop: CancellationToken,
    /// The program and arguments that watch again.
    pub rerun: Vec<String>,
    pub listener: Listener,
}

/// What the user's permissions let a watch follow.
pub struct Readable {
    objects: Vec<Watched>,
    controller: Option<ControllerPods>,
    unread: Vec<String>,
}

impl Watch {
    /// A failure once the recording has begun goes into the history.
    pub async fn record(&self, readable: Readable, run: &RunFolder) -> Result<()> {
        readable.unread.iter().for_each(|why| (self.listener)(WatchEvent::Unread(why)));
        let header = self.header(&readable);
        let folder = run.plan(&Planned {
            scenario: header.scenario.clone().unwrap_or_default(),
            repetition: 1,
            skipped: None,
            environment: header.environment.clone().unwrap_or_default(),
            autoscaler: header.autoscaler.clone(),
            rerun: self.rerun.clone(),
        })?;
        let path = folder.history();
        let unwritable = || format!("cannot write {}", path.display());
        let recorder = Recorder::create(&path, &header).with_context(unwritable)?;
        recorder.set_clock(clock::cluster_time(&self.cluster.client).await?);
        let announcing = announce::start(&header, &recorder, self.listener.clone());

        let ending = self.follow(readable, &header, &recorder, &folder).await;
        let failure = |error| Ending::Error { message: redact(&format!("{error:#}")) };
        recorder.record(Event::Script(Script::End(ending.unwrap_or_else(failure))));
        // A panic there has been printed, and the history is judged again in any case.
        let _ = announcing.join();
        (self.listener)(WatchEvent::Ended);
        recorder.failure().map_or(Ok(()), |cause| Err(anyhow!(cause).context(unwritable())))
    }

    async fn follow(
        &self,
        readable: Readable,
        header: &Header,
        recorder: &Recorder,
        folder: &ScenarioFolder,
    ) -> Result<Ending> {
        let client = &self.cluster.client;
        let listing = record_cluster(client, readable.objects, recorder);
        let Some(_watches) = self.stop.run_until_cancelled(listing).await.transpose()? else {
            return Ok(Ending::Interrupted);
        };
        let _stalls = AbortOnDropHandle::new(tokio::spawn(record_stalls(recorder.clone())));
        let follower = match &readable.controller {
            Some(pods) => {
                Some(PodFollower::of_cluster(client, pods, recorder, folder.path()).await?)
            }
            None => None,
        };
        (self.listener)(WatchEvent::Began(&header.autoscaler));
        tokio::select! {
            () = self.stop.cancelled() => {}
            () = tokio::time::sleep(self.length.unwrap_or(Duration::MAX)) => {}
            () = until_unwritable(recorder) => {}
            never = clock::keep_in_step(client, recorder) => match never {},
        }
        if let Some(follower) = follower {
            follower.finish().await;
            follower.check_file()?;
        }
        Ok(Ending::Completed)
    }

    /// Tries each read, since to ask the API server for the permissions would take a `POST`.
    pub async fn readable(&self) -> Result<Readable> {
        let Cluster { client, kinds, .. } = &self.cluster;
        ensure!(
            kinds[0].api_version == "karpenter.sh/v1",
            "the cluster serves {}, and `watch` needs Karpenter v1; use `plumbline collect`",
            kinds[0].api_version
        );
        let (mut objects, mut unread, mut refused) = (Vec::new(), Vec::new(), Vec::new());
        for kind in kinds {
            match kind.objects.try_out(client).await {
                Ok(()) => objects.push(kind.objects.clone()),
                Err(error) if is_refusal(&error) => {
                    unread.push(missing("list and watch", &kind.resource()));
                    refused.push(kind.objects.source);
                }
                Err(error) => {
                    return Err(error.context(format!("cannot watch {}", kind.resource())));
                }
            }
        }
        // Only the silence of a whole source means something.
        objects.retain(|it| !refused.contains(&it.source));
        let controller = match &self.cluster.controller {
            Controller::Pods(pods, found) => match self.log_obstacle(pods, &found[0]).await {
                None => Some(pods.clone()),
                Some(why) => {
                    unread.push(why);
                    None
                }
            },
            Controller::Forbidden(why) => {
                unread.push(why.clone());
                None
            }
            Controller::NotFound(_) => None,
        };
        ensure!(!objects.is_empty(), "nothing can be watched: {}", unread.join("; "));
        Ok(Readable { objects, controller, unread })
    }

    /// The permission that is missing. Any other failure may pass, and leaves a gap if it does not.
    async fn log_obstacle(&self, pods: &ControllerPods, pod: &Pod) -> Option<String> {
        let api = Api::<Pod>::namespaced(self.cluster.client.clone(), &pods.namespace);
        let container = container_of(pod).map(|container| container.name.clone());
        let params = LogParams { container, tail_lines: Some(1), ..LogParams::default() };
        if with_timeout(api.log_stream(&pod.name_any(), &params))
            .await
            .is_err_and(|it| is_refusal(&it))
        {
            return Some(missing_log(pods));
        }
        let version = pod.resource_version().unwrap_or_default();
        let watch = with_timeout(api.watch(&Default::default(), &version)).await;
        let is_refused = watch.is_err_and(|error| is_refusal(&error));
        is_refused.then(|| missing("watch", &format!("pods in {}", pods.namespace)))
    }

    fn header(&self, readable: &Readable) -> Header {
        let sources = readable.objects.iter().map(|it| it.source);
        Header {
            scenario: Some(ScenarioInfo {
                name: WATCH_SCENARIO.into(),
                summary: "The cluster, as it ran by itself.".into(),
                profiles: Vec::new(),
            }),
            environment: Some(EnvironmentInfo {
                name: "existing".into(),
                kubernetes: Some(self.cluster.kubernetes.clone()),
                simulated: false,
                ..Default::default()
            }),
            autoscaler: Autoscaler::Karpenter { version: self.cluster.karpenter },
            coverage: sources.chain(readable.controller.as_ref().map(|_| Source::Log)).collect(),
            limits: self.limits,
            watch: true,
            unread: readable.unread.clone(),
            ..Header::default()
        }
    }
}

async fn until_unwritable(recorder: &Recorder) {
    while recorder.failure().is_none() {
        tokio::time::sleep(DISK_CHECK_PERIOD).await;
    }
}
