use anyhow::Context;
use plumbline_diagnosis::{Diagnosis, FactCollector, rank};

use crate::{Class, Node, Result, World};

impl World {
    fn examiner(&self) -> Result<FactCollector> {
        Ok(self.sandbox.examiner().context("this environment supplies no diagnosis")?)
    }
}

impl Node<'_> {
    /// What `plumbline diagnose` says of the claim now.
    pub async fn diagnosis(&self) -> Result<Diagnosis> {
        let claim = self.claim().await?;
        Ok(rank(&self.world.examiner()?.claim(&claim).await))
    }
}

impl Class<'_> {
    /// What `plumbline diagnose --node-class` says of it now.
    pub async fn diagnosis(&self) -> Result<Diagnosis> {
        Ok(rank(&self.0.world.examiner()?.class(self.0.name()).await?))
    }
}
