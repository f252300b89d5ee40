use std::{sync::Arc, time::Duration};

use anyhow::Result;
use tokio::time::sleep;

use crate::{autoscaler::Autoscaler, log::Log, model::View};

/// The pause between two questions to the cloud, or two rounds of evictions.
pub const POLL: Duration = Duration::from_millis(200);
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(500);

/// What one step of a controller works with.
pub struct Step {
    pub autoscaler: Arc<Autoscaler>,
    pub view: Arc<View>,
    pub log: Log,
}

impl Step {
    pub fn new(autoscaler: &Arc<Autoscaler>, controller: &str) -> Self {
        let view = Arc::new(autoscaler.cluster.view());
        Self { autoscaler: autoscaler.clone(), view, log: Log::of(controller) }
    }
}

/// A failed step is taken again. One that only acted on a stale object is not worth a line.
pub async fn log_failure(log: &Log, outcome: Result<()>) {
    let Err(error) = outcome else { return };
    match error.downcast_ref() {
        Some(kube::Error::Api(status)) if status.is_conflict() || status.is_not_found() => {}
        _ => {
            log.error("Reconciler error", &error);
            sleep(PAUSE_AFTER_ERROR).await;
        }
    }
}
