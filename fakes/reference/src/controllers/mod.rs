//! The controllers. Each looks at the cluster and takes the next step, so a restart loses nothing
//! but the disruption commands in progress, which are rolled back.

mod claim;
mod class;
mod disruption;
mod drain;
mod garbage_collection;
mod interruption;
mod pool;
mod provisioning;
mod step;
mod termination;

use std::{collections::HashMap, sync::Arc};

use anyhow::Result;
use kube::ResourceExt;
use tokio::task::JoinSet;

use self::step::{Step, log_failure};
use crate::{
    autoscaler::Autoscaler,
    log::Log,
    model::{Claim, Object},
};

/// Returns only if a controller panics.
pub async fn run(autoscaler: Arc<Autoscaler>) -> Result<()> {
    tokio::select! {
        failure = reconcile_objects(&autoscaler) => failure,
        () = plan(&autoscaler) => Ok(()),
        () = garbage_collection::run(&autoscaler) => Ok(()),
        () = interruption::run(&autoscaler) => Ok(()),
    }
}

/// Provisioning and disruption take turns, so that neither plans with room that the other used.
async fn plan(autoscaler: &Arc<Autoscaler>) {
    let mut ticker = autoscaler.cluster.ticker();
    let mut batch = provisioning::Batch::default();
    let mut commands = disruption::Commands::default();
    loop {
        let step = Step::new(autoscaler, "provisioner");
        let leaving = |claim: &Claim| commands.is_leaving(&step.view, claim);
        log_failure(&step.log, batch.provision(&step, leaving).await).await;
        let step = Step::new(autoscaler, "disruption.queue");
        log_failure(&step.log, commands.advance(&step).await).await;
        let step = Step::new(autoscaler, "disruption");
        log_failure(&step.log, commands.start_next(&step).await).await;
        ticker.next().await;
    }
}

async fn reconcile_objects(autoscaler: &Arc<Autoscaler>) -> Result<()> {
    let mut ticker = autoscaler.cluster.ticker();
    let mut workers = Workers::default();
    loop {
        // Before the view is taken, so that it shows all that the finished workers wrote.
        workers.reap()?;
        let view = Arc::new(autoscaler.cluster.view());
        let step = |controller| Step {
            autoscaler: autoscaler.clone(),
            view: view.clone(),
            log: Log::of(controller),
        };
        for class in &view.classes {
            workers.start(class, step("nodeclass"), class::reconcile);
        }
        for pool in &view.pools {
            workers.start(pool, step("nodepool"), pool::reconcile);
        }
        for claim in &view.claims {
            workers.start(claim, step("nodeclaim.lifecycle"), claim::reconcile);
        }
        for node in view.nodes_by_provider_id.values().filter(|node| node.is_deleting()) {
            workers.start(node, step("node.termination"), termination::finalize_node);
        }
        ticker.next().await;
    }
}

/// One task at a time for each object, so that a call that hangs holds up no other object.
#[derive(Default)]
struct Workers {
    tasks: JoinSet<()>,
    busy: HashMap<String, tokio::task::AbortHandle>,
}

impl Workers {
    fn start<K: Object, Work>(
        &mut self,
        object: &Arc<K>,
        mut step: Step,
        reconcile: fn(Step, Arc<K>) -> Work,
    ) where
        Work: Future<Output = Result<()>> + Send + 'static,
    {
        self.busy.entry(object.uid().unwrap_or_default()).or_insert_with(|| {
            step.log = step.log.naming(&K::kind(&()), &object.name_any());
            let (log, work) = (step.log.clone(), reconcile(step, object.clone()));
            self.tasks.spawn(async move { log_failure(&log, work.await).await })
        });
    }

    fn reap(&mut self) -> Result<()> {
        self.busy.retain(|_, task| !task.is_finished());
        while let Some(ended) = self.tasks.try_join_next() {
            ended?;
        }
        Ok(())
    }
}
