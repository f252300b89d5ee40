//! The controller's replicas, and what a scenario can do to them.

mod config;
mod metrics;
mod replica;
mod variables;

use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use futures::future::{join_all, try_join_all};
use plumbline_control_plane::install_crds;
use plumbline_fake_aws::FakeAws;
use plumbline_fault_board::FaultBoard;
use plumbline_history::Recorder;
use plumbline_process::TempFolder;
use plumbline_world::SandboxRequest;

use self::replica::{Replica, Start};
pub(crate) use self::variables::{BASE_VARIABLES, check_variable};
use crate::{LoadedOptions, NextStart, program::Program};

/// Karpenter's lease lasts 15 s.
const ELECTION_LIMIT: Duration = Duration::from_secs(90);

pub(crate) struct Controller {
    // Before `shared`, so that they end before their folder goes.
    replicas: Vec<Replica>,
    program: Arc<Program>,
    /// What an upgrade would change to.
    newer: Option<Arc<Program>>,
    keeps_crds: bool,
    shared: Shared,
}

/// What is the same for every run of every replica.
struct Shared {
    client: kube::Client,
    /// It has the controller's own rights.
    upstream: kube::Client,
    recorder: Recorder,
    faults: FaultBoard,
    aws_port: u16,
    variables: Vec<(String, String)>,
    folder: PathBuf,
    temp: TempFolder,
}

impl Controller {
    /// Returns once every replica runs, and one leads.
    pub async fn start(
        loaded: &LoadedOptions,
        request: &SandboxRequest,
        client: kube::Client,
        upstream: kube::Client,
        aws: &FakeAws,
        faults: FaultBoard,
    ) -> Result<Self> {
        let settings = &request.settings;
        let temp = TempFolder::new()?;
        let ca_bundle = temp.write("aws-ca.pem", aws.ca_pem())?;
        let shared = Shared {
            client,
            upstream,
            recorder: request.recorder.clone(),
            faults,
            aws_port: aws.address().port(),
            variables: variables::variables(&loaded.controller_env, settings, aws, &ca_bundle),
            folder: request.folder.clone(),
            temp,
        };
        let program = loaded.first_program(settings)?.clone();
        ensure!(
            settings.replicas == 1 || program.version.is_some(),
            "the reference autoscaler elects no leader, so it cannot run {} replicas",
            settings.replicas,
        );
        let launches =
            (0..settings.replicas.into()).map(|index| Replica::launch(index, &program, &shared));
        let replicas = try_join_all(launches).await?;
        for replica in &replicas {
            if let Start::Crashed(failure) = replica.started().await? {
                return Err(failure);
            }
        }
        let newer = settings.starts_older.then(|| loaded.under_test.clone());
        let controller = Self { replicas, program, newer, keeps_crds: false, shared };
        controller.leader().await?;
        Ok(controller)
    }

    pub async fn kill_leader(&self) -> Result<()> {
        self.leader().await?.stop().await;
        Ok(())
    }

    /// A crash is no error here: the same set-up has worked once, so it is for the judges.
    pub async fn start_missing(&mut self) -> Result<()> {
        for (index, replica) in self.replicas.iter_mut().enumerate() {
            if !replica.is_running() {
                *replica = Replica::launch(index, &self.program, &self.shared).await?;
            }
        }
        try_join_all(self.replicas.iter().map(Replica::started)).await.map(drop)
    }

    /// CRDs first, under the older controller, in the order of Karpenter's upgrade guide.
    pub async fn upgrade(&mut self) -> Result<()> {
        self.program =
            self.newer.take().context("no older release runs, so there is none to upgrade")?;
        if !self.keeps_crds {
            install_crds(&self.shared.client, &self.program.crds).await?;
        }
        self.stop_all().await;
        self.start_missing().await
    }

    pub fn prepare(&mut self, start: NextStart) {
        match start {
            NextStart::InRegion(region) => {
                self.shared.variables.push(("AWS_REGION".into(), region))
            }
            NextStart::WithOldCrds => self.keeps_crds = true,
        }
    }

    pub async fn metrics(&self) -> Result<Option<String>> {
        match self.replicas.iter().any(Replica::is_running) {
            true => metrics::read(self.leader().await?.child()).await,
            false => Ok(None),
        }
    }

    pub fn record_usage(&self) {
        self.replicas.iter().filter(|replica| replica.is_running()).for_each(Replica::record_usage);
    }

    pub async fn stop_all(&self) {
        join_all(self.replicas.iter().map(Replica::stop)).await;
    }

    async fn leader(&self) -> Result<&Replica> {
        let running = || self.replicas.iter().filter(|replica| replica.is_running());
        let elected = async {
            loop {
                ensure!(running().count() > 0, "no replica of the controller is running");
                let candidates =
                    running().filter(|one| self.replicas.len() == 1 || one.last_led().is_some());
                if let Some(leader) = candidates.max_by_key(|one| one.last_led()) {
                    return Ok(leader);
                }
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        };
        let elected = tokio::time::timeout(ELECTION_LIMIT, elected).await;
        elected
            .unwrap_or_else(|_| bail!("no replica of the controller led after {ELECTION_LIMIT:?}"))
    }
}
