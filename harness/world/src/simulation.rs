//! What only a simulated environment can do: stand in for a user's own account and cluster.

use anyhow::{Context, Result};
use async_trait::async_trait;
use plumbline_fixtures::inventory::{Inventory, RunningInstance};
use plumbline_history::{Offering, Recorder};

use crate::{Deadlines, World};

#[doc(hidden)]
#[async_trait]
pub trait Simulation: Send + Sync {
    /// The controller learns of the region and its zones when it next starts.
    async fn furnish(&self, inventory: &Inventory) -> Result<()>;

    fn restore_instance(&self, instance: &RunningInstance) -> Result<()>;

    /// Gives a kubelet to a Node that the scenario has created.
    fn adopt_node(&self, name: &str, uid: &str) -> Result<()>;

    /// In US dollars an hour.
    fn price(&self, offering: &Offering) -> Option<f64>;

    /// Where the prices come from, in a sentence or two.
    fn price_source(&self) -> &'static str;

    /// The upgrade will leave the CRDs as they are.
    async fn keep_crds(&self) -> Result<()>;

    /// What the controller serves at `/metrics`, if anything.
    async fn metrics(&self) -> Result<Option<String>>;
}

/// For scenarios that are read from files, and so may hold any object.
#[doc(hidden)]
impl World {
    pub fn simulation(&self) -> Result<&dyn Simulation> {
        self.sandbox.simulation().context("this needs the fake cloud; use --env local")
    }

    pub fn client(&self) -> &kube::Client {
        &self.client
    }

    pub fn recorder(&self) -> &Recorder {
        &self.recorder
    }

    pub fn deadlines(&self) -> Deadlines {
        self.deadlines
    }

    /// How long the machine has been starved, in all.
    pub fn stalled(&self) -> std::time::Duration {
        self.look(|view| view.stalled)
    }
}
