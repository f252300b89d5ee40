//! An AWS account on loopback, for testing the EKS environment over the real SDK and real Helm.
//!
//! It adds to the fake AWS what only the harness calls: stacks that take time, STS, EKS, FIS and
//! the rest of a VPC. A stack's cluster is a local control plane, whose system nodes run the
//! controller's pod as a process.

mod account;
mod chart;
mod cluster;
mod deprecated;
mod services;
mod stacks;
mod tagged;

use std::{collections::BTreeSet, path::PathBuf, sync::Arc, time::Duration};

use anyhow::Result;
use plumbline_fake_aws::{FakeAws, REGION, Settings};
use plumbline_fault_board::FaultBoard;
use plumbline_history::{Event, FaultId, Injection, QueueEvent, Recorder};

use account::Account;
pub use account::AccountFaults;
pub use chart::write_chart;
pub use deprecated::*;
#[doc(hidden)]
pub use services::Authorization;
pub use tagged::{Kind, TaggedResource, Tags};

const ACCESS_KEY: &str = "runner";
const SECRET_KEY: &str = "not-a-secret";

/// What a system node starts for a pod of `kube-system`, whatever its image.
#[derive(Clone)]
pub struct Program {
    pub path: PathBuf,
    pub arguments: Vec<String>,
}

/// Stops, with all its processes, when dropped.
pub struct LoopbackAws {
    aws: FakeAws,
    faults: FaultBoard,
    account: Arc<Account>,
}

impl LoopbackAws {
    pub async fn start(controller: Program) -> Result<Self> {
        let recorder = Recorder::unsaved();
        let faults = FaultBoard::new(recorder.clone());
        let settings = Settings {
            boot_time: Duration::from_millis(500),
            stop_time: Duration::from_millis(500),
            // The fake knows nothing of the clusters that stacks make, and would keep their nodes out.
            has_obstacles: false,
            ..Settings::default()
        };
        let aws = FakeAws::start(settings, recorder.clone(), faults.clone()).await?;
        let account = Arc::new(Account::new(controller));
        let mirror = account.clone();
        recorder.listen(move |record| {
            if let Event::Queue(QueueEvent::Sent { message, notice }) = &record.event {
                mirror.lock().mirror.copy(message, notice, record.at);
            }
        });
        aws.extend(Arc::new(services::Services(account.clone())));
        Ok(Self { aws, faults, account })
    }

    /// For a process that has no other `AWS_*` variables. They close every way to the real AWS.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let fixed = [
            ("AWS_REGION", REGION),
            ("AWS_ACCESS_KEY_ID", ACCESS_KEY),
            ("AWS_SECRET_ACCESS_KEY", SECRET_KEY),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_CONFIG_FILE", "/dev/null"),
            ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
        ];
        let fixed = fixed.into_iter().map(|(name, value)| (name, value.to_owned()));
        fixed.chain([("AWS_ENDPOINT_URL", self.aws.endpoint())]).collect()
    }

    /// The account's instances, launch templates and instance profiles live here.
    pub fn fake(&self) -> &FakeAws {
        &self.aws
    }

    pub fn set_faults(&self, change: impl FnOnce(&mut AccountFaults)) {
        change(&mut self.account.lock().faults);
    }

    /// For on-demand and for spot instances. It is only told, and not enforced.
    #[doc(hidden)]
    pub fn set_vcpu_quota(&self, vcpus: u32) {
        self.account.lock().vcpu_quota = Some(vcpus);
    }

    /// Disturbs a call, as a scenario would on the fake AWS.
    pub fn inject(&self, injection: Injection) {
        self.faults.inject(FaultId(0), injection);
    }

    /// Adds something that no stack made.
    pub fn add_resource(&self, resource: TaggedResource) -> Result<String> {
        Ok(tagged::create(&self.aws, &self.account, resource)?)
    }

    /// Removes what [`Self::add_resource`] put into a VPC.
    pub fn remove_resource(&self, id: &str) {
        self.account.lock().resources.remove(id);
    }

    /// The id or name of everything in the account, read without going through its API.
    pub fn resource_ids(&self) -> BTreeSet<String> {
        let instances = self.aws.instances().into_iter();
        let live = instances.filter(|it| it.state != plumbline_history::InstanceState::Terminated);
        let mut held: BTreeSet<_> = live.map(|instance| instance.id.to_string()).collect();
        held.extend(self.aws.launch_templates().into_iter().chain(self.aws.instance_profiles()));
        let state = self.account.lock();
        held.extend(state.resources.keys().chain(state.experiments.templates.keys()).cloned());
        held.extend(state.stacks.iter().filter(|it| it.exists()).map(|stack| stack.name.clone()));
        held
    }

    /// The harness's calls so far, each once, named as in an IAM policy.
    pub fn calls(&self) -> BTreeSet<String> {
        self.account.lock().calls.clone()
    }

    /// What IAM would have been asked for those calls.
    #[doc(hidden)]
    pub fn authorizations(&self) -> BTreeSet<Authorization> {
        self.account.lock().authorizations.clone()
    }

    /// How often a system node has started the controller.
    pub fn controller_starts(&self) -> usize {
        let state = self.account.lock();
        state.clusters.values().flat_map(|it| &it.system_nodes).map(|nodes| nodes.starts()).sum()
    }

    /// Stops every cluster's control plane and controller. EKS goes on describing them.
    pub fn kill_clusters(&self) {
        self.account.lock().clusters.values_mut().for_each(cluster::Cluster::kill);
    }
}

impl Drop for LoopbackAws {
    fn drop(&mut self) {
        self.account.closed.cancel();
        self.account.lock().clusters.clear();
        self.aws.shutdown();
    }
}
