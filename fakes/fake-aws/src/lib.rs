//! A fake AWS that speaks the wire protocols that Karpenter uses.
//!
//! `server` takes calls and disturbs them, `services` answers them, and `account` holds what they
//! read and change. `facts` reads it back for a diagnosis.

mod account;
mod actions;
mod cloud;
mod deprecated;
mod facts;
mod machine;
mod server;
mod services;
mod settings;
pub mod wire;

use std::{collections::BTreeMap, net::SocketAddr, path::Path, sync::Arc};

use anyhow::{Context, Result};
use futures::{StreamExt, stream::BoxStream};
use plumbline_fault_board::FaultBoard;
use plumbline_fixtures::inventory::{Inventory, RunningInstance};
use plumbline_history::{Action, Instance, InstanceId, Offering, Recorder, keys};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::sync::DropGuard;

pub use account::{InstanceRange, JoinFailure};
#[doc(hidden)]
pub use account::{PRICE_SOURCE, offered_types};
use cloud::Cloud;
pub use deprecated::*;
pub use machine::{Architecture, Machine};
use server::Server;
pub use settings::{ACCOUNT_ID, Authentication, Dns, REGION, Settings};
use wire::{Answer, Call};

/// Answers calls in place of the fake. It is asked first, and gives `None` to pass a call on.
pub trait Extension: Send + Sync + 'static {
    fn answer(&self, call: &Call, aws: &FakeAws) -> Option<Answer>;
}

/// A running account. Clones share it; it stops on [`Self::shutdown`] or when the last is dropped.
#[derive(Clone)]
pub struct FakeAws(Arc<Running>);

struct Running {
    cloud: Arc<Cloud>,
    address: SocketAddr,
    ca_pem: String,
    _stops_on_drop: DropGuard,
}

impl FakeAws {
    pub async fn start(settings: Settings, recorder: Recorder, faults: FaultBoard) -> Result<Self> {
        let listener = TcpListener::bind(settings.bind)
            .await
            .with_context(|| format!("the fake AWS cannot listen on {}", settings.bind))?;
        let address = listener.local_addr()?;
        let tls = server::certificate().context("making the fake AWS's CA")?;
        let (acceptor, ca_pem) = (tls.acceptor()?, tls.ca_pem);
        let cloud = Cloud::new(settings, recorder, faults);
        let _stops_on_drop = cloud.stopped.clone().drop_guard();
        let running = Arc::new(Running { cloud: cloud.clone(), address, ca_pem, _stops_on_drop });
        let server = Server { cloud: cloud.clone(), owner: Arc::downgrade(&running), acceptor };
        cloud.spawn(server.listen(listener));
        Ok(Self(running))
    }

    pub fn shutdown(&self) {
        self.0.cloud.stopped.cancel();
    }

    pub fn address(&self) -> SocketAddr {
        self.0.address
    }

    /// `http://<address>`
    pub fn endpoint(&self) -> String {
        format!("http://{}", self.address())
    }

    pub fn settings(&self) -> &Settings {
        &self.0.cloud.settings
    }

    pub fn ca_pem(&self) -> &str {
        &self.0.ca_pem
    }

