use anyhow::{Context, Result};
use async_trait::async_trait;
use plumbline_eks_settings::{COVERAGE, DEADLINES, capabilities, node_pool};
use plumbline_history::{ControllerConfig, Recorder};
use plumbline_local::{
    AutoscalerChoice, FakeSandbox, Options, Planes, TargetCluster, start_as_process_with,
};
use plumbline_shared_cluster::SharedCluster;
use plumbline_world::{
    ControllerSettings, Description, Environment, Progress, Sandbox, SandboxRequest, Scope, Usage,
};
use serde_json::{Value, json};

use crate::{Settings, daemons, manifests, meter::Meter, rbac, records::pass_on, sandbox::LikeEks};

pub struct LocalEks {
    options: Options,
    settings: Settings,
    description: Description,
    usage: Option<Usage>,
    prepared: Option<Prepared>,
}

struct Prepared {
    planes: Planes,
    /// Absent for a release without a chart, whose controller may do anything.
    roles: Option<Vec<Value>>,
    older_roles: Option<Vec<Value>>,
}

impl LocalEks {
    /// Touches nothing. The options are checked when the environment comes up.
    pub fn new(options: Options, settings: Settings) -> Self {
        let local = options.describe("local-eks");
        let description = Description {
            capabilities: capabilities(&local.autoscaler, options.upgrade_from.is_some()),
            coverage: COVERAGE.into(),
            deadlines: DEADLINES,
            ..local
        };
        Self { options, settings, description, usage: None, prepared: None }
    }
}

#[async_trait]
impl Environment for LocalEks {
    fn description(&self) -> &Description {
        &self.description
    }

    fn controller_config(&self, settings: &ControllerSettings) -> Option<ControllerConfig> {
        self.options.controller_config(settings).filter(|_| !settings.starts_older)
    }

    fn expect_usage(&mut self, usage: Usage) {
        self.usage = Some(usage);
    }

    async fn up(&mut self, progress: &Progress) -> Result<()> {
        let planes = Planes::prepare(&self.options, self.settings.kubernetes, progress).await?;
        let tested = match &self.options.autoscaler {
            AutoscalerChoice::Karpenter(release) => Some(release),
            AutoscalerChoice::Reference { .. } => None,
        };
        let mut both = [None, None];
        for (roles, release) in
            both.iter_mut().zip(tested.into_iter().chain(&self.options.upgrade_from))
        {
            *roles = rbac::of(release).await?;
            if roles.is_none() {
                let version = release.version();
                progress(&format!(
                    "note: the folder of {version} has no `chart/`, so it runs without RBAC"
                ));
            }
        }
        if let Some(Usage { time, .. }) = self.usage {
            let minutes = time.as_secs().div_ceil(60);
            progress(&format!("expected: {minutes} min for the scenarios, one after the other"));
        }
        self.description.info.kubernetes = Some(planes.kubernetes.clone());
        let [roles, older_roles] = both;
        self.prepared = Some(Prepared { planes, roles, older_roles });
        Ok(())
    }

    async fn stage(&self, request: SandboxRequest) -> Result<Box<dyn Sandbox>> {
        let Prepared { planes, roles, older_roles } =
            self.prepared.as_ref().context("the environment is not up")?;
        let first_roles = if request.settings.starts_older { older_roles } else { roles };
        let rights = first_roles.as_ref().zip(roles.as_ref());
        let (own, _starting) = planes.start(&request, rights.is_some()).await?;
        let client = own.plane.client();
        manifests::apply(&client, &daemons::manifests()).await?;
        manifests::apply(&client, rights.map_or(&[], |(first, _)| first)).await?;

        let cluster = SharedCluster {
            client,
            node_class: json!({"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass"}),
            node_pool: Some(node_pool()),
            cpu_limit: Some(self.settings.cpu_limit.get()),
            controller: None,
            deletion: DEADLINES.wait,
        };
        let lease = cluster.lease(&request).await?;
        let (history, unseen) = (request.recorder.clone(), Recorder::unsaved());
        let notices = pass_on(&unseen, &history, &lease.scope().name);
        let meter = Meter::start(&unseen, &request.folder);
        let starting = start_as_process_with(
            &planes.loaded,
            own.cluster(&lease.scope().name, true),
            SandboxRequest { recorder: unseen, ..request },
            self.settings.cloud(),
            rbac::client_of_the_controller(&own.plane)?,
        );
        let (controller, mut fakes) = tokio::select! {
            biased;
            failure = own.broken() => return Err(failure),
            started = starting => started?,
        };
        fakes.scope = Scope { node_class: fakes.scope.node_class, ..lease.scope().clone() };
        let fake = FakeSandbox { controller, fakes, venue: Box::new(own) };
        let upgraded_roles = rights.map(|(_, last)| last.clone()).unwrap_or_default();
        Ok(Box::new(LikeEks::new(fake, lease, history, notices, meter, upgraded_roles)))
    }

    async fn down(&mut self, _: &Progress) -> Result<()> {
        self.prepared = None;
        Ok(())
    }
}
