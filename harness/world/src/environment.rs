//! The contract between the runner and an environment.

use std::{collections::BTreeSet, path::PathBuf, sync::Arc, time::Duration};

use anyhow::Result;
use async_trait::async_trait;
use plumbline_diagnosis::FactCollector;
use plumbline_history::{
    Action, Autoscaler, ControllerConfig, EnvironmentInfo, FaultId, Injection, Limits, OfferedType,
    Recorder, Source,
};
use serde::{Deserialize, Serialize};

/// A cluster, a cloud and an autoscaler.
#[async_trait]
pub trait Environment: Send + Sync {
    /// Known without touching anything, since skips are decided at listing. `up` may fill in versions.
    fn description(&self) -> &Description;

    /// How the controller of a scenario with these settings starts. Absent unless all of it is known.
    fn controller_config(&self, _settings: &ControllerSettings) -> Option<ControllerConfig> {
        None
    }

    /// All that the cloud sells, where that is known.
    fn instance_types(&self) -> Vec<OfferedType> {
        Vec::new()
    }

    /// Says, before `up`, what the chosen scenarios are expected to take on a real cloud.
    #[doc(hidden)]
    fn expect_usage(&mut self, _usage: crate::Usage) {}

    /// Prepares what all scenarios share.
    async fn up(&mut self, progress: &Progress) -> Result<()>;

    /// Gives one scenario a running autoscaler and nothing of any other scenario.
    async fn stage(&self, request: SandboxRequest) -> Result<Box<dyn Sandbox>>;

    /// Removes what `up` made, also when `up` failed or was dropped midway. A leak is an error.
    async fn down(&mut self, progress: &Progress) -> Result<()>;
}

/// One scenario's part of an environment. It records the cloud, the controller and its log; the
/// runner records Kubernetes objects and the script.
#[async_trait]
pub trait Sandbox: Send + Sync {
    fn client(&self) -> kube::Client;

    fn scope(&self) -> &Scope;

    /// The sandbox records only when the fault takes effect.
    async fn inject(&self, id: FaultId, injection: Injection) -> Result<()>;

    async fn heal(&self, id: FaultId) -> Result<()>;

    async fn perform(&self, action: Action) -> Result<()>;

    /// Returns only if the environment breaks under the scenario.
    async fn broken(&self) -> anyhow::Error;

    /// Reads the cloud and the cluster for a diagnosis, where the cloud is AWS and within reach.
    fn examiner(&self) -> Option<FactCollector> {
        None
    }

    #[doc(hidden)]
    fn simulation(&self) -> Option<&dyn crate::Simulation> {
        None
    }

    /// The history is about to end, so this is the time for totals and for what is only polled.
    async fn last_records(&self) {}

    /// Saves evidence in the request's folder: the controller's log, console output and the like.
    async fn keep_evidence(&self) -> Result<()>;

    /// Removes all that the scenario made. The history has ended by then.
    async fn close(&self) -> Result<()>;
}

/// Tells the user, in one line, what a long step is doing.
pub type Progress = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Clone, Debug)]
pub struct Description {
    pub info: EnvironmentInfo,
    pub autoscaler: Autoscaler,
    pub capabilities: BTreeSet<Capability>,
    /// The sources that a sandbox records by itself.
    pub coverage: BTreeSet<Source>,
    pub deadlines: Deadlines,
    /// How many sandboxes may be open at once.
    pub parallelism: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Deadlines {
    /// How long a scenario waits for any one thing. It is longer than the limits, so that a wait
    /// that runs out leaves enough history to judge.
    pub wait: Duration,
    pub limits: Limits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Capability {
    /// The provider is AWS: its node class and its labels.
    Aws,
    /// Notices can be sent to the controller's interruption queue.
    InterruptionQueue,
    /// An instance can be kept from joining.
    FailedBoots,
    /// Every boot fault, and the kubelet's own conditions reported on demand.
    FakeKubelets,
    /// Nothing attaches volumes, so a scenario can play the driver.
    NoVolumeDriver,
    /// Every cloud fault and action.
    FakeCloud,
    /// The controller's requests to the API server are recorded and can be disturbed.
    ApiProxy,
    /// The controller can be killed, started, and given its own settings.
    OwnController,
    /// There is an older release to upgrade from.
    Upgrade,
    /// Real images boot on real instances, with real volumes, or `local-eks` stands in for them.
    RealNodes,
    /// Nothing else uses the cluster, so a scenario may do what affects all of it.
    WholeCluster,
    /// The autoscaler is Karpenter with all its features, which `reference` is not.
    FullKarpenter,
}

pub struct SandboxRequest {
    pub recorder: Recorder,
    /// The scenario's folder in the run's output.
    pub folder: PathBuf,
    pub settings: ControllerSettings,
}

/// Anything but the default needs [`Capability::OwnController`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ControllerSettings {
    /// Feature gates to switch on, such as `NodeRepair`.
    pub feature_gates: &'static [&'static str],
    /// More environment variables for the controller.
    pub variables: &'static [(&'static str, &'static str)],
    pub interruption_queue: bool,
    /// More than one switches leader election on.
    pub replicas: u8,
    /// Start with the older release, for [`Action::UpgradeController`] to replace.
    pub starts_older: bool,
}

impl ControllerSettings {
    pub const DEFAULT: Self = Self {
        feature_gates: &[],
        variables: &[],
        interruption_queue: true,
        replicas: 1,
        starts_older: false,
    };

    /// The variables to put after those that a controller was installed with, since the later counts.
    #[doc(hidden)]
    pub fn variables_after(&self, installed: &[(String, String)]) -> Vec<(String, String)> {
        const GATES: &str = "FEATURE_GATES";
        let mut added =
            Vec::from_iter(self.variables.iter().map(|&(name, value)| (name.into(), value.into())));
        if !self.feature_gates.is_empty() {
            let given = installed.iter().chain(&added).rfind(|(name, _)| name == GATES);
            let needed = self.feature_gates.iter().map(|gate| format!("{gate}=true"));
            let gates: Vec<_> = given.map(|it| it.1.clone()).into_iter().chain(needed).collect();
            added.push((GATES.into(), gates.join(",")));
        }
        if !self.interruption_queue {
            added.push(("INTERRUPTION_QUEUE".into(), String::new()));
        }
        added
    }
}

/// Where a scenario's objects go, and what they start from.
#[derive(Clone, Debug)]
pub struct Scope {
    /// The value of the label [`plumbline_history::keys::SCOPE`] on every object, claim and Node of
    /// the scenario, and of that tag on its instances. The namespace, which the sandbox makes, has
    /// this name, and so the names of cluster-wide objects start with it.
    pub name: String,
    /// Others use the cluster, so nodes are tainted and only labelled objects are recorded.
    pub shared: bool,
    /// A node class that works here, with `apiVersion`, `kind` and `spec`.
    pub node_class: serde_json::Value,
    /// A NodePool `spec` that scenarios lay their own settings over.
    pub node_pool: Option<serde_json::Value>,
    /// The most CPUs that a pool may hold.
    pub cpu_limit: Option<u32>,
}
