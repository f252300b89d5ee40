//! Gives a pool its hash and its conditions.

use std::sync::Arc;

use anyhow::Result;
use plumbline_history::Status;
use serde_json::json;

use super::step::Step;
use crate::model::{Labels, Object, POOL_HASH, POOL_HASH_VERSION, Pool, conditions::READY};

pub const HASH_VERSION: &str = "v3";
const CLASS_READY: &str = "NodeClassReady";

pub async fn reconcile(step: Step, pool: Arc<Pool>) -> Result<()> {
    let pools = &step.autoscaler.cluster.pools;
    if pool.annotation(POOL_HASH) != Some(&pool.hash()) {
        let patch = json!({"metadata": {"annotations": hash_annotations(&pool)}});
        return pools.patch(&pool, patch).await.map(drop);
    }
    let mut conditions = pool.status.conditions.clone();
    let unready = match step.view.class(&pool.spec.template.spec.node_class_ref.name) {
        None => Some("NodeClassNotFound"),
        Some(class) if class.is_deleting() => Some("NodeClassTerminating"),
        Some(class) => (!class.status.conditions.is_true(READY)).then_some("NodeClassNotReady"),
    };
    match unready {
        Some(reason) => conditions.set(CLASS_READY, Status::False, reason, ""),
        None => conditions.set_true(CLASS_READY),
    }
    conditions.set_ready_from(&[CLASS_READY]);
    if conditions != pool.status.conditions {
        pools.patch_status(&pool, json!({"conditions": conditions})).await?;
    }
    Ok(())
}

pub fn hash_annotations(pool: &Pool) -> Labels {
    [(POOL_HASH.into(), pool.hash()), (POOL_HASH_VERSION.into(), HASH_VERSION.into())].into()
}