    pub fn region(&self) -> &'static str {
        REGION
    }

    pub fn queue_name(&self) -> &str {
        &self.settings().cluster_name
    }

    /// The `AWS_*` and proxy variables. The caller writes [`Self::ca_pem`] to `ca_bundle`.
    pub fn controller_variables(&self, ca_bundle: &Path) -> Vec<(String, String)> {
        self.controller_variables_via(&self.address().to_string(), ca_bundle)
    }

    /// The same, for a controller that reaches the listener at another `host:port`.
    pub fn controller_variables_via(
        &self,
        authority: &str,
        ca_bundle: &Path,
    ) -> Vec<(String, String)> {
        let url = format!("http://{authority}");
        let in_cluster = &self.settings().service_cidr;
        let variables = [
            ("AWS_ENDPOINT_URL", url.as_str()),
            // Karpenter v1.0 ignores the endpoint, and would otherwise dial the real AWS.
            ("HTTPS_PROXY", &url),
            ("NO_PROXY", &format!("127.0.0.1,localhost,.svc,.cluster.local,{in_cluster}")),
            ("AWS_CA_BUNDLE", &ca_bundle.to_string_lossy()),
            ("AWS_REGION", REGION),
            ("AWS_ACCESS_KEY_ID", "fake"),
            ("AWS_SECRET_ACCESS_KEY", "fake"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_CONFIG_FILE", "/dev/null"),
            ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
        ];
        variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into()
    }

    /// An `EC2NodeClass` whose instances join, without its `metadata`.
    pub fn node_class(&self) -> Value {
        let discovered = json!([{"tags": {keys::DISCOVERY_TAG: self.settings().cluster_name}}]);
        let mut spec = json!({
            "role": self.settings().node_role(),
            "amiSelectorTerms": [{"alias": "al2023@latest"}],
            "subnetSelectorTerms": discovered,
            "securityGroupSelectorTerms": discovered,
        });
        let tags = self.0.cloud.read().extra_tags.clone();
        if !tags.is_empty() {
            spec["tags"] = json!(tags);
        }
        json!({"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass", "spec": spec})
    }

    /// The ConfigMap that the account's cluster would hold, for a diagnosis to find there.
    pub fn aws_auth(&self) -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": "aws-auth", "namespace": "kube-system"},
            "data": {"mapRoles": self.0.cloud.read().cluster.map_roles()},
        })
    }

    /// Fails for an action on a kubelet or the controller.
    pub fn perform(&self, action: &Action) -> Result<()> {
        self.0.cloud.change(|account| actions::perform(account, action))
    }

    /// Waits for the first call that the fake could not answer, and describes it.
    pub async fn unimplemented(&self) -> String {
        self.0.cloud.first_unimplemented().await
    }

    /// Every launched machine that has no [`JoinFailure`], from the first. Each is yielded once, to
    /// one of these streams.
    pub fn machines(&self) -> BoxStream<'static, Machine> {
        let next = |cloud: Arc<Cloud>| async { Some((cloud.next_machine().await?, cloud)) };
        futures::stream::unfold(self.0.cloud.clone(), next).boxed()
    }

    /// What in the account keeps an instance from joining. No API gives it away, so it can be
    /// used to check a diagnosis.
    pub fn join_failure(&self, id: &InstanceId) -> Option<JoinFailure> {
        self.0.cloud.read().instances.get(id)?.join_failure
    }

    pub fn append_console(&self, id: &InstanceId, line: &str) {
        self.0.cloud.change(|account| account.instances.get_mut(id).map(|host| host.print(line)));
    }

    pub fn console_output(&self, id: &InstanceId) -> Option<String> {
        self.0.cloud.read().instances.get(id).map(|host| host.console.clone())
    }

    /// In order of launch, terminated ones included.
    pub fn instances(&self) -> Vec<Arc<Instance>> {
        self.0.cloud.read().instances.iter().map(|host| host.instance.clone()).collect()
    }

    pub fn launch_templates(&self) -> Vec<String> {
        self.0.cloud.read().templates.keys().cloned().collect()
    }

    /// Those made through the API, and not those that the account starts with.
    pub fn instance_profiles(&self) -> Vec<String> {
        let account = self.0.cloud.read();
        let made = account.identities.profiles.values().filter(|profile| !profile.built_in);
        made.map(|profile| profile.name.clone()).collect()
    }

    /// Turns to another scenario's history and faults.
    pub fn attach(&self, recorder: Recorder, faults: FaultBoard) {
        self.0.cloud.change(|account| (account.recorder, account.faults) = (recorder, faults));
        self.0.cloud.forget_unimplemented();
    }

    /// Replaces [`Settings::extra_tags`].
    pub fn set_extra_tags(&self, tags: BTreeMap<String, String>) {
        self.0.cloud.change(|account| account.extra_tags = tags);
    }

    /// From now on it stands in for a user's account, in which every instance joins.
    #[doc(hidden)]
    pub fn furnish(&self, inventory: &Inventory) -> Result<()> {
        self.0.cloud.change(|account| account.furnish(inventory))
    }

    #[doc(hidden)]
    pub fn restore(&self, instance: &RunningInstance) -> Result<()> {
        self.0.cloud.change(|account| account.restore(instance))
    }

    /// In US dollars an hour.
    #[doc(hidden)]
    pub fn price(&self, offering: &Offering) -> Option<f64> {
        let account = self.0.cloud.read();
        let zone = account.zones().iter().find(|zone| zone.name == offering.zone)?;
        let instance_type = account.settings.instance_range.named(&offering.instance_type)?;
        Some(instance_type.price(offering.capacity_type, *zone))
    }

    pub fn extend(&self, extension: Arc<dyn Extension>) {
        self.0.cloud.extension.send_replace(Some(extension));
    }

    /// Answers a call from within the process, past the extension and the faults on calls. Its
    /// effects are recorded, but not the call, which is not the autoscaler's.
    pub fn call(&self, call: &Call) -> Answer {
        self.0.cloud.change(|account| services::answer(account, call))
    }
}
