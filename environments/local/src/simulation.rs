//! Lets the fakes stand in for a user's own account and cluster.

use anyhow::{Context, Result};
use async_trait::async_trait;
use plumbline_fixtures::inventory::{Inventory, RunningInstance};
use plumbline_history::Offering;
use plumbline_world::Simulation;

use crate::FakeSandbox;

/// A change to how the controller next starts.
#[doc(hidden)]
#[derive(Debug)]
pub enum NextStart {
    InRegion(String),
    WithOldCrds,
}

#[async_trait]
impl Simulation for FakeSandbox {
    async fn furnish(&self, inventory: &Inventory) -> Result<()> {
        self.fakes.aws.furnish(inventory)?;
        self.controller.prepare(NextStart::InRegion(inventory.region.clone())).await
    }

    fn restore_instance(&self, instance: &RunningInstance) -> Result<()> {
        self.fakes.aws.restore(instance)
    }

    fn adopt_node(&self, name: &str, uid: &str) -> Result<()> {
        self.fakes.kubelets().as_ref().context("the sandbox is closed")?.adopt(name, uid);
        Ok(())
    }

    fn price(&self, offering: &Offering) -> Option<f64> {
        self.fakes.aws.price(offering)
    }

    fn price_source(&self) -> &'static str {
        plumbline_fake_aws::PRICE_SOURCE
    }

    async fn keep_crds(&self) -> Result<()> {
        self.controller.prepare(NextStart::WithOldCrds).await
    }

    async fn metrics(&self) -> Result<Option<String>> {
        self.controller.metrics().await
    }
}
