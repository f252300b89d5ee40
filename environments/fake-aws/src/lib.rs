//! A fake AWS that speaks the wire protocols that Karpenter uses.

mod machine;
mod settings;
pub mod wire;

use std::{net::SocketAddr, path::Path, sync::Arc};

use anyhow::{Result, bail};
use futures::stream::BoxStream;
use plumbline_fault_board::FaultBoard;
use plumbline_history::{Action, Instance, InstanceId, Recorder};
use serde_json::Value;

pub use machine::{Architecture, Machine};
pub use settings::{ACCOUNT_ID, REGION, Settings};
use wire::{Answer, Call};

/// Answers calls in place of the fake. It is asked first, and gives `None` to pass a call on.
pub trait Extension: Send + Sync + 'static {
    fn answer(&self, call: &Call, aws: &FakeAws) -> Option<Answer>;
}

/// A running account. Clones share it; it stops on [`Self::shutdown`] or when the last is dropped.
#[derive(Clone)]
pub struct FakeAws(std::convert::Infallible);

impl FakeAws {
    pub async fn start(_: Settings, _: Recorder, _: FaultBoard) -> Result<Self> {
        bail!("the fake AWS has no listener yet")
    }
    pub fn shutdown(&self) {
        match self.0 {}
    }
    pub fn address(&self) -> SocketAddr {
        match self.0 {}
    }
    /// `http://<address>`
    pub fn endpoint(&self) -> String {
        match self.0 {}
    }
    pub fn settings(&self) -> &Settings {
        match self.0 {}
    }
    pub fn ca_pem(&self) -> &str {
        match self.0 {}
    }
    pub fn region(&self) -> &'static str {
        match self.0 {}
    }
    pub fn queue_name(&self) -> &str {
        match self.0 {}
    }
    /// The `AWS_*` and proxy variables. The caller writes [`Self::ca_pem`] to `ca_bundle`.
    pub fn controller_variables(&self, _ca_bundle: &Path) -> Vec<(String, String)> {
        match self.0 {}
    }
    /// The same, for a controller that reaches the listener at another `host:port`.
    pub fn controller_variables_via(
        &self,
        _authority: &str,
        _ca_bundle: &Path,
    ) -> Vec<(String, String)> {
        match self.0 {}
    }
    pub fn node_class(&self) -> Value {
        match self.0 {}
    }
    /// Fails for an action on a kubelet or the controller.
    pub fn perform(&self, _: &Action) -> Result<()> {
        match self.0 {}
    }
    /// Waits for the first call that the fake could not answer, and describes it.
    pub async fn unimplemented(&self) -> String {
        match self.0 {}
    }
    /// Every launched machine, from the first. Each is yielded once, to one of these streams.
    pub fn machines(&self) -> BoxStream<'static, Machine> {
        match self.0 {}
    }
    pub fn append_console(&self, _: &InstanceId, _line: &str) {
        match self.0 {}
    }
    pub fn console_output(&self, _: &InstanceId) -> Option<String> {
        match self.0 {}
    }
    /// In order of launch, terminated ones included.
    pub fn instances(&self) -> Vec<Arc<Instance>> {
        match self.0 {}
    }
    pub fn launch_templates(&self) -> Vec<String> {
        match self.0 {}
    }
    pub fn instance_profiles(&self) -> Vec<String> {
        match self.0 {}
    }
    /// Turns to another scenario's history and faults.
    pub fn attach(&self, _: Recorder, _: FaultBoard) {
        match self.0 {}
    }
    /// Replaces [`Settings::extra_tags`].
    pub fn set_extra_tags(&self, _: std::collections::BTreeMap<String, String>) {
        match self.0 {}
    }
    pub fn extend(&self, _: Arc<dyn Extension>) {
        match self.0 {}
    }
    /// Answers a call from within the process, past the extension and the faults on calls.
    pub fn call(&self, _: &Call) -> Answer {
        match self.0 {}
    }
}
