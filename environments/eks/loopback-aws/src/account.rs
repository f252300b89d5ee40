//! What the account holds beyond the fake AWS.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Mutex, MutexGuard, PoisonError},
};

use tokio_util::sync::CancellationToken;

use crate::{
    Program,
    cluster::Cluster,
    services::{Authorization, Experiments, MirrorQueue},
    stacks::Stack,
    tagged::TaggedResource,
};

/// Faults to inject. Stack resources are named by their logical ids.
#[derive(Default)]
pub struct AccountFaults {
    /// This resource cannot be created, so its stack rolls back.
    pub failing: Option<&'static str>,
    /// The creation or deletion of this resource stays in progress.
    pub stalled: Option<&'static str>,
    /// The harness's first call of each action is throttled.
    pub throttled: bool,
    /// The harness's credentials have expired.
    pub expired: bool,
    /// The harness may not use this service.
    pub denied: Option<&'static str>,
    /// The harness's credentials are for this account.
    pub other_account: Option<&'static str>,
}

#[derive(Default)]
pub(crate) struct State {
    pub faults: AccountFaults,
    pub calls: BTreeSet<String>,
    pub authorizations: BTreeSet<Authorization>,
    /// Deleted ones included.
    pub stacks: Vec<Stack>,
    /// By id or name.
    pub resources: BTreeMap<String, TaggedResource>,
    pub clusters: BTreeMap<String, Cluster>,
    pub experiments: Experiments,
    pub mirror: MirrorQueue,
    pub has_spot_role: bool,
    pub vcpu_quota: Option<u32>,
}

pub(crate) struct Account {
    pub controller: Program,
    pub closed: CancellationToken,
    state: Mutex<State>,
}

impl Account {
    pub fn new(controller: Program) -> Self {
        Self { controller, closed: CancellationToken::new(), state: Mutex::default() }
    }

    /// The fake AWS takes this lock while it holds its own, so never call the fake under it.
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn random_id(prefix: &str) -> String {
    format!("{prefix}-{:017x}", fastrand::u64(..))
}
