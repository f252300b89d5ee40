//! What the account holds beyond the fake AWS.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Mutex, MutexGuard, PoisonError},
};

use tokio_util::sync::CancellationToken;

use crate::{
    Program,
    cluster::Cluster,
    services::{Experiments, Witness},
    stacks::Stack,
    things::Thing,
};

/// What goes wrong. Stack resources are named by their logical ids.
#[derive(Default)]
pub struct Troubles {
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
pub(crate) struct Books {
    pub troubles: Troubles,
    pub calls: BTreeSet<String>,
    /// Deleted ones included.
    pub stacks: Vec<Stack>,
    /// By id or name.
    pub things: BTreeMap<String, Thing>,
    pub clusters: BTreeMap<String, Cluster>,
    pub experiments: Experiments,
    pub witness: Witness,
    pub has_spot_role: bool,
}

pub(crate) struct Account {
    pub controller: Program,
    pub closed: CancellationToken,
    books: Mutex<Books>,
}

impl Account {
    pub fn new(controller: Program) -> Self {
        Self { controller, closed: CancellationToken::new(), books: Mutex::default() }
    }

    /// The fake AWS takes this lock while it holds its own, so never call the fake under it.
    pub fn lock(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn random_id(prefix: &str) -> String {
    format!("{prefix}-{:017x}", fastrand::u64(..))
}
